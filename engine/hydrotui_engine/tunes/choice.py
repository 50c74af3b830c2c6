"""This module chooses, among several tunes, the one that is meant for a variant's energy and dimensions."""

import math
from collections.abc import Sequence

from hydrotui_engine.config.tables import Table, lookup
from hydrotui_engine.stages.initial.settings import Collision
from hydrotui_engine.tunes.file import Tune


def energy_of(own: Table) -> float:
    """Return the energy [GeV] that physics tables give. One that is no number is complained of when they are read."""
    given = lookup(own, ("collision", "sqrt_s"))
    return given if type(given) in (int, float) and 0 < given < math.inf else Collision().sqrt_s


def choose(tunes: Sequence[Tune], own: Table) -> Tune:
    """Return the first tune that covers these tables, or else the nearest. One made for their dimensions goes first."""
    sqrt_s, dimensions, baryons = energy_of(own), _dimensions_of(own), _baryons_of(own)

    def distance(tune: Tune) -> tuple[float, bool, bool, bool]:
        low, high = tune.covers.sqrt_s or (sqrt_s, sqrt_s)
        return (
            max(low / sqrt_s, sqrt_s / high, 1.0),
            dimensions is not None and dimensions not in tune.covers.dimensions,
            dimensions is not None and dimensions != tune.physics.hydro.dimensions,
            baryons is not None and baryons != tune.physics.hydro.baryons,
        )

    return min(tunes, key=distance)


def _dimensions_of(own: Table) -> object:
    """Return the dimensions that physics tables ask for, or None if they leave that to the tune."""
    needs_rapidity = lookup(own, ("hydro", "baryons")) is True or isinstance(
        lookup(own, ("initial", "longitudinal")), dict
    )
    return lookup(own, ("hydro", "dimensions")) or (3 if needs_rapidity else None)


def _baryons_of(own: Table) -> object:
    """Return whether physics tables ask for net baryons, or None if they leave that to the tune."""
    given = lookup(own, ("hydro", "baryons"))
    rules_them_out = any(lookup(own, ("initial", name)) is not None for name in ("dnch_deta", "eta_flat", "eta_width"))
    return False if given is None and rules_them_out else given
