"""Runs the events that are missing, and merges each block into a shard when it is whole."""

import itertools
import math
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from hydrotui_engine.physics import STAGES
from hydrotui_engine.studies.runner.log import log
from hydrotui_engine.studies.runner.pool import Pool
from hydrotui_engine.studies.runner.tasks import BatchSize, Order, Produce
from hydrotui_engine.studies.storage.layout import VariantFiles
from hydrotui_engine.studies.storage.plan import Plan
from hydrotui_engine.studies.storage.store import BLOCK, EventStore, Record

_TURN = 32  # variants take turns by at least this many events, so that a stopped study still has pairs
MAX_HYDROS_PER_TASK = 4  # of variants that share no more than their initial states
_LOG_LINES = 10  # of progress, in one launch
_RATE_SECONDS = 120.0


def missing_within(files: VariantFiles, span: range) -> list[range]:
    return [gap for gap in _within(EventStore(files).missing(span.stop), span) if gap]


class Production:
    def __init__(self, plan: Plan, orders: Sequence[Order], pool: Pool) -> None:
        self._plan, self._pool = plan, pool
        self._guard = threading.Lock()
        self._orders = {order: gaps for order in orders if (gaps := missing_within(order.files, order.span))}
        self._left: Counter[tuple[VariantFiles, int]] = Counter()  # events, by variant and block
        for order, gaps in self._orders.items():
            for piece in _pieces(gaps, BLOCK):
                self._left[order.files, piece.start // BLOCK] += len(piece)
        self._total = self._left.total()
        self._finished = deque([(time.monotonic(), 0)])  # when, and how many events by then

    @property
    def events_per_second(self) -> float | None:
        with self._guard:
            (first, before), (last, after) = self._finished[0], self._finished[-1]
        return (after - before) / (last - first) if after - before >= 2 * self._pool.size else None

    def run(self) -> None:
        sizes = self._pool.map(BatchSize(order.physics) for order in self._orders)
        tasks = self._tasks(dict(zip(self._orders, sizes, strict=True)))
        threads = ThreadPoolExecutor(self._pool.size + 1)  # one more, so that no worker waits for a merge
        try:
            for lane in as_completed([threads.submit(self._work, tasks) for _ in range(self._pool.size + 1)]):
                lane.result()
        finally:
            threads.shutdown(wait=False)

    def _tasks(self, batch_sizes: dict[Order, int]) -> Iterator[Produce]:
        fair_share = math.ceil(self._left.total() / self._pool.size)
        turn = max([_TURN, *batch_sizes.values()])
        groups = _groups(batch_sizes)
        for block in range(math.ceil(self._plan.events / BLOCK)):
            indices = range(block * BLOCK, (block + 1) * BLOCK)
            batches = [
                (orders, piece)
                for group, size in groups
                for orders, gap in self._missing_together(group, indices)
                for piece in _pieces([gap], min(size, math.ceil(fair_share / len(group))))
            ]
            for orders, piece in sorted(batches, key=lambda batch: batch[1].start // turn):
                yield Produce(orders, self._plan.seed, piece, self._plan.output)

    def _missing_together(self, group: list[Order], indices: range) -> Iterator[tuple[tuple[Order, ...], range]]:
        """Yield each run of the indices with the variants that lack it."""

        def lacking(index: int) -> tuple[Order, ...]:
            return tuple(order for order, own in zip(group, gaps, strict=True) if any(index in gap for gap in own))

        gaps = [self._orders[order] for order in group]
        edges = {edge for own in gaps for gap in _within(own, indices) if gap for edge in (gap.start, gap.stop)}
        for start, stop in itertools.pairwise(sorted(edges)):
            if orders := lacking(start):
                yield orders, range(start, stop)

    def _work(self, tasks: Iterator[Produce]) -> None:
        while True:
            with self._guard:
                task = next(tasks, None)
            if task is None:
                return
            for order, record in zip(task.orders, self._pool.call(task), strict=True):
                self._note(order, record)

    def _note(self, order: Order, record: Record) -> None:
        if record.failed:
            for index, cause in record.texts("failure", record.indices).items():
                if cause:
                    log(f"{order.files.folder.name}: event {index} failed. {cause}")
        block = record.indices.start // BLOCK
        with self._guard:
            self._left[order.files, block] -= len(record.indices)
            whole = self._left[order.files, block] == 0
            self._count(len(record.indices))
        if whole:
            EventStore(order.files).merge(block, order.span)

    def _count(self, events: int) -> None:
        now = time.monotonic()
        before = self._finished[-1][1]
        self._finished.append((now, before + events))
        if _LOG_LINES * (before + events) // self._total > _LOG_LINES * before // self._total:
            log(f"{before + events} of the remaining {self._total} events have run")
        while len(self._finished) > 4 * self._pool.size and now - self._finished[0][0] > _RATE_SECONDS:
            self._finished.popleft()


def _groups(batch_sizes: dict[Order, int]) -> list[tuple[list[Order], int]]:
    """Return the variants that run in one task, in an order in which each shares most with the last, and its size."""
    by_hydro: dict[str, list[Order]] = {}
    for order in batch_sizes:
        by_hydro.setdefault(order.physics.fingerprint("hydro"), []).append(order)
    by_start: dict[tuple[str, int], list[list[Order]]] = {}
    for alike in by_hydro.values():
        alike.sort(key=lambda order: [*map(order.physics.fingerprint, STAGES)])
        size = min(batch_sizes[order] for order in alike)
        by_start.setdefault((alike[0].physics.fingerprint("initial"), size), []).append(alike)
    return [
        ([order for alike in hydros[first : first + MAX_HYDROS_PER_TASK] for order in alike], size)
        for (_, size), hydros in by_start.items()
        for first in range(0, len(hydros), MAX_HYDROS_PER_TASK)
    ]


def _within(gaps: list[range], span: range) -> list[range]:
    return [range(max(gap.start, span.start), min(gap.stop, span.stop)) for gap in gaps]


def _pieces(gaps: list[range], size: int) -> Iterator[range]:
    """Of at most `size` events, and each within one block."""
    for gap in gaps:
        start = gap.start
        while start < gap.stop:
            stop = min(start + size, gap.stop, (start // BLOCK + 1) * BLOCK)
            yield range(start, stop)
            start = stop
