"""These checks compare the hydro with exact flows. `quick` takes coarser grids, for a slow back end."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from hydrotui_engine.eos.dense import DenseEquationOfState
from hydrotui_engine.eos.equation import EquationOfState
from hydrotui_engine.eos.load import load_dense_eos, load_eos
from hydrotui_engine.kernels.device import Device
from hydrotui_engine.stages.hydro.fluid import Fluid, Safeguards
from hydrotui_engine.stages.hydro.grid import Bounds
from hydrotui_engine.stages.hydro.settings import Bulk, HydroSettings, Shear
from hydrotui_engine.stages.hydro.snapshots import coordinates, read_cells, write_cells
from hydrotui_engine.states.fluid import DeviceFluid, Plateau
from hydrotui_engine.verification import exact, exact_charge
from hydrotui_engine.verification.check import CheckResult, Measure, Panel
from hydrotui_engine.verification.exact import Array, Flow

UNIFORM = 1e6  # fm: a transverse step so long that nothing crosses it

IDEAL = HydroSettings(dimensions=2, shear=Shear(minimum=0.0))
VISCOUS = HydroSettings(
    dimensions=2,
    second_order="dnmr",
    shear=Shear(minimum=0.12, t_min=0.2, slope_below=-2.0, slope_above=1.0),
    bulk=Bulk(maximum=0.15, t_peak=0.2, width=0.1),
)
COUPLED = HydroSettings(
    dimensions=2,
    second_order="coupled",
    shear=Shear(minimum=0.14, t_min=0.2, slope_above=2.0, curvature=-0.8, hadronic=0.2, relaxation=6.0, tau_pi_pi=2.0),
    bulk=Bulk(maximum=0.15, t_peak=0.22, width=0.08, skew=0.4, relaxation=0.1),
)

_LABELS = {"e": "e [GeV/fm$^3$]", "Pi": r"$\Pi$ [GeV/fm$^3$]"}
_LABELS |= {"n": "n [1/fm$^3$]"} | {f"q{a}": f"$q^{a}$ [1/fm$^3$]" for a in "xyz"}
_LABELS |= {f"u{a}": f"$u^{a}$" for a in "xyz"}
_LABELS |= {f"pi_{ab}": rf"$\pi^{{{ab}}}$ [GeV/fm$^3$]" for ab in ("xx", "xy", "yy", "xz", "yz")}

# Every cell is stepped and no stress is capped: exact flows are known far out into their dilute tails.
UNGUARDED = Safeguards(stress_cap=1.0, stress_cap_energy=0.0, warm_energy=0.0)
NEVER_FREEZES = 1e-3  # GeV


def _thermal(eos: EquationOfState | DenseEquationOfState, values: dict[str, Array]) -> dict[str, Array]:
    e = values["e"]
    if isinstance(eos, DenseEquationOfState):
        matter = eos.state(e, values["n"])
        return {"P": matter.pressure, "cs2": matter.cs2, "T": matter.temperature, "mu": matter.mu_b}
    cs2 = (eos.pressure(1.01 * e) - eos.pressure(0.99 * e)) / (0.02 * e + 1e-300)
    return {"P": eos.pressure(e), "cs2": cs2, "T": eos.temperature(e)}


class FlowTrial:
    """A trial evolves 2 `half` + 1 cells along x, y and eta_s, in vacuum. Compare only where its edges cannot reach."""

    def __init__(
        self,
        device: Device,
        hydro: HydroSettings,
        eos: EquationOfState | DenseEquationOfState,
        flow: Flow,
        half: tuple[int, int, int],
    ) -> None:
        assert hydro.time_step is not None
        self._flow, self._dt = flow, hydro.time_step
        self.fluid = fluid = Fluid(device, hydro, eos, NEVER_FREEZES, UNGUARDED)
        filled = device.upload(np.ones((1, 1, 2 * half[1] + 1, 2 * half[0] + 1)))
        bounds = Bounds((-half[0], -half[1], -half[2]), half)
        fluid.load(DeviceFluid(hydro.tau0, filled, [Plateau(np.inf, 1.0)]), [bounds], [np.inf])
        self.x, self.y, self.eta = coordinates(fluid)
        self.inside = read_cells(fluid)["e"][0] > 0.5
        for steps_ago, state in enumerate((fluid.present, fluid.earlier, fluid.spare)):
            values = self.exact(hydro.tau0 - steps_ago * self._dt)
            write_cells(fluid, state, values | _thermal(eos, values), self.inside)
        fluid.follow()

    def run_to(self, tau: float) -> None:
        for _ in range(round((tau - self.fluid.tau) / self._dt)):
            self.fluid.step(self._dt)

    def ours(self) -> dict[str, Array]:
        return {name: values[0] for name, values in read_cells(self.fluid).items()}

    def exact(self, tau: float | None = None) -> dict[str, Array]:
        """Return the exact flow, at the present time unless another is given. It is zero outside the box."""
        points = (coordinate[self.inside] for coordinate in (self.x, self.y, self.eta))
        values = {}
        for name, known in self._flow(self.fluid.tau if tau is None else tau, *points).variables().items():
            values[name] = np.zeros(self.inside.shape)
            values[name][self.inside] = known
        return values

    def errors(self, region: np.ndarray) -> Callable[[str], float]:
        """Return the relative L1 error of any variable over a region."""
        ours, exact, cells = self.ours(), self.exact(), region & self.inside
        return lambda name: float(np.abs(ours[name] - exact[name])[cells].sum() / np.abs(exact[name])[cells].sum())


def changed(hydro: HydroSettings, **changes: object) -> HydroSettings:
    """Return changed settings unchecked, since these grids lie outside the ranges of a study."""
    return hydro.model_copy(update=changes)


def cuts(trial: FlowTrial, line: np.ndarray, x_label: str, x: np.ndarray, names: list[str]) -> list[Panel]:
    ours, answer, line = trial.ours(), trial.exact(), line & trial.inside
    return [Panel(x_label, _LABELS[name], x[line], ours[name][line], answer[name][line]) for name in names]


def _bjorken(
    name: str, method: str, hydro: HydroSettings, limits: dict[str, float], device: Device, quick: bool
) -> CheckResult:
    eos, hydro = load_eos("hotqcd"), changed(hydro, step=UNIFORM, time_step=0.02)
    trial = FlowTrial(device, hydro, eos, exact.bjorken(hydro, eos, (hydro.tau0, 15.0)), (1, 1, 0))
    method += " HotQCD, tau = 0.6 to 8 fm in steps of 0.02 fm, against its ODE."
    return CheckResult(name, method, *histories(trial, limits))


def histories(trial: FlowTrial, limits: dict[str, float]) -> tuple[list[Measure], list[Panel]]:
    """Run to tau = 8 fm, and return the largest errors and the curves of the variables in the middle cell."""
    middle = (trial.x == 0) & (trial.y == 0) & (trial.eta == 0)
    times = np.arange(0.8, 8.1, 0.2)
    ours: list[list[float]] = []
    answer: list[list[float]] = []
    for tau in times:
        trial.run_to(tau)
        for history, now in ((ours, trial.ours()), (answer, trial.exact())):
            history.append([now[variable][middle].item() for variable in limits])
    measures, panels = [], []
    for variable, found, known in zip(limits, np.transpose(ours), np.transpose(answer), strict=True):
        measures.append(Measure(f"largest error of {variable}", np.abs(found / known - 1).max(), limits[variable]))
        panels.append(Panel(r"$\tau$ [fm]", _LABELS[variable], times, found, known, logarithmic=variable == "e"))
    return measures, panels


def gubser_trial(
    device: Device, eta_over_s: float, step: float, tau: float = 2.0, *, charged: bool = False
) -> FlowTrial:
    """Run Gubser flow from tau = 1 fm, out to 5.2 fm, with a time step of a fifth of the grid's."""
    shear, half = Shear(minimum=eta_over_s), round(5.2 / step)
    hydro = HydroSettings(dimensions=2, tau0=1.0, step=step, time_step=step / 5, shear=shear, baryons=charged)
    eos = load_dense_eos("conformal") if charged else load_eos("conformal")
    if isinstance(eos, DenseEquationOfState):
        flow = exact_charge.gubser(eta_over_s, eos)
    else:
        flow = exact.gubser(eta_over_s, eos)
    trial = FlowTrial(device, hydro, eos, flow, (half, half, 0))
    trial.run_to(tau)
    return trial


