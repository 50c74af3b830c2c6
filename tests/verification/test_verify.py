"""`hydrotui verify` passes, and fails when the physics is wrong."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from hydrotui_engine.kernels.device import start
from hydrotui_engine.machine.backends import probe
from hydrotui_engine.stages.hydro import fluid
from hydrotui_engine.stages.hydro.kernels import cell, diffusion, heun, israel_stewart, scheme
from hydrotui_engine.verification import charge, flows
from hydrotui_engine.verification.check import Measure
from hydrotui_engine.verification.suite import CHECKS


def hydrotui(*arguments):
    command = [Path(sys.executable).with_name("hydrotui"), *arguments, "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, json.loads(done.stdout), done.stderr


@pytest.mark.slow
def test_every_check_passes_on_the_cpu_and_is_reported(tmp_path):
    status, report, log = hydrotui("verify", "--backend", "cpu", "--out", tmp_path)
    assert status == 0, log
    assert [check["passed"] for check in report["checks"]] == [True] * len(CHECKS)
    assert json.loads((tmp_path / "verification.json").read_text()) == report
    text = (tmp_path / "verification.md").read_text()
    pictures = list(tmp_path.glob("*.png"))
    assert len(pictures) == 14 and all(f"({picture.name})" in text for picture in pictures)


@pytest.mark.slow
def test_a_missing_card_is_blocked_and_not_replaced(tmp_path):
    if probe("cuda").works:
        pytest.skip("this machine has CUDA")
    for command in (["verify", "--out", tmp_path / "report"], ["benchmark"]):
        status, answer, _ = hydrotui(*command, "--backend", "cuda")
        assert status == 1 and "Cannot use the cuda back end" in answer["error"]
    assert not list(tmp_path.iterdir())


def test_a_figure_that_is_not_a_number_never_passes():
    assert not Measure("error", float("nan"), 1.0).passed
    assert not Measure("order", float("nan"), 1.0, at_least=True).passed


def _wrong_sign_of_the_eta_source(sources):
    return lambda *arguments: [-term if k == 3 else term for k, term in enumerate(sources(*arguments))]


def _no_boost_of_the_frame(shear_change):
    def planted(flow, given, inverse_dt):
        changes, cell = shear_change(flow, given, inverse_dt), flow.cell
        return [*changes[:3], *(changes[2 + i] + cell.u[3] * flow.inverse_tau * cell.pi[i][0] for i in (1, 2))]

    return planted


def _without_the_time_derivative(diffusion_change):
    return lambda flow, slopes, *rest: diffusion_change(flow, [0.0, *slopes[1:]], *rest)


def _scaled(name, factor):
    return lambda right: lambda hydro: right(hydro) | {name: factor * right(hydro)[name]}


PLANTED = {
    "delta_pi_pi": (israel_stewart, "DELTA_PI_PI", lambda _: 1.0, flows.viscous_gubser),
    "sign of phi_7": (fluid, "transport_coefficients", _scaled("phi_7", -1), flows.viscous_bjorken),
    "tau_pi_pi": (fluid, "transport_coefficients", _scaled("tau_pi_pi", 0.8), flows.viscous_bjorken),
    "lambda_pi_Pi": (fluid, "transport_coefficients", _scaled("shear_from_bulk", 0.8), flows.coupled_bjorken),
    "lambda_Pi_pi": (fluid, "transport_coefficients", _scaled("bulk_from_shear", 0.8), flows.coupled_bjorken),
    "sign of delta_Pi_Pi": (israel_stewart, "DELTA_BULK_BULK", lambda right: -right, flows.viscous_bjorken),
    "sign of an eta_s source": (heun, "sources", _wrong_sign_of_the_eta_source, flows.shifted_bjorken),
    "a Christoffel term of pi": (heun, "shear_change", _no_boost_of_the_frame, flows.shifted_bjorken),
    "first order in time": (heun, "EXTRAPOLATION_LIMIT", lambda _: 0.0, flows.viscous_gubser),
    "trace of pi": (cell, "shear_tensor", lambda f: lambda pi, v: f(pi, [0.0] * 3), flows.viscous_gubser),
    "N without its flow": (cell.Cell, "baryon_current", lambda _: lambda self, m: self["n"], charge.ideal_gubser),
    "eta/s(mu_B)": (fluid, "transport_coefficients", _scaled("shear_gain_to_400", 0.9), charge.dense_bjorken),
    "zeta/s(mu_B)": (fluid, "transport_coefficients", _scaled("bulk_peak_shift", 0.9), charge.dense_bjorken),
    "C_B": (fluid, "transport_coefficients", _scaled("diffusion", 0.85), charge.diffusion),
    "lambda_qq": (diffusion, "LAMBDA_Q_Q", lambda _: 0.0, charge.diffusion),
    "no d(alpha)/d(tau)": (heun, "diffusion_change", _without_the_time_derivative, charge.diffusion),
}


@pytest.mark.parametrize("fault", PLANTED)
@pytest.mark.slow
def test_a_planted_fault_is_caught(fault, monkeypatch):
    module, name, spoil, check = PLANTED[fault]
    device = start("cpu")
    assert check(device, quick=True).passed
    monkeypatch.setattr(module, name, spoil(getattr(module, name)))
    # A scheme of its own class is compiled anew, and leaves the sound kernels as they are.
    spoiled = type("Spoiled", (scheme.Scheme,), {})
    monkeypatch.setattr("hydrotui_engine.stages.hydro.fluid.scheme_for", spoiled)
    assert not check(device, quick=True).passed
