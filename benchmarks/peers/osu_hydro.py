"""osu-hydro (github.com/jbernhard/osu-hydro): boost-invariant viscous hydro.

Its "dnmr" terms are ours. For "minimal" it has the original Israel-Stewart term in place of (4/3) pi theta;
the two are equal in a conformal fluid.
"""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from hydrotui_engine.eos.load import load_eos
from hydrotui_engine.errors import InputError
from hydrotui_engine.states.surface import Surface
from peers.case import HydroCase, HydroResult, hydro_result
from peers.process import PeerError, run_program, scratch_folder, written

EOS_ROWS = 100_000  # compiled in


def run(program: Path, case: HydroCase) -> HydroResult:
    """`program` is the `osu-hydro` executable. The whole process is timed."""
    if case.longitudinal:
        raise InputError("osu-hydro is boost invariant: give it a case with no eta_s grid.")
    with scratch_folder() as folder:
        rows = case.eos_rows(EOS_ROWS)
        np.concatenate([rows[[0, -1], 0], *rows.T[1:]]).tofile(folder / "eos.dat")
        case.energy.astype(np.float64).tofile(folder / "ed.dat")
        (folder / "osu-hydro.conf").write_text(_configuration(case))
        finished = run_program(program, [], folder)
        surface = read_surface(written("osu-hydro", folder, "surface.dat"), case.freezeout_temperature, case.eos)

    # A line for each step: its number, tau, the largest e and T, and two counts of regulation.
    hottest = re.findall(r"^ *\d+ +\S+ +(\S+) +\S+ +\S+ +\S+$", finished.output, re.MULTILINE)
    if not hottest or not float(hottest[-1]) < case.freezeout_energy:
        raise PeerError(f"osu-hydro stopped after {len(hottest)} steps, before freeze-out.")
    volumes = np.sum(surface.velocity * surface.normal, axis=1)
    result = hydro_result("osu-hydro", case, finished.cpu_seconds, len(hottest), surface.position[:, 0], volumes)
    return replace(result, surface=surface)


def _configuration(case: HydroCase) -> str:
    """The file is read by position: a value to a line, and a blank line between groups."""
    groups: list[list[float]] = [
        [case.tau0, 0, 0, 0],  # from an energy density, with no flow and no shear stress
        [case.time_step, case.step, case.side // 2],
        [case.freezeout_energy, case.surface_every, 1],
        [2 if case.second_order == "dnmr" else 1],
        [0.154, case.eta_over_s, case.eta_over_s, 0, 0, 5 / 6],  # flat eta/s; tau_pi = 5 eta/(e + P)
        [0.18, 0, 0.03, 4, 5],  # a bulk peak of no height
    ]
    return "\n".join("".join(f"{value}\n" for value in group) for group in groups)


def read_surface(path: Path, temperature: float, eos: str) -> Surface:
    """Read rows of tau x y, dSigma_(tau x y) without the Jacobian, vx vy, pi (tt tx ty xx xy yy zz), Pi."""
    rows, energy = np.fromfile(path).reshape(-1, 16), float(load_eos(eos).energy_at_temperature(temperature))
    zero = np.zeros(len(rows))
    gamma = 1 / np.sqrt(1 - rows[:, 6] ** 2 - rows[:, 7] ** 2)
    shear = np.zeros((len(rows), 4, 4))
    first, second = [0, 0, 0, 1, 1, 2, 3], [0, 1, 2, 1, 2, 2, 3]
    shear[:, first, second] = shear[:, second, first] = rows[:, 8:15]
    return Surface(
        position=np.column_stack([rows[:, :3], zero]),
        normal=np.column_stack([rows[:, 3:6] * rows[:, :1], zero]),
        velocity=np.column_stack([gamma, gamma[:, None] * rows[:, 6:8], zero]),
        shear=shear,
        bulk=rows[:, 15],
        temperature=temperature,
        energy_density=energy,
        pressure=float(load_eos(eos).pressure(energy)),
        boost_invariant=True,
    )
