"""A stage's result is named by the keys that it depends on, and is made only once."""

from collections import Counter

import numpy as np
import pytest

import hydrotui_engine as ht
from hydrotui_engine.chain import Chain
from hydrotui_engine.config.tables import nest
from hydrotui_engine.events import Event
from hydrotui_engine.physics import STAGES, first_reader
from hydrotui_engine.stages.hydro import grid
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.studies import study_keys

BASE = {
    "collision": {"projectile": "O", "target": "O"},
    "hydro": {"dimensions": 2, "step": 0.4},
    "freezeout": {"hadrons": 3000},
}
PHYSICS_KEYS = [key.name for key in study_keys() if key.name.split(".")[0] in {*ht.Physics.model_fields} - {"nuclei"}]
PHYSICS_KEYS = [name for name in PHYSICS_KEYS if ".norm_" not in name]  # these count through the norm that they give
CHANGED = {
    "initial.dnch_deta": 20.0, "initial.norm": 50.0, "initial.eta_flat": 0.3, "initial.eta_width": 0.7,
    "hydro.dimensions": 3, "hydro.tau0": 0.9, "hydro.eta_step": 0.5, "hydro.time_step": 0.05, "hydro.eos": "conformal",
    "hydro.second_order": "dnmr", "hydro.backend": "cpu", "freezeout.method": "integrate",
    "hydro.shear.hadronic": 0.3, "preequilibrium.time": 1.0, "afterburner.time_step": 0.5,
    "preequilibrium.model": "none", "freezeout.correction": "pratt_torrieri", "afterburner.model": "decays",
    "freezeout.energy_density": 0.3, "freezeout.corona": True,
}  # fmt: skip


def changed(physics, name):
    """The settings with another value of the key, where it has a choice."""
    value = CHANGED.get(name)
    if value is None:
        default = next(key.default for key in study_keys() if key.name == name)
        value = default == "false" if default in ("true", "false") else 1.1 * float(default) + 0.01
    return ht.make_physics(
        physics, **nest(tuple(name.split(".")), round(value) if name == "freezeout.hadrons" else value)
    )


def contents(state):
    """Everything in a state, less the unused rows of its buffers."""
    rows = getattr(state, "count", None)
    return {name: each.to_numpy()[:rows] if hasattr(each, "to_numpy") else each for name, each in vars(state).items()}


def states(physics, device, stages):
    chain, batch, state, found = Chain(physics, device), Batch(1, [Event(0), Event(2)]), None, []
    for stage in stages:
        state = chain.advance(state, batch, [stage])
        found.append((contents(state), repr(batch.events)))
    return found


@pytest.mark.parametrize("name", [name for name in PHYSICS_KEYS if first_reader(name) != "initial"])
def test_a_key_changes_no_stage_before_the_first_that_reads_it(device, name):
    base, order = ht.make_physics(**BASE), list(STAGES)
    other, before = changed(base, name), order[: order.index(first_reader(name))]
    np.testing.assert_equal(states(other, device, before), states(base, device, before))
    assert [stage for stage in order if other.fingerprint(stage) == base.fingerprint(stage)][: len(before)] == before


def test_every_key_but_the_back_end_is_in_the_name_of_the_last_result():
    given = (
        {"cross_section": 5, "mass_number": 16, "rapidity_shift": 0.4},
        {"norm": 9, "eta_flat": 1, "eta_width": 1, "constituents": 2, "constituent_width": 0.4}
        | {"stream": 1, "minimum_bias": 5000, "norm_sqrt_s": 200, "norm_power": 0.3, "longitudinal": {}},
        {"bulk": {}, "diffusion": {}, "time_step": 0.01, "shear": {"hadronic": 0.3}},
        {"time": 1},
        {"time_step": 0.5},
    )
    tables = "collision", "initial", "hydro", "preequilibrium", "afterburner"
    trento = ht.make_physics(**dict(zip(tables, given, strict=True)))
    file = ht.make_physics(
        initial={"model": "file", "path": "a", "step": 1, "quantity": "entropy", "dnch_deta": 9}
        | {"eta_step": 1, "axes": "y x", "columns": "x y s"},
        freezeout={"energy_density": 0.3, "corona": True},
    )
    assert {*trento.keys_until(), *file.keys_until()} == {*PHYSICS_KEYS} - {"hydro.backend"}


VARIANTS = [{}, {"decays": False}, {"delta_f": False}, {"method": "integrate"}]


@pytest.mark.parametrize("spread", [grid.SPREAD, 0.1], ids=["roomy grids", "some events outgrow their grids"])
def test_four_afterburners_cost_one_hydro_and_give_the_events_that_each_gives_alone(device, monkeypatch, spread):
    monkeypatch.setattr(grid, "SPREAD", spread)
    variants = [ht.make_physics(ht.make_physics(**BASE), freezeout=each) for each in VARIANTS]
    variants.append(ht.make_physics(variants[0], hydro={"tau0": 0.8}))
    alone = [Chain(physics, device).run(3, range(6)) for physics in variants]

    runs, advance = Counter(), Chain.advance
    monkeypatch.setattr(Chain, "advance", lambda *given: runs.update(given[3] * (given[0] is chain)) or advance(*given))
    chain = Chain(variants[0], device)
    for number, (physics, expected) in enumerate(zip(variants, alone, strict=True)):
        chain.physics = physics
        chain.batch_size = 6
        for event, other in zip(chain.run(3, range(6), share=number > 0), expected, strict=True):
            assert (event.diagnostics, event.failure) == (other.diagnostics, other.failure)
            assert event.failure or np.array_equal(event.moments.sums, other.moments.sums)
    assert runs == {"initial": 1, "preequilibrium": 2, "hydro": 2, "freezeout": 4, "afterburner": 5}
    assert any(event.diagnostics.regrids for event in alone[0]) == (spread == 0.1)


def test_stored_surfaces_give_the_hadrons_of_the_whole_chain_to_the_bit(device):
    base = ht.make_physics(**BASE)
    later = ht.make_physics(base, freezeout={"delta_f": False})
    stored = {event.index: event for event in Chain(base, device).run(3, range(5), keep_surface=True)}
    chain = Chain(later, device)
    chain.step("hydro").run = None
    for event, expected in zip(
        chain.run(3, range(5), after_hydro=stored), ht.simulate(later, range(5), seed=3), strict=True
    ):
        assert (event.initial, event.diagnostics, event.surface) == (expected.initial, expected.diagnostics, None)
        assert np.array_equal(event.moments.sums, expected.moments.sums)
