"""What the heavy-ion references share: the engine on a task's study, and second methods in plain numpy.

The second methods take the equation of state and the hadron table from the engine, and none of its kernels.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import solve_ivp, trapezoid
from scipy.interpolate import RegularGridInterpolator
from scipy.optimize import brentq

import hydrotui_engine as ht
from hydrotui_engine import Event, Physics, Study, Surface, load_study
from hydrotui_engine.constants import HBARC
from hydrotui_engine.eos.equation import EquationOfState
from hydrotui_engine.eos.load import load_eos
from hydrotui_engine.hadrons.table import hadron_table
from hydrotui_engine.observables import Analysis
from hydrotui_engine.studies import initial_results

Array = NDArray[np.float64]
Answers = dict[str, float | str]
Thermal = Callable[..., "Run | dict[str, float]"]  # of a task and overrides: yields and mean pT by the engine's names

SPECIES = {"pi+": 211, "p": 2212}
ANY_PT = (0.0, 5.0)  # GeV; what lies above is below every tolerance here


class Hadrons(NamedTuple):
    """One species in a window of pT. v2 is about the x axis, the short one of every smooth profile here."""

    dndy: float
    mean_pt: float  # GeV
    v2: float


@dataclass(frozen=True)
class Run:
    """Events with their surfaces and hadrons. `run["v2"]` is what `hydrotui results` gives."""

    events: Sequence[Event]
    analysis: Analysis

    def __getitem__(self, observable: str) -> float:
        value = ht.measure(self.events, self.analysis).observables[observable].value
        if value is None:
            raise ValueError(f"{observable} is undefined")
        return value

    def under(self, **cuts: object) -> "Run":
        return Run(self.events, self.analysis.model_copy(update=cuts))

    @property
    def surface(self) -> Surface:
        (surface,) = (event.surface for event in self.events if event.surface)
        return surface


def study_of(task: Path, *overrides: str) -> Study:
    return load_study(task / "files" / "study.toml", overrides)


def physics_of(task: Path, *overrides: str) -> Physics:
    (variant,) = study_of(task, *overrides).variants
    return variant.physics


@functools.lru_cache(maxsize=5)
def simulate(task: Path, *overrides: str) -> Run:
    """The events that `hydrotui run` makes of the task's study, here in this process."""
    study, physics = study_of(task, *overrides), physics_of(task, *overrides, "hydro.backend=cpu")
    events = ht.simulate(physics, range(study.events), seed=study.seed, surfaces=study.events == 1, particles=True)
    if failures := [event.failure for event in events if event.failure]:
        raise RuntimeError(failures[0])
    return Run(events, study.analysis)


def initial_states(task: Path, *overrides: str) -> dict[str, float]:
    """Return the values that `hydrotui initial` gives."""
    (variant,) = initial_results(study_of(task, *overrides, "hydro.backend=cpu"), workers=1)["variants"].values()
    return {name: each["value"] for name, each in variant["observables"].items()}


def setting_that_gives(target: float, observable: Callable[[float], float], settings: Sequence[float]) -> float:
    """Inverse interpolation through all the settings, for an observable that is monotonic in them."""
    values = [observable(setting) for setting in settings]
    return float(np.polynomial.Polynomial.fit(values, settings, len(settings) - 1)(target))


def counted(run: Run, species: str) -> Hadrons:
    """From the sampled hadrons of boost-invariant events, one by one; the mean of particle and antiparticle."""
    sums = np.zeros(3)
    for particles in (event.particles for event in run.events if event.particles):
        _, px, py, _ = particles.momentum[np.abs(particles.pdg_id) == SPECIES[species]].T
        size = np.hypot(px, py)
        sums += np.array([len(size), size.sum(), np.sum((px**2 - py**2) / size**2)]) / (2 * particles.samples)
    return Hadrons(sums[0] / len(run.events), sums[1] / sums[0], sums[2] / sums[0])