def gubser_check(
    name: str, eta_over_s: float, limits: dict[str, float], device: Device, quick: bool, *, charged: bool = False
) -> CheckResult:
    step, converging = 0.1 if quick else 0.05, "n" if charged else "e"
    coarse, fine = (gubser_trial(device, eta_over_s, h, charged=charged) for h in (2 * step, step))
    coarse_error, error = (trial.errors(np.hypot(trial.x, trial.y) < 3) for trial in (coarse, fine))
    measures = [Measure(f"L1 error of {v}", error(v), limit * (step / 0.05) ** 2) for v, limit in limits.items()]
    order = math.log2(coarse_error(converging) / error(converging))
    measures.append(Measure(f"order of convergence of {converging}", order, 1.7, at_least=True))
    fluid = "P ~ (T^2 + mu_B^2)^2, mu_B/T = 0.75 and eta T/(e + P)" if charged else "Conformal, eta/s"
    method = (
        f"{fluid} = {eta_over_s:g}, from tau = 1 fm; r < 3 fm at tau = 2 fm with a step of {step:g} fm. "
        f"The order compares that with {2 * step:g} fm."
    )
    diagonal = (fine.x == fine.y) & (np.abs(fine.x) < 2.8)
    return CheckResult(name, method, measures, cuts(fine, diagonal, "x = y [fm]", fine.x, list(limits)))


