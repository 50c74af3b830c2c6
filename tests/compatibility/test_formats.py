"""Each stored format, as a release wrote it, opens whole; a newer one is refused. `write_samples.py` made them."""

import csv
import json
import re
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import pytest
import tomli

import hydrotui_engine as ht
from compatibility.conftest import SAMPLES
from hydrotui.agent.mcp_servers import McpSettings
from hydrotui.agent.safety.paths import FileSettings
from hydrotui.agent.settings import Limits, ModelSettings
from hydrotui.agent.solving.solution import Solution
from hydrotui.codes.records import load_record
from hydrotui.codes.runs.folder import RunFolder
from hydrotui.codes.validity import production_record
from hydrotui.evals.record import read_attempts, read_design
from hydrotui.evals.task import read_tasks
from hydrotui.packs import load_pack
from hydrotui.replay.launches import _summary
from hydrotui.sessions.manifest import MANIFEST, write_manifest
from hydrotui.sessions.recording import Recording
from hydrotui.skills.library import find_skills
from hydrotui.tui.panel.files import Draft, StudyFile
from hydrotui.tui.recall import Recall
from hydrotui_engine import moments
from hydrotui_engine.calibration.background import read_progress
from hydrotui_engine.calibration.definition import load_calibration
from hydrotui_engine.calibration.layout import CalibrationFiles
from hydrotui_engine.calibration.outcome import Outcome
from hydrotui_engine.calibration.procedure import Procedure
from hydrotui_engine.calibration.stored import read_designs
from hydrotui_engine.calibration.trained import read_emulator
from hydrotui_engine.config.user_settings import read_section
from hydrotui_engine.cost import rates
from hydrotui_engine.machine.files import read_json
from hydrotui_engine.stages.initial.library import find_nucleus
from hydrotui_engine.studies.definition.settings import Slurm
from hydrotui_engine.studies.output.export import export_study
from hydrotui_engine.tunes.file import read_tune

pytestmark = pytest.mark.usefixtures("samples", "of_the_samples")


@pytest.fixture
def of_the_samples(samples, monkeypatch):
    monkeypatch.setenv("HYDROTUI_CONFIG", str(samples / "settings.toml"))
    monkeypatch.setenv("HYDROTUI_CACHE", str(samples / "cache"))


def stored(pattern):
    (path,) = Path().glob(pattern)
    return (tomli.loads if path.suffix == ".toml" else json.loads)(path.read_text())


def assert_holds(read, written, where=""):
    """All that was written is there, with its value. There may be more."""
    read = read.model_dump(mode="json") if hasattr(read, "model_dump") else read
    if isinstance(written, dict):
        for key, value in written.items():
            assert key in read, f"{where}.{key}"
            assert_holds(read[key], value, f"{where}.{key}")
    elif isinstance(written, list):
        assert len(read) == len(written), where
        for place, (one, other) in enumerate(zip(read, written, strict=True)):
            assert_holds(one, other, f"{where}[{place}]")
    else:  # other processors sum in another order
        assert read == (pytest.approx(written, rel=1e-4, abs=1e-7) if type(written) is float else written), where


def is_redefined(name, part="value"):
    """Whether this number follows an estimator that has changed since the samples were written."""
    fluctuation = re.fullmatch(r"v2_4|c2_4|delta_pt|rho_v2_pt|ecc2_4_over_2|rho_ecc2_.*", name)
    return bool(fluctuation or (part == "error" and re.fullmatch(r"(.*\.)?v\d|ecc\d_2|beta2_width", name)))


def without_redefined(results):
    for entry in (*results["variants"].values(), *results["comparisons"].values()):
        for name, found in entry["observables"].items():
            entry["observables"][name] = {key: each for key, each in found.items() if not is_redefined(name, key)}
    return results


def draft():
    return StudyFile(SimpleNamespace(folder=Path("session"))).draft()


def recalled():
    recall = Recall()
    return [*iter(lambda: recall.step(1, ""), None)]


def test_a_study_file_means_the_same_physics_defaults_and_all():
    study, plan = ht.load_study("study.toml"), stored("folder/launches/0002/plan.json")
    assert (study.name, study.events, study.seed, study.launcher.workers) == ("sample", 2, 7, 1)
    assert_holds(study.analysis, plan["analysis"])
    assert_holds([each.physics for each in study.variants], [each["recipe"]["physics"] for each in plan["variants"]])


