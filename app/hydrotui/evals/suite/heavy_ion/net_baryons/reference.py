"""The engine, against thermodynamics alone.

An ideal fluid keeps its entropy per baryon, so the whole surface has one state. It is found here in a hadron gas that
shares only the table of hadrons with the engine.
"""

from pathlib import Path

import numpy as np
from scipy.optimize import fsolve

from hydrotui.evals.suite.heavy_ion import workbench as bench
from hydrotui_engine.constants import HBARC
from hydrotui_engine.hadrons.table import hadron_table

TASK = Path(__file__).parent
ENTROPY_PER_BARYON = 30.0
EARLY, LATE = 0.3, 0.15  # GeV/fm^3
PDG_IDS = {"p": 2212, "pbar": -2212, "K+": 321, "K-": -321, "pi+": 211}


def _parts(early: dict[str, float], late: dict[str, float]) -> bench.Answers:
    return {
        "A": early["pbar"] / early["p"],
        "B": early["K+"] / early["K-"],
        "C": (early["p"] - early["pbar"]) / early["pi+"],
        "D": late["pbar"] / late["p"],
    }


def answers() -> bench.Answers:
    runs = (bench.simulate(TASK, f"freezeout.energy_density={level}") for level in (EARLY, LATE))
    return _parts(*({name: run[f"{name}.dndy"] for name in PDG_IDS} for run in runs))


def _gas(temperature: float, potentials: bench.Array) -> tuple[bench.Array, bench.Array, float, float]:
    """Return each hadron's density, the net B, Q and S, and e and s, at this T and these mu_B, mu_Q and mu_S [GeV]."""
    hadrons = hadron_table().hadrons
    charges = np.array([(each.baryon_number, each.charge, each.strangeness) for each in hadrons])
    mass, spins, sign = np.array([(h.mass, h.degeneracy, 1 if h.fermion else -1) for h in hadrons]).T[..., None]
    p, step = np.linspace(0, 6, 600, retstep=True)
    energy = np.hypot(mass, p)
    filled = 1 / (np.exp((energy - (charges @ potentials)[:, None]) / temperature) + sign)
    number = spins * filled * p**2 * step / (2 * np.pi**2 * HBARC**3)
    e, pressure, net = np.sum(number * energy), np.sum(number * p**2 / (3 * energy)), number.sum(axis=1) @ charges
    return number.sum(axis=1), net, e, (e + pressure - potentials @ net) / temperature


def _on_the_isentrope(level: float) -> dict[str, float]:
    def misfit(state: bench.Array) -> list[float]:
        _, (baryons, charge, strangeness), e, entropy = _gas(state[0], state[1:])
        return [e - level, entropy / ENTROPY_PER_BARYON - baryons, charge - 0.4 * baryons, strangeness]

    state = fsolve(misfit, [0.14, 0.2, 0.0, 0.04])
    densities = _gas(state[0], state[1:])[0]
    return {name: float(densities[hadron_table().index_of(pdg_id)]) for name, pdg_id in PDG_IDS.items()}


def cross_check() -> bench.Answers:
    return _parts(_on_the_isentrope(EARLY), _on_the_isentrope(LATE))
