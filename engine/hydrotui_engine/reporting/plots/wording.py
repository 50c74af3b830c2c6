"""Systems, classes, cuts and keys in the words of a paper. They are plain text until `typeset` makes them mathtext."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

from hydrotui_engine.observables import Analysis
from hydrotui_engine.observables.registry import OBSERVABLES
from hydrotui_engine.reporting.findings import Findings, Settings
from hydrotui_engine.reporting.rounding import with_unit
from hydrotui_engine.reporting.style import literal

DASH = "\N{EN DASH}"
_MAX_ENERGIES = 3  # in a heading
_MATH = {"√sNN": r"$\sqrt{s_\mathrm{NN}}$", "pT": "$p_T$", "Nch": r"$N_\mathrm{ch}$", "|y|": "$|y|$"}
_MATH |= {"|η|": r"$|\eta|$", "|Δη|": r"$|\Delta\eta|$"}
_PLAIN = {"mathrm": "", "langle": "⟨", "rangle": "⟩", "sqrt": "√", "bar": "anti-", "int": "∫", "perp": "⊥"}
_KEYS = {
    "collision.sqrt_s": r"\sqrt{s_\mathrm{NN}}",
    "initial.nucleon_width": "w",
    "preequilibrium.time": r"\tau_\mathrm{fs}",
    "hydro.tau0": r"\tau_0",
    "hydro.shear.minimum": r"(\eta/s)_\mathrm{min}",
    "hydro.bulk.maximum": r"(\zeta/s)_\mathrm{max}",
    "freezeout.temperature": r"T_\mathrm{sw}",
    "freezeout.energy_density": r"e_\mathrm{sw}",
}


def typeset(text: str) -> str:
    symbols = _MATH | {key: f"${symbol}$" for key, symbol in _KEYS.items()}
    pattern = "|".join(rf"(?<!\w){re.escape(word)}(?!\w)" for word in symbols)
    text = re.sub(pattern, lambda found: symbols[found[0]], literal(text, 1000))
    return re.sub(r"nuclei\.([\w-]+)\.beta(\d)\b", r"$\\beta_\2$ of \1", text)


def key_label(key: str, unit: str | None) -> str:
    return with_unit(typeset(key), unit)


def nuclei(settings: Settings) -> str:
    """Name the nuclei as a paper would: Au2 and O-hard-core are models of Au and O."""
    if settings["initial.model"] == "file":
        return "initial state from a file"
    names = (settings[f"collision.{side}"] for side in ("projectile", "target"))
    return "+".join(re.sub(r"^(?!He3)([A-Z][a-z]?)(\d|-.*)$", r"\1", name).rpartition("/")[2] for name in names)


def energy(settings: Settings) -> str:
    if settings["initial.model"] == "file":
        return ""
    sqrt_s = settings["collision.sqrt_s"]
    return ", √sNN = " + (f"{sqrt_s / 1000:g} TeV" if sqrt_s >= 1000 else f"{sqrt_s:g} GeV")


def class_of(findings: Findings, variant: str) -> str:
    result = findings.results.variants[variant]
    if result.centrality:
        return f"{result.centrality[0]:g}{DASH}{result.centrality[1]:g}%"
    return "{:g} ≤ Nch < {:g}".format(*result.details["selection"]["nch"]) if result.details["selection"] else ""


def collision(findings: Findings, variants: Sequence[str]) -> str:
    """Name the systems of these results, and their class if they have one in common."""
    by_energy: dict[str, list[str]] = {}
    for settings in (findings.settings[each] for each in variants):
        by_energy.setdefault(energy(settings), []).append(nuclei(settings))
    if len(by_energy) > _MAX_ENERGIES:
        by_energy = {"": [each for own in by_energy.values() for each in own]}
    systems = [listed(distinct(own)) + words for words, own in by_energy.items()]
    classes = distinct(class_of(findings, each) for each in variants)
    return ", ".join(filter(None, ["; ".join(systems), *(classes if len(classes) == 1 else ())]))


def family_labels(findings: Findings) -> dict[str, str]:
    """Name each family by its nuclei if they tell all apart, by its value in a scan of one key, or else as it is."""
    settings = {family: findings.settings[members[0]] for family, members in findings.families.items()}
    by_nuclei = {family: nuclei(each) for family, each in settings.items()}
    if len(set(by_nuclei.values())) == len(settings) > 1:
        return by_nuclei
    keys = findings.changed_keys([members[0] for members in findings.families.values()])
    if len(keys) == 1 and all("=" in family.partition(":")[2] for family in settings):
        by_value = {family: f"{keys[0]} = {each.get(keys[0], 'unset')}" for family, each in settings.items()}
        if len(set(by_value.values())) == len(settings):
            return by_value
    return {family: family for family in settings}


def cuts(name: str, analysis: Analysis) -> str:
    """Say which hadrons an observable counts. A custom one may choose its own."""
    observable = OBSERVABLES.get(name)
    if observable is None or observable.group == "initial":
        return ""
    variable, words = observable.bins.variable if observable.bins else "", []
    if variable not in ("eta", "y") and observable.group == "identified":
        half = (analysis.rapidity_window or 1) / 2
        words.append(f"|y| < {half:g}" if not analysis.rapidity else f"y = {analysis.rapidity:g} ± {half:g}")
    elif variable not in ("eta", "y"):
        window = analysis.eta_bins if name == "dnch_deta" and analysis.eta_bins else (-0.5, 0.5)
        low, high = (-analysis.eta_max, analysis.eta_max) if observable.eta_cut else window
        words.append(f"|η| < {high:g}" if low == -high else f"{low:g} < η < {high:g}")
    low, high = analysis.pt
    if observable.pt_cut and variable != "pt":
        words.append(f"{low:g} < pT < {high:g} GeV" if high < math.inf else f"pT > {low:g} GeV" if low else "all pT")
    across_a_gap = not observable.species and variable != "eta" and re.fullmatch(r"v\d|nsc.*", observable.quantity)
    gap = analysis.rho_eta_gap if re.fullmatch(r"rho_v\d_pt", name) else analysis.eta_gap if across_a_gap else None
    words += [f"|Δη| > {gap:g}"] if gap else []
    words += ["with weak decays"] if observable.species and analysis.feed_down else []
    return ", ".join(words)


def spelled(name: str) -> str:
    """Write an observable's symbol as plain text, such as dNch/dη."""
    if name not in OBSERVABLES:
        return name
    label = OBSERVABLES[name].description.label
    text = re.sub(r"\\([A-Za-z]+) ?", lambda found: _PLAIN.get(found[1], _greek(found[1])), label)
    return re.sub(r"(?<!\\)[{}]|[$_^\\]", "", text.replace("\\,", " ").replace("^2", "²"))


def _greek(letter: str) -> str:
    case = "CAPITAL" if letter[0].isupper() else "SMALL"
    try:
        return unicodedata.lookup(f"GREEK {case} LETTER {letter.removeprefix('var').upper().replace('MBD', 'MD')}")
    except KeyError:
        return letter


def distinct(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
