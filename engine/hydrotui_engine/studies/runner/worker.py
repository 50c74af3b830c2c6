"""A worker process performs the tasks that come on its standard input, and ends with its launcher."""

import gc
import os
import pickle
import queue
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, Unpack, cast

from hydrotui_engine.cost.model import batch_size
from hydrotui_engine.cost.rates import DIMENSIONS, RateMeter
from hydrotui_engine.errors import HydrotuiError
from hydrotui_engine.events import Event, Extras
from hydrotui_engine.machine.backends import Backend
from hydrotui_engine.physics import Physics
from hydrotui_engine.revision import PHYSICS_REVISION
from hydrotui_engine.studies.runner.input_checks import CheckedEngine, PlannedInputs
from hydrotui_engine.studies.runner.tasks import Engine, Task

if TYPE_CHECKING:
    from hydrotui_engine.chain import Chain
    from hydrotui_engine.stages.initial.source import InitialSource


class TaichiEngine:
    def __init__(self, backend: str, device_name: str) -> None:
        from hydrotui_engine.kernels.device import start

        self._device = start(cast(Backend, backend))
        self._meters = {each: RateMeter(self._device.backend, device_name, each) for each in DIMENSIONS}
        self._chain: Chain | None = None
        self._source: tuple[Physics, InitialSource] | None = None
        self.made_by = {
            "hydrotui": version("hydrotui"),
            "physics_revision": str(PHYSICS_REVISION),
            "taichi": version("taichi"),
            "backend": self._device.backend,
            "device": device_name,
            "precision": self._device.precision,
        }

    def batch_size(self, physics: Physics) -> int:
        return batch_size(physics, self._device.backend)

    def run(self, physics: Physics, seed: int, indices: Sequence[int], **extras: Unpack[Extras]) -> list[Event]:
        from hydrotui_engine.chain import Chain

        self._chain = self._chain or Chain(physics, self._device)
        self._chain.physics = physics
        return self._meters[physics.hydro.dimensions].run(self._chain, seed, indices, **extras)

    def source(self, physics: Physics) -> "InitialSource":
        from hydrotui_engine.stages.initial.source import source_of

        if self._source is None or self._source[0] != physics:
            self._source = physics, source_of(physics, self._device)
        return self._source[1]


def serve(start_engine: Callable[[str, str], Engine]) -> None:
    """Answer each task with its result, or with an exception that the launcher can show."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever libraries print goes to the log
    tasks: queue.SimpleQueue[Task[Any] | PlannedInputs | None] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(tasks,), daemon=True).start()
    engine: Engine | None = None
    planned = None
    while (task := tasks.get()) is not None:
        if isinstance(task, PlannedInputs):
            planned = task
            continue
        try:
            if engine is None:
                engine = start_engine(*sys.argv[-2:])
                engine = CheckedEngine(engine, planned) if planned else engine
            answer = task(engine)
        except (HydrotuiError, OSError) as error:
            answer = error
        except Exception as error:
            traceback.print_exc()
            answer = RuntimeError(f"{type(error).__name__}: {error}")
        pickle.dump(answer, answers)
        answers.flush()


def _listen(tasks: queue.SimpleQueue[Task[Any] | PlannedInputs | None]) -> None:
    """Queue the tasks. None asks for an orderly end, at which Taichi saves its kernels; EOF is a dead launcher."""
    while True:
        try:
            task = pickle.load(sys.stdin.buffer)
        except (EOFError, pickle.UnpicklingError):
            os._exit(1)
        except Exception:  # as from a launcher of another version; the worker must not wait for ever
            traceback.print_exc()
            os._exit(1)
        tasks.put(task)
        if task is None:
            return


if __name__ == "__main__":
    gc.set_threshold(10_000)  # at the default, collections add half a second to the first event
    serve(TaichiEngine)
