"""This package has the hadron table and its ideal gas."""
