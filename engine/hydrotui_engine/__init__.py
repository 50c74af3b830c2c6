"""Relativistic viscous hydrodynamics of heavy-ion collisions, from nuclei to observables.

    import hydrotui_engine as ht

    folder = ht.run_study(ht.load_study("study.toml"), "runs/first")  # later: ht.StudyFolder("runs/first")
    folder.results()

    physics = ht.make_physics(collision={"projectile": "O", "target": "O"}, hydro={"dimensions": 2})
    state = ht.initial_state(physics, seed=1, index=0)
    fireball = ht.evolve(state, physics)
    event = ht.freeze_out(fireball, physics)  # all three at once, for many events: ht.simulate
    ht.measure([event]).observables["dnch_deta"]

Energies, momenta and temperatures are in GeV, lengths and times in fm. Arrays are numpy's.

The names in `__all__` are public, and later releases keep them. So are the few that docs/guide/python.md lists beside
them. Every other module and name is private, with or without an underscore, and may change in any release.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hydrotui_engine.api import *  # noqa: F403

__all__ = [  # noqa: F405
    "BlockedError",
    "Event",
    "Fireball",
    "FluidState",
    "HydrotuiError",
    "InitialState",
    "InputError",
    "Particles",
    "Physics",
    "Snapshot",
    "Study",
    "StudyFolder",
    "Summary",
    "Surface",
    "compare",
    "evolve",
    "freeze_out",
    "initial_state",
    "load_study",
    "make_physics",
    "measure",
    "pre_equilibrium",
    "run_study",
    "simulate",
]


def __getattr__(name: str) -> object:
    """Every command imports this package, so nothing is loaded until it is asked for."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("hydrotui_engine.api"), name)


def __dir__() -> list[str]:
    return __all__
