"""Whether a table's dependent variable is a given observable, and the factor that brings it to our definition."""

import math
import re
from dataclasses import dataclass

from hydrotui_engine.errors import InputError
from hydrotui_engine.formats.hepdata import Series
from hydrotui_engine.observables.definition import Observable
from hydrotui_engine.observables.measured.notation import hadrons_in, in_gev, name_and_unit, plain, without_conditions
from hydrotui_engine.observables.registry import OBSERVABLES
from hydrotui_engine.observables.settings import MeasuredFile

_YIELDS = ("dnch_deta", "dndy", "spectrum")
_NO_UNIT = ("", "1", "-", "none", "unitless", "dimensionless")
# What a plain name holds, in order of precedence. A name that fits none is taken on trust.
QUANTITIES = {
    "pbar_over_p": r"pbar/p(?![a-z])|anti-?protons?/proton",
    "a ratio or another quantity": (
        r"^r(aa|cp|ppb|pa|dau)|ratio|sig(ma)?/|d\^?[23]?sig|det/|^<?ncoll|^<?taa|/<?n\^?(part|coll|c?q)|npart>?/2"
        r"|/0?\.5<?npart|^v\d[^,]*(/(?!c)|\^2|delta(?!eta))|^v\d,\d\d"
    ),
    "v2_4": r"^v2,?4",
    "a higher cumulant": r"^v\d,?[468]|^v\d,?lyz",
    **{f"v{n}": rf"^v{n}" for n in range(1, 10)},
    "spectrum": r"d\^?[23]?n.*d\^?[23]?(pt|pperp|mt|p\^?3|p$)|invariant",
    "dnch_deta": r"dn.*deta",
    "dndy": r"dn.*dy",
    "mean_pt": r"^(<pt>|mean,?pt)[^/]*$",
    "npart": r"^<?npart>?$",
}
_HYPERON = r"(bar|overline|anti-?)?(lambda|xi|omega)(bar)?(\^?[+-])?"
_BOTH_CHARGES = (
    r"(pi|k)\^?[+-](\+|and|,)?(pi|k)\^?[+-]|p(\+|and|,)?pbar|pbar\+p|(pi|k)\^?(pm|\+-)|\+anti"
    rf"|{_HYPERON}(\+|and|,)?{_HYPERON}|(xi|omega)\^?(pm|mp|\+-)"
)
_SUM_OF_CHARGES = rf"(pi|k)\^?[+-]\+(pi|k)|\+pbar|pbar\+p|\+anti|{_HYPERON}\+{_HYPERON}"


@dataclass(frozen=True)
class Conversion:
    """Our value is the table's times `factor`, and times pT [GeV] too if `times_pt`."""

    factor: float
    times_pt: bool


def conversion(table: MeasuredFile, series: Series, hadron: str) -> Conversion:
    """Find the conversion, or raise InputError if there is none. `hadron` is the plain final state of the series."""
    name, unit = name_and_unit(without_conditions(series.name))
    unit = unit if table.unit is None else plain(table.unit)
    ours = OBSERVABLES.get(table.observable)  # None for a custom one
    species, kind = (ours.species, ours.quantity) if ours else ("", "")
    if ours and (kind or ours.group != "initial"):
        _check_quantity(name, hadron or name, ours)
    if re.search(r"10\^|(x|times|\N{MULTIPLICATION SIGN})10", name + unit):
        if table.scale == 1:
            raise InputError("it carries a power of ten. Give the factor that undoes it as scale")
        unit = re.sub(r"(x|times|\N{MULTIPLICATION SIGN})?10(\^-?\d+|0*)", "", unit)
    if kind == "spectrum":
        size, form = _spectrum(table, series, name, unit)
    else:
        size, form = _size(table, unit), Conversion(1.0, times_pt=False)
    share = _share(table, f"{hadron} {name}") if species and kind in _YIELDS else 1.0
    repeats = any(math.isclose(table.scale, each) for each in (size, share, size * share))
    factor = size * share * form.factor * (1.0 if repeats else table.scale)
    largest = max((abs(row.value) * factor for row in series.rows), default=0.0)
    if ours and largest > ours.maximum:
        if ours.description.unit == "GeV":
            raise InputError(f'{largest:g} GeV is no mean pT. State its unit, as unit = "MeV"')
        raise InputError(f'{kind or ours.name} cannot be {largest:g}. State its unit, as unit = "%"')
    return Conversion(factor, form.times_pt)


