"""With net baryons or a corona, each element's hadrons are those of the gas that has its e and n."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize

from hydrotui_engine.constants import HBARC
from hydrotui_engine.hadrons.gas import mass_spectrum
from hydrotui_engine.hadrons.table import hadron_table
from hydrotui_engine.moments import COUNT, FLOW, PT
from hydrotui_engine.stages.particlization import local_sampler
from hydrotui_engine.stages.particlization.settings import FreezeoutSettings
from hydrotui_engine.states.transfer import surface_on_device
from hydrotui_engine.verification.hadrons import SIGMAS, box, hadrons_of

pytestmark = pytest.mark.slow

HADRONS = hadron_table().hadrons
CHARGES = np.array([(h.baryon_number, h.charge, h.strangeness) for h in HADRONS])
LINEAR = FreezeoutSettings(hadrons=300_000, decays=False)
RESCALED = LINEAR.model_copy(update={"correction": "pratt_torrieri", "widths": True})
SHEAR = np.array([[0.5, 0.3, -0.4], [0.3, 0.2, 0.35], [-0.4, 0.35, -0.7]])
METRIC = np.diag([1.0, -1, -1, -1])


class Gas:
    """The neutral gas at T and mu_B, by direct integrals over each state's momentum."""

    def __init__(self, temperature, mu_b, widths):
        spectrum, (x, w) = mass_spectrum(widths), np.polynomial.legendre.leggauss(48)
        mass = spectrum.mass[:, None]
        half = np.sqrt((mass + 30 * temperature) ** 2 - mass**2) / 2
        p, charges = half * (x + 1), CHARGES[spectrum.species]
        energy, states = np.hypot(mass, p), spectrum.states[:, None] * p**2 * half * w / (2 * np.pi**2 * HBARC**3)

        def hadrons(mu):
            return states / (np.exp((energy - (charges @ [mu_b, *mu])[:, None]) / temperature) + spectrum.sign[:, None])

        def neutrality(mu):
            each = hadrons(mu).sum(axis=1)
            return each @ (charges @ [[-0.4, 0], [1, 0], [0, 1]]) / (each @ np.abs(charges[:, 1:]))

        dn = hadrons(optimize.root(neutrality, [-0.02 * mu_b, 0.2 * mu_b]).x)
        self.densities = np.bincount(spectrum.species, dn.sum(axis=1))
        self.energies = np.bincount(spectrum.species, (dn * energy).sum(axis=1))
        self.e, self.n, self.pressure = (
            self.energies.sum(),
            self.densities @ CHARGES[:, 0],
            np.sum(dn * p**2 / energy) / 3,
        )

    def box(self, velocity=(0.0, 0.0, 0.0), shear=0.0, bulk=0.0, diffusion=(0.0, 0.0, 0.0), cells=256):
        """Stresses are in units of P, and the diffusion current of n, in the rest frame."""
        u, each = np.array(velocity), np.ones(cells)
        axes = np.vstack([u, np.eye(3) + np.outer(u, u) / (np.sqrt(1 + u @ u) + 1)])
        surface = box(u, shear * self.pressure * SHEAR, bulk * self.pressure, cells)
        own = {"local_energy_density": self.e * each, "local_pressure": self.pressure * each}
        return replace(
            surface, baryon_density=self.n * each, diffusion=np.outer(self.n * each, axes @ diffusion), **own
        )


def sampled(device, surface, settings):
    event = hadrons_of(device, surface_on_device(surface, device), settings, particles=True)
    ids, index = np.unique(event.particles.pdg_id, return_inverse=True)
    return event, np.array([hadron_table().index_of(each) for each in ids])[index]


def pull(each, expected):
    return (each.sum(axis=0) - expected) / np.sqrt(np.sum(each**2, axis=0))


@pytest.mark.parametrize(
    ("temperature", "mu_b", "settings"),
    [
        (0.150, 0.0, RESCALED),
        (0.148, 0.2, LINEAR),
        (0.138, 0.42, RESCALED),
        (0.145, -0.3, RESCALED),
        (0.080, 0.45, RESCALED),  # a corona
        (0.035, 0.97, LINEAR),  # degenerate nucleons
    ],
)
def test_yields_and_energies_are_the_integrals_of_the_distribution(device, temperature, mu_b, settings):
    gas = Gas(temperature, mu_b, settings.widths)
    event, species = sampled(device, gas.box(), settings)
    samples, energy = event.particles.samples, event.particles.momentum[:, 0]
    counts, expected = np.bincount(species, minlength=len(HADRONS)), gas.densities * samples
    many = expected > 50
    assert np.abs((counts - expected)[many] / np.sqrt(expected[many])).max() < SIGMAS
    assert abs(counts.sum() - expected.sum()) < SIGMAS * np.sqrt(expected.sum())
    for index in np.argsort(expected)[-6:]:
        own = energy[species == index]
        assert abs(own.mean() - gas.energies[index] / gas.densities[index]) < SIGMAS * own.std() / np.sqrt(len(own))


