"""MUSIC (github.com/MUSIC-fluid/MUSIC): viscous hydro, boost invariant or (3+1)D, with our equations."""

from pathlib import Path

import numpy as np

from hydrotui_engine.eos.load import load_eos
from hydrotui_engine.stages.hydro.settings import HydroSettings, Shear
from hydrotui_packs.music import exchange
from peers.case import HydroCase, HydroResult, Longitudinal, hydro_result
from peers.process import PeerError, run_program, scratch_folder, written


def run(program: Path, case: HydroCase) -> HydroResult:
    """`program` is the `MUSIChydro` executable. The whole process is timed."""
    problem = _problem(case)
    with scratch_folder() as folder:
        for name, contents in exchange.input_files(problem).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(contents)
        finished = run_program(program, [exchange.INPUT], folder, **exchange.ENVIRONMENT)
        surface = exchange.read_surface(written("MUSIC", folder, exchange.SURFACES), problem)

    steps = finished.output.count("Done time step")
    if exchange.FINISHED not in finished.output:
        raise PeerError(f"MUSIC stopped after {steps} steps, before freeze-out.")
    volumes = np.sum(surface.velocity * surface.normal, axis=1)
    return hydro_result("MUSIC", case, finished.cpu_seconds, steps, surface.position[:, 0], volumes)


def _problem(case: HydroCase) -> exchange.Problem:
    eta, corner = case.longitudinal or Longitudinal(1, 0.3), -(case.side // 2) * case.step
    hydro = HydroSettings(
        dimensions=3 if case.longitudinal else 2,
        tau0=case.tau0,
        step=case.step,
        eta_step=eta.step,
        time_step=case.time_step,
        second_order=case.second_order,
        shear=Shear(minimum=case.eta_over_s),
    )
    return exchange.Problem(
        energy=case.energy,
        x_first=corner,
        y_first=corner,
        hydro=hydro,
        eos=load_eos(case.eos),
        freezeout_temperature=case.freezeout_temperature,
        eta_points=eta.points,
        eta_flat=eta.flat,
        eta_width=eta.width,
        surface_every=case.surface_every,
    )
