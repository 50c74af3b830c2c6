"""Time to solution beside the field's codes, on one core, with the same grid step, time step and physics.

Name any of the programs that you have built; a comparison runs when its peer is given. The peers step every
cell of their box. We step only those near the fireball, so each line also gives the ratio for each cell stepped.
"""

import argparse
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from peers import clvisc, frzout, music, osu_hydro, smash, trento
from peers.case import HydroCase, HydroResult, Longitudinal

from hydrotui_engine.chain import Chain
from hydrotui_engine.cost.benchmark import LEAD, OXYGEN, minimum_bias_rate, rate_of
from hydrotui_engine.eos.load import load_eos
from hydrotui_engine.errors import HydrotuiError
from hydrotui_engine.events import Event
from hydrotui_engine.hadrons.decay_table import decay_table
from hydrotui_engine.hadrons.table import hadron_table
from hydrotui_engine.kernels.device import start
from hydrotui_engine.observables import Analysis, Ensemble
from hydrotui_engine.physics import Physics
from hydrotui_engine.stages.afterburner.cascade import Cascade
from hydrotui_engine.stages.afterburner.settings import TIME_STEP
from hydrotui_engine.stages.initial.source import initial_source
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.particles import Particles
from hydrotui_engine.states.surface import Surface
from hydrotui_engine.states.transfer import hadrons_on_device, surface_on_device

SECONDS = 2.0
HADRONS = 100_000


def trento_case(collision: dict[str, object], step: float, half_size: float, time_step: float) -> HydroCase:
    """The first event of a class, on a box that just holds its freeze-out surface [fm]."""
    physics = Physics.model_validate({"collision": collision})
    thickness = initial_source(physics.collision, physics.initial, step, start()).profiles(1, [0]).values.to_numpy()[0]
    half, middle = round(half_size / step), len(thickness) // 2 + 100
    box = np.pad(thickness, 100)[middle - half : middle + half + 1, middle - half : middle + half + 1]
    return HydroCase(load_eos("hotqcd").energy_at_entropy(65 * box / 0.6), step, time_step)


@dataclass(frozen=True)
class Ours:
    seconds: float
    cell_updates: int
    lifetime: float
    volume: float


def ours(case: HydroCase, hadrons: int) -> Ours:
    """One event alone through the whole chain, observables included. One hadron leaves just the hydro."""
    with tempfile.TemporaryDirectory() as folder:
        path, along = Path(folder) / "energy.txt", case.longitudinal
        np.savetxt(path, case.energy)
        initial = {"model": "file", "path": str(path), "step": case.step, "quantity": "energy"}
        hydro = {"dimensions": 3 if along else 2, "step": case.step, "time_step": case.time_step, "tau0": case.tau0}
        hydro |= {"second_order": case.second_order, "shear": {"minimum": case.eta_over_s}}  # type: ignore[dict-item]
        if along:
            initial |= {"eta_flat": along.flat, "eta_width": along.width}
            hydro |= {"eta_step": along.step}
        physics = Physics.model_validate({"initial": initial, "hydro": hydro, "freezeout": {"hadrons": hadrons}})
        chain = Chain(physics, start())

        def whole_event() -> float:
            ensemble = Ensemble(Analysis())
            ensemble.add(chain.run(1, [0])[0])
            return bool(ensemble.summary())

        (event,) = chain.run(1, [0], keep_surface=True)
        assert event.surface is not None, event.failure
        seconds = 1 / rate_of(whole_event if hadrons > 1 else lambda: len(chain.run(1, [0])), start(), SECONDS)
        return Ours(seconds, event.diagnostics.cell_updates, event.diagnostics.lifetime, event.surface.volume)


def report_hydro(name: str, case: HydroCase, peer: HydroResult) -> None:
    mine = ours(case, hadrons=1)
    each_cell = (mine.cell_updates / mine.seconds) / (peer.cell_updates / peer.cpu_seconds)
    print(
        f"{name}: {peer.cpu_seconds / mine.seconds:.0f}x ({peer.cpu_seconds:.1f} s against {mine.seconds:.3f} s); "
        f"{each_cell:.0f}x for each cell stepped ({peer.cell_updates / peer.cpu_seconds / 1e6:.3f} against "
        f"{mine.cell_updates / mine.seconds / 1e6:.2f} M/s). Lifetime {peer.lifetime:.2f} and {mine.lifetime:.2f} fm, "
        f"volume {peer.volume:.0f} and {mine.volume:.0f} fm^3.",
        flush=True,
    )


def against_frzout(python: Path, surface: Surface) -> float:
    """Print the ratio with widths and the Pratt-Torrieri correction on both sides, and return frzout's rate."""
    sampled = frzout.run(python, surface, 10 * HADRONS)
    freezeout = {"temperature": surface.temperature, "widths": True, "correction": "pratt_torrieri"}
    sampler = Chain(Physics.model_validate({"freezeout": freezeout}), start()).step("freezeout")
    on_device = surface_on_device(surface, start())
    mine = rate_of(lambda: sampler.sample(on_device, Batch(1, [Event(0)])).count, start(), SECONDS)
    theirs = sampled.hadrons / sampled.cpu_seconds
    print(f"Sampling against frzout: {mine / theirs:.1f}x ({theirs / 1e6:.2f} against {mine / 1e6:.2f} M hadrons/s).")
    return theirs


