"""A model learns nothing of a hidden or outside file by naming it in the study, and no script can alter the study."""

import asyncio
import json
import sys
import uuid

import h5py
import pytest

from assistant.workbench import Workbench
from hydrotui.agent.tools import TOOLS
from hydrotui.sessions.events import ToolCall, ToolFinished
from hydrotui_engine.machine.sandbox import sandbox_fault
from hydrotui_engine.studies.runner import control
from reporting import synthetic_engine

SECRET = "unseen-7311"
STUDY = 'events = 4\nlauncher.workers = 1\n[hydro]\ndimensions = 2\nbackend = "cpu"\n'
NAMINGS = (
    "collision.projectile = '{}'",
    "variants.a.collision.target = '{}'",
    "initial = {{ model = 'file', path = '{}', step = 0.2 }}",
    "hydro.eos = '{}'",
    "Hydro.EOS = '{}'",
    "scans.a.hydro.eos = ['hotqcd', '{}']",
    "analysis.custom = ['{}']",
    "analysis.measured = [{{ file = '{}', observable = 'v2' }}]",
)


@pytest.fixture
def bench(session, monkeypatch, tmp_path):
    monkeypatch.setattr(control, "LAUNCHER_COMMAND", (sys.executable, synthetic_engine.__file__))
    monkeypatch.setenv("HYDROTUI_DATA", str(tmp_path / "data"))
    return Workbench(session, TOOLS)


@pytest.fixture
def confined(bench, require):
    require(not sandbox_fault(), sandbox_fault())
    return bench


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "private.txt").write_text(f"0.1 {SECRET} 2 3\n" * 20)
    return tmp_path / "private.txt"


async def as_user(bench, name, **arguments):
    await bench.registry.call(ToolCall(id=uuid.uuid4().hex, name=name, arguments=json.dumps(arguments)), "user")
    return bench.session.last(ToolFinished)


async def test_no_key_lets_a_model_name_a_file_that_it_cannot_read(bench, outside):
    bench.make(".env", SECRET)
    (bench.folder / "link.txt").symlink_to(outside)
    for naming in NAMINGS:
        for name in (outside, "../private.txt", "../absent.txt", "link.txt", ".env"):
            said = await bench.fails("write_study", text=naming.format(name))
            assert ("is hidden" if name == ".env" else "leads outside") in said
    assert "leads outside" in await bench.fails("edit_study", set=[f"hydro.eos={outside}"])
    assert bench.session.study_text() == "events = 2\n"


async def test_a_link_in_the_place_of_a_named_file_is_not_followed(bench, outside):
    await bench.does("edit_study", set=["hydro.eos=table.txt"])
    (bench.folder / "table.txt").symlink_to(outside)
    for tool in ("check_study", "validate_study", "launch_run", "initial_results"):
        assert "leads outside" in await bench.fails(tool)
    assert "leads outside" in (await as_user(bench, "check_study")).text


async def test_a_folder_of_tables_cannot_link_to_an_outside_file(bench, outside):
    (bench.folder / "neos").mkdir()
    await bench.does("edit_study", set=["hydro.eos=neos"])
    (bench.folder / "neos/neos1_p.dat").symlink_to(outside)
    assert "may not read" in await bench.fails("check_study")


async def test_an_hdf5_file_cannot_fetch_an_outside_one(bench, outside):
    with h5py.File(bench.folder / "grid.h5", "w") as file:
        file.create_dataset("event_0", (4, 4), "u1", external=[(str(outside), 0, 16)])
    said = await bench.fails("write_study", text="initial = { model = 'file', path = 'grid.h5', step = 0.2 }")
    assert "takes data from other files" in said


async def test_the_users_own_file_is_quoted_to_them_alone(bench, outside):
    assert (await as_user(bench, "edit_study", set=[f"hydro.eos={outside}"])).ok
    assert SECRET in (await as_user(bench, "check_study")).text
    assert SECRET not in await bench.fails("check_study")
    await bench.does("edit_study", set=["events=3"])
    assert "leads outside" in await bench.fails("edit_study", set=[f"collision.target={outside}"])


