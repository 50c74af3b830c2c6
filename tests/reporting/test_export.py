import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from hydrotui_engine.constants import HBARC
from hydrotui_engine.states.surface import Surface
from hydrotui_engine.studies import StudyFolder
from observables.synthetic import measure
from reporting.music_files import write_surface
from reporting.synthetic_engine import CAUSE, UNSTABLE, dome, particles_of

HIGH = "=high|$x_$"


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.slow
def test_tables_hold_the_results_in_full_precision(folder, hydrotui, tmp_path):
    status, answer = hydrotui("export", folder, "--out", tmp_path, "--set", "analysis.eta_max=0.5")
    assert status == 0, answer
    assert sorted(map(Path, answer["files"])) == sorted(tmp_path.glob("[!.]*"))
    results = StudyFolder(folder).results(["analysis.eta_max=0.5"])
    low, high = results["variants"].values()

    observables = {(row["variant"], row["observable"]): row for row in rows_of(tmp_path / "observables.csv")}
    v2 = observables[f"'{HIGH}", "v2"]  # the apostrophe keeps a spreadsheet from running it
    assert all(float(v2[key]) == high["observables"]["v2"][key] for key in ("value", "error"))
    assert (v2["events_done"], v2["events_failed"], v2["validated"]) == ("11", "1", "1")
    assert observables["low", "beta2"]["value"] == ""

    spectrum = [row for row in rows_of(tmp_path / "curves.csv") if row["curve"] == "pi+.spectrum(pt)"][3]
    assert (spectrum["low"], spectrum["high"]) == ("0.3", "0.4")
    assert float(spectrum["value"]) == low["curves"]["pi+.spectrum(pt)"]["values"][3]

    (change,) = (row for row in rows_of(tmp_path / "comparisons.csv") if row["observable"] == "v2")
    assert float(change["difference"]) == results["comparisons"][HIGH]["observables"]["v2"]["difference"]["value"] < 0
    assert change["verdict"] == "resolved"

    design = rows_of(tmp_path / "design.csv")
    assert list(design[0])[:4] == ["variant", "hydro.shear.minimum", "dnch_deta", "dnch_deta.error"]
    assert [row["hydro.shear.minimum"] for row in design] == ["0.08", "0.2"]
    assert float(design[0]["kaon_share.error"]) == low["observables"]["kaon_share"]["error"]
    covariance = next(row for row in rows_of(tmp_path / "design-covariance.csv") if row["observable"] == "v2")
    assert float(covariance["low"]) == pytest.approx(low["observables"]["v2"]["error"] ** 2)

    events = rows_of(tmp_path / "events.csv")[:12]
    assert (events[UNSTABLE]["failure"], events.pop(UNSTABLE)["mean_pt"]) == (CAUSE, "")
    pt, count = np.array([(row["mean_pt"], row["multiplicity"]) for row in events], dtype=float).T
    assert np.average(pt, weights=count) == pytest.approx(low["observables"]["mean_pt"]["value"])


@pytest.mark.slow
def test_sparkx_reads_the_particles_and_finds_the_same_flow(folder, hydrotui, tmp_path):
    from sparkx import Oscar, QCumulantFlow

    arguments = "--format", "oscar", "--format", "surface", "--variant", HIGH, "--events", "2,6-8"
    status, answer = hydrotui("export", folder, "--out", tmp_path, *arguments)
    assert status == 0, answer
    *surfaces, path = map(Path, answer["files"])
    assert [each.name for each in surfaces] == ["surface-2.dat", "surface-6.dat", "surface-8.dat"]
    assert f"first event {UNSTABLE}" in answer["notes"][0]
    assert not any("differ" in note for note in answer["notes"])

    labels = [line.split()[2:5:2] for line in path.read_text().splitlines() if line.startswith("# hydro ")]
    assert labels == [[event, sample] for event in "268" for sample in "0123"]
    oscar = Oscar(str(path))
    assert oscar.impact_parameters() == [9.2] * 4 + [9.6] * 4 + [9.8] * 4
    lists = oscar.particle_objects_list()
    made = particles_of(3, 6, 0.2)
    second = made.sample == 1
    assert [p.pdg for p in lists[5]] == made.pdg_id[second].tolist()
    read = [(p.t, p.x, p.y, p.z, p.E, p.px, p.py, p.pz) for p in lists[5]]
    position, momentum = np.hsplit(np.array(read), 2)
    np.testing.assert_allclose(momentum, made.momentum[second], rtol=1e-8)
    assert (
        0 < np.abs(position - made.position[second])[:, 1:3].max() <= StudyFolder(folder).physics(HIGH).hydro.step / 2
    )
    assert len(np.unique(position.round(6), axis=0)) == len(position)  # SMASH refuses three at one point
    assert {(p.pdg, p.charge, round(p.mass, 3)) for p in lists[5]} >= {(-321, -1, 0.494), (111, 0, 0.135)}

    # Per-species flow has no pseudorapidity cut, so both programs see the very same hadrons.
    ours = measure(event for event in StudyFolder(folder).events(HIGH) if event.index in (2, 6, 8))
    pooled = [[p for sample in lists[4 * k : 4 * k + 4] for p in sample] for k in range(3)]
    pions = [[p for p in event if abs(p.pdg) == 211 and 0.2 < p.pT_abs() < 3] for event in pooled]
    for n in (2, 3):
        assert ours[f"pi+.v{n}"].value == pytest.approx(QCumulantFlow(n, 2).integrated_flow(pions)[0], rel=1e-5)


