"""This package declares keys, and reads TOML as people write it."""