def against_duke(program: Path, python: Path | None, lead: HydroCase) -> None:
    case = replace(lead, second_order="dnmr")
    hydro = osu_hydro.run(program, case)
    report_hydro("(2+1)D against osu-hydro", case, hydro)
    if python and hydro.surface:
        theirs = against_frzout(python, hydro.surface)
        both, whole = hydro.cpu_seconds + HADRONS / theirs, ours(case, HADRONS).seconds
        print(f"A whole event against osu-hydro and frzout: {both / whole:.0f}x ({both:.1f} s against {whole:.3f} s).")


def cascade_rate(given: Particles) -> float:
    """Return the hadrons a second of our cascade, on the central unit of eta_s of these events, made periodic."""
    table, (t, x, y, z), (energy, px, py, pz) = hadron_table(), given.position.T, given.momentum.T
    tau = np.sqrt(t**2 - z**2)
    known = np.isin(given.pdg_id, [hadron.pdg_id for hadron in table.hadrons])
    central = np.flatnonzero(known & (np.abs(np.arcsinh(z / tau)) < 0.5))
    copies = HADRONS // len(central)
    rows, copy = np.tile(central, copies), np.repeat(np.arange(copies), len(central))
    species = np.array([table.index_of(pdg_id) for pdg_id in given.pdg_id[rows]])
    momentum, place = (
        np.column_stack([px, py, (pz * t - energy * z) / tau]),
        np.column_stack([tau, x, y, np.arcsinh(z / tau)]),
    )
    collision, mass = copy * given.samples + given.sample[rows], decay_table().masses[species]
    hadrons = hadrons_on_device(start(), species, mass, momentum[rows], place[rows], collision)
    hadrons, cascade = replace(hadrons, boost_invariant=True, cell=(0.2, 0.0)), Cascade(start(), TIME_STEP)
    return rate_of(lambda: hadrons.count * bool(cascade.run(hadrons, Batch(1, [Event(0)]))), start(), 3 * SECONDS)


def against_smash(program: Path, events: Path) -> None:
    """Print the hadrons in one unit of rapidity that each cascade takes in a CPU second."""
    done = smash.run(program, given := smash.read_events(events))
    theirs, mine = done.hadrons / done.cpu_seconds, cascade_rate(given)
    print(f"The cascade against SMASH: {mine / theirs:.0f}x ({theirs:.0f} against {mine:.0f} hadrons/s).")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for program in ("trento", "osu-hydro", "music"):
        parser.add_argument(f"--{program}", type=Path, metavar="PROGRAM")
    parser.add_argument("--frzout", type=Path, metavar="PYTHON", help="a Python with frzout")
    parser.add_argument("--clvisc", type=Path, nargs=2, metavar=("PYTHON", "CHECKOUT"), help="the 2018 code, on PoCL")
    parser.add_argument("--smash", type=Path, nargs=2, metavar=("PROGRAM", "EVENTS"), help="and a CSV file of hadrons")
    given = parser.parse_args()

    lead = trento_case(dict(LEAD), step=0.2, half_size=12.0, time_step=0.04)
    oxygen = replace(trento_case(dict(OXYGEN), 0.3, 7.2, time_step=0.06), longitudinal=Longitudinal(37, 0.5))
    if given.trento:
        made = trento.run(given.trento, 5000)
        theirs, mine = made.events / made.cpu_seconds, minimum_bias_rate(start(), SECONDS)
        print(f"Initial states against trento: {mine / theirs:.1f}x ({theirs:.0f} against {mine:.0f} events/s).")
    if given.osu_hydro:
        against_duke(given.osu_hydro, given.frzout, lead)
    elif given.frzout:  # on our own surface
        physics = Physics.model_validate({"collision": LEAD, "hydro": {"dimensions": 2}, "freezeout": {"hadrons": 1}})
        (event,) = Chain(physics, start()).run(1, [0], keep_surface=True)
        assert event.surface is not None, event.failure
        against_frzout(given.frzout, event.surface)
    if given.smash:
        against_smash(*given.smash)
    if given.clvisc:
        report_hydro("(3+1)D against CLVisc", oxygen, clvisc.run(given.clvisc[0], given.clvisc[1], oxygen))
    if given.music:
        report_hydro("(2+1)D against MUSIC", lead, music.run(given.music, lead))
        report_hydro("(3+1)D against MUSIC", oxygen, music.run(given.music, oxygen))


if __name__ == "__main__":
    try:
        main()
    except HydrotuiError as error:
        raise SystemExit(str(error)) from None
