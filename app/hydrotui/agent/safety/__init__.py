"""This package decides which files a model may reach, and runs its programs in a sandbox."""
