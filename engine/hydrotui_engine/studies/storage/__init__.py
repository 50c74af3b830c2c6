"""This package reads and writes a study's folder: its plan, its status and its records of events."""
