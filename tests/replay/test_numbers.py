import pytest

from hydrotui.replay.launches import _comparable
from hydrotui.replay.numbers import compare_lines, compare_results
from hydrotui.replay.restore_inputs import InputRestorer
from hydrotui.replay.tolerance import OTHER_DEVICE, SAME_CPU, SAME_GPU, tolerance_between
from hydrotui.sessions.events import RunUpdated
from hydrotui.sessions.recording import Recording
from hydrotui_engine.studies.definition.study import parse_study


def results(value=500.0, error=2.0, done=1000, bin_value=10.0, difference=0.02):
    variant = {
        "events": {"done": done},
        "observables": {"dnch_deta": {"value": value, "error": error}},
        "curves": {"spectrum": {"values": [None, bin_value], "errors": [None, 1.0]}},
    }
    paired = {"dnch_deta": {"difference": {"value": difference, "error": 0.01}, "verdict": "resolved"}}
    return {"variants": {"high": variant}, "comparisons": {"high": {"observables": paired}}}


@pytest.mark.parametrize(
    ("change", "same_cpu", "other_device"),
    [
        ({}, "match", "match"),
        ({"value": 500.0001}, "mismatch", "match"),
        ({"value": 500.9}, "mismatch", "match"),
        ({"value": 501.1}, "mismatch", "mismatch"),
        ({"value": 520.0, "error": 1000.0}, "mismatch", "mismatch"),  # a recorded error widens nothing
        ({"bin_value": 10.09}, "mismatch", "match"),
        ({"bin_value": 10.11}, "mismatch", "mismatch"),
        ({"difference": 0.03}, "mismatch", "match"),
        ({"done": 1001}, "mismatch", "mismatch"),
        *(({"value": odd}, "mismatch", "mismatch") for odd in (None, "500", float("nan"), 10**400)),
    ],
)
def test_a_number_matches_only_within_the_tolerance(change, same_cpu, other_device):
    found = [compare_results("", results(**change), results(), each).verdict for each in (SAME_CPU, OTHER_DEVICE)]
    assert found == [same_cpu, other_device]


def test_a_number_that_the_rerun_lacks_is_a_mismatch_and_no_number_is_no_match():
    assert compare_results("", results(), {}, OTHER_DEVICE).verdict == "mismatch"
    assert compare_results("", {}, results(), OTHER_DEVICE).verdict == "not repeated"


@pytest.mark.parametrize(
    ("recorded", "exactly", "elsewhere"),
    [
        ("v2  0.0720 ± 0.0041  resolved", "match", "match"),
        ("v2  0.0724 ± 0.0042  resolved", "mismatch", "match"),
        ("v2  0.0727 ± 0.0041  resolved", "mismatch", "mismatch"),
        ("v2  0.0720 ± 0.0041  not resolved", "mismatch", "mismatch"),
        ("v3  0.0720 ± 0.0041  resolved", "mismatch", "mismatch"),
    ],
)
def test_printed_numbers(recorded, exactly, elsewhere):
    repeated = ["a line of a later version", "low (60 events)", "v2  0.0720 ± 0.0041  resolved"]
    found = [compare_lines("", ["low (60 events)", recorded], repeated, each).verdict for each in (None, OTHER_DEVICE)]
    assert found == [exactly, elsewhere]


def test_the_tolerance_follows_the_devices():
    xeon, epyc, h200 = (
        RunUpdated(run="", state="done", backend=backend, device=device)
        for backend, device in (("cpu", "Xeon"), ("cpu", "EPYC"), ("cuda", "H200"))
    )
    pairs = ((xeon, xeon), (h200, h200), (xeon, epyc), (h200, xeon))
    assert [tolerance_between(*pair) for pair in pairs] == [SAME_CPU, SAME_GPU, OTHER_DEVICE, OTHER_DEVICE]


def test_inputs_are_found_in_the_session_or_beside_its_bundle_and_nothing_is_put_outside(shipped, tmp_path):
    (out := tmp_path / "out").mkdir()
    (tmp_path / "event.dat").write_text("1 2\n3 4\n")
    text = '[initial]\nmodel = "file"\npath = "/their/machine/event.dat"\nstep = 0.2\nquantity = "energy"\n'
    with Recording(tmp_path / "oxygen-commands.bundle") as recording:
        restorer = InputRestorer(recording, out)
        study = parse_study(restorer.study_text(text, "cpu", custom=False), out / "study.toml")
        names = ("../escaped", str(tmp_path / "escaped"), ".git/config", "runs/001/results.json", "data/mine.csv")
        assert [restorer.write(name, b"") for name in names] == [False, False, False, False, True]
    assert study.variants[0].physics.initial.path == str(tmp_path / "event.dat")


def test_a_folder_of_tables_is_found_beside_the_bundle(shipped, tmp_path):
    (out := tmp_path / "out").mkdir()
    (tmp_path / "neos_b").mkdir()
    (tmp_path / "neos_b/neos1_p.dat").touch()
    with Recording(tmp_path / "oxygen-commands.bundle") as recording:
        text = InputRestorer(recording, out).study_text('hydro.eos = "/their/machine/neos_b"', "cpu", custom=False)
    assert str(tmp_path / "neos_b") in text


def test_observables_that_a_later_version_adds_do_not_shift_the_recorded_ones():
    recorded = ["1.0 ± 0.1", "2.0 ± 0.1"]
    assert not compare_lines("report", recorded, ["1.0 ± 0.1", "7.0 ± 0.1", "2.0 ± 0.1"], None).discrepancies
    assert compare_lines("report", recorded, ["1.0 ± 0.1", "7.0 ± 0.1", "2.1 ± 0.1"], None).discrepancies


def test_data_that_an_earlier_release_rounded_are_no_mismatch_but_other_data_are_compared():
    now = {"v2": {"value": 0.060606, "error": 0.00024, "source": "ALICE; merged", "model": {"value": 0.06}}}
    was = {"value": 0.06059, "error": 0.00027, "source": "ALICE; our mean", "model": None}
    assert _comparable({"v2": was}, now) == {}
    assert list(_comparable({"v2": was | {"value": 0.062}}, now)) == ["v2"]
