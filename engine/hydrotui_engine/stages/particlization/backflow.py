"""Where p.dSigma < 0, hadrons flow back into the fluid. They cannot be sampled, so as many that flow out are dropped.

In each slice of eta_s, baryons and antibaryons are thinned until their numbers are the net ones, and mesons until
the energy of all hadrons is. That also makes up for the clip on delta-f, which loses part of the diffusion current.
"""

import numpy as np

from hydrotui_engine.hadrons.gas import Array
from hydrotui_engine.stages.particlization.kernels.local_sampling import ENERGY, NET, NUMBER, OUTWARD

ANTIBARYONS, MESONS, BARYONS = range(3)
MOST_KEPT = 1.25  # what flows back is slow, so that mesons may have to make up for the energy of dropped baryons


def kept_shares(flows: Array) -> Array:
    """Return the weight of outgoing hadrons by (event, slice, 1 + B), from the survey's `flows`."""
    out, net = flows[..., OUTWARD, :], flows[..., NET, :]
    kept = np.zeros(out.shape[:-1])
    for kind in (ANTIBARYONS, BARYONS):
        kept[..., kind] = _shares(net[..., kind, NUMBER], out[..., kind, NUMBER])
    kept[..., MESONS] = _shares(np.sum(net[..., ENERGY] - kept * out[..., ENERGY], axis=-1), out[..., MESONS, ENERGY])
    return kept


def backflow_share(flows: Array) -> Array:
    """Return the energy that each event's hadrons would have too much without thinning, over the net energy."""
    out, net = (flows[..., way, ENERGY].sum(axis=(1, 2)) for way in (OUTWARD, NET))
    return _ratio(out, net) - 1


def _shares(wanted: Array, offered: Array) -> Array:
    """Return wanted / offered by (event, slice). What one slice cannot give or drop, all others share."""
    shares = np.clip(_ratio(wanted, offered), 0, MOST_KEPT)
    rest = _ratio(wanted.sum(axis=1, keepdims=True), np.sum(shares * offered, axis=1, keepdims=True))
    return np.asarray(np.clip(shares * rest, 0, MOST_KEPT))


def _ratio(part: Array, whole: Array) -> Array:
    return np.asarray(np.divide(part, whole, out=np.ones_like(whole), where=whole > 0))
