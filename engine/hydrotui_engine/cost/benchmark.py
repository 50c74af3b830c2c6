"""The speed of each stage on one back end, on mid-central Pb+Pb and central O+O at the default steps."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from hydrotui_engine.chain import Chain
from hydrotui_engine.cost.model import batch_size
from hydrotui_engine.eos.load import load_eos
from hydrotui_engine.kernels.device import Device
from hydrotui_engine.physics import Physics
from hydrotui_engine.seeds import Purpose, stream_keys
from hydrotui_engine.stages.hydro.evolution import Evolution
from hydrotui_engine.stages.hydro.fluid import Fluid
from hydrotui_engine.stages.hydro.start import Starter
from hydrotui_engine.stages.initial.kernels.trento import Collider
from hydrotui_engine.stages.initial.source import initial_source
from hydrotui_engine.stages.initial.trento import trento_model
from hydrotui_engine.stages.initial.trento_source import minimum_bias
from hydrotui_engine.stages.particlization.sampler import Sampler
from hydrotui_engine.states.surface_layout import DeviceSurfaces

LEAD = {"projectile": "Pb", "target": "Pb", "centrality": (30.0, 40.0)}
OXYGEN = {"projectile": "O", "target": "O", "sqrt_s": 5360.0, "centrality": (0.0, 5.0)}


@dataclass(frozen=True)
class Rate:
    stage: str
    value: float
    unit: str


def rate_of(work: Callable[[], float], device: Device, seconds: float) -> float:
    """Units of work to a second, over at least `seconds`, after one call that compiles.

    On a CPU the clock is the process's own, which other programs on the machine hardly touch.
    """
    clock = time.process_time if device.backend == "cpu" else time.perf_counter
    work()
    device.wait()
    done, begun = 0.0, clock()
    while not done or clock() - begun < seconds:
        done += work()
        device.wait()
    return done / (clock() - begun)


def minimum_bias_rate(device: Device, seconds: float) -> float:
    """Pb+Pb events to a second on a grid of 0.2 fm, eccentricities included."""
    physics, events = Physics(), 1000 if device.backend == "cpu" else 50_000
    collider = Collider(trento_model(physics.collision, physics.initial), 0.2, device)
    return rate_of(lambda: len(minimum_bias(collider, events)["mult"]), device, seconds)


def sampling_rate(device: Device, surfaces: DeviceSurfaces, seconds: float, *, whole: bool) -> float:
    """Thermal hadrons to a second, with shear delta-f; `whole` adds their decays and moments."""
    settings = Physics().freezeout.model_copy(update={"delta_f_bulk": False, "decays": False})
    keys = stream_keys(1, range(len(surfaces.volumes)), Purpose.HADRONS)
    thermal = Sampler(device, settings).sample(surfaces, keys).count
    sampler = Sampler(device, settings.model_copy(update={"decays": whole}))

    def work() -> float:
        hadrons = sampler.sample(surfaces, keys)
        if whole:
            sampler.moments(hadrons, surfaces.boost_invariant)
        return thermal

    return rate_of(work, device, seconds)


def _physics(collision: dict[str, Any], dimensions: int) -> Physics:
    return Physics.model_validate({"collision": collision, "hydro": {"dimensions": dimensions}})


def _hydro_rate(device: Device, physics: Physics, seconds: float) -> tuple[float, DeviceSurfaces]:
    """Updates of live cells to a second, from loading the grid to the closed surface."""
    hydro, initial, eos = physics.hydro, physics.initial, load_eos(physics.hydro.eos)
    fluid = Fluid(device, hydro, eos, physics.freezeout.temperature)
    source = initial_source(physics.collision, initial, hydro.step, device)
    profiles = source.profiles(1, range(batch_size(physics, device.backend)))
    start = Starter(fluid, eos, physics.plateau).start(profiles, physics.norm)
    evolution = Evolution(fluid, eos)
    surfaces: list[DeviceSurfaces] = []

    def work() -> float:
        outcomes, latest = evolution.run(start, regrid=False)
        surfaces[:] = [latest]
        return sum(outcome.diagnostics.cell_updates for outcome in outcomes)

    return rate_of(work, device, seconds), surfaces[0]


def _event_rate(device: Device, physics: Physics, seconds: float) -> float:
    chain = Chain(physics, device)
    return rate_of(lambda: len(chain.run(1, range(chain.batch_size))), device, seconds)


def measure(device: Device, seconds: float = 2.0) -> Iterator[Rate]:
    """Each stage's rate, as it is found."""
    yield Rate("minimum-bias initial states, Pb+Pb", minimum_bias_rate(device, seconds), "events/s")
    rate, surfaces = _hydro_rate(device, _physics(LEAD, 2), seconds)
    yield Rate("(2+1)D hydro with surface, Pb+Pb", rate, "cell-updates/s")
    yield Rate("sampling", sampling_rate(device, surfaces, seconds, whole=False), "hadrons/s")
    yield Rate("sampling, decays and moments", sampling_rate(device, surfaces, seconds, whole=True), "hadrons/s")
    del surfaces
    yield Rate("(3+1)D hydro with surface, O+O", _hydro_rate(device, _physics(OXYGEN, 3), seconds)[0], "cell-updates/s")
    for name, collision, dimensions in (("O+O", OXYGEN, 2), ("Pb+Pb", LEAD, 2), ("O+O", OXYGEN, 3)):
        rate = _event_rate(device, _physics(collision, dimensions), seconds)
        yield Rate(f"whole ({dimensions}+1)D events, {name}", rate, "events/s")
