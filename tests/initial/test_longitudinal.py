"""The three-dimensional initial state holds what its participants bring, at each point and in total."""

import numpy as np
import pytest
from scipy import stats

import hydrotui_engine as ht
from hydrotui_engine.chain import Chain
from hydrotui_engine.constants import NUCLEON_MASS
from hydrotui_engine.eos.load import load_dense_eos
from hydrotui_engine.events import Event
from hydrotui_engine.kernels.device import start
from hydrotui_engine.stages.initial.source import source_of
from hydrotui_engine.states.batch import Batch

STEP, ETA_STEP, WIDTH = 0.3, 0.2, 0.6
LUMPY = {"constituents": 3, "constituent_width": 0.45, "k": 0.3, "p": 0.1, "q": 1.1}


def settings(sqrt_s, pair=("Cu", "Cu"), *, collision=(), initial=(), hydro=(), model="none", **longitudinal):
    return ht.make_physics(
        collision={"projectile": pair[0], "target": pair[1], "sqrt_s": sqrt_s, **dict(collision)},
        initial={"nucleon_width": WIDTH, "longitudinal": longitudinal, **dict(initial)},
        preequilibrium={"model": model},
        hydro={"step": STEP, "eta_step": ETA_STEP, "baryons": True, "tau0": 1.0, **dict(hydro)},
    )


def made(physics, device, indices, stages=("initial",)):
    batch = Batch(1, [*map(Event, indices)])
    state = Chain(physics, device).advance(None, batch, stages)
    assert [event.failure for event in batch.events] == [None] * len(indices)
    return state, batch.events


def crowded(physics, device):
    """The index of an event with many participants."""
    return int(np.argmax([each["npart"] for each in source_of(physics, device).properties(1, range(8))]))


