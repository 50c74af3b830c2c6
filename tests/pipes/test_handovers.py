"""An off-centre, tilted ellipse on a grid that is not square keeps its centroid and angle through each hand-over.

Each file is read here the way the other code's source reads it, not with our own readers.
"""

import contextlib
import dataclasses
import io
import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import yaml

from hydrotui_engine import FluidState, initial_state, simulate, studies
from hydrotui_engine.constants import HBARC
from hydrotui_engine.errors import BlockedError, InputError
from hydrotui_engine.events import Event
from hydrotui_engine.moments import Moments
from hydrotui_engine.observables import Analysis
from hydrotui_engine.physics import Physics
from hydrotui_engine.stages.initial.file_source import FileEvents
from hydrotui_engine.stages.initial.resampling import resample
from hydrotui_engine.states.particles import Particles
from hydrotui_engine.states.surface import Surface
from hydrotui_engine.studies.handover import Case, Finished, Handover, load_eos
from hydrotui_engine.studies.output.particle_lists import ParticleLists
from hydrotui_engine.studies.runner import control
from hydrotui_packs.music import exchange
from hydrotui_packs.music import pipe as music
from hydrotui_packs.smash import pipe as smash
from hydrotui_packs.trento import pipe as trento
from reporting.music_files import write_surface

STEP, SHAPE = 0.2, (1.4, -0.8, 30.0)  # the centroid in fm, and the long axis in degrees


def ellipse(columns=101, rows=71):
    x, y = np.meshgrid(*((np.arange(n) - (n - 1) / 2) * STEP for n in (columns, rows)))
    turned = (x - SHAPE[0] + 1j * (y - SHAPE[1])) * np.exp(-1j * np.radians(SHAPE[2]))
    return x, y, 20 * np.exp(-((turned.real / 1.4) ** 2 + (turned.imag / 0.7) ** 2) / 2)


def shape_of(x, y, weights=None):
    place = np.ravel(x + 1j * y)
    weights = None if weights is None else np.ravel(weights)
    centre = np.average(place, weights=weights)
    return centre.real, centre.imag, np.degrees(np.angle(np.average((place - centre) ** 2, weights=weights))) / 2


def case(events=1, **tables):
    return Case(name="case", physics=Physics.model_validate(tables), analysis=Analysis(), seed=0, events=events)


class StandIn:
    """Plays an outside code with a function of its arguments and its folder, which returns what it prints."""

    def __init__(self, folder, program):
        self.folder, self.program, self.calls = folder, program, []

    def require(self, keys):
        self.keys = list(keys)

    @contextlib.contextmanager
    def run(self, arguments, files=None, environment=None):
        self.calls.append(arguments)
        (work := self.folder / f"work-{len(self.calls)}").mkdir()
        (work / "stdout").write_text(self.program(arguments, work))
        yield Finished(work, work / "stdout")


def surface(count=5):
    random = np.random.default_rng(1)
    position, shear = random.uniform(1, 3, (count, 4)), random.normal(size=(count, 4, 4))
    normal, velocity = random.normal(size=(2, count, 4))
    return Surface(
        position, normal, velocity, shear + shear.transpose(0, 2, 1), random.normal(size=count), 0.137, 0.13, 0.02, True
    )


def music_problem(**hydro):
    x, y, energy = ellipse()
    fluid = FluidState(0.6, x[0], y[:, 0], np.zeros(1), energy[None])
    ours = surface()
    ours.position[0, 1] = 11.0  # beyond the profile's own grid
    return music.problem_of(music.comparable(case(hydro=hydro).physics), fluid, ours, 1.0)


def test_the_ellipse_reaches_music():
    files = exchange.input_files(music_problem(dimensions=2))
    header = files["profile.txt"].split(b"\n")[0].split()
    nx, ny, dx, dy = (float(header[place]) for place in (6, 8, 12, 14))
    rows = np.loadtxt(io.BytesIO(files["profile.txt"]))  # of the coordinates, MUSIC reads the first row's only
    x, y = np.meshgrid(rows[0, 1] + dx * np.arange(nx), rows[0, 2] + dy * np.arange(ny), indexing="ij")
    assert nx != ny and x.max() >= 13 - 1e-9
    assert shape_of(x, y, rows[:, 3]) == pytest.approx(SHAPE, abs=1e-3)
    assert rows[:, 3].max() == pytest.approx(20)


