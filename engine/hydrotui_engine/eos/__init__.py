"""This package has the equations of state, all at zero chemical potential."""