@pytest.mark.parametrize(("name", "arguments"), [("design.csv", []), ("low-*/particles.oscar", ["--format", "oscar"])])
@pytest.mark.slow
def test_an_export_replaces_its_own_files_and_never_the_users(folder, hydrotui, tmp_path, name, arguments):
    for _ in range(2):
        assert hydrotui("export", folder, "--out", tmp_path, *arguments)[0] == 0
    (edited,) = tmp_path.glob(name)
    edited.write_text("a week of work")
    status, answer = hydrotui("export", folder, "--out", tmp_path, *arguments)
    assert (status, edited.name in answer["error"], edited.read_text()) == (2, True, "a week of work")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--format", "oscar", "--events", "5-2"], 2, "rising ranges"),
        (["--format", "oscar", "--events", "12"], 2, "The last is 11"),
        (["--format", "oscar", "--variant", "lo"], 2, "no variant 'lo'"),
        (["--events", "1"], 2, "add --format"),
        (["--format", "surface", "--events", str(UNSTABLE)], 1, "no finished event"),
        (["--format", "surface", "--backend", "cuda"], 1, "Cannot use the cuda back end"),
    ],
)
def test_what_cannot_be_exported_is_refused_and_leaves_no_file(folder, hydrotui, tmp_path, arguments, status, message):
    found, answer = hydrotui("export", folder, "--out", tmp_path, *arguments)
    assert (found, message in answer["error"]) == (status, True), answer
    assert not any(path.is_file() for path in tmp_path.rglob("*"))


def test_events_are_not_made_again_from_a_changed_input(folder, hydrotui, tmp_path):
    eos = folder.parent / "eos.txt"
    before = eos.read_text()
    try:
        eos.write_text(f"# edited\n{before}")
        status, answer = hydrotui("export", folder, "--out", tmp_path, "--format", "oscar")
    finally:
        eos.write_text(before)
    assert (status, "hydro.eos has changed" in answer["error"]) == (2, True)


def music_volume(table):
    """The integral of u.dSigma, as MUSIC and iSS form it from the columns."""
    tau, sigma, u = table[:, 0], table[:, 4:8], table[:, 8:12]
    return np.sum(tau * ((u[:, :3] * sigma[:, :3]).sum(axis=1) + u[:, 3] * sigma[:, 3] / tau))


def test_a_cell_is_written_as_in_the_sample_of_iss(shared, tmp_path):
    sample = np.loadtxt(shared / "data/samples/music_surface_one_cell.dat")
    energy, temperature = sample[12:14] * HBARC
    position, normal, rest = np.array([[[10.0, 0, 0, 0]], [[50_000, 0, 0, 0]], [[1, 0, 0, 0]]])
    pressure, bulk = sample[17] * temperature - energy, np.array([-0.005 * HBARC])
    cell = Surface(position, normal, rest, np.zeros((1, 4, 4)), bulk, temperature, energy, pressure, False)
    write_surface(cell, tmp_path / "surface.dat")
    assert np.loadtxt(tmp_path / "surface.dat") == pytest.approx(sample)


def test_the_volume_of_a_surface_at_fixed_lab_time_is_that_of_its_box(tmp_path):
    """A fluid at rest in the lab, cut at t = 10 fm: V = A dz only if the large eta components are right."""
    z = np.linspace(-7.9, 7.9, 80)
    tau, eta, zeros = np.sqrt(100 - z**2), np.arctanh(z / 10), np.zeros(80)
    velocity = np.column_stack([np.cosh(eta), zeros, zeros, -np.sinh(eta)])
    normal = 3.0 * 0.2 * velocity * [1, -1, -1, -1]
    position = np.column_stack([tau, zeros, zeros, eta])
    box = Surface(position, normal, velocity, np.zeros((80, 4, 4)), zeros, 0.137, 0.12, 0.02, False)
    write_surface(box, tmp_path / "surface.dat")
    table = np.loadtxt(tmp_path / "surface.dat")
    assert music_volume(table) == pytest.approx(3.0 * 16, rel=1e-6)
    # Cornelius's normal to t(tau, eta) = constant is A d(eta) (1, 0, 0, -d(tau)/d(eta)).
    assert table[:, 7] / table[:, 4] == pytest.approx(tau * np.tanh(eta), rel=1e-6)


def test_a_tilted_off_centre_surface_keeps_its_axes(tmp_path):
    round_one, angle = dome(), 0.4
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    position = round_one.position.copy()
    position[:, 1:3] = position[:, 1:3] * [1, 0.5] @ turn + [1.5, -0.7]
    shear = np.broadcast_to(
        HBARC * np.array([[0, 1, 2, 3], [1, 4, 5, 6], [2, 5, 7, 8], [3, 6, 8, 9]]), round_one.shear.shape
    )
    write_surface(replace(round_one, position=position, shear=shear), tmp_path / "surface.dat")
    table = np.loadtxt(tmp_path / "surface.dat")
    place = table[:, 1] + 1j * table[:, 2]
    assert place.mean() == pytest.approx(1.5 - 0.7j)
    assert np.angle(np.sum((place - place.mean()) ** 2)) / 2 == pytest.approx(angle)
    assert table[0, 18:28] == pytest.approx(range(10))
    assert music_volume(table) == pytest.approx(np.pi * 25 * 3.5, rel=0.01)  # the integral of tau dx dy