_ALL_TERMS = "eta/s(T) with both slopes, a peaked zeta/s(T), DNMR terms,"
ideal_bjorken = partial(_bjorken, "ideal Bjorken flow", "No viscosity,", IDEAL, {"e": 1e-3})
viscous_bjorken = partial(_bjorken, "viscous Bjorken flow", _ALL_TERMS, VISCOUS, {"e": 1e-3, "pi_xx": 5e-3, "Pi": 5e-3})
coupled_bjorken = partial(
    _bjorken,
    "Bjorken flow with couplings",
    "Shear and bulk that drive each other, eta/s with a curvature and a jump, a skewed zeta/s,",
    COUPLED,
    {"e": 1e-3, "pi_xx": 5e-3, "Pi": 5e-3},
)
ideal_gubser = partial(gubser_check, "ideal Gubser flow", 0.0, {"e": 5e-3, "ux": 5e-3})
viscous_gubser = partial(
    gubser_check, "viscous Gubser flow", 0.2, {"e": 5e-3, "ux": 5e-3, "pi_xx": 2e-2, "pi_xy": 2e-2}
)


def shifted_bjorken(device: Device, quick: bool) -> CheckResult:
    step = 0.1 if quick else 0.05
    hydro = changed(VISCOUS, dimensions=3, tau0=1.0, step=2 * step, eta_step=step, time_step=step / 4)
    eos, half = load_eos("hotqcd"), round(0.8 / step) + 2
    flow = exact.bjorken(hydro, eos, (0.5, 25.0), head_start=2.0, direction=(0.5, -0.4, 0.75))
    trial = FlowTrial(device, hydro, eos, flow, (half, half, round(1.4 / step) + 2))
    trial.run_to(1.6)
    error = trial.errors((np.abs(trial.x) < 0.5) & (np.abs(trial.y) < 0.5) & (np.abs(trial.eta) < 0.65))
    limits = dict.fromkeys(("e", "ux", "uy", "uz"), 1e-3) | dict.fromkeys(trial.fluid.scheme.stresses, 5e-3)
    method = (
        "Viscous Bjorken flow from an origin 2 fm earlier, along a tilted axis, which gives every component of "
        f"u and pi and every eta_s term a value. From tau = 1 to 1.6 fm, with {step:g} in eta_s and {2 * step:g} fm."
    )
    axis = (trial.x == 0) & (trial.y == 0) & (np.abs(trial.eta) < 0.75)
    measures = [Measure(f"L1 error of {v}", error(v), limit * (step / 0.05) ** 2) for v, limit in limits.items()]
    panels = cuts(trial, axis, r"$\eta_s$", trial.eta, ["e", "uz", "pi_xz", "Pi"])
    return CheckResult("shifted and tilted Bjorken flow", method, measures, panels)


def shock_tube(device: Device, quick: bool) -> CheckResult:
    late, step = 1e5, 0.025  # fm
    hydro = changed(IDEAL, dimensions=3, tau0=late, step=UNIFORM, eta_step=step / late, time_step=0.4 * step)
    tube = exact.shock_tube(late, dense=10.0, thin=0.5)

    def flow(tau: float, x: Array, y: Array, eta: Array) -> exact.State:
        return tube(tau, x, y, eta + hydro.eta_step / 2)  # the membrane lies on a face

    trial = FlowTrial(device, hydro, load_eos("conformal"), flow, (0, 0, round(5.5 / step)))
    trial.run_to(late + 2.0)
    z = trial.eta * late
    error = trial.errors(np.abs(z) < 2.5)
    return CheckResult(
        "shock tube",
        f"The ideal Riemann problem with P = e/3 and e = 10 against 0.5 GeV/fm^3, after 2 fm, in cells of {step} fm.",
        [Measure("L1 error of e", error("e"), 0.01), Measure("L1 error of uz", error("uz"), 0.02)],
        cuts(trial, np.abs(z) < 2.5, "z [fm]", z, ["e", "uz"]),
    )
