"""This package has the equations of state, without and with net baryons."""
