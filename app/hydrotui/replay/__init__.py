"""This package plays a recorded session, which executes nothing, or repeats it and checks each number."""
