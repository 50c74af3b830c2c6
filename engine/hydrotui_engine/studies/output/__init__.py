"""This package turns a study's events into results, reports and exports."""
