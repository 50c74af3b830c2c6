"""This package works a theory problem to a written solution, with the assistant's loop and tools."""