def columns(physics, profiles):
    """tau e, tau n and eta_s of the first event."""
    tau_e = physics.norm * profiles.values.to_numpy()[0].astype(float)
    eta = physics.hydro.eta_step * (np.arange(len(tau_e)) - len(tau_e) // 2)
    return tau_e, profiles.baryon_density.to_numpy()[0].astype(float), eta


def along(weights, field):
    return ETA_STEP * np.tensordot(weights, field, 1)


def thicknesses(physics, device, index, profiles):
    """T_A and T_B of unweighted nucleons, summed here from the positions of those that collide."""
    source = source_of(physics, device)
    pairs = source._collider.colliding_pairs(source._select(1, [index]))
    x = profiles.x_first + STEP * np.arange(profiles.values.shape[-1])
    found = []
    for centres in (np.unique(pairs[:, side], axis=0) for side in (0, 1)):
        square = (x - centres[:, 0, None, None]) ** 2 + (x[:, None] - centres[:, 1, None, None]) ** 2
        found.append((np.exp(-square / (2 * WIDTH**2)) * (square < 25 * WIDTH**2)).sum(0) / (2 * np.pi * WIDTH**2))
    return found


@pytest.mark.parametrize(("sqrt_s", "pair"), [(7.7, ("Cu", "Cu")), (200, ("d", "Au")), (5020, ("p", "Pb"))])
def test_each_point_holds_the_energy_momentum_and_baryons_of_its_participants(device, sqrt_s, pair):
    physics = settings(sqrt_s, pair, initial={"k": 1e6}, hydro={"tau0": 3.0})
    index = crowded(physics, device)
    profiles, _ = made(physics, device, [index])
    (tau_e, tau_n, eta), (a, b) = columns(physics, profiles), thicknesses(physics, device, index, profiles)
    energy, momentum = sqrt_s / 2 * (a + b), np.sqrt(sqrt_s**2 / 4 - NUCLEON_MASS**2) * (a - b)
    dense = a + b > 1e-3
    np.testing.assert_allclose(along(np.cosh(eta), tau_e)[dense], energy[dense], rtol=5e-3)  # the weights are 1 +- 1e-3

    # Only a point whose nucleons meet almost nothing is slowed, and by no more than the manual says.
    gamma = sqrt_s / (2 * NUCLEON_MASS)
    both = dense & (np.minimum(a, b) > 0.25 / gamma * np.maximum(a, b))
    error = np.abs(along(np.sinh(eta), tau_e) - momentum) / np.maximum(energy, 1e-30)
    assert (a + b)[both].sum() > 0.6 * (a + b).sum()
    assert error[both].max() < 5e-3 and error[dense].max() < 5e-3 + 0.4 / gamma
    # The small light-cone momentum is a far finer test than Pz.
    smaller = np.minimum(along(np.exp(eta), tau_e), along(np.exp(-eta), tau_e))
    np.testing.assert_allclose(smaller[both], (energy - np.abs(momentum))[both], rtol=0.01)

    baryons = along(np.ones_like(eta), tau_n)
    assert np.abs(baryons - (a + b)).sum() < (0.06 if sqrt_s < 10 else 0.005) * (a + b).sum()


CORNERS = [
    (7.0, {}),
    (19.6, {"width": 2.0, "flatness": 4.0, "shift": 0.0, "transverse_mass": 0.9, "fragment_alpha": 12.0}),
    (200, {"width": 0.1, "shift": 1.5, "fragment_beta": -0.9, "baryon_loss": 5.0, "baryon_spread": 0.2}),
    (13000, {"transverse_mass": 0.1, "baryon_loss": 0.3, "baryon_spread": 0.29}),
]


@pytest.mark.parametrize("model", ["none", "free_streaming"])
@pytest.mark.parametrize(("sqrt_s", "keys"), CORNERS)
def test_the_fluid_of_weighted_constituents_has_the_totals_and_lies_within_the_equation_of_state(
    device, sqrt_s, keys, model
):
    physics = settings(sqrt_s, ("O", "Cu"), initial=LUMPY, model=model, **keys)
    index = crowded(physics, device)
    fluid, (event,) = made(physics, device, [index], ("initial", "preequilibrium"))
    e, n = (each.to_numpy()[0].astype(float) for each in (fluid.energy, fluid.baryon_density))
    eta, density, gamma = ETA_STEP * (np.arange(len(e)) - len(e) // 2), e, 1.0
    if fluid.motion is not None:  # T^{tau tau} of a fluid with P + Pi = e/3, whose pi is orthogonal to u
        ux, uy, _, xx, xy, yy = np.moveaxis(fluid.motion.to_numpy()[0, ..., :6].astype(float), -1, 0)
        gamma = np.sqrt(1 + ux**2 + uy**2)
        density = e * (4 * gamma**2 - 1) / 3 + (ux**2 * xx + 2 * ux * uy * xy + uy**2 * yy) / gamma**2
    energy, pz = (STEP**2 * along(weight(eta), density).sum() for weight in (np.cosh, np.sinh))
    a, b = source_of(physics, device).participants(1, index)

    assert energy == pytest.approx((a + b) * sqrt_s / 2, rel=3e-3 if fluid.motion else 1e-5)
    assert abs(pz - (a - b) * np.sqrt(sqrt_s**2 / 4 - NUCLEON_MASS**2)) < (0.003 + 0.1 / sqrt_s) * energy
    assert STEP**2 * ETA_STEP * np.sum(gamma * n) == pytest.approx(a + b, rel=1e-4)
    recorded = [event.initial[name] for name in ("energy", "pz", "net_baryons")]
    assert recorded == pytest.approx([energy, pz, a + b], rel=5e-3)
    assert (
        n.min() >= 0 and (n <= (0.805 if sqrt_s < 10 else 0.505) * load_dense_eos("hotqcd").max_density(e) + 1e-7).all()
    )


def test_the_column_of_a_symmetric_point_has_the_published_shapes(device):
    keys = {"width": 0.3, "transverse_mass": 0.33, "fragment_alpha": 4.6, "baryon_loss": 3.0, "baryon_spread": 1.0}
    physics = settings(200, initial={"k": 1e6, "norm": 4.0}, **keys)
    index = crowded(physics, device)
    profiles, _ = made(physics, device, [index])
    (tau_e, tau_n, eta), (a, b) = columns(physics, profiles), thicknesses(physics, device, index, profiles)
    point = np.unravel_index(np.argmin(np.abs(a - b) + (a < 0.3)), a.shape)
    beam, end = np.arccosh(100 / NUCLEON_MASS), np.arccosh(100 / 0.33)
    fireball = 4.0 * np.sqrt(a * b)[point] * np.exp(-0.5 * (eta / (0.3 * beam)) ** 2) * (1 - (eta / end) ** 4) ** 4
    x = np.exp(eta - end)
    fragment = (-np.log(x)) ** 4.6 * x**1.19 * np.exp(-2 * 0.33 / (200 * x))
    fragments = fragment + fragment[::-1]
    rest = 100 * (a + b)[point] - along(np.cosh(eta), fireball)
    expected = fireball + fragments * rest / along(np.cosh(eta), fragments)
    np.testing.assert_allclose(tau_e[:, *point], expected, atol=0.01 * expected.max())

    baryons = stats.gamma.pdf(beam - eta, 9, scale=1 / 3) * np.maximum(1 - ((beam - eta) / (2 * beam)) ** 4, 0)
    expected = (a + b)[point] * (baryons + baryons[::-1]) / (2 * ETA_STEP * baryons.sum())
    np.testing.assert_allclose(tau_n[:, *point], expected, atol=0.02 * expected.max())


def test_at_the_lhc_midrapidity_is_the_boost_invariant_profile_of_the_same_event(device):
    physics = settings(5020, initial=LUMPY | {"norm": 19.0})
    flat = ht.make_physics(physics, hydro={"dimensions": 2, "baryons": False})
    index = crowded(physics, device)
    (solid, (event,)), (plane, (other,)) = (made(each, device, [index]) for each in (physics, flat))
    middle, profile = solid.values.to_numpy()[0, solid.values.shape[1] // 2], plane.values.to_numpy()[0]
    assert np.abs(middle - profile).sum() < 0.02 * profile.sum()
    assert other.initial.items() <= event.initial.items()


def test_matter_leans_towards_the_side_and_the_rapidity_of_the_thicker_nucleus(device):
    physics = settings(200)
    profiles, events = made(physics, device, range(12))
    values = profiles.values.to_numpy()[[event.initial["npart"] > 15 and event.initial["b"] > 3 for event in events]]
    x, middle = profiles.x_first + STEP * np.arange(values.shape[-1]), values.shape[1] // 2
    centroids = [values[:, plane].sum((0, 1)) @ x / values[:, plane].sum() for plane in (middle - 15, middle + 15)]
    assert centroids[0] < -0.1 and centroids[1] > 0.1  # the projectile lies at x > 0, and moves towards eta_s > 0

    by_plane = made(settings(5020, ("p", "Pb")), device, range(12))[0].values.to_numpy().sum((0, 2, 3))
    assert by_plane[len(by_plane) // 2 - 15] > 1.2 * by_plane[len(by_plane) // 2 + 15]


def test_a_shift_of_whole_planes_moves_the_state_and_boosts_its_record(device):
    (still, (at_rest,)), (moved, (event,)) = (
        made(settings(5020, ("p", "Pb"), collision=given), device, [1]) for given in ({}, {"rapidity_shift": 0.4})
    )
    before, after = still.values.to_numpy()[0], moved.values.to_numpy()[0]
    np.testing.assert_allclose(after[4:], before, atol=1e-3 * before.max())
    energy, pz = at_rest.initial["energy"], at_rest.initial["pz"]
    assert event.initial["pz"] == pytest.approx(pz * np.cosh(0.4) + energy * np.sinh(0.4), rel=1e-4)


def test_an_event_is_the_same_in_any_batch_and_its_energy_the_same_without_baryons(device):
    physics = settings(19.6, initial=LUMPY)
    alone, among = (made(physics, device, indices)[0] for indices in ([2], [0, 2]))
    for name in ("values", "baryon_density"):
        np.testing.assert_array_equal(getattr(alone, name).to_numpy()[0], getattr(among, name).to_numpy()[1])
    full, bare = (made(settings(200, hydro={"baryons": on}), device, [2])[0] for on in (True, False))
    assert bare.baryon_density is None
    np.testing.assert_allclose(bare.values.to_numpy(), full.values.to_numpy(), rtol=1e-4, atol=1e-9)


@pytest.mark.slow
def test_one_thread_to_a_cell_gives_the_same_fluid():
    physics, found = settings(39, ("O", "O"), model="free_streaming"), []
    for lanes in (1, 8):
        fluid, _ = made(physics, start("cpu", lanes=lanes), [2], ("initial", "preequilibrium"))
        found.append([fluid.energy.to_numpy().sum((2, 3)), fluid.baryon_density.to_numpy().sum((2, 3))])
    np.testing.assert_allclose(*found, rtol=2e-3, atol=1e-3)


def test_the_hydros_start_and_the_norm_are_in_the_name_of_the_state():
    base = settings(200)
    for changes in ({"hydro": {"tau0": 2}}, {"hydro": {"baryons": False}}, {"initial": {"norm": 3}}):
        assert ht.make_physics(base, **changes).fingerprint("initial") != base.fingerprint("initial")
    assert ht.make_physics(base, hydro={"shear": {"minimum": 0.2}}).fingerprint("initial") == base.fingerprint(
        "initial"
    )


def test_an_event_that_streams_away_its_baryons_mass_fails_with_the_remedy():
    physics = settings(7.7, ("p", "Cu"), hydro={"tau0": 3}, model="free_streaming")
    with pytest.raises(ht.HydrotuiError, match=r"can carry only.*Shorten preequilibrium\.time"):
        ht.pre_equilibrium(ht.initial_state(physics), physics)


def test_streaming_does_not_hide_a_given_density_beyond_the_equation_of_state():
    x = STEP * np.arange(-15, 16)
    spot = np.exp(-(x**2 + x[:, None] ** 2))
    state = ht.InitialState(2 * spot, STEP, "tau_energy", baryon_density=2 * spot**8)
    physics = settings(200, hydro={"dimensions": 2}, model="free_streaming")
    with pytest.raises(ht.HydrotuiError, match="beyond the equation of state"):
        ht.pre_equilibrium(state, physics)


@pytest.mark.parametrize(
    ("physics", "words"),
    [
        (settings(7.7, ("Au", "Au")), "3.19 fm to pass through each other"),
        (settings(7.7, hydro={"eta_step": 0.3, "tau0": 3}), "coarse for a beam rapidity"),
        (settings(11.5, hydro={"tau0": 2}, model="free_streaming"), "the baryons' mass"),
        (settings(200, initial={"eta_flat": 1}), "eta_flat has no effect"),
        (settings(200, initial={"norm": 40}), "meant for entropy"),
        (settings(200, hydro={"dimensions": 2, "baryons": False}), "only makes norm T_R into tau e"),
        (ht.make_physics(hydro={"dimensions": 2, "baryons": True}), "nothing deposits net baryons"),
        (ht.make_physics(collision={"rapidity_shift": 0.465}), "rapidity_shift has no effect"),
    ],
)
def test_what_is_idle_or_strained_gets_one_warning(physics, words):
    (warning,) = physics.initial.check(physics) + physics.preequilibrium.check(physics)
    assert words in warning


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"hydro": {"baryons": False}}, "set hydro.baryons = true"),
        ({"hydro": {"dimensions": 2}}, "hydro.dimensions = 3"),
        ({"hydro": {"eta_step": 0.7}}, "too coarse"),
        ({"collision": {"sqrt_s": 6.9}}, "sqrt_s"),
        ({"initial": {"dnch_deta": 100}}, "Give initial.norm"),
        ({"initial": {"longitudinal": {"baryon_loss": 1}}}, "less than baryon_loss"),
    ],
)
def test_what_cannot_run_is_refused_with_its_remedy(changes, words):
    with pytest.raises(ht.InputError, match=words):
        physics = ht.make_physics(settings(19.6), **changes)
        physics.initial.check(physics)


def test_baryons_alone_bring_the_state_and_its_methods():
    physics = ht.make_physics(collision={"sqrt_s": 19.6}, hydro={"baryons": True, "tau0": 1.5})
    methods = " ".join(physics.initial.describe(physics) + physics.preequilibrium.describe(physics))
    assert physics.initial.check(physics) == [] and "TRENTo-3D" in methods and "plateau" not in methods


@pytest.mark.parametrize(("sqrt_s", "within"), [(7.7, 0.04), (19.6, 0.01), (39, 0.01), (62.4, 0.01)])
def test_the_cross_section_holds_in_the_beam_energy_scan(sqrt_s, within):
    """The fit to the PDG's pp data is that of Kafexhiu et al., PRD 90, 123014 (2014)."""
    log = np.log((sqrt_s**2 / (2 * NUCLEON_MASS) - 2 * NUCLEON_MASS) / 0.2797)
    assert 10 * settings(sqrt_s).collision.sigma_nn == pytest.approx(30.7 - 0.96 * log + 0.18 * log**2, rel=within)
