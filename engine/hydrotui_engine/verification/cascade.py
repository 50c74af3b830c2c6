"""These checks test the cascade: its conservation laws, its equilibrium, its rates, and its time step."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import kn

from hydrotui_engine.constants import HBARC
from hydrotui_engine.events import Event
from hydrotui_engine.hadrons.line_shapes import line_shape
from hydrotui_engine.hadrons.table import hadron_table
from hydrotui_engine.kernels.device import Device
from hydrotui_engine.stages.afterburner.cascade import Cascade
from hydrotui_engine.stages.afterburner.kernels import gas as tally
from hydrotui_engine.stages.afterburner.kernels.cross_sections import MESON_MESON_ELASTIC
from hydrotui_engine.stages.afterburner.kernels.search import Periods
from hydrotui_engine.stages.afterburner.reaction_tables import MILLIBARN
from hydrotui_engine.stages.afterburner.settings import TIME_STEP
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.hadron_layout import DeviceHadrons
from hydrotui_engine.states.transfer import hadrons_on_device, particles_on_host
from hydrotui_engine.verification.check import CheckResult, Measure, Panel
from hydrotui_engine.verification.hadrons import carried

Reals = NDArray[np.float64]
Integers = NDArray[np.int64]

BOX_TAU = 4000.0  # fm: so late that a period in eta_s is a box, which grows by under 0.5% in BOX_TIME
BOX_SIDE, BOX_TIME, BOX_TEMPERATURE = 12.0, 18.0, 0.135  # fm, fm, GeV
FAMILIES = {
    "pions": (211, 111),
    "kaons": (321, 311),
    "nucleons": (2212, 2112),
    "rho": (213, 113),
    "K*": (323, 313),
    "Delta": (2224, 2214, 2114, 1114),
}


def boltzmann_density(index: int, temperature: float) -> Reals:
    """Return the density [1/fm^3] of a species in each bin of its line shape."""
    shape, degeneracy = line_shape(index), hadron_table().hadrons[index].degeneracy
    states = degeneracy * shape.weights * shape.centres**2 * temperature / (2 * np.pi**2 * HBARC**3)
    return np.asarray(states * kn(2, shape.centres / temperature))


def boltzmann_gas(
    random: np.random.Generator, species: Sequence[int], temperature: float, count: int
) -> tuple[Integers, Reals, Reals]:
    """Return the species, masses and momenta [GeV] of hadrons from a classical gas at rest."""
    density = np.concatenate([boltzmann_density(index, temperature) for index in species])
    bins = np.concatenate(
        [[(i, *edges) for edges in zip(line_shape(i).edges, line_shape(i).edges[1:], strict=False)] for i in species]
    )
    kind, low, high = bins[random.choice(len(bins), count, p=density / density.sum())].T
    mass, kinetic = low + (high - low) * random.random(count), np.zeros(count)
    while len(todo := np.flatnonzero(kinetic == 0)):
        # p E dE is below E^2 dE = (m^2 + 2 m K + K^2) dK, a sum of three gamma distributions in K.
        z = mass[todo, None] / temperature
        terms = np.cumsum(np.hstack([z**2, 2 * z, 2 + 0 * z]), axis=1)
        tried = random.gamma(1 + np.sum(random.random(z.shape) * terms[:, 2:] > terms, axis=1), temperature)
        speed = np.sqrt(1 - (mass[todo] / (mass[todo] + tried)) ** 2)
        kinetic[todo] = tried * (random.random(len(todo)) < speed)
    direction = random.normal(size=(count, 3))
    size = np.sqrt(kinetic * (kinetic + 2 * mass)) / np.linalg.norm(direction, axis=1)
    return kind.astype(np.int64), mass, direction * size[:, None]


def _in_box(
    device: Device, species: Sequence[int], density: float, count: int
) -> tuple[DeviceHadrons, DeviceHadrons, Reals]:
    """Return a gas before and after BOX_TIME in periodic boxes, and its tallies for each fm^4."""
    random, boxes = np.random.default_rng(1), round(count / (density * BOX_SIDE**3))
    count = round(boxes * density * BOX_SIDE**3)
    place = random.uniform(-0.5, 0.5, (count, 4)) * [0, BOX_SIDE, BOX_SIDE, BOX_SIDE / BOX_TAU] + [BOX_TAU, 0, 0, 0]
    gas = boltzmann_gas(random, species, BOX_TEMPERATURE, count)
    before = hadrons_on_device(device, *gas, place, random.integers(boxes, size=count))
    cascade, times = (
        Cascade(device, TIME_STEP, reversible_only=True),
        BOX_TAU + np.arange(0, BOX_TIME + 1e-6, TIME_STEP),
    )
    cascade.load(before, 2 * count)
    cascade.evolve(before.samples, [times.tolist()], Periods(BOX_SIDE / BOX_TAU, BOX_SIDE))
    return before, cascade.unload(before, 0.0), cascade.tallies()[0] / (boxes * BOX_SIDE**3 * BOX_TIME)


def _yields_and_mean_pt(hadrons: DeviceHadrons) -> tuple[Reals, Reals]:
    """Return the number and the mean pT [GeV] of each of the FAMILIES."""
    (found,) = particles_on_host(hadrons)
    members = [np.isin(np.abs(found.pdg_id), ids) for ids in FAMILIES.values()]
    pt = np.hypot(*found.momentum[:, 1:3].T)
    return np.array([each.sum() for each in members], dtype=float), np.array([pt[each].mean() for each in members])


def _formation_rate(temperature: float) -> float:
    """Return the rate of reversible decays in equilibrium [1/fm^4], which formation must balance."""
    rate, photon = 0.0, len(hadron_table().hadrons)
    for index in range(photon):
        shape = line_shape(index)
        widths = [c.values for c in shape.channels if len(c.daughters) == 2 and photon not in c.daughters]
        if widths and len(shape.weights) > 1:
            width, z = np.convolve(np.sum(widths, axis=0), [0.5, 0.5], "valid"), shape.centres / temperature
            at_rest = width * shape.formation / (shape.weights + 1e-30) / HBARC
            rate += float(np.sum(boltzmann_density(index, temperature) * at_rest * kn(1, z) / kn(2, z)))
    return rate


def thermal_box(device: Device, quick: bool) -> CheckResult:
    table, count = hadron_table(), 30_000 if quick else 200_000
    everything = range(len(table.hadrons))
    density = sum(float(boltzmann_density(index, BOX_TEMPERATURE).sum()) for index in everything)
    before, after, rates = _in_box(device, everything, density, count)
    (yields, pt), (final_yields, final_pt) = _yields_and_mean_pt(before), _yields_and_mean_pt(after)
    noise = np.sqrt(2 / yields)

    # Two K+ form no resonance, and here are too slow for the continuum: their cross section is a constant.
    kaon, kaons = table.index_of(321), 0.15  # 1/fm^3
    z = table.hadrons[kaon].mass / BOX_TEMPERATURE
    exact = kaons**2 / 2 * MILLIBARN * MESON_MESON_ELASTIC * 4 * kn(3, 2 * z) / (z * kn(2, z) ** 2)
    elastic = _in_box(device, [kaon], kaons, count)[2][tally.ELASTIC]

    def beyond_noise(change: Reals, error: Reals) -> float:
        return float(np.max(np.abs(change) - 3 * error).clip(0))

    measures = [
        Measure("elastic collisions over the analytic rate, less 1", elastic / exact - 1, 0.03),
        Measure(
            "formations over the rate of decays, less 1",
            rates[tally.FORMATIONS] / _formation_rate(BOX_TEMPERATURE) - 1,
            0.05,
        ),
        Measure("largest change of a yield, beyond 3 sigma", beyond_noise(final_yields / yields - 1, noise), 0.03),
        Measure("largest change of a mean pT, beyond 3 sigma", beyond_noise(final_pt / pt - 1, 0.6 * noise), 0.01),
    ]
    places = np.arange(len(FAMILIES), dtype=float)
    panels = [
        Panel(", ".join(FAMILIES), f"{name}, after over before", places, ratio, 1 + 0 * places, "equilibrium")
        for name, ratio in (("yield", final_yields / yields), ("mean pT", final_pt / pt))
    ]
    method = (
        f"{count:,} hadrons of a classical gas at {BOX_TEMPERATURE} GeV spend {BOX_TIME:g} fm in periodic boxes, with "
        "all reversible reactions. A gas of K+ alone must collide at the rate n^2 sigma <v> / 2."
    )
    return CheckResult("cascade in a thermal box", method, measures, panels)


def reactions(device: Device, quick: bool) -> CheckResult:
    table, random, pairs = hadron_table(), np.random.default_rng(2), 20_000 if quick else 100_000
    species, mass, momentum = boltzmann_gas(random, range(len(table.hadrons)), 0.25, 2 * pairs)
    velocity = momentum / np.sqrt(mass**2 + np.sum(momentum**2, axis=1))[:, None]
    x, y, z = (random.normal(0, 0.2, (2 * pairs, 3)) - 0.5 * velocity).T  # they meet half a fm later
    place = np.column_stack([8 + 0 * x, x, y, z / 8 + np.repeat(random.uniform(-4, 4, pairs), 2)])
    hadrons = hadrons_on_device(device, species, mass, momentum, place, np.arange(2 * pairs) // 2)
    cascade = Cascade(device, TIME_STEP)
    (before,), (after,) = particles_on_host(hadrons), particles_on_host(cascade.run(hadrons, Batch(1, [Event(0)])))
    first = carried(before)
    change = np.abs(carried(after) - first)
    measures = [
        Measure("largest change of four-momentum, over the energy", np.max(change[:4] / first[0]), 1e-4),
        Measure("largest change of a charge", change[4:].max(), 0),
        Measure("resonances left", np.isin(after.pdg_id, [h.pdg_id for h in table.hadrons if h.channels]).sum(), 0),
        Measure("reactions of the rarest kind", cascade.tallies()[0, : tally.THERMAL].min(), 100, at_least=True),
    ]
    method = (
        f"{pairs:,} pairs of hadrons of all species are aimed at one another, and each is followed to its last decay."
    )
    return CheckResult("conservation in the cascade", method, measures)


def time_step(device: Device, quick: bool) -> CheckResult:
    table, random, count = hadron_table(), np.random.default_rng(3), 40_000 if quick else 300_000
    tau, radius, temperature = 7.0, 6.0, 0.15  # fm, fm, GeV
    everything = range(len(table.hadrons))
    density = sum(float(boltzmann_density(index, temperature).sum()) for index in everything)
    species, mass, momentum = boltzmann_gas(random, everything, temperature, count)
    r, angle = radius * np.sqrt(random.random(count)), random.uniform(0, 2 * np.pi, count)
    x, y = r * np.cos(angle), r * np.sin(angle)
    u = np.column_stack([x, y, 0 * x]) / radius
    along = np.sum(u * momentum, axis=1) / (1 + np.hypot(1, r / radius))
    momentum += u * (np.sqrt(mass**2 + np.sum(momentum**2, axis=1)) + along)[:, None]
    place = np.column_stack([tau + 0 * x, x, y, random.uniform(-0.5, 0.5, count)])
    collision = random.integers(round(count / (1.3 * density * tau * np.pi * radius**2)), size=count)
    hadrons = replace(hadrons_on_device(device, species, mass, momentum, place, collision), boost_invariant=True)

    def run(step: float) -> tuple[float, Reals, Reals]:
        batch = Batch(1, [Event(0)])
        (found,) = particles_on_host(Cascade(device, step).run(hadrons, batch))
        pt = [np.hypot(*found.momentum[np.abs(found.pdg_id) == pdg_id, 1:3].T) for pdg_id in (211, 321, 2212)]
        return batch.events[0].diagnostics.collisions, np.array([*map(len, pt)]), np.array([*map(np.mean, pt)])

    (collisions, yields, pt), (finer, finer_yields, finer_pt) = run(TIME_STEP), run(TIME_STEP / 2)
    noise = 1 / np.sqrt(yields)
    measures = [
        Measure("change of the number of collisions", finer / collisions - 1, 0.04),
        Measure("largest change of a yield [sigma]", np.max(np.abs(finer_yields / yields - 1) / noise), 3.5),
        Measure("largest change of a mean pT [sigma]", np.max(np.abs(finer_pt / pt - 1) / (0.7 * noise)), 3.5),
    ]
    method = (
        f"A blast wave of {count:,} hadrons rescatters at the default step and at half of it: pions, kaons, protons."
    )
    return CheckResult("time step of the cascade", method, measures)
