"""A file of initial states is compared here with the rest of a study's settings, and its entropy is estimated."""

import math
from typing import TYPE_CHECKING

import numpy as np

from hydrotui_engine.eos.load import load_eos
from hydrotui_engine.errors import InputError
from hydrotui_engine.formats.grid import MAX_CELLS, Grid
from hydrotui_engine.formats.stress_energy import MAX_TENSORS
from hydrotui_engine.stages.initial.file_source import FileEvents
from hydrotui_engine.stages.initial.resampling import planes_of
from hydrotui_engine.states.fluid import MAX_ETA

if TYPE_CHECKING:
    from hydrotui_engine.physics import Physics

MAX_RESAMPLED = 10_000  # points along a side, at the hydro's step

_SAME_TAU = 2e-3  # IP-Glasma stops at a multiple of its time step, such as 0.4004 fm


def check_file(physics: "Physics") -> None:
    """Refuse a file that the hydro cannot take with these settings, or of which it would lose a part."""
    events = FileEvents(physics.initial)
    _check_size(events, physics)
    _check_norm(events, physics)
    grid, tau0 = events.first, physics.hydro.tau0
    if grid.tau is not None and events.quantity != "tau_energy" and not math.isclose(grid.tau, tau0, rel_tol=_SAME_TAU):
        raise InputError(
            f"initial.path: {events.path} is the state at tau = {grid.tau:g} fm, and hydro.tau0 is {tau0:g} fm. "
            f"Set hydro.tau0 = {grid.tau:g}."
        )
    if grid.baryon_density is not None and grid.baryon_density.any() and not physics.hydro.baryons:
        raise InputError(
            f"initial.path: {events.path} holds net baryons, which the hydro would drop. Set hydro.baryons = true, "
            "or leave them out of the file."
        )


def check_planes(physics: "Physics") -> list[str]:
    """Refuse to drop or replace a file's planes, and warn of keys that are idle. A tuning may take one plane."""
    events, initial, hydro = FileEvents(physics.initial), physics.initial, physics.hydro
    if events.eta_step and hydro.dimensions == 2:
        raise InputError(
            f"initial.path: {events.path} has {len(events.first.values)} planes in eta_s, and a boost-invariant hydro "
            "would drop all but one. Set hydro.dimensions = 3, or give that plane alone."
        )
    found = []
    if events.eta_step and (initial.eta_flat is not None or initial.eta_width is not None):
        found.append(f"initial.eta_flat and initial.eta_width have no effect: {events.path} has its own planes.")
    if hydro.baryons and events.first.baryon_density is None:
        found.append(f"hydro.baryons is on, but {events.path} holds no net baryons, so there are none.")
    return found


def file_entropy(physics: "Physics") -> float:
    """Return dS/d(eta_s) of the file's first event, at eta_s = 0 and the start of the hydro."""
    events, tau = FileEvents(physics.initial), physics.preequilibrium.end(physics)
    values, eos = events.midplane(events.first), load_eos(physics.hydro.eos)
    if physics.quantity == "stress_energy":
        values = physics.norm * values
    elif physics.quantity != "energy":
        values = physics.norm * values / tau
    return tau * float(np.sum(values if physics.quantity == "entropy" else eos.entropy(values))) * events.step**2


def _check_size(events: FileEvents, physics: "Physics") -> None:
    grid, hydro = events.first, physics.hydro
    widths = [(points - 1) * events.step for points in grid.values.shape[-2:]]
    if max(widths) / hydro.step > MAX_RESAMPLED:
        raise InputError(
            f"{events.path} is {max(widths):g} fm wide, which at hydro.step = {hydro.step:g} fm is more than "
            f"{MAX_RESAMPLED:,} points along a side, the limit. Check initial.step, or crop the grid."
        )
    if (reach := _reach(grid)) > MAX_ETA / 4:
        raise InputError(
            f"{events.path} reaches eta_s = {reach:g}, beyond {MAX_ETA / 4:g}, the limit. Check initial.eta_step."
        )
    cells = math.prod(widths) / hydro.step**2 * (2 * reach / hydro.eta_step + 1)
    most = MAX_CELLS if grid.motion is None else 4 * MAX_TENSORS  # matching takes about 1 kB for each
    if (reach or grid.motion is not None) and cells > most:
        raise InputError(
            f"{events.path} fills {cells:,.0f} cells at hydro.step and hydro.eta_step, more than "
            f"{most:,}, the limit. Crop the grid, or use larger steps."
        )


def _reach(grid: Grid) -> float:
    return float(np.abs(planes_of(grid)).max()) if grid.values.ndim == 3 else 0.0


def _check_norm(events: FileEvents, physics: "Physics") -> None:
    """Refuse a T_R that would pass for a density."""
    initial, header = physics.initial, events.first.header
    if "mult" not in header or events.first.quantity or initial.norm is not None or initial.dnch_deta is not None:
        return
    # T_R integrates to about half the participants, and an energy density to over ten times as much.
    stated = initial.quantity in ("energy", "tau_energy")
    if not stated or header["mult"] < 2 * header.get("npart", 0):
        remedy = 'Set quantity = "entropy", and give' if initial.quantity == "energy" else "Give"
        product = "tau e" if physics.quantity == "tau_energy" else "tau0 s"
        raise InputError(
            f"initial.path: TRENTo wrote {initial.path}, so it holds a reduced thickness T_R and needs a "
            f"normalisation. {remedy} initial.norm, with {product} = norm T_R (about {physics.usual_norm:.3g} at "
            f"{physics.collision.sqrt_s / 1000:g} TeV, divided by TRENTo's own --normalization), or initial.dnch_deta "
            "to have it tuned."
        )
