"""This stage makes initial states, from TRENTo in centrality classes or from grids in files."""
