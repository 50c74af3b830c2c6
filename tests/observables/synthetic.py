"""Events with planted properties, made without any hydro."""

import numpy as np

from hydrotui_engine.events import Diagnostics, Event
from hydrotui_engine.hadrons.table import hadron_table
from hydrotui_engine.observables import Analysis, Ensemble
from hydrotui_engine.states.particles import Particles
from observables.binning import moments_of

HEALTHY = Diagnostics(0.6, 5.0, 0.0, 0.0, 3.0, 0, 1)
SHARES = {211: 0.35, -211: 0.35, 321: 0.06, -321: 0.06, 2212: 0.025, -2212: 0.025, 3222: 0.01, 111: 0.12}


def mass_of(pdg_ids):
    table = hadron_table()
    kinds, kind = np.unique(pdg_ids, return_inverse=True)
    return np.array([table.hadrons[table.index_of(int(i))].mass for i in kinds])[kind]


def hadrons(rng, dndy=100.0, samples=1, flow=None, mean_pt=0.6, span=1.0, width=None, flow_slope=False):
    """Independent hadrons, flat over `span` in rapidity or Gaussian of `width`, with gamma-distributed pT.

    `flow` maps n to v_n, about a random plane. With `flow_slope`, v_n is that times min(pT / GeV, 2).
    """
    number = rng.poisson(dndy * samples * (span if width is None else width * np.sqrt(2 * np.pi)))
    pdg_id = rng.choice(list(SHARES), number, p=list(SHARES.values())).astype(np.int32)
    pt = rng.gamma(2, mean_pt / 2, number)
    y = rng.uniform(-span / 2, span / 2, number) if width is None else rng.normal(0, width, number)

    phi, pending = np.zeros(number), np.arange(number)
    planes = {n: rng.uniform(0, 2 * np.pi) for n in flow or {}}
    scale = np.minimum(pt, 2) if flow_slope else np.ones(number)
    while len(pending):
        phi[pending] = trial = rng.uniform(0, 2 * np.pi, len(pending))
        wave = sum(2 * flow[n] * np.cos(n * (trial - plane)) for n, plane in planes.items())
        ceiling = 1 + 2 * scale[pending] * sum(abs(flow[n]) for n in planes)
        pending = pending[rng.uniform(0, ceiling) > 1 + scale[pending] * wave]

    mt = np.hypot(pt, mass_of(pdg_id))
    momentum = np.stack([mt * np.cosh(y), pt * np.cos(phi), pt * np.sin(phi), mt * np.sinh(y)], axis=1)
    position = np.column_stack([rng.uniform(5, 9, number), rng.uniform(-2, 2, (number, 3))])
    return Particles(pdg_id, rng.integers(samples, size=number, dtype=np.int32), position, momentum, samples)


def event_of(index, particles, boost_invariant=True, **initial):
    return Event(index, initial, HEALTHY, moments_of(particles, boost_invariant=boost_invariant))


def ensemble_of(events, **cuts):
    ensemble = Ensemble(Analysis(**cuts))
    for event in events:
        ensemble.add(event)
    return ensemble


def measure(events, **cuts):
    return ensemble_of(events, **cuts).summary().observables
