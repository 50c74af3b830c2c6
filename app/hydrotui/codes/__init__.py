"""This package learns other simulation codes: it scans, validates and runs them."""
