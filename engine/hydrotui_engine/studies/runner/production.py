"""Runs the events that are missing, and merges each block into a shard when it is whole."""

import math
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass

from hydrotui_engine.physics import Physics
from hydrotui_engine.studies.runner.log import log
from hydrotui_engine.studies.runner.pool import Pool
from hydrotui_engine.studies.runner.tasks import BatchSize, Produce
from hydrotui_engine.studies.storage.layout import VariantFiles
from hydrotui_engine.studies.storage.plan import Plan
from hydrotui_engine.studies.storage.store import BLOCK, EventStore

_TURN = 32  # variants take turns by at least this many events, so that a stopped study still has pairs
_LOG_LINES = 10  # of progress, in one launch
_RATE_SECONDS = 120.0


@dataclass(frozen=True)
class Order:
    """A variant that has passed its validation."""

    physics: Physics
    files: VariantFiles
    span: range  # the events that are this process's to run and to merge


def missing_within(files: VariantFiles, span: range) -> list[range]:
    return [gap for gap in _within(EventStore(files).missing(span.stop), span) if gap]


class Production:
    def __init__(self, plan: Plan, orders: Sequence[Order], pool: Pool) -> None:
        self._plan, self._pool = plan, pool
        self._guard = threading.Lock()
        self._orders = {order: gaps for order in orders if (gaps := missing_within(order.files, order.span))}
        self._spans = {order.files: order.span for order in orders}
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
        for block in range(math.ceil(self._plan.events / BLOCK)):
            indices = range(block * BLOCK, (block + 1) * BLOCK)
            batches = [
                (order, piece)
                for order, gaps in self._orders.items()
                for piece in _pieces(_within(gaps, indices), min(batch_sizes[order], fair_share))
            ]
            for order, piece in sorted(batches, key=lambda batch: batch[1].start // turn):
                yield Produce(order.physics, self._plan.seed, piece, order.files, self._plan.output)

    def _work(self, tasks: Iterator[Produce]) -> None:
        while True:
            with self._guard:
                task = next(tasks, None)
            if task is None:
                return
            record = self._pool.call(task)
            if record.failed:
                for index, cause in record.texts("failure", record.indices).items():
                    if cause:
                        log(f"{task.files.folder.name}: event {index} failed. {cause}")
            block = task.indices.start // BLOCK
            with self._guard:
                self._left[task.files, block] -= len(task.indices)
                whole = self._left[task.files, block] == 0
                self._count(len(task.indices))
            if whole:
                EventStore(task.files).merge(block, self._spans[task.files])

    def _count(self, events: int) -> None:
        now = time.monotonic()
        before = self._finished[-1][1]
        self._finished.append((now, before + events))
        if _LOG_LINES * (before + events) // self._total > _LOG_LINES * before // self._total:
            log(f"{before + events} of the remaining {self._total} events have run")
        while len(self._finished) > 4 * self._pool.size and now - self._finished[0][0] > _RATE_SECONDS:
            self._finished.popleft()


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
