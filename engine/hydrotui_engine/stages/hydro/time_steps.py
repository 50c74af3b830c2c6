"""The time step."""

from hydrotui_engine.stages.hydro.settings import HydroSettings

COURANT = 0.4  # of the shortest side of a cell
MAX_LIFETIME = 100.0  # fm: an event that is still hot then has failed

# Early on, the longitudinal expansion sets the pace: dtau / tau is at most step / EXPANSION_LENGTH, so that a
# finer grid brings a finer time step throughout.
EXPANSION_LENGTH = 4.0  # fm


def time_step(hydro: HydroSettings, tau: float) -> float:
    """The step [fm] that starts at tau. It depends on no event, so a batch can share it."""
    if hydro.time_step is not None:
        return hydro.time_step
    return min(COURANT * hydro.smallest_cell(tau), tau * hydro.step / EXPANSION_LENGTH)