def cooper_frye(
    surface: Surface, pdg_id: int, pt: tuple[float, float] = ANY_PT, rapidity: float = 0.0, delta_f: bool = True
) -> Hadrons:
    """Thermal hadrons of one charge state, with the clipped shear correction of docs/physics/hydro.md."""
    hadron, temperature = hadron_table().hadrons[hadron_table().index_of(pdg_id)], surface.temperature
    sign, lower = (1 if hadron.fermion else -1), np.array([1, -1, -1, -1])
    nodes, weights = np.polynomial.legendre.leggauss(14 if pt[1] - pt[0] > 1 else 4)
    root = (nodes + 1) / 2  # nodes crowd towards low pT, where the hadrons are
    sizes, weights = pt[0] + (pt[1] - pt[0]) * root**2, (pt[1] - pt[0]) * root * weights
    angles = 2 * np.pi * (np.arange(24) + 0.5) / 24
    size, angle = (each.ravel() for each in np.meshgrid(sizes, angles, indexing="ij"))
    mt = np.hypot(hadron.mass, size)
    if surface.boost_invariant:  # the integrand is even in y - eta_s
        slices = [(gap, 0.6, np.arange(len(surface))) for gap in np.arange(0.15, 4.0, 0.3)]
    else:
        planes = np.round(surface.position[:, 3] / 0.02) * 0.02
        slices = [(rapidity - eta, 1.0, np.flatnonzero(planes == eta)) for eta in np.unique(planes)]
    shear = surface.shear.reshape(-1, 16) * delta_f / (2 * temperature**2 * (surface.energy_density + surface.pressure))
    spectrum = np.zeros(len(size))
    for gap, length, rows in slices:
        p = np.array([mt * np.cosh(gap), size * np.cos(angle), size * np.sin(angle), mt * np.sinh(gap)])
        p_lower = lower[:, None] * p
        f0 = 1 / (np.exp(np.minimum(surface.velocity[rows] @ p_lower / temperature, 200)) + sign)
        correction = (1 - sign * f0) * (shear[rows] @ (p_lower[:, None] * p_lower).reshape(16, -1))
        spectrum += length * np.sum(surface.normal[rows] @ p * f0 * (1 + np.clip(correction, -1, 1)), axis=0)
    number = spectrum * size * np.repeat(weights, len(angles)) * 2 * np.pi / len(angles)
    total = number.sum()
    dndy = hadron.degeneracy * total / (2 * np.pi * HBARC) ** 3
    return Hadrons(dndy, number @ size / total, number @ np.cos(2 * angle) / total)


def streamed(tau_energy: Callable[[Array], Array], tau: float, r: Array, eos: EquationOfState) -> Array:
    """Return the fields of `radial_flow` after massless partons have streamed from a round profile until `tau` [fm].

    The bulk pressure is dropped at a fixed T^{tau tau} and T^{tau r}, as a fluid with no bulk viscosity soon does.
    """
    angle = np.pi * (np.arange(48)[:, None] + 0.5) / 48
    arriving = tau_energy(np.hypot(r - tau * np.cos(angle), tau * np.sin(angle))) / tau
    t_tt, t_tr, t_rr = (np.mean(arriving * np.cos(angle) ** power, axis=0) for power in range(3))
    rapidity = np.arctanh(2 * t_tr / (t_tt + t_rr)) / 2  # of the Landau frame
    e = t_tt - t_tr * np.tanh(rapidity)
    around, beam = t_tt - t_rr - e / 3, -e / 3
    for _ in range(30):
        rapidity = np.arctanh(t_tr / (t_tt + eos.pressure(e) - around - beam))
        e = t_tt - t_tr * np.tanh(rapidity)
    return np.array([e, rapidity, around / (e + eos.pressure(e)), beam / (e + eos.pressure(e))])


