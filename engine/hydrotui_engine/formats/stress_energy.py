"""This module reads a full T^{mu nu}, in the layout that IP-Glasma and KoMPoST write and MUSIC reads.

    # dummy 1 etamax= 1 xmax= 200 ymax= 200 deta= 0 dx= 0.17 dy= 0.17 tau= 0.4
    eta x y   e   u^tau u^x u^y u^eta   pi^{tau tau, tau x, tau y, tau eta, xx, xy, x eta, yy, y eta, eta eta}

e is in GeV/fm^3, but pi is in 1/fm^4, and each index eta brings a further 1/fm. The pressure is e / 3. A 19th column
is the bulk pressure in GeV/fm^3, which then adds to the pressure of the equation of state. Only the 20th, the net
baryon density, is ours. With 11 columns, the fluid is ideal and the last four are not read.

Sources: `MyEigen.cpp` of IP-Glasma 1a7fcdc; `EnergyMomentumTensorIO_music.inc` of KoMPoST 6a85504; and `init.cpp` of
MUSIC 1fd9f40 (`Initial_profile` 8 and 9) and of its branch chun_dev (94 and 95).
"""

import math
import re
from dataclasses import dataclass, replace

import h5py
import numpy as np

from hydrotui_engine.constants import HBARC
from hydrotui_engine.errors import InputError
from hydrotui_engine.formats.cell_tables import on_grid
from hydrotui_engine.formats.grid import Array, Grid, check_shape
from hydrotui_engine.formats.text import MAX_NUMBERS
from hydrotui_engine.states.fluid import MOTION, pack_motion, unpack_motion

_IDEAL, _CONFORMAL, _WITH_BULK, _WITH_BARYONS = 11, 18, 19, 20  # columns
_KOMPOST_INPUT = 12
MAX_TENSORS = MAX_NUMBERS // _WITH_BARYONS  # cells
_NUMBER = r"([0-9]*\.?[0-9]+(?:[eE][+-]?[0-9]+)?)"
# MUSIC counts the header's words, whatever they are. The first is "dummy", or KoMPoST's "tau_in_fm".
_HEADER = re.compile(
    rf"#? ?(\S+) {_NUMBER} (?:etamax=|neta=?) ([0-9]+) (?:xmax=|nx=?) ([0-9]+) (?:ymax=|ny=?) ([0-9]+) "
    rf"deta=? \S+ dx=? {_NUMBER} dy=? \S+(?: tau= {_NUMBER})?"
)
_DATABASE_EVENT = re.compile(r"event-([0-9]+)")
# Where a file's redundant columns may lie from what the others give, as a median weighted by energy. IP-Glasma
# interpolates u and pi apart, which leaves a few percent in pi.u.
_MAX_FLOW_MISMATCH, _MAX_SHEAR_MISMATCH, _MAX_TAU_MISMATCH = 0.01, 0.2, 0.05
_MAX_STRESS = 2.0  # sqrt(pi:pi) / e. With no pressure beyond e, it is at most 1.63, as in the glasma at tau -> 0
_MAX_GAMMA = 10.0
_MAX_FAULTY = 0.1  # of the sum of e
_TINY = 1e-100
_ORDER = "eta x y e u^tau u^x u^y u^eta, and pi^{mu nu} row by row from its diagonal"


@dataclass(frozen=True)
class Header:
    cells: int
    step: float  # fm
    tau: float | None  # fm


def find_header(titles: list[str]) -> Header | None:
    """Return the header of this layout, if one of these lines is it."""
    for line in titles:
        if found := _HEADER.match(" ".join(re.sub(r'[",;]', " ", line).replace("=", "= ").split())):
            tau = found[7] or (found[2] if found[1].startswith("tau") else None)
            return Header(math.prod(map(int, found.group(3, 4, 5))), float(found[6]), float(tau) if tau else None)
    return None


