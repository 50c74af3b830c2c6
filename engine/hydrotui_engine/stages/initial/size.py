"""The size of a typical event is estimated from its settings alone, for costs and for the check of a tuning."""

from typing import TYPE_CHECKING

import numpy as np

from hydrotui_engine.eos.load import load_eos
from hydrotui_engine.stages.initial.file_source import FileEvents
from hydrotui_engine.stages.initial.settings import ENTROPY_PER_CHARGED_HADRON
from hydrotui_engine.stages.initial.trento import trento_model

if TYPE_CHECKING:
    from hydrotui_engine.physics import Physics


def typical_entropy(physics: "Physics") -> float:
    """Return dS/d(eta_s) at tau0."""
    collision, initial = physics.collision, physics.initial
    if initial.dnch_deta is not None:
        return ENTROPY_PER_CHARGED_HADRON * initial.dnch_deta
    if initial.model == "file":
        events = FileEvents(initial)
        values, eos = events.read([0])[0], load_eos(physics.hydro.eos)
        tau_s = physics.norm * values if events.quantity == "entropy" else physics.hydro.tau0 * eos.entropy(values)
        return float(np.sum(tau_s)) * events.step**2
    return physics.norm * _central_mult(physics) * (1 - sum(collision.centrality) / 200) ** 3


def mult_bounds(physics: "Physics") -> tuple[float, float]:
    """Return rough bounds on the mean `mult` of the class, for p near 0. They part where few nucleons collide."""
    inner, outer = (1 - edge / 100 for edge in physics.collision.centrality)
    fit = _central_mult(physics) * (inner**4 - outer**4) / (4 * (inner - outer))
    return 0.8 * fit, 1.2 * fit + 2


def _central_mult(physics: "Physics") -> float:
    """Return a fit to TRENTo's `mult` in head-on collisions at p = 0, good to a factor 1.5 from p+Pb to Pb+Pb."""
    light, heavy = sorted(nucleus.mass_number for nucleus in trento_model(physics.collision, physics.initial).nuclei)
    return float(0.85 * light**0.75 * heavy**0.25)
