"""This package reads and writes other programs' files."""
