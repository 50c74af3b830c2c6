"""This package is the public API; import it from `hydrotui_engine`. Taichi is loaded only when a stage runs."""
# ruff: noqa: F401
# mypy: implicit-reexport

from hydrotui_engine.api.measuring import compare, measure
from hydrotui_engine.api.plotting import plot
from hydrotui_engine.api.stages import chemistry, evolve, freeze_out, initial_state, pre_equilibrium, simulate
from hydrotui_engine.api.states import Fireball, InitialState
from hydrotui_engine.api.studying import make_physics, run_study
from hydrotui_engine.errors import BlockedError, HydrotuiError, InputError
from hydrotui_engine.events import Event
from hydrotui_engine.observables import Summary
from hydrotui_engine.physics import Physics
from hydrotui_engine.states.fluid import FluidState, Snapshot
from hydrotui_engine.states.particles import Particles
from hydrotui_engine.states.surface import Surface
from hydrotui_engine.studies import Study, StudyFolder, load_study
