"""This module reads initial states that list one cell to a line, with its coordinates."""

import math
import re

import numpy as np

from hydrotui_engine.errors import InputError
from hydrotui_engine.formats.grid import DENSITIES, Array, Grid, check_shape, even_axis, square_step, usual_name

_HEADING = re.compile(r"""([^\s,;"'#\[\]()]+)\s*(?:[\[(]([^\])]*)[\])])?""")  # a name, and its unit in brackets
_PER_VOLUME, _PER_AREA = ("1/fm3", "fm-3"), ("1/fm2", "fm-2")
# Each without spaces, carets and capitals.
_UNITS = {
    "tau": ("fm", "fm/c"),
    "x": ("fm",),
    "y": ("fm",),
    "energy": ("gev/fm3", "gevfm-3"),
    "entropy": _PER_VOLUME,
    "tau_energy": ("gev/fm2", "gevfm-2"),
}
_CHOICES = 'x, y, eta, one density (e, s or tau_e), n for net baryons, and skip for any other, such as "x y eta e n"'


def column_names(text: str) -> list[str]:
    """Return the columns that `initial.columns` names. Raise ValueError unless they can be those of a table."""
    names = [usual_name(word) or "?" for word, _ in _HEADING.findall(text)]
    if not _are_usable(names):
        raise ValueError(f"name each column in order: {_CHOICES}")
    return names


def headings(titles: list[str]) -> list[tuple[str, str]]:
    """Return the name and unit of each column, from the last of these lines that names x and y."""
    lines = (_HEADING.findall(line) for line in reversed(titles) if "=" not in line)
    return next((found for found in lines if {"x", "y"} <= {usual_name(word) for word, _ in found}), [])


def read_cell_table(place: str, table: Array, headed: list[tuple[str, str]], columns: str | None) -> Grid:
    """Return the grid of a table whose columns are named by its own headings, or by `initial.columns`."""
    names = _names(place, table.shape[1], headed, columns)
    named = dict(zip(names, table.T, strict=True))
    (density,) = (name for name in names if name in DENSITIES)
    if len(headed) == len(names):
        _check_units(place, names, headed, density)
    if np.ptp(tau := named.get("tau", np.zeros(1))):
        raise InputError(f"{place} holds more than one tau. An initial state is the fluid at one proper time.")
    cells = np.column_stack([named[density], *([named["n"]] if "n" in named else [])])
    arrays, geometry = on_grid(place, named["x"], named["y"], named.get("eta", np.zeros(len(table))), cells)
    return Grid(
        arrays[..., 0],
        quantity=None if density == "density" else density,
        tau=float(tau[0]) if "tau" in named else None,
        baryon_density=arrays[..., 1] if "n" in named else None,
        **geometry,  # type: ignore[arg-type]
    )


def on_grid(place: str, x: Array, y: Array, eta: Array, cells: Array) -> tuple[Array, dict[str, object]]:
    """Return the cells' rows, listed in any order, as [(eta_s,) y, x, column]; and a `Grid`'s steps and centre."""
    named = {"eta": eta, "y": y, "x": x}
    places, (eta_step, y_step, x_step), middles = zip(*(even_axis(place, *each) for each in named.items()), strict=True)
    shape = tuple(int(each.max()) + 1 for each in places)
    check_shape(place, shape if eta_step else shape[1:])
    order = np.ravel_multi_index(places, shape)
    if (listed := len(np.unique(order))) < len(order):
        raise InputError(f"{place} lists some cells twice. Check the order of the columns, and give one event.")
    if listed < math.prod(shape):
        raise InputError(
            f"{place} is cut short, or leaves cells out: it has {listed:,} of the {math.prod(shape):,} that its "
            "coordinates span. Copy it again, and give empty cells too."
        )
    arrays = cells[np.argsort(order)].reshape(*(shape if eta_step else shape[1:]), -1)
    return arrays, {"step": square_step(place, x_step, y_step), "eta_step": eta_step or None, "centre": middles[::-1]}


def _are_usable(names: list[str]) -> bool:
    used = [name for name in names if name != "skip"]
    known = {"x", "y"} <= set(used) <= {"tau", "x", "y", "eta", "n", *DENSITIES}
    return known and len(set(used)) == len(used) and len(set(used) & set(DENSITIES)) == 1


def _names(place: str, count: int, headed: list[tuple[str, str]], columns: str | None) -> list[str]:
    own, words = [usual_name(word) or "?" for word, _ in headed], " ".join(word for word, _ in headed)[:200]
    if columns is None:
        if len(own) != count or not _are_usable(own):
            raise InputError(
                f'{place} has {count} columns under the headings "{words}", which do not tell what each holds. '
                f"Name them in initial.columns: {_CHOICES}."
            )
        return own
    given = column_names(columns)
    if len(given) != count:
        raise InputError(f"{place} has {count} columns, and initial.columns names {len(given)}.")
    if len(own) != count:
        return given
    pairs = list(zip(given, own, strict=True))
    for number, (name, heading) in enumerate(pairs, start=1):
        both_densities = "density" in (name, heading) and {name, heading} <= set(DENSITIES)
        if name not in (heading, "skip") and heading != "?" and not both_densities:
            raise InputError(f'{place} has the headings "{words}", and initial.columns calls column {number} {name}.')
    return [heading if name == "density" and heading in DENSITIES else name for name, heading in pairs]


def _check_units(place: str, names: list[str], headed: list[tuple[str, str]], density: str) -> None:
    units = _UNITS | {"n": _PER_AREA if density == "tau_energy" else _PER_VOLUME, "density": ()}
    for name, (word, unit) in zip(names, headed, strict=True):
        plain = re.sub(r"[\s^*{}$]", "", unit.lower()).translate(str.maketrans("²³⁻", "23-"))
        if plain and name in units and plain not in units[name]:
            raise InputError(
                f"{place} gives {word[:30]} in {unit[:30]}. Lengths are read in fm, e in GeV/fm^3, s and n in "
                "1/fm^3, and tau_e in GeV/fm^2, beside which n is tau n in 1/fm^2. Convert or rename the column."
            )