def test_musics_surface_comes_back_in_our_conventions(tmp_path):
    ours = surface()
    write_surface(ours, tmp_path / "text")
    rows = np.pad(np.loadtxt(tmp_path / "text"), ((0, 0), (0, 5)))
    rows.astype(np.float32).tofile(tmp_path / "binary")
    back = exchange.read_surface(tmp_path / "binary", music_problem(dimensions=2))
    for name in ("position", "normal", "velocity", "shear", "bulk"):
        assert getattr(back, name) == pytest.approx(getattr(ours, name), rel=1e-5)
    assert back.shear[:, 1, 2] == pytest.approx(rows[:, 23] * HBARC, rel=1e-5)
    (tmp_path / "cut").write_bytes((tmp_path / "binary").read_bytes()[:-8])
    with pytest.raises(BlockedError, match="not a whole MUSIC surface"):
        exchange.read_surface(tmp_path / "cut", music_problem())


def test_music_must_reach_freeze_out_and_have_our_physics(tmp_path):
    def stops_early(arguments, work):
        np.ones(34, np.float32).tofile(work / "surface_eps_0.13_0.dat")
        return "Done time step 1/2500"

    handover = Handover(case(), StandIn(tmp_path, stops_early), tmp_path, print)
    with pytest.raises(BlockedError, match="before freeze-out"):
        music.run_music(handover, music_problem(), tmp_path / "kept")
    assert not (tmp_path / "kept").exists()
    with pytest.raises(InputError, match="physics would differ"):
        exchange.parameters(music_problem(second_order="dnmr", bulk={}))
    assert exchange.parameters(music_problem(second_order="coupled", bulk={}))["Include_second_order_terms"] == 1
    with pytest.raises(InputError, match=r"cannot give MUSIC hydro\.bulk\.skew"):
        exchange.parameters(music_problem(bulk={"skew": 0.1}))


def test_a_pipe_that_takes_one_plane_refuses_a_third_dimension_and_baryons(tmp_path):
    for pipe in (music.pipe, trento.pipe):
        for tables, cause in (
            ({"initial": {"longitudinal": {}}}, "longitudinal"),
            ({"hydro": {"baryons": True}}, "baryons"),
        ):
            with pytest.raises(InputError, match=cause):
                pipe(Handover(case(**tables), None, tmp_path, print))


def test_trento_is_given_the_constituents_and_no_nucleus_that_it_lacks(tmp_path):
    options = trento.options(case(initial={"constituents": 3, "constituent_width": 0.4}))
    assert (options["constit-number"], options["constit-width"]) == (3, 0.4)
    with pytest.raises(InputError, match="only its own nuclei"):
        trento.pipe(Handover(case(nuclei={"Pb": {"beta2": 0.1}}), None, tmp_path, print))


@pytest.mark.slow
def test_music_gets_our_start_and_its_surface_goes_through_our_quadrature(tmp_path):
    """The stand-in answers with our own surface, doubled in size, so only yields and the volume may differ."""
    hydro = {"dimensions": 2, "step": 0.3, "second_order": "dnmr", "time_step": 0.06, "backend": "cpu"}
    asked = case(collision={"projectile": "O", "target": "O", "centrality": [0, 10]}, hydro=hydro)
    (ours,) = simulate(asked.physics, [0], seed=asked.seed, surfaces=True)

    def program(arguments, work):
        write_surface(dataclasses.replace(ours.surface, normal=2 * ours.surface.normal), work / "text")
        np.pad(np.loadtxt(work / "text"), ((0, 0), (0, 5))).astype(np.float32).tofile(work / "surface_eps_0.13_0.dat")
        return exchange.FINISHED

    handed = music.pipe(Handover(asked, StandIn(tmp_path, program), tmp_path, lambda text: None))
    ratios = [handed.columns["ratio"][name].value for name in ("volume", "p.dndy", "lifetime", "pi+.mean_pt", "K+.v2")]
    assert ratios == pytest.approx([0.5, 0.5, 1, 1, 1], rel=1e-3) and handed.figure.is_file()

    rows, state = np.loadtxt(tmp_path / "event-0/profile.txt"), initial_state(asked.physics, 0, seed=asked.seed)
    entropy = hydro["step"] ** 2 * asked.physics.hydro.tau0 * load_eos("hotqcd").entropy(rows[:, 3])
    assert entropy.sum() == pytest.approx(asked.physics.norm * state.properties["mult"], rel=2e-3)
    expected = shape_of(*np.meshgrid(state.x, state.y), state.values)
    assert shape_of(rows[:, 1], rows[:, 2], entropy)[:2] == pytest.approx(expected[:2], abs=0.005)


