"""This package reads, checks and edits a study file."""
