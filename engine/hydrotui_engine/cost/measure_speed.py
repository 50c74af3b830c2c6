"""Measures this machine's rates now, for the estimates of cost."""

from collections.abc import Iterable

from hydrotui_engine.chain import Chain
from hydrotui_engine.cost.benchmark import OXYGEN
from hydrotui_engine.cost.rates import MIN_SECONDS, TimedChain
from hydrotui_engine.errors import BlockedError
from hydrotui_engine.kernels.device import start
from hydrotui_engine.machine.backends import Probe
from hydrotui_engine.machine.cache import cache_folder, cache_root
from hydrotui_engine.physics import Physics

_MAX_BATCHES = 200


def calibrate(found: Probe, dimensions: Iterable[int] = (2, 3)) -> None:
    """Time whole events of central O+O in this process, and remember their rates."""
    if cache_folder("rates") is None:
        raise BlockedError(
            f"A rate cannot be kept in {cache_root()}. Set HYDROTUI_CACHE to a folder that you can write."
        )
    device = start(found.backend)
    for each in dimensions:
        physics = Physics.model_validate({"collision": OXYGEN, "hydro": {"dimensions": each}})
        chain = TimedChain(Chain(physics, device), found.backend, found.detail)
        for batch in range(_MAX_BATCHES):
            chain.run(1, range(batch * chain.batch_size, (batch + 1) * chain.batch_size))
            if chain.seconds >= MIN_SECONDS:
                break
