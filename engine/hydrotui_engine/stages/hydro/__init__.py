"""Israel-Stewart hydrodynamics in Milne coordinates."""