def test_a_folder_gives_the_results_and_provenance_that_it_stored():
    folder, results = ht.StudyFolder("folder"), stored("folder/results.json")
    assert (folder.status().state, folder.status().deepest_tier, folder.variant_names) == ("done", 4, ("flat", "full"))
    assert results["variants"]["flat"]["observables"]["dnch_deta"]["value"] == pytest.approx(19.934576)
    for words in ("figure", "notes", "descriptions"):
        del results[words]
    assert_holds(folder.results(), without_redefined(results))
    assert_holds(folder.provenance(), stored("folder/provenance.json"))
    assert folder.physics("full").norm == stored("folder/variants/full-*/tuning.json")["norm"]


def test_a_record_keeps_its_surface_and_its_particles():
    kept, bare = ht.StudyFolder("folder").events("flat", surfaces=True, particles=True)
    assert (kept.index, bare.index, bare.surface, bare.particles) == (0, 1, None, None)
    charged_pions = kept.particles.momentum[np.abs(kept.particles.pdg_id) == 211]
    sums = kept.moments.sums[moments.Species.PION].sum(axis=(0, 1))
    assert sums[moments.COUNT] == len(charged_pions) > 100 and kept.particles.samples == kept.moments.samples
    assert sums[moments.PT] == pytest.approx(np.hypot(*charged_pions[:, 1:3].T).sum(), rel=1e-5)
    assert kept.surface.temperature == 0.137 and kept.surface.boost_invariant
    assert kept.surface.position[:, 0].max() == pytest.approx(kept.diagnostics.lifetime)


def test_exports_keep_their_columns_and_values():
    export = export_study(ht.StudyFolder("folder"), ("csv", "design"), Path("again"))
    export_study(ht.StudyFolder("folder"), ("oscar", "surface"), Path("again"), variants=["flat"])

    def cell(text):
        return float(text) if re.fullmatch(r"-?[\d.]+(e[-+]\d+)?", text) else text

    def is_kept(row, column):
        part = "error" if column == "error" or column.endswith(".error") else "value"
        name = column.removesuffix(".error") if "observable" not in row else row["observable"]
        return column == "observable" or not is_redefined(name, part)

    def rows(path, count):
        lines = [line for line in path.read_text().splitlines()[:count] if not line.startswith("# hydrotui-")]
        if path.suffix == ".csv":
            return [{name: cell(row[name]) for name in row if is_kept(row, name)} for row in csv.DictReader(lines)]
        if path.suffix == ".oscar":  # its columns and units; a list now fills more than one unit of rapidity
            return lines[:2]
        return [[*map(cell, line.split())] for line in lines]

    files = list(Path("export").rglob("*.*"))
    assert len(files) == 7 and len(export.files) >= 5
    for path in files:
        written, again = rows(path, 20), rows("again" / path.relative_to("export"), None)
        if path.suffix == ".csv" and "observable" in written[0]:  # newer observables lie between these
            again = [row for row in again if row["observable"] in {each["observable"] for each in written}]
        assert_holds(again[: len(written)], written, str(path))


@pytest.mark.parametrize(
    ("source", "journal", "kinds"),
    [("session", "session", 12), ("solved", "solved", 6), ("solved.bundle", "solved", 6)],
)
def test_a_session_opens_with_every_event(source, journal, kinds):
    written = [json.loads(line) for line in Path(journal, "journal.jsonl").read_text().splitlines()]
    with Recording(Path(source)) as recording:
        assert not recording.damage and len({each["kind"] for each in written}) >= kinds
        assert_holds(recording.events, written)
        assert source == "session" or json.loads(recording.read("answers.json")) == stored("solved/answers.json")


def test_what_lies_beside_a_session():
    assert draft() == Draft("events = 5\n", "events = 2\n")
    manifest = Path("folder", MANIFEST).read_text()
    write_manifest(Path("folder"))
    assert Path("folder", MANIFEST).read_text() == manifest and manifest.count(".h5\n") == 2
    solution = Solution.model_validate(stored("solved/answers.json"))
    assert solution.rows() == [("speed", "19.6 m/s")]
    assert_holds(solution, stored("solved/answers.json"))