def _check_quantity(name: str, hadron: str, declared: Observable) -> None:
    observable, kind, species = declared.name, declared.quantity, declared.species
    held = next((each for each, pattern in QUANTITIES.items() if re.search(pattern, name)), None)
    if held not in (None, kind) and (kind in QUANTITIES or held in OBSERVABLES):
        raise InputError(f"it holds {held}, not {observable}")
    if kind == "spectrum" and re.search("deta" if species else "dy", name):
        ours, theirs = ("y", "eta") if species else ("eta", "y")
        raise InputError(f"it is per unit of {theirs}, and {observable} is per unit of {ours}")
    if declared.group != "initial" and (hadrons := hadrons_in(hadron)) and hadrons != {species}:
        raise InputError(f"it is of other hadrons than {observable} is")


def _size(table: MeasuredFile, unit: str) -> float:
    """Return the size of the table's unit in ours."""
    ours = OBSERVABLES[table.observable].description.unit if table.observable in OBSERVABLES else None
    if ours == "GeV" and re.fullmatch(r"([kmgt]ev(/?c(\^-1)?)?)?", unit):
        return in_gev(unit) or 1.0
    if ours == "" and unit in ("%", "pct", "percent"):
        return 0.01
    if unit in _NO_UNIT or unit == ours or (ours is None and table.scale != 1):
        return 1.0
    if ours is None:
        raise InputError(
            f'it is in {unit}. Give the factor to your own unit as scale, or unit = "" if that is the same'
        )
    raise InputError(f"it is in {unit}, and {table.observable} is {f'in {ours}' if ours else 'a pure number'}")


def _spectrum(table: MeasuredFile, series: Series, name: str, unit: str) -> tuple[float, Conversion]:
    """Return the size of the table's unit in ours, and the way from its differential to dN/dpT."""
    if unit not in _NO_UNIT and (not in_gev(unit) or re.search(r"b(arn)?(?![a-z])|b[gm]ev", unit)):
        raise InputError(f"it is in {unit}, which is no unit of a yield")
    power = re.search(r"[kmgt]ev(?:/c)?(\^?-?2)?", unit or name)
    differential = re.sub(r"pperp|mt", "pt", name)
    two_pi = 2 * math.pi if re.search(r"(?<![d^])2pi|dphi", differential) else 1.0
    if table.invariant is not None:
        form = Conversion(2 * math.pi if table.invariant else 1.0, table.invariant)
    elif re.search(r"dp\^?3|d\^?3p|d\^?2pt", differential):
        form = Conversion(2 * math.pi, times_pt=True)
    elif re.search(r"dpt\^2", differential):
        form = Conversion(2 * math.pi if "1/pi" in differential else 2.0, times_pt=True)
    elif "dpt" in differential:
        form = Conversion(two_pi, times_pt="pt" in differential.replace("dpt", ""))
    elif re.search(r"invariant(?!mass)", name + plain(series.metadata.get("description", ""))):
        form = Conversion(2 * math.pi, times_pt=True)
    else:
        form = Conversion(1.0, times_pt=False)
    if table.invariant is None and power and bool(power[1]) != form.times_pt:
        raise InputError(
            "its name and unit leave open whether it is divided by 2 pi pT. State invariant = true or false"
        )
    return (in_gev(power.string) or 1.0 if power else 1.0) ** (-2 if form.times_pt else -1), form


def _share(table: MeasuredFile, text: str) -> float:
    """Return the share of a table's yield that is ours, which is the mean of particle and antiparticle."""
    if table.charges is not None:
        return 0.5 if table.charges == "sum" else 1.0
    if not re.search(_BOTH_CHARGES, text) or re.search(rf"(-|pbar|{_HYPERON})/2|average", text):
        return 1.0
    if re.search(_SUM_OF_CHARGES, text) or table.scale == 0.5:
        return 0.5
    raise InputError('it has both charges. State charges = "sum" or "mean"')
