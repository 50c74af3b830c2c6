"""Measured data to set beside a variant: the user's HEPData tables, and the few values that we ship.

`measurement` has the types and the rules of matching. `user_table` reads a table into them, with `notation` for
the experiments' spellings and `conversion` for their units. `matching` decides what stands beside each variant.
"""

from hydrotui_engine.observables.measured.matching import Matches, Setup, check_analysis, match_measurements
from hydrotui_engine.observables.measured.measurement import Conditions, PublishedData

__all__ = ["Conditions", "Matches", "PublishedData", "Setup", "check_analysis", "match_measurements"]