@pytest.mark.parametrize(
    ("state", "settings", "shear", "bulk", "diffusion"),
    [
        ((0.138, 0.42), LINEAR, 0.1, -0.03, 0.03),
        ((0.138, 0.42), RESCALED, 0.4, -0.4, 0.03),
        ((0.148, 0.2), RESCALED, 0.4, 0.3, 0.05),
        ((0.100, 0.7), RESCALED, 0.3, -0.2, 0.003),
    ],
)
def test_the_hadrons_carry_the_stress_tensor_and_the_baryon_current(device, state, settings, shear, bulk, diffusion):
    gas = Gas(*state, settings.widths)
    cells = gas.box((0.5, -0.3, 0.4), shear, bulk, diffusion * np.array([0.8, 1.0, -1.2]))
    event, species = sampled(device, cells, settings)
    p, u, samples = event.particles.momentum, cells.velocity[0], event.particles.samples
    pressure, v = gas.pressure + cells.bulk[0], p / p[:, :1]
    stress = (gas.e + pressure) * np.outer(u, u) - pressure * METRIC + cells.shear[0]
    assert np.abs(pull(p[:, :, None] * v[:, None], samples * stress)).max() < SIGMAS
    current = CHARGES[species, :1] * v
    assert np.abs(pull(current, samples * (gas.n * u + cells.diffusion[0]))).max() < SIGMAS
    across = METRIC - np.outer(METRIC @ u, METRIC @ u)  # the diffusion current alone, with less noise
    assert np.abs(pull(current @ across, samples * cells.diffusion[0] @ METRIC)).max() < SIGMAS
    neutral = CHARGES[species] @ [[-0.4, 0], [1, 0], [0, 1]]
    assert np.abs(pull(neutral[:, :, None] * (v @ across)[:, None], 0)).max() < SIGMAS
    assert event.diagnostics.missed_momentum < 0.01


def test_without_its_correction_the_diffusion_current_is_not_carried(device):
    cells = Gas(0.138, 0.42, widths=False).box(diffusion=(0.1, 0.0, 0.0))
    event, species = sampled(device, cells, LINEAR.model_copy(update={"delta_f_diffusion": False}))
    p = event.particles.momentum
    assert abs(pull(CHARGES[species, 0] * p[:, 1] / p[:, 0], 0)) < SIGMAS


@pytest.mark.parametrize("settings", [LINEAR, RESCALED])
def test_what_flows_back_is_made_up_for_in_each_slice(device, settings):
    gas = Gas(0.138, 0.42, settings.widths)
    cells = gas.box((0.3, 0.0, 0.2), cells=512)
    normals = [[1.0, 0, 0, 0], [0.0, 1, 0, 0], [1.0, 0, 0, 0], [-0.4, 0, 0, 0.3]]  # a wall; then a growing fluid
    position = np.tile([[1.0, 0, 0, eta] for eta in (-2.2, -2.2, 2.6, 2.6)], (128, 1))
    cells = replace(cells, position=position, normal=np.tile(normals, (128, 1)) / 128)
    event, species = sampled(device, cells, settings)
    particles, flux = event.particles, cells.momentum_flux
    energies = flux[:, 0] * np.cosh(position[:, 3]) + flux[:, 3] * np.sinh(position[:, 3])
    baryons = gas.n * np.sum(cells.velocity * cells.normal, axis=1)
    assert event.diagnostics.backflow > 0.1
    for side in (-1, 1):
        own, elements = side * particles.position[:, 3] > 0, side * position[:, 3] > 0
        assert particles.momentum[own, 0].sum() / particles.samples == pytest.approx(energies[elements].sum(), rel=0.02)
        assert CHARGES[species[own], 0].sum() / particles.samples == pytest.approx(baryons[elements].sum(), rel=0.02)
    assert abs(event.diagnostics.hadron_baryon_balance) < 0.02


def test_the_clip_on_a_large_diffusion_current_loses_no_baryons(device):
    cells = Gas(0.138, 0.42, widths=False).box(diffusion=(-0.3, 0.0, 0.0))
    cells = replace(cells, normal=np.tile([1.0, 0.9, 0, 0], (256, 1)) / 256)
    event, species = sampled(device, cells, LINEAR)
    assert CHARGES[species, 0].sum() / event.particles.samples == pytest.approx(cells.net_baryons, rel=0.02)
    assert abs(event.diagnostics.hadron_energy_balance) < 0.01


def test_matter_with_too_little_energy_for_its_baryons_keeps_them_and_is_reported(device):
    gas = Gas(0.05, 0.8, widths=False)
    cells = replace(gas.box(), local_energy_density=np.full(256, 0.8 * gas.n))
    event, species = sampled(device, cells, LINEAR)
    assert abs(pull(CHARGES[species, 0], gas.n * event.particles.samples)) < SIGMAS
    assert event.diagnostics.missed_momentum == pytest.approx(event.diagnostics.hadron_energy_balance, abs=0.01)
    assert event.diagnostics.missed_momentum > 0.15


def test_quadrature_agrees_with_sampling_where_every_element_has_another_gas(device, monkeypatch):
    monkeypatch.setattr(local_sampler, "kept_shares", lambda flows: np.ones(flows.shape[:3]))  # both clip delta-f
    gases = Gas(0.138, 0.42, widths=False), Gas(0.1, -0.3, widths=False)
    parts = [gas.box((0.6, -0.2, 0.3), 0.3, -0.1, (0.04, 0.05, -0.03), cells=64) for gas in gases]
    arrays = [name for name, value in vars(parts[0]).items() if isinstance(value, np.ndarray)]
    both = {name: np.concatenate([getattr(part, name) for part in parts]) for name in arrays}
    both["normal"] = np.repeat([[1.0, 0.1, 0.2, 0], [10, 0, 0, 0]], 64, axis=0) / 64
    surfaces = surface_on_device(replace(parts[0], **both), device)
    drawn = hadrons_of(device, surfaces, LINEAR.model_copy(update={"hadrons": 1_000_000})).moments
    smooth = hadrons_of(device, surfaces, LINEAR.for_quadrature()).moments
    found, expected = (each.sums.sum(axis=(1, 2), dtype=float) for each in (drawn, smooth))
    expected *= drawn.samples
    columns = [COUNT, PT, FLOW, FLOW + 1, FLOW + 2, FLOW + 3]
    assert np.abs((found - expected)[:, columns] / np.sqrt(expected[:, [COUNT]])).max() < SIGMAS