def radial_flow(physics: Physics) -> Surface:
    """The isotherm of a round, boost-invariant fireball, from Israel-Stewart hydro in (tau, r) by the method of lines.

    The fields are ln e, the radial rapidity, and pi^phi_phi and pi^eta_eta over e + P in the rest frame. Each element
    stands for a whole ring, so only yields and mean pT follow from it.
    """
    eos, hydro, initial = load_eos(physics.hydro.eos), physics.hydro, physics.initial
    assert initial.path and initial.step
    grid, dr = np.loadtxt(initial.path), 0.1
    middle, r = len(grid) // 2, np.arange(dr / 2, 16, dr)
    width = initial.step * math.sqrt(np.average((np.arange(len(grid)) - middle) ** 2, weights=grid.sum(axis=0)))
    parity = np.array([[1], [-1], [1], [1]])

    def profile(radius: Array) -> Array:
        return np.asarray(physics.norm * grid[middle, middle] * np.exp(-0.5 * (radius / width) ** 2))

    def rates(tau: float, flat: Array) -> Array:
        fields = flat.reshape(4, -1)
        padded = np.hstack([parity * fields[:, 1::-1], fields, fields[:, -1:], fields[:, -1:]])
        slope = (padded[:, 3:-1] - padded[:, 1:-3]) / (2 * dr)
        e, ch, sh, shear = np.exp(fields[0]), np.cosh(fields[1]), np.sinh(fields[1]), fields[2:]
        enthalpy, cs2 = e + eos.pressure(e), (eos.pressure(1.01 * e) - eos.pressure(0.99 * e)) / (0.02 * e)
        radial, stretch, share = -shear.sum(axis=0), np.array([sh / r, ch / tau]), e / enthalpy
        # Unknowns: the time derivatives of the four fields. Each equation is along @ D + across @ N = source,
        # with D = ch d_tau + sh d_r and N = sh d_tau + ch d_r.
        along, across, source = np.zeros((4, 4, len(r))), np.zeros((4, 4, len(r))), np.zeros((4, len(r)))
        along[0, 0], across[0, 1], source[0] = share, 1 + radial, -np.sum((1 + shear) * stretch, axis=0)
        along[1, 1], across[1, 0], across[1, 2:] = 1 + radial, share * (cs2 + radial * (1 + cs2)), -1
        source[1] = -(radial - shear[0]) * ch / r - (radial - shear[1]) * sh / tau
        along[2, 2] = along[3, 3] = 1
        if hydro.shear.minimum:
            relaxation = eos.temperature(e) / (5 * hydro.shear.minimum * HBARC) + 0.01 / (e + 0.001)  # calms the corona
            along[2:, 0], across[2:, 1] = shear * share * (1 + cs2), 4 / 3 * shear - 0.4 / 3
            source[2:] = -relaxation * shear - 0.4 * stretch - across[2:, 1] * stretch.sum(axis=0)
        known = source - np.einsum("ijr,jr->ir", along * sh + across * ch, slope)
        change = np.linalg.solve((along * ch + across * sh).transpose(2, 0, 1), known.T[..., None])[..., 0].T
        return np.ravel(change - 0.05 / dr * np.diff(padded, 4))  # Kreiss-Oliger dissipation

    start = np.zeros((4, len(r)))
    start[0] = profile(r) / hydro.tau0
    gas = 0.002 / (1 + (r / width) ** 2)  # GeV/fm^3: a thin gas at rest stands for the vacuum
    if physics.preequilibrium.model == "free_streaming":
        start = streamed(profile, hydro.tau0, r, eos)
        start[1:] *= start[0] / (start[0] + gas)
    elif initial.quantity == "entropy":
        start[0] = eos.energy_at_entropy(start[0])
    start[0] = np.log(start[0] + gas)
    cold = float(eos.energy_at_temperature(physics.switching_temperature))

    def frozen(_: float, flat: Array) -> float:
        return float(flat[: len(r)].max() - math.log(0.8 * cold))

    frozen.terminal = True  # type: ignore[attr-defined]
    flow = solve_ivp(rates, (hydro.tau0, 30), start.ravel(), "RK23", events=frozen, max_step=dr / 2, rtol=1e-4)
    history = flow.y.T.reshape(len(flow.t), 4, -1).transpose(0, 2, 1)
    at = RegularGridInterpolator((flow.t, r), history, bounds_error=False, fill_value=None)

    def crossing(angle: float) -> Array:
        origin = np.array([hydro.tau0, 0])
        ray = np.array([(flow.t[-1] - hydro.tau0) * math.cos(angle), r[-1] * math.sin(angle)])
        ray /= max(math.cos(angle), math.sin(angle))
        return np.asarray(origin + ray * brentq(lambda x: at(origin + x * ray)[0, 0] - math.log(cold), 0, 1, xtol=1e-5))

    edges = np.array([crossing(angle) for angle in np.linspace(0, np.pi / 2, 100)])
    places, (d_tau, d_r) = (edges[1:] + edges[:-1]) / 2, np.diff(edges, axis=0).T
    _, rapidity, around, beam = at(places).T
    zero, pressure = np.zeros(len(places)), float(eos.pressure(cold))
    outward = np.array([np.sinh(rapidity), np.cosh(rapidity), zero, zero]).T
    stress = -(around + beam)[:, None, None] * outward[:, :, None] * outward[:, None, :]
    stress[:, 2, 2], stress[:, 3, 3] = around, beam
    return Surface(
        position=np.column_stack([places, zero, zero]),
        normal=(2 * np.pi * places.prod(axis=1) * np.array([d_r, -d_tau, zero, zero])).T,
        velocity=outward[:, [1, 0, 2, 3]],
        shear=(cold + pressure) * stress,
        bulk=zero,
        temperature=physics.switching_temperature,
        energy_density=cold,
        pressure=pressure,
        boost_invariant=True,
    )


