"""Production runs the events that are missing, and merges each block into a shard when it is whole."""

import itertools
import math
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial

from hydrotui_engine.physics import STAGES
from hydrotui_engine.studies.runner.pool import Pool
from hydrotui_engine.studies.runner.tasks import Produce, VariantJob, batch_size
from hydrotui_engine.studies.storage.layout import VariantFiles, log
from hydrotui_engine.studies.storage.plan import Plan
from hydrotui_engine.studies.storage.store import BLOCK, EventStore, RecordFile

_TURN = 32  # variants take turns by at least this many events, so that a stopped study still has pairs
MAX_HYDROS_PER_TASK = 4  # of variants that share no more than their initial states
_LOG_LINES = 10  # of progress, in one launch
_RATE_SECONDS = 120.0


def missing_within(files: VariantFiles, span: range) -> list[range]:
    return [gap for gap in _within(EventStore(files).missing(span.stop), span) if gap]


class Production:
    def __init__(self, plan: Plan, jobs: Sequence[VariantJob], pool: Pool) -> None:
        self._plan, self._pool = plan, pool
        self._guard = threading.Lock()
        self._jobs = {job: gaps for job in jobs if (gaps := missing_within(job.files, job.span))}
        self._left: Counter[tuple[VariantFiles, int]] = Counter()  # events, by variant and block
        for job, gaps in self._jobs.items():
            for piece in _pieces(gaps, BLOCK):
                self._left[job.files, piece.start // BLOCK] += len(piece)
        self._total = self._left.total()
        self._finished = deque([(time.monotonic(), 0)])  # when, and how many events by then

    @property
    def events_per_second(self) -> float | None:
        with self._guard:
            (first, before), (last, after) = self._finished[0], self._finished[-1]
        return (after - before) / (last - first) if after - before >= 2 * self._pool.size else None

    def run(self) -> None:
        sizes = self._pool.map(partial(batch_size, job.physics) for job in self._jobs)
        tasks = self._tasks(dict(zip(self._jobs, sizes, strict=True)))
        threads = ThreadPoolExecutor(self._pool.size + 1)  # one more, so that no worker waits for a merge
        try:
            for lane in as_completed([threads.submit(self._work, tasks) for _ in range(self._pool.size + 1)]):
                lane.result()
        finally:
            threads.shutdown(wait=False)

    def _tasks(self, batch_sizes: dict[VariantJob, int]) -> Iterator[Produce]:
        fair_share = math.ceil(self._left.total() / self._pool.size)
        turn = max([_TURN, *batch_sizes.values()])
        groups = _groups(batch_sizes)
        for block in range(math.ceil(self._plan.events / BLOCK)):
            indices = range(block * BLOCK, (block + 1) * BLOCK)
            batches = [
                (jobs, piece)
                for group, size in groups
                for jobs, gap in self._missing_together(group, indices)
                for piece in _pieces([gap], min(size, math.ceil(fair_share / len(group))))
            ]
            for jobs, piece in sorted(batches, key=lambda batch: batch[1].start // turn):
                yield Produce(jobs, self._plan.seed, piece, self._plan.output)

    def _missing_together(
        self, group: list[VariantJob], indices: range
    ) -> Iterator[tuple[tuple[VariantJob, ...], range]]:
        """Yield each run of the indices with the variants that lack it."""

        def lacking(index: int) -> tuple[VariantJob, ...]:
            return tuple(job for job, own in zip(group, gaps, strict=True) if any(index in gap for gap in own))

        gaps = [self._jobs[job] for job in group]
        edges = {edge for own in gaps for gap in _within(own, indices) if gap for edge in (gap.start, gap.stop)}
        for start, stop in itertools.pairwise(sorted(edges)):
            if jobs := lacking(start):
                yield jobs, range(start, stop)

    def _work(self, tasks: Iterator[Produce]) -> None:
        while True:
            with self._guard:
                task = next(tasks, None)
            if task is None:
                return
            for job, record in zip(task.jobs, self._pool.call(task), strict=True):
                self._note(job, record)

    def _note(self, job: VariantJob, record: RecordFile) -> None:
        if record.failed:
            for index, cause in record.texts("failure", record.indices).items():
                if cause:
                    log(f"{job.files.folder.name}: event {index} failed. {cause}")
        block = record.indices.start // BLOCK
        with self._guard:
            self._left[job.files, block] -= len(record.indices)
            whole = self._left[job.files, block] == 0
            self._count(len(record.indices))
        if whole:
            EventStore(job.files).merge(block, job.span)

    def _count(self, events: int) -> None:
        now = time.monotonic()
        before = self._finished[-1][1]
        self._finished.append((now, before + events))
        if _LOG_LINES * (before + events) // self._total > _LOG_LINES * before // self._total:
            log(f"{before + events} of the remaining {self._total} events have run")
        while len(self._finished) > 4 * self._pool.size and now - self._finished[0][0] > _RATE_SECONDS:
            self._finished.popleft()


def _groups(batch_sizes: dict[VariantJob, int]) -> list[tuple[list[VariantJob], int]]:
    """Return the variants that run in one task, in an order in which each shares most with the last, and its size."""
    by_hydro: dict[str, list[VariantJob]] = {}
    for job in batch_sizes:
        by_hydro.setdefault(job.physics.fingerprint("hydro"), []).append(job)
    by_start: dict[tuple[str, int], list[list[VariantJob]]] = {}
    for alike in by_hydro.values():
        alike.sort(key=lambda job: [*map(job.physics.fingerprint, STAGES)])
        size = min(batch_sizes[job] for job in alike)
        by_start.setdefault((alike[0].physics.fingerprint("initial"), size), []).append(alike)
    return [
        ([job for alike in hydros[first : first + MAX_HYDROS_PER_TASK] for job in alike], size)
        for (_, size), hydros in by_start.items()
        for first in range(0, len(hydros), MAX_HYDROS_PER_TASK)
    ]


def _within(gaps: list[range], span: range) -> list[range]:
    return [range(max(gap.start, span.start), min(gap.stop, span.stop)) for gap in gaps]


def _pieces(gaps: list[range], size: int) -> Iterator[range]:
    """Yield the gaps in pieces of at most `size` events, each within one block."""
    for gap in gaps:
        start = gap.start
        while start < gap.stop:
            stop = min(start + size, gap.stop, (start // BLOCK + 1) * BLOCK)
            yield range(start, stop)
            start = stop
