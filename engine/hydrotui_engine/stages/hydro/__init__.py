"""This stage solves Israel-Stewart hydrodynamics in Milne coordinates."""