def test_settings():
    kinds = {"model": ModelSettings, "limits": Limits, "files": FileSettings, "slurm": Slurm, "mcp": McpSettings}
    assert_holds({"format": 1} | {name: read_section(name, kinds[name]) for name in kinds}, stored("settings.toml"))


def test_a_pack_and_its_skill_are_still_verified_and_confirmed():
    assert load_pack("cooling").table == stored("data/packs/cooling/pack.toml")
    library = find_skills(Path("session"))
    assert not library.faults and "references/parameters.md" in library.skills["cooling"].files()
    record = production_record("cooling")
    assert record.validation.observable.value == pytest.approx(0.2, rel=0.01)  # T0 (tau0 / tau)^(1/3)
    assert_holds(record, stored("data/codes/cooling/record.json"))
    assert_holds(record.profile(), stored("data/codes/cooling/profile.json"))


@pytest.mark.parametrize(("name", "temperatures"), [("scan", [0.15, 0.25]), ("pipe", [0.2])])
def test_a_run_of_another_code(name, temperatures):
    folder = RunFolder(Path(name))
    ended = folder.results()
    assert ended.status.state == "done"
    values = [each.value for numbers in ended.observables.values() for each in numbers.values()]
    assert values == pytest.approx(temperatures, rel=0.01)
    assert_holds(ended.observables, stored(f"{name}/results.json")["observables"])
    assert_holds(folder.plan(), stored(f"{name}/starts/0001/plan.json"))


def test_imported_nuclei(command):
    assert np.array_equal(find_nucleus("sample").positions, np.arange(60).reshape(5, 4, 3) % 7 / 4)
    assert '"source": "made up", "citation": "none"' in json.dumps(command("nuclei", "list"))


def test_imported_nuclei_with_weights():
    nucleus = find_nucleus("weighted")
    assert nucleus.weights.tolist() == [1] * 5 + [-1]
    assert np.array_equal(nucleus.positions[:5], np.arange(60).reshape(5, 4, 3) % 7 / 4)


def test_a_study_of_the_second_format_and_a_tune_that_follows_the_energy():
    (variant,), (planned,) = (
        ht.load_study("baryons.toml").variants,
        stored("baryons/launches/0001/plan.json")["variants"],
    )
    assert (variant.physics.hydro.tau0, variant.physics.hydro.shear.minimum) == pytest.approx((0.75, 0.05))
    assert_holds(variant.physics, planned["recipe"]["physics"])


def test_a_record_of_the_second_format_keeps_the_baryons_of_its_surface():
    folder = ht.StudyFolder("baryons")
    (event,), (*_, density) = folder.events("default", surfaces=True), np.loadtxt("baryons.dat").T
    surface = event.surface
    assert surface.net_baryons == pytest.approx(0.75 * 0.4**2 * density.sum(), rel=0.02)
    assert surface.net_baryons == pytest.approx(event.diagnostics.surface_baryons, rel=1e-4)
    assert surface.diffusion.any() and surface.local_energy_density.max() == pytest.approx(0.3, rel=1e-5)
    found = ht.measure([event]).observables
    assert found["p.dndy"].value > 5 * found["pbar.dndy"].value and folder.status().state == "done"


def test_a_calibration_gives_its_tune_its_emulator_and_its_designs():
    files, outcome = CalibrationFiles(Path("calibration/out")), stored("calibration/out/calibration.json")
    emulator = read_emulator(files.emulator)
    opened = {
        files.designs: read_designs(files.designs),
        files.direct: read_designs(files.direct),
        files.emulator: emulator,
        files.outcome: read_json(files.outcome, Outcome),
        files.progress: read_progress(files),
        files.tune: read_tune(files.tune),
    }
    for path, content in opened.items():
        assert_holds(content, stored(str(path)), path.name)
    (values,), _ = emulator.predict(emulator.row(emulator.best))
    assert values == pytest.approx([point["emulated"]["value"] for point in outcome["points"]], rel=1e-3)
    physics = ht.make_physics(tune=files.tune)
    assert [physics.norm, physics.hydro.shear.minimum] == list(emulator.best.values())
    assert Procedure(load_calibration(Path("calibration/study.toml")), files.root).designs.stored.designs


