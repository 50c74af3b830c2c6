"""The order in which cells are stepped, and the threads that share them, change no result."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.workers import granted_threads, worker_environments
from hydrotui_engine.stages.hydro import fluid
from hydrotui_engine.verification import fireball

IN_THREADS = """
import pickle, sys
from hydrotui_engine.kernels.device import start
from hydrotui_engine.stages.hydro import fluid
from hydrotui_engine.stages.hydro.kernels import strips
from hydrotui_engine.verification import fireball
fluid.MIN_SHARED_CELLS, strips.by_strips = 0, None
strips.FACE_TILES = 3 - strips.FACE_TILES  # as with AVX-512, or on such a processor as without
events, surfaces = fireball.evolve(start(), fireball.settings(3, step=0.4))
pickle.dump((repr(events[0].diagnostics), surfaces.elements.to_numpy()[: surfaces.count]), sys.stdout.buffer)
"""


def outcome(device):
    events, surfaces = fireball.evolve(device, fireball.settings(3, step=0.4))
    assert surfaces.count > 1000
    return repr(events[0].diagnostics), surfaces.elements.to_numpy()[: surfaces.count]


@pytest.mark.slow
@pytest.mark.parametrize("rows", [1, 7, 1000])
def test_the_width_of_a_strip_changes_no_bit(device, monkeypatch, rows):
    expected = outcome(device)
    monkeypatch.setattr(fluid, "STRIP_ROWS", rows)
    found = outcome(device)
    assert found[0] == expected[0] and np.array_equal(found[1], expected[1])


@pytest.mark.slow
def test_threads_and_sixteen_lanes_change_no_bit(device):
    environment = os.environ | {"HYDROTUI_THREADS": "3"}
    child = subprocess.run([sys.executable, "-c", IN_THREADS], env=environment, stdout=subprocess.PIPE, check=True)
    found, expected = pickle.loads(child.stdout), outcome(device)
    assert found[0] == expected[0] and np.array_equal(found[1], expected[1])


@pytest.mark.parametrize(
    ("variables", "asked", "events", "threads"),
    [
        ({}, None, 1, ["8"]),
        ({}, None, 3, ["2"] * 3),
        ({}, None, 100, ["1"] * 8),
        ({}, 2, 100, [None] * 2),
        ({"HYDROTUI_THREADS": "3"}, None, 1, ["3"]),
    ],
)
def test_cores_without_a_worker_become_threads(monkeypatch, variables, asked, events, threads):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(8)), raising=False)
    monkeypatch.setattr(os, "environ", variables)
    assert [each.get("HYDROTUI_THREADS") for each in worker_environments("cpu", asked, events, 1)] == threads


@pytest.mark.parametrize("given", ["0", "-2", "all", "1.5"])
def test_a_number_of_threads_that_is_none_is_refused(monkeypatch, given):
    monkeypatch.setenv("HYDROTUI_THREADS", given)
    with pytest.raises(InputError, match=r"HYDROTUI_THREADS.*whole number"):
        granted_threads()