@pytest.mark.slow
def test_the_ellipse_comes_from_trento_in_its_centrality_class(tmp_path, monkeypatch):
    def mult(index):
        return 1.0 + (7 * index) % 10  # 10, the top tenth, at events 7, 17, ...

    def program(arguments, work):
        count = int(arguments[2])
        for index in range(count * ("--output=grids" in arguments)):
            (work / "grids").mkdir(exist_ok=True)
            grid = ellipse(71, 71)[2]  # trento's are square, with a row for each y
            header = f"b = 1\nnpart = 2\nmult = {mult(index)}\ne2 = 0.1"
            np.savetxt(work / f"grids/{index:02}.dat", grid * mult(index) / grid.sum() / STEP**2, "%.6g", header=header)
        return "".join(f"{index} 1 2 {mult(index)} 0 0 0 0\n" for index in range(count))

    monkeypatch.setattr(
        control, "LAUNCHER_COMMAND", (sys.executable, str(Path(__file__).parents[1] / "studies/fake_engine.py"))
    )
    monkeypatch.setattr(control, "study_warnings", lambda study: ())
    monkeypatch.setenv("HYDROTUI_FAKE", json.dumps({"journal": str(tmp_path / "journal")}))
    (tmp_path / "journal").touch()
    code, asked = StandIn(tmp_path, program), case(2, collision={"centrality": [0, 10]}, initial={"p": 0.5, "norm": 70})
    handed = trento.pipe(Handover(asked, code, tmp_path, lambda text: None))

    assert [call[2] for call in code.calls] == ["40000", "18"]
    assert {"--reduced-thickness=0.5", "--random-seed=1"} <= set(code.calls[0])
    physics = studies.StudyFolder(tmp_path / "hydro").physics("default")
    assert physics.norm == 70 and handed.columns["trento + hydrotui"]["dnch_deta"].value > 0
    for grid in FileEvents(physics.initial).read([0, 1]):
        values, x_first, y_first, *_ = resample(grid, physics.hydro.step)
        x, y = np.meshgrid(x_first + STEP * np.arange(71), y_first + STEP * np.arange(71))
        assert shape_of(x, y, values) == pytest.approx(SHAPE, abs=0.01)
        assert values.sum() * STEP**2 == pytest.approx(10, rel=1e-4)


def test_the_ellipse_reaches_smash_in_a_list_that_it_accepts(tmp_path):
    x, y, weights = (each.ravel() for each in ellipse())
    cells = np.repeat(np.arange(len(x)), np.round(weights).astype(int))  # up to 20 hadrons at one place
    count = len(cells)
    position = np.column_stack([np.full(count, 5.0), x[cells], y[cells], np.full(count, 3.0)])
    momentum = np.tile([np.hypot(0.138, 0.3), 0.3, 0, 0], (count, 1))
    pions = Particles(np.full(count, -211), np.arange(count) % 2, position, momentum, samples=3)
    events = [
        Event(0, {}, None, None, failure="unstable"),
        Event(1, {}, None, Moments(np.ones((1, 1)), 3), particles=pions),
    ]
    study = case().model_copy(update={"physics": Physics()})
    handed = smash.write_input(events, ParticleLists(study.physics, study.analysis, 1, events), study, tmp_path)

    config = yaml.safe_load((tmp_path / "config.yaml").read_text())
    lists = [[]]
    for line in (tmp_path / config["Modi"]["List"]["Filename"]).read_text().splitlines():
        if " end " in line:
            lists.append([])
        elif not line.startswith("#"):
            lists[-1].append([float(word) for word in line.split()])
    assert [len(each) for each in lists[2:]] == [0, 0] and config["General"]["Nevents"] == 3
    assert max(Counter(tuple(f"{v:f}" for v in row[:4]) for row in lists[0]).values()) <= 2
    rows = np.array(lists[0] + lists[1])
    assert rows.shape == (count, 12) and (rows[:, 6] == 0.3).all() and (rows[:, [9, 11]] == [-211, -1]).all()
    assert rows[:, 0] ** 2 - rows[:, 3] ** 2 == pytest.approx(16)
    found = shape_of(rows[:, 1], rows[:, 2])
    assert found[:2] == pytest.approx(SHAPE[:2], abs=0.01) and found[2] == pytest.approx(SHAPE[2], abs=0.5)
    assert "Event 0 is left out: unstable" in handed.notes and "SMASH was not run" in handed.notes[-1]