def test_a_task_and_its_experiment():
    (task,), design = read_tasks(["tasks"]), read_design(Path("experiment"))
    assert_holds(list(task.parts), stored("tasks/stone/task.toml")["parts"])
    assert_holds(design, stored("experiment/experiment.json"))
    (attempt,) = read_attempts(Path("experiment")).values()
    assert attempt.score == 70 and attempt.fingerprint == task.fingerprint  # or it would be sat again
    assert_holds(attempt, stored("experiment/attempts/*.json"))


def test_caches_are_read_and_newer_ones_passed_over():
    assert rates.known_speed("cpu", "a processor").rates[2].cell_updates == 2e7
    assert recalled() == ["Why is η/s small?\nTwo lines.", "/set events=4"]
    assert_holds(ht.StudyFolder("folder").latest_film()[1], stored("folder/variants/flat-*/film.json"))
    for pattern in ("cache/rates/*.json", "cache/typed.jsonl", "folder/variants/flat-*/film.json"):
        make_newer(pattern)
    assert ht.StudyFolder("folder").latest_film() is None
    assert rates.known_speed("cpu", "a processor").measured is None and recalled() == []


def make_newer(pattern):
    path = min(Path().glob(pattern))
    if path.suffix == ".h5":
        with h5py.File(path, "r+") as file:
            file.attrs["format"] = 99
    else:
        text, changes = re.subn(r'(format"? ?[:=] ?)1\b', r"\g<1>9", path.read_text())
        assert changes
        path.write_text(text)
    return path


READERS = {
    "study.toml": lambda: ht.load_study("study.toml"),
    "folder/launches/0002/plan.json": lambda: ht.StudyFolder("folder"),
    "folder/variants/flat-*/events/*.h5": lambda: ht.StudyFolder("folder").results(),
    "session/journal.jsonl": lambda: Recording(Path("session")),
    "session/study.unsaved.json": draft,
    "settings.toml": lambda: read_section("limits", Limits),
    "data/packs/cooling/pack.toml": lambda: load_pack("cooling"),
    "data/codes/cooling/record.json": lambda: load_record("cooling"),
    "data/codes/cooling/profile.json": lambda: load_record("cooling").profile(),
    "data/nuclei/sample.h5": lambda: find_nucleus("sample"),
    "scan/starts/0001/plan.json": lambda: RunFolder(Path("scan")).results(),
    "tasks/stone/task.toml": lambda: read_tasks(["tasks"]),
    "by-energy.toml": lambda: ht.make_physics(tune="by-energy.toml"),
    "calibration/out/designs.json": lambda: read_designs(Path("calibration/out/designs.json")),
    "calibration/out/emulator.json": lambda: read_emulator(Path("calibration/out")),
    "calibration/out/calibration.json": lambda: read_json(Path("calibration/out/calibration.json"), Outcome),
    "calibration/out/progress.json": lambda: read_progress(CalibrationFiles(Path("calibration/out"))),
    "experiment/experiment.json": lambda: read_design(Path("experiment")),
    "experiment/attempts/*.json": lambda: read_attempts(Path("experiment")),
}


@pytest.mark.parametrize("pattern", READERS)
def test_a_newer_format_is_refused_by_name_and_left_as_it_is(pattern):
    path = make_newer(pattern)
    before = path.read_bytes()
    with pytest.raises(ht.InputError, match="Upgrade") as refusal:
        READERS[pattern]()
    assert path.name in str(refusal.value) and "damaged" not in str(refusal.value)
    assert path.read_bytes() == before


def test_a_rerun_passes_no_verdict_on_newer_results():
    results = ht.StudyFolder("folder").results()
    check = _summary("results.json", json.dumps(results | {"format": results["format"] + 1}).encode(), results, None)
    assert check.verdict == "not repeated" and "Upgrade" in check.obstacle


def test_the_samples_are_small_and_of_no_machine():
    contents = [path.read_bytes() for path in SAMPLES.rglob("*") if path.is_file()]
    assert sum(map(len, contents)) < 550_000
    assert not any(re.search(rb"/(tmp|home|root|work|Users)/", each) for each in contents)
    assert set(re.findall(rb'"host": ?"(.*?)"', b"".join(contents))) == {b"localhost"}
