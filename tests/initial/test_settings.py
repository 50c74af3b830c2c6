import pytest
from pydantic import ValidationError

from hydrotui_engine.errors import InputError
from hydrotui_engine.stages.initial.settings import Collision, InitialSettings
from hydrotui_engine.stages.initial.source import check_initial, initial_warnings

FILE = {"model": "file", "path": "/grid.txt", "step": 0.1}


def test_toml_lists_and_whole_numbers_are_accepted_and_survive_a_round_trip():
    collision, initial = Collision(centrality=[30, 40], sqrt_s=200), InitialSettings(**FILE, norm=3)
    assert collision.centrality == (30.0, 40.0)
    assert Collision.model_validate(collision.model_dump(mode="json")) == collision
    assert InitialSettings.model_validate(initial.model_dump(mode="json")) == initial


@pytest.mark.parametrize("edges", [[40, 30], [0, 101], [5], "central", [0, 0.05], ["0", "five"], [False, True]])
def test_a_bad_class_is_refused(edges):
    with pytest.raises(ValidationError, match="centrality"):
        Collision(centrality=edges)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"norm": 90, "dnch_deta": 512}, "remove one"),
        ({"path": "/grid.txt"}, "path has no meaning"),
        ({**FILE, "p": 1}, "p has no meaning"),
        ({"model": "file", "step": 0.1}, "needs path"),
        ({**FILE, "axes": "x y z"}, "name x, y and"),
        ({**FILE, "columns": "x y e s"}, "one density"),
        ({**FILE, "quantity": "energy", "norm": 2}, "unscaled"),
    ],
)
def test_keys_that_do_not_fit_together_are_refused(keys, cause):
    with pytest.raises(ValidationError, match=cause):
        InitialSettings(**keys)


@pytest.mark.parametrize(("sqrt_s", "measured"), [(200, 4.23), (2760, 6.4), (5020, 7.0), (7000, 7.32)])
def test_the_cross_section_follows_the_measurements_in_trentos_manual(sqrt_s, measured):
    assert Collision(sqrt_s=sqrt_s).sigma_nn == pytest.approx(measured, abs=0.1)
    assert Collision(sqrt_s=sqrt_s, cross_section=5).sigma_nn == 5


@pytest.mark.parametrize(
    ("collision", "initial", "cause"),
    [
        ({"target": "pb"}, {}, "collision.target: 'pb' is not a known nucleus. Did you mean 'Pb'"),
        ({"projectile": "/absent/O16_set.bin"}, {}, "collision.projectile: .* does not exist"),
        ({"mass_number": 16}, {}, "mass_number = 16, but"),
        ({"cross_section": 12}, {"nucleon_width": 0.3}, "at least 0.34 fm"),
    ],
)
def test_an_impossible_collision_is_refused_before_launch(collision, initial, cause):
    with pytest.raises(InputError, match=cause):
        check_initial(Collision(**collision), InitialSettings(**initial))


def test_a_min_distance_without_effect_is_pointed_out():
    initial = InitialSettings(min_distance=1)
    assert initial_warnings(Collision(projectile="p"), initial) == []
    assert "no effect" in initial_warnings(Collision(projectile="p", target="d"), initial)[0]
