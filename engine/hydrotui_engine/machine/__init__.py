"""This package knows the machine: its back ends, cores, cache and files."""