def thermal_by_numpy(task: Path, *overrides: str) -> dict[str, float]:
    surface = radial_flow(physics_of(task, *overrides))
    found = {name: cooper_frye(surface, pdg_id) for name, pdg_id in SPECIES.items()}
    return {f"{name}.{field}": getattr(each, field) for name, each in found.items() for field in ("dndy", "mean_pt")}


@functools.cache
def oxygen_events(width: float, cross_section: float, tries: int) -> dict[str, Array]:
    """Minimum-bias TRENTo O+O at p = 0 and k = 1, by falling multiplicity. `width` in fm, `cross_section` in fm^2."""
    random, radii = np.random.default_rng(16), np.linspace(0, 8, 4000)
    density = radii**2 * (1 - 0.051 * (radii / 2.608) ** 2) / (1 + np.exp((radii - 2.608) / 0.513))

    def chance(distance2: Array, opacity: float) -> Array:
        return np.asarray(-np.expm1(-opacity * np.exp(-distance2 / (4 * width**2))))

    reach = np.linspace(0, 6 * width, 1000)
    opacity = brentq(lambda x: trapezoid(2 * np.pi * reach * chance(reach**2, x), reach) - cross_section, 0.01, 1e6)
    step = 0.6 * width
    axis = np.arange(-7.0 - 3 * width, 7.0 + 3 * width, step)
    z, found = (axis + 1j * axis[:, None]).ravel(), []
    powers = np.array([z**0, z, z**2, abs(z) ** 2]).T
    for _ in range(tries // 500):
        radius = np.interp(random.random((2, 500, 16)), np.cumsum(density) / density.sum(), radii)
        nucleons = radius * np.sqrt(1 - random.uniform(-1, 1, radius.shape) ** 2)
        places = nucleons * np.exp(2j * np.pi * random.random(radius.shape))
        places += np.array([0.5, -0.5])[:, None, None] * (8.3 + 6 * width) * np.sqrt(random.random((500, 1)))
        distance2 = np.abs(places[0][:, :, None] - places[1][:, None, :]) ** 2
        hits = random.random(distance2.shape) < chance(distance2, opacity)
        collided = hits.any(axis=(1, 2))
        wounded, places = np.array([hits.any(axis=2), hits.any(axis=1)])[:, collided], places[:, collided]
        x, y = (np.exp(-0.5 * ((axis - part[..., None]) / width) ** 2) for part in (places.real, places.imag))
        weights = wounded * random.exponential(size=wounded.shape) / (2 * np.pi * width**2)
        thickness = np.sqrt(np.prod((y * weights[..., None]).swapaxes(2, 3) @ x, axis=0)).reshape(-1, len(z))
        total, *sums = (thickness @ powers).T
        centre, second, spread = sums / total
        spread = spread.real - abs(centre) ** 2
        ecc2 = abs(second - centre**2) / spread
        found.append([total.real * step**2, wounded.sum(axis=(0, 2)), ecc2, spread / 2 * np.sqrt(1 - ecc2**2)])
    table = np.hstack(found)
    return dict(zip(("mult", "npart", "ecc2", "area"), table[:, np.argsort(-table[0])], strict=True))


def oxygen_class(task: Path, *overrides: str) -> dict[str, Array]:
    """The events of `oxygen_events` in the study's centrality class."""
    physics = physics_of(task, *overrides)
    events = oxygen_events(physics.initial.nucleon_width, physics.collision.sigma_nn, 150_000)
    first, last = (round(edge / 100 * len(events["mult"])) for edge in physics.collision.centrality)
    return {name: values[first:last] for name, values in events.items()}


def oxygen_means(task: Path, *overrides: str) -> dict[str, float]:
    events = oxygen_class(task, *overrides)
    means = {name: float(values.mean()) for name, values in events.items()}
    return means | {"ecc2_2": math.sqrt(np.mean(events["ecc2"] ** 2))}
