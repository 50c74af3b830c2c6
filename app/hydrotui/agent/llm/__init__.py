"""This package talks to the language model: its messages, its replies, retries and their cost."""