def read_stress_energy(place: str, table: Array, header: Header) -> Grid:
    """Return the fluid of a table, in GeV and fm and in the orthonormal frame."""
    columns = table.shape[1]
    if columns not in (_IDEAL, _CONFORMAL, _WITH_BULK, _WITH_BARYONS):
        remedy = " This looks like IP-Glasma's Tmunu file, which KoMPoST takes: give its epsilon-u-Hydro file."
        raise InputError(
            f"{place} has the header of a T^{{mu nu}} and {columns} columns. That layout has {_CONFORMAL}: {_ORDER}."
            + (remedy if columns == _KOMPOST_INPUT else "")
        )
    if len(table) != header.cells:
        raise InputError(
            f"{place} lists {len(table):,} cells, and its header says {header.cells:,}. It is cut short, or holds "
            "more than one event: copy it again."
        )
    cells, geometry = on_grid(place, table[:, 1], table[:, 2], table[:, 0], table[:, 3:])
    grid = Grid(cells[..., 0], quantity="stress_energy", conformal=columns == _CONFORMAL, **geometry)  # type: ignore[arg-type]
    if not math.isclose(grid.step or 0.0, header.step, rel_tol=1e-3):
        raise InputError(f"{place} has dx = {header.step:g} in its header, but its x rises by {grid.step:g} fm.")
    if cells.ndim == 4 and (cells == cells[0]).all():  # IP-Glasma repeats its one plane
        cells, grid = cells[0], replace(grid, values=cells[0, ..., 0], eta_step=None)
    if columns == _IDEAL:
        cells = np.concatenate([cells[..., :4], np.zeros((*cells.shape[:-1], 11))], axis=-1)
    tau, motion = _motion(place, cells, header.tau)
    return replace(grid, tau=tau, motion=motion, baryon_density=cells[..., 16] if columns == _WITH_BARYONS else None)


def _motion(place: str, cells: Array, stated_tau: float | None) -> tuple[float | None, Array]:
    """Return tau and the columns of MOTION. As in MUSIC, five components of pi give the rest, which are a check."""
    weights, flow = np.abs(cells[..., 0]), cells[..., 1:5].copy()
    shear, (upper, right) = np.zeros((*weights.shape, 4, 4)), np.triu_indices(4)
    shear[..., upper, right] = shear[..., right, upper] = HBARC * cells[..., 5:15]
    implied = _implied_tau(shear, weights)
    if stated_tau and implied is not None and abs(implied / stated_tau - 1) > _MAX_TAU_MISMATCH:
        raise InputError(
            f"{place} has tau = {stated_tau:g} fm in its header, but its pi^{{mu nu}} is traceless only at "
            f"tau = {implied:.3g} fm. The columns are {_ORDER}; the last is pi^{{eta eta}}, with no factor tau^2."
        )
    tau = stated_tau or implied
    if not tau and (flow[..., 3].any() or shear[..., 3, :].any()):
        raise InputError(f"{place} does not say its tau, on which u^eta depends. Add tau= to its header.")
    to_orthonormal = np.array([1, 1, 1, tau or 1.0])
    flow, shear = flow * to_orthonormal, shear * np.outer(to_orthonormal, to_orthonormal)
    motion = pack_motion(flow, shear, cells[..., 15] if cells.shape[-1] > 15 else np.zeros_like(weights))
    rebuilt = unpack_motion(motion)
    if _median(np.abs(flow[..., 0] / rebuilt["velocity"][..., 0] - 1), weights) > _MAX_FLOW_MISMATCH:
        raise InputError(f"{place}: columns 5 to 8 are no four-velocity, since u.u is not 1. The columns are {_ORDER}.")
    missed = np.abs(shear - rebuilt["shear"])[..., 0, :].sum(axis=-1) / (np.abs(shear).max(axis=(-1, -2)) + _TINY)
    if shear[..., 0, :].any() and _median(missed, weights) > _MAX_SHEAR_MISMATCH:  # some write only what MUSIC reads
        raise InputError(f"{place}: columns 9 to 18 are no shear stress: pi.u is not 0. The columns are {_ORDER}.")
    return tau, _without_faults(place, weights, motion, rebuilt)


