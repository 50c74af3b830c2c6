"""This package checks the physics against answers that are known independently."""
