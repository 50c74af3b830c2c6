"""The engine simulates heavy-ion collisions with relativistic viscous hydrodynamics, from nuclei to observables.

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
    "chemistry",
    "compare",
    "evolve",
    "freeze_out",
    "initial_state",
    "load_study",
    "make_physics",
    "measure",
    "plot",
    "pre_equilibrium",
    "run_study",
    "simulate",
]


def __getattr__(name: str) -> object:
    """Load a public name when it is first asked for, since every command imports this package."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("hydrotui_engine.api"), name)


def __dir__() -> list[str]:
    return __all__
