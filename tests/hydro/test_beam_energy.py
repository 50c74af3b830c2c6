"""No event holds more energy than collided, and settings follow the beam energy."""

import numpy as np
import pytest

import hydrotui_engine as ht
from hydrotui_engine.studies import check_study
from hydrotui_engine.studies.storage.plan import make_plan

COARSE = {"step": 0.4, "eta_step": 0.5}
OXYGEN = {"projectile": "O", "target": "O", "centrality": [0, 5]}


def study(tmp_path, text):
    (tmp_path / "study.toml").write_text(text)
    return ht.load_study(tmp_path / "study.toml")


def shares(events, sqrt_s):
    """The hadrons' energy in the centre-of-mass frame, over that of the participants."""
    made = [event.particles.momentum[:, 0].sum() / event.particles.samples for event in events]
    return np.array(made) / [event.initial["npart"] * sqrt_s / 2 for event in events]


@pytest.mark.parametrize("sqrt_s", [62.4, 200, 5360])
@pytest.mark.slow
def test_hadrons_carry_much_of_the_beam_energy_and_never_more(device, sqrt_s):
    physics = ht.make_physics(collision=OXYGEN | {"sqrt_s": sqrt_s}, hydro=COARSE, initial={"nucleon_width": 0.7})
    found = shares(ht.simulate(physics, range(3), particles=True), sqrt_s)
    assert found.min() > 0.3 and found.max() < 0.95


@pytest.mark.slow
def test_a_dense_event_is_narrowed_to_fit_and_is_not_lost(device):
    physics = ht.make_physics(collision=OXYGEN | {"sqrt_s": 200}, hydro=COARSE, initial={"norm": 90})
    events = ht.simulate(physics, range(2), particles=True)
    assert all(event.diagnostics.plateau_scale < 0.9 for event in events)
    assert shares(events, 200) == pytest.approx(0.82, abs=0.1)


@pytest.mark.parametrize("initial", [{"eta_flat": 2.0, "eta_width": 1.8}, {"norm": 600}])
@pytest.mark.slow
def test_an_event_that_holds_more_than_its_participants_brought_fails(device, initial):
    physics = ht.make_physics(collision=OXYGEN | {"sqrt_s": 200}, hydro={"step": 0.8, "eta_step": 0.8}, initial=initial)
    (event,) = ht.simulate(physics, [0])
    assert event.moments is None and f"its {event.initial['npart']:g} participants bring" in event.failure


@pytest.mark.parametrize("text", ["collision.sqrt_s = 13", "[scans.e]\ncollision.sqrt_s = [200, 19.6]"])
def test_an_energy_at_which_baryons_matter_is_refused_with_both_causes(tmp_path, text):
    with pytest.raises(ht.InputError, match=r"below 50 GeV.*if you mean TeV.*baryon"):
        study(tmp_path, text)


RHIC = (200 / 5360) ** (2 * 0.155)  # dNch/deta of a participant grows as s^0.155
VARIANTS = "[variants.lhc]\ncollision.sqrt_s = 5360\n[variants.rhic]\ncollision.sqrt_s = 200\n"


@pytest.mark.parametrize("norm", ["norm = 80", "dnch_deta = 500"])
def test_a_variant_at_another_energy_scales_the_norm(tmp_path, norm):
    own = "[variants.own]\ncollision.sqrt_s = 200\ninitial.norm = 41\n"
    plan = make_plan(
        study(tmp_path, f"collision.sqrt_s = 5360\ninitial.{norm}\n{VARIANTS}{own}"), (), None, lambda variant: True
    )
    found = [variant.norm(80 if variant.tuned_on else None) for variant in plan.variants]
    assert found == pytest.approx([80, 80 * RHIC, 41])


@pytest.mark.parametrize(
    ("other", "norms"), [("", [80 * (200 / 5020) ** 0.31, 80]), ("collision.sqrt_s = 200", [80, 80])]
)
def test_a_base_that_states_no_energy_is_at_the_default_unless_all_variants_agree(tmp_path, other, norms):
    text = f"initial.norm = 80\n[variants.rhic]\ncollision.sqrt_s = 200\n[variants.other]\n{other}"
    assert [variant.physics.norm for variant in study(tmp_path, text).variants] == pytest.approx(norms)


def test_make_physics_scales_the_norm_too():
    lhc = ht.make_physics(collision={"sqrt_s": 5360}, initial={"norm": 80})
    assert ht.make_physics(lhc, collision={"sqrt_s": 200}).norm == pytest.approx(80 * RHIC)
    assert ht.make_physics(lhc, collision={"sqrt_s": 200}, initial={"norm": 80}).norm == 80


@pytest.mark.parametrize(
    ("nuclei", "sqrt_s", "centrality", "measured", "wrong"),
    [
        (("Pb", "Pb"), 5020, [0, 5], 1943, 135),
        (("Pb", "Pb"), 5020, [70, 80], 44.9, 1943),
        (("Au", "Au"), 200, [0, 5], 687, 60),
        (("O", "O"), 5360, [0, 5], 135, 1943),
        (("p", "Pb"), 5020, [0, 5], 45, 1943),
        (("p", "p"), 13000, [0, 100], 6.5, 135),
    ],
)
def test_the_multiplicity_of_another_system_is_refused(tmp_path, nuclei, sqrt_s, centrality, measured, wrong):
    text = "[collision]\nprojectile = {!r}\ntarget = {!r}\n".format(*nuclei)
    text += f"{sqrt_s = }\n{centrality = }\n[initial]\ndnch_deta = "
    assert check_study(study(tmp_path, f"{text}{measured}")).estimate.events
    with pytest.raises(ht.InputError, match=r"does not suit.*give initial\.norm"):
        check_study(study(tmp_path, f"{text}{wrong}"))


@pytest.mark.parametrize("quantity", ["", 'quantity = "entropy"', 'quantity = "energy"'])
@pytest.mark.slow
def test_a_trento_file_is_refused_without_a_norm(shared, tmp_path, quantity):
    path = shared / "faults/14-trento-file-without-norm/0.dat"
    text = f'[initial]\nmodel = "file"\npath = "{path}"\nstep = 1.0\n'
    unscaled = study(tmp_path, text + quantity)
    for use in (lambda: check_study(unscaled), lambda: ht.simulate(unscaled.variants[0].physics, [0])):
        with pytest.raises(ht.InputError, match=r"initial\.norm"):
            use()
    assert check_study(study(tmp_path, text + "norm = 96")).estimate.events
