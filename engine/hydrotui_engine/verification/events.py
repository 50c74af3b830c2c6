"""These checks run whole events, for the energy through the surface, the precision, and the catching of a fault."""

import numpy as np

from hydrotui_engine import moments
from hydrotui_engine.kernels.device import Device, start
from hydrotui_engine.stages.hydro.fluid import Fluid
from hydrotui_engine.stages.hydro.snapshots import coordinates, write_cells
from hydrotui_engine.stages.particlization.quadrature import Quadrature
from hydrotui_engine.stages.particlization.settings import FreezeoutSettings
from hydrotui_engine.verification import fireball
from hydrotui_engine.verification.check import CheckResult, Measure


def energy_through_surface(device: Device, quick: bool) -> CheckResult:
    measures = []
    for dimensions in (2,) if quick else (2, 3):
        (outcome,), _ = fireball.evolve(device, fireball.settings(dimensions))
        balance = np.nan if outcome.failure else outcome.diagnostics.energy_balance
        measures.append(Measure(f"imbalance in ({dimensions}+1)D", balance, 0.01))
    method = (
        "A lumpy event with shear and bulk viscosity, at the default steps. The energy through the freeze-out "
        "surface, the longitudinal work inside it and the energy that starts cold, over the initial energy, less 1."
    )
    return CheckResult("energy through the surface", method, measures)


def _summary(device: Device) -> dict[str, float]:
    (outcome,), surfaces = fireball.evolve(device, fireball.settings(2, step=0.3))
    pions = Quadrature(device, FreezeoutSettings()).moments(surfaces).sums[moments.Species.PION, 0]
    sums = pions.sum(axis=0, dtype=float)
    flow = np.hypot(sums[moments.FLOW : moments.PT_FLOW : 2], sums[moments.FLOW + 1 : moments.PT_FLOW : 2])
    return {
        "lifetime": outcome.diagnostics.lifetime,
        "pion yield": sums[moments.COUNT],
        "mean pT": sums[moments.PT] / sums[moments.COUNT],
        "v2": flow[1] / sums[moments.COUNT],
        "v3": flow[2] / sums[moments.COUNT],
    }


def precision(device: Device, quick: bool) -> CheckResult:
    """Compare with double precision. This restarts the back end twice, which voids every array made before."""
    ours = _summary(device)
    double = _summary(start("cpu", "double"))
    start(device.backend, device.precision, device.lanes)
    measures = [Measure(name, ours[name] / double[name] - 1, 1e-3 if name[0] == "v" else 1e-4) for name in ours]
    method = "A lumpy viscous event to thermal pions on this back end, relative to 8 lanes of float64 on the CPU."
    return CheckResult("float32 against float64", method, measures)


def planted_fault(device: Device, quick: bool) -> CheckResult:
    hydro = fireball.settings(2, step=0.3)
    two = np.stack([fireball.energy_density(hydro.step)] * 2)

    def plant(fluid: Fluid) -> None:
        if fluid.window_updates == 2:
            x, y, _ = coordinates(fluid)
            write_cells(fluid, fluid.present, {"e": np.nan}, np.stack([(x == 0) & (y == 0), x > np.inf]))

    (alone,), _ = fireball.evolve(device, hydro)
    (spoiled, beside), _ = fireball.evolve(device, hydro, two, plant)
    change = beside.diagnostics.lifetime / alone.diagnostics.lifetime - 1
    measures = [
        Measure("events caught", float("not a number" in (spoiled.failure or "")), 1, at_least=True),
        Measure("change of the other's lifetime", np.nan if beside.failure else change, 1e-6),
    ]
    return CheckResult(
        "a planted NaN", "One cell of one event in a batch of two is set to NaN during the run.", measures
    )
