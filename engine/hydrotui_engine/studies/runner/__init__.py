"""This package runs a study: the launcher, its workers, tuning, validation and production."""
