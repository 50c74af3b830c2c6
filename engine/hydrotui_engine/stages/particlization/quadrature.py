"""Quadrature gives thermal spectra as Cooper-Frye integrals, with no sampling noise and no decays."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import BarycentricInterpolator

from hydrotui_engine import moments
from hydrotui_engine.constants import HBARC
from hydrotui_engine.hadrons.gas import HadronGas
from hydrotui_engine.kernels.device import TILE, Device
from hydrotui_engine.moments import Moments, Species
from hydrotui_engine.stages.particlization.delta_f import delta_f
from hydrotui_engine.stages.particlization.emitters import Emitter, of_isotherm
from hydrotui_engine.stages.particlization.kernels import sampling, spectra
from hydrotui_engine.stages.particlization.local_quadrature import local_emitters
from hydrotui_engine.stages.particlization.missed_stress import missed_momenta, missed_stress
from hydrotui_engine.stages.particlization.settings import FreezeoutSettings
from hydrotui_engine.states.batch import Batch
from hydrotui_engine.states.surface_layout import DeviceSurfaces
from hydrotui_engine.states.transfer import select_event

# Spectra are computed at Chebyshev points of asinh(pT / PT_SCALE), and interpolated with their slope divided out.
PT_NODES, PT_SCALE, MAX_PT, SLOPE = 16, 0.25, 8.0, 0.6  # GeV, but for the first
BOLTZMANN_DEPTH = 16.0  # the integrand is followed in rapidity until it has fallen by exp(-this)
RAPIDITY_NODES = 8  # of the midpoint rule on one side of a boost-invariant surface


class Quadrature:
    """This step integrates spectra. `inflow` keeps negative p.dSigma, as conservation asks; sampling drops it."""

    def __init__(self, device: Device, settings: FreezeoutSettings, *, inflow: bool = True) -> None:
        self._device, self._settings = device, settings
        self._least_flux = -1e30 if inflow else 0.0
        chebyshev = (1 - np.cos(np.pi * (np.arange(PT_NODES) + 0.5) / PT_NODES)) / 2
        self._pt = PT_SCALE * np.sinh(chebyshev * np.arcsinh(MAX_PT / PT_SCALE))
        self._phi = 2 * np.pi * np.arange(spectra.AZIMUTHS) / spectra.AZIMUTHS
        self._azimuths = device.tiles(2 * spectra.AZIMUTHS // TILE)
        tiles = np.stack([f(self._phi).reshape(-1, TILE) for f in (np.cos, np.sin)], axis=1)
        self._azimuths.from_numpy(tiles.reshape(-1, TILE).astype(device.real))

    def run(self, surfaces: DeviceSurfaces, batch: Batch) -> None:
        """Give each event its thermal moments. That ends the chain."""
        each_alone = (select_event(surfaces, k, self._device) for k in range(len(batch.events)))
        batch.record("moments", map(self.moments, each_alone))
        balance = HadronGas(surfaces.temperature).energy_density / surfaces.energy_density - 1
        if surfaces.densities is not None:  # each element's gas has its energy density
            balance = 0.0
        batch.diagnose({"hadron_energy_balance": balance, "hadron_energy_error": 0.0} for _ in batch.events)
        batch.diagnose(missed_momenta(surfaces, missed_stress(self._device, self._settings, surfaces, batch)))

    def moments(self, surfaces: DeviceSurfaces) -> Moments:
        """Return the moments of a batch of one event."""
        shape = (len(Species), 1 if surfaces.boost_invariant else moments.RAPIDITY_BINS, moments.PT_BINS)
        sums = np.zeros((*shape, moments.COLUMNS))
        if surfaces.volumes[0]:
            for emitter, local in self._emitters(surfaces):
                sums[emitter.kind] += self._binned(emitter, self._spectrum(emitter, local, surfaces))
        return Moments(sums.astype(np.float32), samples=0)

    def _emitters(self, surfaces: DeviceSurfaces) -> Iterable[tuple[Emitter, NDArray[np.float64]]]:
        if surfaces.densities is None:
            return [(each, np.zeros((1, 1))) for each in of_isotherm(surfaces.temperature)]
        return local_emitters(self._device, self._settings, surfaces)

    def _spectrum(self, emitter: Emitter, local: NDArray[np.float64], surfaces: DeviceSurfaces) -> NDArray[np.float64]:
        """Return dN / (pT dpT dphi) in each rapidity bin, with shape (rapidity, pT node, azimuth)."""
        device, settings = self._device, self._settings
        reach = np.arccosh(1 + BOLTZMANN_DEPTH * surfaces.temperature / np.hypot(emitter.mass, self._pt))
        if surfaces.boost_invariant:  # the integral over eta_s at fixed y is the one over y at fixed eta_s
            rapidity = (np.arange(RAPIDITY_NODES)[:, None] + 0.5) * reach / RAPIDITY_NODES
        else:
            rapidity = (moments.RAPIDITY_EDGES[:-1] + moments.RAPIDITY_STEP / 2)[:, None]
        nodes = np.stack(np.broadcast_arrays(emitter.mass, emitter.sign, self._pt, rapidity, reach), axis=-1)
        sums = device.reals(nodes[..., 0].size, spectra.AZIMUTHS)
        elements = (
            surfaces.elements,
            surfaces.count,
            device.reals(surfaces.count, spectra.PREPARED),
            device.upload(local),
        )
        momenta = device.upload(nodes.reshape(-1, nodes.shape[-1])), self._azimuths
        correction = sampling.Correction(*delta_f(settings, surfaces))
        spectra.integrate(
            device.lanes, surfaces.densities is not None, *elements, *momenta, correction, self._least_flux, sums
        )
        values: NDArray[np.float64] = sums.to_numpy().astype(float).reshape(-1, PT_NODES, spectra.AZIMUTHS)
        values *= emitter.degeneracy / (2 * np.pi * HBARC) ** 3
        if surfaces.boost_invariant:
            return np.asarray(values.sum(axis=0, keepdims=True) * (2 * reach / RAPIDITY_NODES)[:, None])
        return values * moments.RAPIDITY_STEP

    def _binned(self, emitter: Emitter, spectrum: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the columns of the moments in each rapidity and pT bin."""
        edges = np.minimum(moments.PT_EDGES, MAX_PT)
        points, weights = np.polynomial.legendre.leggauss(4)
        half = np.diff(edges)[:, None] / 2
        pt = edges[:-1, None] + half * (points + 1)

        def slope(pt: NDArray[np.float64]) -> NDArray[np.float64]:
            return np.asarray(np.exp(-np.hypot(emitter.mass, pt) / SLOPE))

        curve = BarycentricInterpolator(
            np.arcsinh(self._pt / PT_SCALE), spectrum / slope(self._pt)[:, None], axis=1, rng=0
        )
        hadrons = curve(np.arcsinh(pt / PT_SCALE)) * (slope(pt) * pt * half * weights)[..., None]
        hadrons *= 2 * np.pi / spectra.AZIMUTHS

        pt, phi = pt[..., None], self._phi
        columns = [1.0, pt, pt**2, emitter.mass]
        columns += [f(n * phi) for n in moments.HARMONICS for f in (np.cos, np.sin)]
        columns += [pt * f(n * phi) for n in moments.PT_WEIGHTED_HARMONICS for f in (np.cos, np.sin)]
        return np.stack([np.sum(hadrons * column, axis=(-2, -1)) for column in columns], axis=-1)
