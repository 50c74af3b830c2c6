"""Initial states: TRENTo events, centrality classes and grids from files."""
