"""The suite runs all checks, in order."""

from collections.abc import Iterator

from hydrotui_engine.kernels.device import start
from hydrotui_engine.machine.backends import Backend
from hydrotui_engine.verification import balance, cascade, charge, events, flows, hadrons, streaming
from hydrotui_engine.verification.check import CheckResult

CHECKS = (
    streaming.free_streaming,
    flows.ideal_bjorken,
    flows.viscous_bjorken,
    flows.coupled_bjorken,
    flows.ideal_gubser,
    flows.viscous_gubser,
    flows.shifted_bjorken,
    flows.shock_tube,
    charge.ideal_gubser,
    charge.viscous_gubser,
    charge.dense_bjorken,
    charge.diffusion,
    events.energy_through_surface,
    events.planted_fault,
    hadrons.sampler_against_quadrature,
    hadrons.stress_tensor,
    hadrons.decays,
    cascade.reactions,
    cascade.thermal_box,
    cascade.time_step,
    balance.nucleons_to_hadrons,
    events.precision,
)


def run_checks(backend: Backend, *, quick: bool = False, lanes: int | None = None) -> Iterator[CheckResult]:
    """Yield each result as it is found. `quick` takes coarser grids and fewer hadrons, with limits to match."""
    device = start(backend, lanes=lanes)
    for check in CHECKS:
        yield check(device, quick)
