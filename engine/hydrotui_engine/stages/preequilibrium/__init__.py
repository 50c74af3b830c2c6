"""Pre-equilibrium turns an initial profile into the fluid with which the hydro starts."""
