"""The moments of a list of hadrons, in plain numpy. The sampler fills the same sums on the device."""

import numpy as np

from hydrotui_engine.hadrons.table import hadron_table
from hydrotui_engine.moments import (
    COLUMNS,
    HARMONICS,
    PT_BINS,
    PT_EDGES,
    PT_WEIGHTED_HARMONICS,
    RAPIDITY_BINS,
    RAPIDITY_EDGES,
    Moments,
    Species,
)
from hydrotui_engine.states.particles import Particles

_CLASSES = {211: Species.PION, 321: Species.KAON, 2212: Species.PROTON}


def moments_of(particles: Particles, *, boost_invariant: bool) -> Moments:
    """Bin the charged hadrons. Those of a boost-invariant event all go into its one rapidity bin."""
    masses = {hadron.pdg_id: hadron.mass for hadron in hadron_table().hadrons if hadron.charge}
    charged = np.isin(particles.pdg_id, list(masses))
    kinds, kind = np.unique(particles.pdg_id[charged], return_inverse=True)
    mass = np.array([masses[pdg_id] for pdg_id in kinds])[kind]
    species = np.array([_CLASSES.get(abs(pdg_id), Species.OTHER) for pdg_id in kinds], dtype=np.intp)[kind]

    _, px, py, pz = particles.momentum[charged].T
    pt, phi = np.hypot(px, py), np.arctan2(py, px)
    rapidity_bins = 1 if boost_invariant else RAPIDITY_BINS
    rapidity_edges = np.array([-np.inf, np.inf]) if boost_invariant else RAPIDITY_EDGES
    rapidity_bin = np.digitize(np.arcsinh(pz / np.hypot(pt, mass)), rapidity_edges) - 1
    kept = (rapidity_bin >= 0) & (rapidity_bin < rapidity_bins)

    columns = [np.ones_like(pt), pt, pt**2, mass]
    columns += [wave(n * phi) for n in HARMONICS for wave in (np.cos, np.sin)]
    columns += [pt * wave(n * phi) for n in PT_WEIGHTED_HARMONICS for wave in (np.cos, np.sin)]
    shape = (len(Species), rapidity_bins, PT_BINS)
    place = np.ravel_multi_index((species[kept], rapidity_bin[kept], np.digitize(pt[kept], PT_EDGES) - 1), shape)
    sums = np.stack([np.bincount(place, column[kept], np.prod(shape)) for column in columns], axis=-1)
    return Moments(sums.reshape(*shape, COLUMNS).astype(np.float32), particles.samples)
