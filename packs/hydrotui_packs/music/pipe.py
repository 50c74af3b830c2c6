"""Run our initial states through our hydro and MUSIC, with one grid, time step, equation of state and viscosity.

Both surfaces go through the same Cooper-Frye quadrature, so a difference comes from the hydro and its surface alone.
"""

import dataclasses
import math
from pathlib import Path

import numpy as np

import hydrotui_engine as ht
from hydrotui_engine.studies.handover import Handed, Handover, atomic_write, load_eos

from . import exchange
from .comparison import OURS, THEIRS, columns, draw

_MARGIN, _ETA_MARGIN = 2.0, 1.5  # fm and units of eta_s: grid beyond our surface
_WARM = 0.01  # of the freeze-out energy density: thinner matter at tau0 may lie off MUSIC's grid
_COURANT = 0.1  # of a cell in a step, which MUSIC takes stably


def pipe(handover: Handover) -> Handed:
    case = handover.case
    case.require_norm()
    physics = comparable(case.physics)
    require_plateau(physics, case.seed)
    handover.code.require(exchange.viscosities(physics.hydro))
    events: dict[str, list[ht.Event]] = {OURS: [], THEIRS: []}
    sizes: dict[str, list[tuple[float, float]]] = {OURS: [], THEIRS: []}
    first, notes = None, []
    for index in range(case.events):
        handover.report(f"event {index + 1} of {case.events} in our hydro")
        (event,) = ht.simulate(physics, [index], seed=case.seed, surfaces=True)
        if event.surface is None or not len(event.surface):
            notes.append(f"Event {index} is left out of both: {event.failure or 'nothing in it is above freeze-out.'}")
            continue
        fluid = ht.pre_equilibrium(ht.initial_state(physics, index, seed=case.seed), physics)
        problem = problem_of(physics, fluid, event.surface, event.diagnostics.plateau_scale)
        handover.report(f"event {index + 1} of {case.events} in MUSIC")
        surfaces = {OURS: event.surface, THEIRS: run_music(handover, problem, handover.folder / f"event-{index}")}
        moments = {OURS: event.moments, THEIRS: ht.freeze_out(surfaces[THEIRS], physics).moments}
        for name, surface in surfaces.items():
            events[name].append(dataclasses.replace(event, moments=moments[name], surface=None))
            sizes[name].append((float(surface.position[:, 0].max()), surface.volume))
        first = first or (index, surfaces)
    if first is None:
        raise ht.BlockedError(f"No event could be compared. {notes[0]}")
    notes.append(
        f"Thermal hadrons with no decays, from {len(sizes[OURS])} of {case.events} events. Both codes took steps of "
        f"{physics.hydro.step:g} fm and {physics.hydro.time_step:g} fm in time."
    )
    figure = draw(handover.folder / "comparison", case, events, *first)
    return Handed(columns(case, events, sizes), tuple(notes), figure)


def require_plateau(physics: ht.Physics, seed: int) -> None:
    """Refuse a start that MUSIC would not get whole. It is given one plane of energy density, and a plateau."""
    if physics.hydro.baryons:
        raise ht.InputError(
            "This pipe gives MUSIC no net baryons, nor our equation of state. Set hydro.baryons = false."
        )
    if physics.longitudinal or (physics.initial.model == "file" and _has_planes(ht.initial_state(physics, seed=seed))):
        raise ht.InputError(
            "This pipe gives MUSIC one plane and a plateau, so it cannot take initial.longitudinal, or a file with "
            "planes in eta_s. Use a study with neither."
        )


def _has_planes(state: ht.InitialState | ht.FluidState) -> bool:
    return isinstance(state, ht.InitialState) and state.eta_step is not None  # a moving fluid is refused later


def comparable(physics: ht.Physics) -> ht.Physics:
    """Return the settings with a fixed time step, as MUSIC has, and no corona or sampling noise."""
    hydro = physics.hydro
    time_step = hydro.time_step or round(_COURANT * min(hydro.smallest_cell(hydro.tau0), hydro.tau0), 6)
    return physics.model_copy(
        update={
            "hydro": hydro.model_copy(update={"time_step": time_step}),
            "freezeout": physics.freezeout.for_quadrature().model_copy(update={"corona": False}),
        }
    )


def problem_of(physics: ht.Physics, fluid: ht.FluidState, ours: ht.Surface, plateau_scale: float) -> exchange.Problem:
    """Return the fluid's middle plane on the points of our own grid, as far out as its matter gets."""
    if any(np.any(each) for each in (fluid.shear, fluid.bulk, fluid.velocity is not None and fluid.velocity[..., 1:])):
        raise ht.InputError("This pipe starts MUSIC at rest, and our fluid moves. Run it with no pre-equilibrium.")
    hydro, energy = physics.hydro, fluid.energy_density[len(fluid.eta_s) // 2]
    warm, room = np.nonzero(energy > _WARM * ours.energy_density), math.ceil(_MARGIN / hydro.step)
    hot = ((ours.position[:, 2] - fluid.y[0]) / hydro.step, (ours.position[:, 1] - fluid.x[0]) / hydro.step)
    rows, columns = (
        np.arange(math.floor(cells.min()) - room, math.ceil(cells.max()) + room + 1)
        for cells in map(np.append, warm, hot)
    )
    framed = np.pad(energy, 1)  # whatever lies beyond the profile is vacuum
    planes = math.ceil((np.abs(ours.position[:, 3]).max() + _ETA_MARGIN) / hydro.eta_step)
    return exchange.Problem(
        energy=framed.take(rows + 1, axis=0, mode="clip").take(columns + 1, axis=1, mode="clip"),
        x_first=fluid.x[0] + columns[0] * hydro.step,
        y_first=fluid.y[0] + rows[0] * hydro.step,
        hydro=hydro,
        eos=load_eos(hydro.eos),
        freezeout_temperature=physics.switching_temperature,
        eta_points=2 * planes + 1 if hydro.dimensions == 3 else 1,
        eta_flat=plateau_scale * physics.plateau.flat,
        eta_width=plateau_scale * physics.plateau.width,
    )


def run_music(handover: Handover, problem: exchange.Problem, kept: Path) -> ht.Surface:
    """Return MUSIC's surface. One that an earlier launch kept is read back."""
    if not (kept / "surface.dat").exists():
        handover.code.require(exchange.parameters(problem))
        files = exchange.input_files(problem)
        with handover.code.run([exchange.INPUT], files, exchange.ENVIRONMENT) as finished:
            parts = [path.read_bytes() for path in sorted(finished.folder.glob(exchange.SURFACES))]  # one to a thread
            if exchange.FINISHED not in finished.stdout.read_text(errors="replace") or not any(parts):
                raise ht.BlockedError(f"MUSIC ended before freeze-out, or with no surface. See {finished.stdout}.")
        kept.mkdir(parents=True, exist_ok=True)
        for name in (exchange.INPUT, "profile.txt"):
            (kept / name).write_bytes(files[name])
        with atomic_write(kept / "surface.dat") as partial:
            partial.write_bytes(b"".join(parts))
    return exchange.read_surface(kept / "surface.dat", problem)
