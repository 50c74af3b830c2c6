"""These checks compare the hydro's net baryon current with independent solutions."""

from functools import partial

import numpy as np

from hydrotui_engine.eos.load import load_dense_eos
from hydrotui_engine.kernels.device import Device
from hydrotui_engine.stages.hydro.settings import Bulk, Diffusion, HydroSettings, Shear
from hydrotui_engine.verification import exact_charge
from hydrotui_engine.verification.check import CheckResult, Measure
from hydrotui_engine.verification.flows import UNIFORM, FlowTrial, changed, cuts, gubser_check, histories

DENSE = HydroSettings(
    baryons=True,
    diffusion=Diffusion(coefficient=1.0),
    shear=Shear(minimum=0.08, factor_mu_200=1.5, factor_mu_400=3.0),
    bulk=Bulk(maximum=0.15, t_peak=0.21, width=0.08, peak_shift=0.3),
)

_gubser = partial(gubser_check, charged=True)
ideal_gubser = partial(_gubser, "ideal Gubser flow with charge", 0.0, {"e": 5e-3, "n": 5e-3, "ux": 5e-3})
viscous_gubser = partial(
    _gubser, "viscous Gubser flow with charge", 0.2, {"e": 5e-3, "n": 5e-3, "ux": 5e-3, "pi_xx": 2e-2}
)


def dense_bjorken(device: Device, quick: bool) -> CheckResult:
    eos, hydro = load_dense_eos("hotqcd"), changed(DENSE, step=UNIFORM, eta_step=UNIFORM, time_step=0.02)
    trial = FlowTrial(device, hydro, eos, exact_charge.bjorken(hydro, eos, 12.0, 1.8), (2, 2, 2))
    method = (
        "Shear and bulk viscosities that depend on mu_B, from e = 12 GeV/fm^3 and n = 1.8/fm^3. HotQCD at finite "
        "density, tau = 0.6 to 8 fm in steps of 0.02 fm, against its ODE."
    )
    limits = {"e": 1e-3, "n": 1e-3, "pi_xx": 5e-3, "Pi": 5e-3}
    return CheckResult("Bjorken flow with baryons", method, *histories(trial, limits))


def diffusion(device: Device, quick: bool) -> CheckResult:
    step, eos = 0.2 if quick else 0.1, load_dense_eos("hotqcd")
    inviscid = {"shear": Shear(minimum=0.0), "bulk": Bulk(maximum=0.0)}
    hydro = changed(DENSE, tau0=2.0, step=step, eta_step=step / 3, time_step=step / 5, **inviscid)
    assert hydro.diffusion is not None
    flow = exact_charge.diffusing_wave(hydro.diffusion.coefficient, eos, (1.8, 5.6), direction=(0.5, -0.4, 0.75))
    half = round(1.8 / step) + 2
    trial = FlowTrial(device, hydro, eos, flow, (half, half, round(3.0 / step) + 2))
    trial.run_to(3.0)
    error = trial.errors((np.abs(trial.x) < 0.65) & (np.abs(trial.y) < 0.65) & (np.abs(trial.eta) < 0.55))
    limits = {"e": 2e-3, "n": 2e-3, "qx": 5e-3, "qy": 5e-3, "qz": 1e-2}
    method = (
        "A strong plane wave of e, n and flow along a tilted axis, with HotQCD and C_B = 1, against a Fourier solver "
        "in Cartesian time. It gives every term of the equation for q a value. From tau = 2 to 3 fm, with a step of "
        f"{step:g} fm."
    )
    axis = (trial.x == 0) & (trial.y == 0) & (np.abs(trial.eta) < 0.55)
    measures = [Measure(f"L1 error of {v}", error(v), limit * (step / 0.1) ** 2) for v, limit in limits.items()]
    return CheckResult(
        "baryon diffusion", method, measures, cuts(trial, axis, r"$\eta_s$", trial.eta, ["n", "qx", "qz"])
    )
