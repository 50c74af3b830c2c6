"""The cost of net baryons, as ratios in one run: on against off, and against MUSIC on the same event.

python benchmarks/baryons.py [--music PROGRAM NEOS_BQS_FOLDER]
"""

import argparse
import time
from pathlib import Path

import numpy as np
import taichi as ti
from peers import music_baryons
from peers.music_baryons import DenseCase, DenseSurface

from hydrotui_engine.eos.load import load_eos
from hydrotui_engine.events import Event
from hydrotui_engine.kernels.device import start
from hydrotui_engine.stages.hydro.evolution import Evolution
from hydrotui_engine.stages.hydro.settings import Bulk, Diffusion, HydroSettings
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.fluid import DeviceFluid, Plateau

REPEATS = 5  # the least time counts

# x, y, width [fm] and participants of each lump of a nucleus.
_LUMPS = ((-1.2, 0.4, 1.1, 4.5), (1.1, -0.3, 1.0, 5.0), (0.1, 1.6, 0.9, 2.5))


def small_event(hydro: HydroSettings) -> DenseCase:
    """Return 24 participants at 62.4 GeV, on a grid that just holds their surface."""
    half = round(6.0 / hydro.step)
    y, x = (hydro.step * index for index in np.ogrid[-half : half + 1, -half : half + 1])
    lumps = [n / (2 * np.pi * w * w) * np.exp(-((x - a) ** 2 + (y - b) ** 2) / (2 * w * w)) for a, b, w, n in _LUMPS]
    return DenseCase(
        np.sum(lumps, axis=0), hydro, 2 * round(4.0 / hydro.eta_step) + 1, 62.4, 1.2, 0.7, 1.2, 1.0, 0.5, 0.26
    )


class Trial:
    """A trial is the hydro and its surface for one case. Without baryons it has the same energy."""

    def __init__(self, case: DenseCase) -> None:
        device, hydro, (energy, density) = start("cpu"), case.hydro, case.densities()
        planes = slice(None) if hydro.dimensions == 3 else [case.planes // 2]
        baryons = device.upload(density[None, planes]) if hydro.baryons else None
        plateau = Plateau.of_planes(case.planes, hydro.eta_step)
        self._start = DeviceFluid(hydro.tau0, device.upload(energy[None, planes]), [plateau], baryon_density=baryons)
        self._evolution = Evolution(device, hydro, float(load_eos(hydro.eos).temperature(case.freezeout_energy)))
        batch = Batch(1, [Event(0)], keep_surface=True)
        surfaces = self._evolution.run(self._start, batch)
        (self.event,) = batch.events
        assert self.event.failure is None, self.event.failure
        arrays = [*vars(self._evolution.fluid).values(), *vars(surfaces).values()]
        self.bytes = sum(array.to_numpy().nbytes for array in arrays if isinstance(array, ti.Ndarray))
        self.seconds = np.inf

    def time(self) -> None:
        began = time.process_time()
        self._evolution.run(self._start, Batch(1, [Event(0)]))
        self.seconds = min(self.seconds, time.process_time() - began)

    def surface(self) -> DenseSurface:
        found = self.event.surface
        assert found is not None and found.baryon_density is not None and found.diffusion is not None
        current = found.baryon_density[:, None] * found.velocity + found.diffusion
        return DenseSurface(
            found.position, found.velocity, *((x * found.normal).sum(1) for x in (found.velocity, current))
        )


def on_against_off(dimensions: int) -> None:
    off = HydroSettings.model_validate(
        {"dimensions": dimensions, "tau0": 1.0, "step": 0.2 if dimensions == 3 else 0.08, "bulk": Bulk()}
    )
    on = off.model_copy(update={"baryons": True})
    trials = [Trial(small_event(hydro)) for hydro in (off, on, on.model_copy(update={"diffusion": Diffusion()}))]
    for trial in trials * REPEATS:  # in turns, so that a busy machine slows all alike
        trial.time()
    without = trials[0]
    for name, trial in zip(("baryons", "baryons and diffusion"), trials[1:], strict=True):
        cells = trial.event.diagnostics.cell_updates / without.event.diagnostics.cell_updates
        print(
            f"({dimensions}+1)D, {name}: {trial.seconds / without.seconds:.2f} times the time "
            f"({trial.seconds:.3f} against {without.seconds:.3f} s, for {cells:.2f} times the cell updates), "
            f"{trial.bytes / without.bytes:.2f} times the memory.",
            flush=True,
        )


def summary(surface: DenseSurface) -> str:
    eta, baryons = np.abs(surface.position[:, 3]), surface.baryons
    flow = np.average(np.hypot(*surface.velocity[:, 1:3].T), weights=surface.volume)
    radius = np.average(np.hypot(*surface.position[:, 1:3].T), weights=baryons)
    return (
        f"last time {surface.position[:, 0].max():.2f} fm, volume {surface.volume.sum():.1f} fm^3, u_T {flow:.4f}; "
        f"net baryons {baryons.sum():.2f}, their mean |eta_s| {np.average(eta, weights=baryons):.4f} and radius "
        f"{radius:.3f} fm, {np.clip(1 - eta, 0, 1) @ baryons:.3f} for each unit of eta_s about 0"
    )


def against_music(program: Path, tables: Path) -> None:
    hydro = HydroSettings(tau0=1.0, step=0.3, eta_step=0.3, time_step=0.06, eos=str(tables), baryons=True)
    case = small_event(hydro.model_copy(update={"diffusion": Diffusion()}))
    ours = Trial(case)
    seconds, theirs = music_baryons.run(program, case)
    for _ in range(REPEATS):
        ours.time()
    print(f"Against MUSIC: {seconds / ours.seconds:.0f}x ({seconds:.1f} s against {ours.seconds:.3f} s).")
    print(f"MUSIC: {summary(theirs)}.\nOurs: {summary(ours.surface())}.")
    print(f"Ours without diffusion: {summary(Trial(small_event(hydro)).surface())}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--music", type=Path, nargs=2, metavar=("PROGRAM", "TABLES"))
    if music := parser.parse_args().music:
        against_music(*music)
    else:
        on_against_off(2)
        on_against_off(3)


if __name__ == "__main__":
    main()