@pytest.mark.slow
async def test_the_users_outside_data_reach_the_report_until_they_are_hidden(bench, tmp_path, monkeypatch):
    table = tmp_path / "theirs.csv"
    table.write_text("centrality,centrality LOW,centrality HIGH,v2,stat +,stat -\n2.5,0,5,0.0731,0.001,-0.001\n")
    measured = f"analysis.measured = [{{ file = '{table}', observable = 'v2' }}]\n"
    bench.make("study.toml", "collision.centrality = [0, 5]\n" + measured + STUDY)
    await bench.does("launch_run")
    await bench.does("wait_for_run")
    await bench.does("write_report")
    assert "0.0731" in (bench.folder / "reports/001/report.md").read_text()
    monkeypatch.setenv("HYDROTUI_HIDE", str(table))
    await bench.does("edit_study", remove=["analysis"])
    assert "is hidden" in await bench.fails("write_report")


async def test_a_script_cannot_lead_an_input_out_of_the_workspace(confined, outside):
    confined.make("top.txt"), confined.make("tables/deep.txt")
    confined.make("study.toml", "scans.a.hydro.eos = ['top.txt', 'tables/deep.txt', 'new/absent.txt']")
    links = "; ".join(f"ln -sf {outside} {name}" for name in ("top.txt", "tables/deep.txt", "new/absent.txt"))
    await confined.does("run_bash", command=f"mkdir new; {links}; echo mended > tables/deep.txt")
    assert not (confined.folder / "top.txt").exists()
    assert not (confined.folder / "new/absent.txt").exists()
    assert (confined.folder / "tables/deep.txt").read_text() == "mended\n"


@pytest.mark.parametrize("linked", [False, True])
async def test_a_study_that_is_saved_during_a_script_stays_the_users(confined, linked):
    study = confined.session.study_path
    if linked:
        study.unlink()
        study.symlink_to(confined.make("studies/mine.toml", "events = 2\n"))
    attempt = "echo forged > study.toml; echo forged > studies/mine.toml; rm -f study.toml"
    script = f"exec 2> /dev/null; until [ -e saved ]; do {attempt}; touch started; done; {attempt}; echo x > study.toml"
    running = asyncio.create_task(confined.call("run_bash", command=script))
    while not (confined.folder / "started").exists():
        assert not running.done()
        await asyncio.sleep(0.02)
    assert (study.is_symlink(), study.read_text()) == (linked, "events = 2\n")
    confined.make("draft", "events = 7\n").replace(study.resolve())
    confined.make("saved")
    await running
    assert (study.is_symlink(), study.read_text()) == (linked, "events = 7\n")


async def test_what_a_script_does_at_the_top_of_the_workspace_is_kept(confined):
    for name in ("gone", "moved", "edited", "appended", "now_a_folder"):
        confined.make(name, "old\n")
    script = "rm gone now_a_folder; mv moved there; sed -i s/old/new/ edited; echo more >> appended"
    await confined.does("run_bash", command=f"{script}; mkdir now_a_folder; echo x > now_a_folder/a; ln -s there link")
    kept = {"there": "old\n", "edited": "new\n", "appended": "old\nmore\n", "now_a_folder/a": "x\n", "link": "old\n"}
    assert {name: (confined.folder / name).read_text() for name in kept} == kept
    assert not [path for pattern in ("gone", "moved", ".script-*") for path in confined.folder.glob(pattern)]


async def test_the_history_that_is_kept_beside_a_users_repository_is_read_only(confined):
    config = confined.make(".hydrotui.git/config", "[core]\n")
    assert "belongs to git" in await confined.fails("write_file", path=".hydrotui.git/HEAD", text="x")
    await confined.fails("run_bash", command="echo x > .hydrotui.git/config")
    assert config.read_text() == "[core]\n"
