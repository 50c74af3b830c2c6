"""Our initial states through our hydro and through MUSIC: one grid, time step, equation of state and viscosity.

Both surfaces go through the same Cooper-Frye quadrature, so a difference comes from the hydro and its surface alone.
"""

import dataclasses
import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hydrotui_engine.eos.load import load_eos
from hydrotui_engine.errors import BlockedError
from hydrotui_engine.machine.files import atomic_write
from hydrotui_engine.observables import Ensemble
from hydrotui_engine.physics import Physics
from hydrotui_engine.states.profiles import Profiles
from hydrotui_engine.states.surface import Surface
from hydrotui_engine.studies.handover import Handed, Handover

from . import exchange
from .comparison import OURS, THEIRS, columns, draw

_MARGIN, _ETA_MARGIN = 2.0, 1.5  # fm and units of eta_s: grid beyond our surface
_WARM = 0.01  # of the freeze-out energy density: thinner matter at tau0 may lie off MUSIC's grid
_COURANT = 0.1  # of a cell in a step, which MUSIC takes stably


def pipe(handover: Handover) -> Handed:
    from hydrotui_engine.chain import Chain
    from hydrotui_engine.stages.initial.source import initial_source
    from hydrotui_engine.stages.particlization.quadrature import Quadrature
    from hydrotui_engine.states.transfer import surface_on_device

    case = handover.case
    case.require_norm()
    physics = comparable(case.physics)
    handover.code.require(exchange.viscosities(physics.hydro))
    device = case.device()
    chain, quadrature = Chain(physics, device), Quadrature(device, physics.freezeout)
    source = initial_source(physics.collision, physics.initial, physics.hydro.step, device)
    ensembles = {name: Ensemble(case.analysis) for name in (OURS, THEIRS)}
    sizes: dict[str, list[tuple[float, float]]] = {OURS: [], THEIRS: []}
    first, notes = None, []
    for index in range(case.events):
        handover.report(f"event {index + 1} of {case.events} in our hydro")
        (event,) = chain.run(case.seed, [index], keep_surface=True)
        if event.surface is None or not len(event.surface):
            notes.append(f"Event {index} is left out of both: {event.failure or 'nothing in it is above freeze-out.'}")
            continue
        profiles = source.profiles(case.seed, [index])
        problem = problem_of(physics, profiles, profiles.values.to_numpy()[0].astype(float), event.surface)
        scale = event.diagnostics.plateau_scale
        problem = dataclasses.replace(problem, eta_flat=scale * problem.eta_flat, eta_width=scale * problem.eta_width)
        handover.report(f"event {index + 1} of {case.events} in MUSIC")
        surfaces = {OURS: event.surface, THEIRS: run_music(handover, problem, handover.folder / f"event-{index}")}
        ensembles[OURS].add(event)
        moments = quadrature.moments(surface_on_device(surfaces[THEIRS], device))
        ensembles[THEIRS].add(dataclasses.replace(event, moments=moments))
        for name, surface in surfaces.items():
            sizes[name].append((float(surface.position[:, 0].max()), surface.volume))
        first = first or (index, surfaces)
    if first is None:
        raise BlockedError(f"No event could be compared. {notes[0]}")
    notes.append(
        f"Thermal hadrons with no decays, from {len(sizes[OURS])} of {case.events} events. Both codes took steps of "
        f"{physics.hydro.step:g} fm and {physics.hydro.time_step:g} fm in time."
    )
    figure = draw(handover.folder / "comparison", case.name, ensembles, *first, physics.hydro)
    return Handed(columns(ensembles, sizes), tuple(notes), figure)


def comparable(physics: Physics) -> Physics:
    """With a fixed time step, as MUSIC has, and no sampling noise."""
    hydro = physics.hydro
    time_step = hydro.time_step or round(_COURANT * min(hydro.smallest_cell(hydro.tau0), hydro.tau0), 6)
    return physics.model_copy(
        update={
            "hydro": hydro.model_copy(update={"time_step": time_step}),
            "freezeout": physics.freezeout.model_copy(update={"method": "integrate"}),
        }
    )


def problem_of(physics: Physics, profiles: Profiles, values: NDArray[np.float64], ours: Surface) -> exchange.Problem:
    """The event's `values[y, x]` on the points of our own grid, as far out as its matter gets."""
    hydro, eos = physics.hydro, load_eos(physics.hydro.eos)
    energy = eos.energy_at_entropy(physics.norm * values / hydro.tau0) if profiles.quantity == "entropy" else values
    warm, room = np.nonzero(energy > _WARM * ours.energy_density), math.ceil(_MARGIN / hydro.step)
    hot = ((ours.position[:, 2] - profiles.y_first) / hydro.step, (ours.position[:, 1] - profiles.x_first) / hydro.step)
    rows, columns = (
        np.arange(math.floor(cells.min()) - room, math.ceil(cells.max()) + room + 1)
        for cells in map(np.append, warm, hot)
    )
    framed = np.pad(energy, 1)  # whatever lies beyond the profile is vacuum
    planes = math.ceil((np.abs(ours.position[:, 3]).max() + _ETA_MARGIN) / hydro.eta_step)
    return exchange.Problem(
        energy=framed.take(rows + 1, axis=0, mode="clip").take(columns + 1, axis=1, mode="clip"),
        x_first=profiles.x_first + columns[0] * hydro.step,
        y_first=profiles.y_first + rows[0] * hydro.step,
        hydro=hydro,
        eos=eos,
        freezeout_temperature=physics.freezeout.temperature,
        eta_points=2 * planes + 1 if hydro.dimensions == 3 else 1,
        eta_flat=physics.plateau.flat,
        eta_width=physics.plateau.width,
    )


def run_music(handover: Handover, problem: exchange.Problem, kept: Path) -> Surface:
    """A surface that an earlier launch kept is read back."""
    if not (kept / "surface.dat").exists():
        handover.code.require(exchange.parameters(problem))
        files = exchange.input_files(problem)
        with handover.code.run([exchange.INPUT], files, exchange.ENVIRONMENT) as finished:
            parts = [path.read_bytes() for path in sorted(finished.folder.glob(exchange.SURFACES))]  # one to a thread
            if exchange.FINISHED not in finished.stdout.read_text(errors="replace") or not any(parts):
                raise BlockedError(f"MUSIC ended before freeze-out, or with no surface. See {finished.stdout}.")
        kept.mkdir(parents=True, exist_ok=True)
        for name in (exchange.INPUT, "profile.txt"):
            (kept / name).write_bytes(files[name])
        with atomic_write(kept / "surface.dat") as partial:
            partial.write_bytes(b"".join(parts))
    return exchange.read_surface(kept / "surface.dat", problem)
