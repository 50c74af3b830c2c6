"""This package is a benchmark of research tasks with verifiable answers: tasks, grading, experiments, reports."""
