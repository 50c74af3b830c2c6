"""These checks compare the hydro's net baryon current with independent solutions."""

import math
from functools import partial

import numpy as np

from hydrotui_engine.eos.load import load_dense_eos
from hydrotui_engine.kernels.device import Device
from hydrotui_engine.stages.hydro.settings import Bulk, Diffusion, HydroSettings, Shear
from hydrotui_engine.verification import exact_charge
from hydrotui_engine.verification.check import CheckResult, Measure
from hydrotui_engine.verification.flows import UNIFORM, FlowTrial, changed, cuts, histories

DENSE = HydroSettings(
    baryons=True,
    diffusion=Diffusion(coefficient=1.0),
    shear=Shear(minimum=0.08, factor_mu_200=1.5, factor_mu_400=3.0),
    bulk=Bulk(maximum=0.15, t_peak=0.21, width=0.08, peak_shift=0.3),
)


def _gubser(name: str, eta_over_s: float, limits: dict[str, float], device: Device, quick: bool) -> CheckResult:
    step, eos = 0.1 if quick else 0.05, load_dense_eos("conformal")
    flow = exact_charge.gubser(eta_over_s, eos)

    def trial_at(h: float) -> FlowTrial:
        shear = Shear(minimum=eta_over_s)
        hydro = HydroSettings(dimensions=2, tau0=1.0, step=h, time_step=h / 5, shear=shear, baryons=True)
        trial = FlowTrial(device, hydro, eos, flow, (round(5.2 / h), round(5.2 / h), 0))
        trial.run_to(2.0)
        return trial

    coarse, fine = trial_at(2 * step), trial_at(step)
    coarse_error, error = (trial.errors(np.hypot(trial.x, trial.y) < 3) for trial in (coarse, fine))
    measures = [Measure(f"L1 error of {v}", error(v), limit * (step / 0.05) ** 2) for v, limit in limits.items()]
    measures.append(Measure("order of convergence of n", math.log2(coarse_error("n") / error("n")), 1.7, at_least=True))
    method = (
        f"P ~ (T^2 + mu_B^2)^2, mu_B/T = 0.75 and eta T/(e + P) = {eta_over_s:g}, from tau = 1 fm; r < 3 fm at "
        f"tau = 2 fm with a step of {step:g} fm. The order compares that with {2 * step:g} fm."
    )
    diagonal = (fine.x == fine.y) & (np.abs(fine.x) < 2.8)
    return CheckResult(name, method, measures, cuts(fine, diagonal, "x = y [fm]", fine.x, list(limits)))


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