def _without_faults(place: str, energy: Array, motion: Array, fluid: dict[str, Array]) -> Array:
    """Return the motion with no stress where no matter could have it, and no flow where it is past the fastest.

    Both programs fail to find the rest frame of some dilute cells, and write stresses there of up to 10^5 e.
    """
    signs = np.array([1, -1, -1, -1])
    square = np.einsum("...ij,...ij,i,j->...", fluid["shear"], fluid["shear"], signs, signs)
    too_fast = fluid["velocity"][..., 0] > _MAX_GAMMA
    faulty = too_fast | (square > (_MAX_STRESS * energy) ** 2)
    if (share := energy[faulty].sum() / (energy.sum() + _TINY)) > _MAX_FAULTY:
        raise InputError(
            f"{place}: {share:.0%} of its energy has a shear stress above {_MAX_STRESS:g} e, or a u^tau above "
            f"{_MAX_GAMMA:g}. Check its units: e is in GeV/fm^3, and pi in 1/fm^4."
        )
    motion[faulty, MOTION.index("pi_xx") :] = motion[too_fast] = 0
    return motion


def _implied_tau(shear: Array, weights: Array) -> float | None:
    """Return the tau [fm] at which pi^{mu nu}, in Milne components, has no trace."""
    given = (shear[..., 3, 3] != 0) & (weights > 0)
    if not given.any():
        return None
    tt, xx, yy, along = np.einsum("nii->in", shear[given])
    return float(f"{math.sqrt(max(_median((tt - xx - yy) / along, weights[given]), 0.0)):.4g}")


def _median(values: Array, weights: Array) -> float:
    return float(np.quantile(values.ravel(), 0.5, weights=weights.ravel() + _TINY, method="inverted_cdf"))


def database_events(place: str, file: h5py.File) -> list[str]:
    """Return the datasets of the events, in the HDF5 file of IP-Glasma's `combine_events_into_hdf5.py`."""
    numbers = {name: int(found[1]) for name in file if (found := _DATABASE_EVENT.fullmatch(name))}
    names = []
    for group in sorted(numbers, key=numbers.__getitem__):
        members = file[group] if isinstance(file[group], h5py.Group) else ()
        fluids = [name for name in members if name.startswith("epsilon-u-Hydro")]
        if len(fluids) != 1:
            raise InputError(f"{place}, {group} has {len(fluids)} datasets named epsilon-u-Hydro-...; it needs one.")
        names.append(f"{group}/{fluids[0]}")
    return names


def read_database_event(place: str, event: h5py.Dataset) -> Grid:
    """Return the fluid of such a dataset. It lacks the three columns of coordinates, and y runs fastest."""
    stated, line = event.attrs, event.attrs.get("header", "")
    header = find_header([line.decode(errors="replace") if isinstance(line, bytes) else str(line)])
    is_table = isinstance(event, h5py.Dataset) and event.ndim == 2 and event.dtype.kind == "f"
    if not is_table or header is None or not stated.keys() >= {"nx", "ny", "x_size", "y_size"}:
        raise InputError(f"{place} is not a table with IP-Glasma's attributes header, nx, ny, x_size and y_size.")
    shape = int(stated["nx"]), int(stated["ny"])
    check_shape(place, shape)
    if event.size > MAX_NUMBERS:
        raise InputError(f"{place} has more than {MAX_NUMBERS:,} numbers, the limit. Give a coarser grid.")
    cells = np.asarray(event[: math.prod(shape)], dtype=np.float64)  # any further planes repeat the first
    if not np.isfinite(cells).all():
        raise InputError(f"{place} holds numbers that are not finite. Check what wrote the file.")
    x, y = np.array(np.divmod(np.arange(len(cells)), shape[1])) * header.step
    table = np.column_stack([np.zeros_like(x), x - stated["x_size"] / 2, y - stated["y_size"] / 2, cells])
    return read_stress_energy(place, table, replace(header, cells=math.prod(shape)))
