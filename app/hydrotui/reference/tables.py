"""Look up constants, particles and isotopes in the tables that scipy, particle and periodictable install."""

import difflib
import math
import re
from importlib.metadata import version
from typing import Any

from hydrotui_engine.errors import InputError

_MAX_LINES = 15
_CONSTANT_SYMBOLS = {
    "c": "speed of light in vacuum",
    "h": "Planck constant",
    "hbar": "reduced Planck constant",
    "hbarc": "reduced Planck constant times c in MeV fm",
    "e": "elementary charge",
    "G": "Newtonian constant of gravitation",
    "g": "standard acceleration of gravity",
    "k": "Boltzmann constant",
    "kB": "Boltzmann constant",
    "NA": "Avogadro constant",
    "R": "molar gas constant",
    "alpha": "fine-structure constant",
    "sigma": "Stefan-Boltzmann constant",
    "epsilon0": "vacuum electric permittivity",
    "mu0": "vacuum mag. permeability",
    "me": "electron mass",
    "mp": "proton mass",
    "mn": "neutron mass",
    "u": "atomic mass constant",
}
_PARTICLE_WORDS = {"proton": 2212, "p": 2212, "neutron": 2112, "n": 2112, "electron": 11, "positron": -11}
_PARTICLE_WORDS |= {"muon": 13, "tau": 15, "photon": 22, "pion": 211, "kaon": 321, "higgs": 25}
_ISOTOPE = re.compile(r"([0-9]{1,3})?[- ]?([A-Za-z]+)[- ]?([0-9]{1,3})?")


def constants(search: str) -> str:
    from scipy import constants as codata

    names = codata.find()  # leaves out those of earlier adjustments
    words = re.findall(r"\w+", _CONSTANT_SYMBOLS.get(re.sub("[_ *]", "", search), search).lower())
    found = sorted((name for name in names if words and all(_has(name, word) for word in words)), key=len)
    if not found:
        raise InputError(f"No constant matches {search!r}.{_near(search, names)}")
    lines = []
    for name in found[:_MAX_LINES]:
        value, unit, error = codata.physical_constants[name]
        lines.append(f"{name} = {value!r} {unit}".rstrip() + (f" (± {error!r})" if error else " (exact)"))
    if len(found) > _MAX_LINES:
        lines.append(f"{len(found) - _MAX_LINES} more match. Add a word.")
    return "\n".join([*lines, f"Source: CODATA, as in scipy {version('scipy')}."])


def _has(name: str, word: str) -> bool:
    """Return whether the name has the word, which CODATA may shorten, as in "mag. mom."."""
    return any(
        word.startswith(part[:-1]) if part.endswith(".") else part.startswith(word)
        for part in re.findall(r"\w+\.?", name.lower())
    )


def particle(name: str) -> str:
    from particle import Particle

    known = [each for each in Particle.all() if abs(int(each.pdgid)) < 10**9]  # nuclei are with the isotopes
    number = str(_PARTICLE_WORDS.get(name if len(name) == 1 else name.lower(), name))
    found = [each for each in known if number in (each.name, str(int(each.pdgid)))]
    if not found:  # the lightest multiplet of that name: rho is rho(770)
        family = [each for each in known if re.fullmatch(re.escape(name) + r"(\([0-9]+S?\))?[-+0]*", each.name)]
        stems = [each.name.rstrip("-+0") for each in sorted(family, key=lambda each: each.mass or math.inf)]
        found = [each for each in family if each.name.rstrip("-+0") == stems[0]]
    if not found:
        near = _near(name, [each.name for each in known])
        raise InputError(f"There is no particle {name!r}.{near} A PDG code also works.")
    source = f"Source: the Particle Data Group's tables, as in particle {version('particle')}."
    return "\n".join([*map(_particle_line, sorted(found, key=lambda each: -int(each.pdgid))), source])


def _particle_line(found: Any) -> str:
    facts = [
        f"mass {_measured(found.mass, found.mass_lower, found.mass_upper)}",
        f"width {_measured(found.width, found.width_lower, found.width_upper)}",
    ]
    if found.lifetime is not None and math.isfinite(found.lifetime):
        facts.append(f"mean life {found.lifetime * 1e-9:.5g} s")  # the table's is in ns
    numbers = {"charge": found.charge, "J": found.J, "isospin": found.I}
    facts += [f"{label} {float(value):.6g}" for label, value in numbers.items() if value is not None]
    facts += [f"parity {int(found.P):+d}"] if int(found.P) in (-1, 1) else []
    facts += [f"quarks {found.quarks} (capitals are antiquarks)"] if found.quarks else []
    return f"{found.name} (PDG code {int(found.pdgid)}): {'; '.join(facts)}"


def _measured(value: float | None, below: float | None, above: float | None) -> str:
    if value is None:
        return "not tabulated"
    if not below or not above:
        return f"{value:.12g} MeV"
    return f"{value:.12g} " + (f"± {above:g}" if above == below else f"+{above:g} -{below:g}") + " MeV"


def isotope(name: str) -> str:
    """Describe an isotope such as Pb-208 or 208Pb, or an element."""
    import periodictable
    from scipy.constants import value

    written = _ISOTOPE.fullmatch(name)
    word = written[2].lower() if written and not (written[1] and written[3]) else ""
    elements = (each for each in periodictable.elements if each.number > 0)
    element = next((each for each in elements if word in (each.symbol.lower(), each.name)), None)
    if written is None or element is None:
        raise InputError(f"{name!r} is no element or isotope. Write it as Pb, Pb-208 or H-2.")
    shares = {number: element[number].abundance for number in element.isotopes if element[number].abundance}
    source = f"Source: AME 2020 masses and CIAAW abundances, as in periodictable {version('periodictable')}."
    if not (digits := written[1] or written[3]):
        natural = ", ".join(f"{element.symbol}-{number} {share:.6g} %" for number, share in shares.items())
        facts = f"atomic weight {element.mass} u; {natural}" if shares else "abundances not tabulated: name an isotope"
        return f"{element.name} (Z = {element.number}): {facts}\n{source}"
    if (number := int(digits)) not in element.isotopes:
        raise InputError(f"The table has {element.symbol}-{element.isotopes[0]} to {element.isotopes[-1]}.")
    protons, neutrons, mass = element.number, number - element.number, element[number].mass
    defect = protons * periodictable.elements.H[1].mass + neutrons * value("neutron mass in u") - mass  # u
    binding = defect * value("atomic mass constant energy equivalent in MeV")
    facts = (
        f"Z = {protons}, N = {neutrons}; mass of the neutral atom {mass} u; "
        f"binding energy {binding:.3f} MeV ({binding / number:.4f} MeV per nucleon)"
    )
    abundance = f"{shares.get(number, 0):.6g} %" if shares else "not tabulated"  # it has none for uranium
    return f"{element.symbol}-{number}: {facts}; natural abundance {abundance}\n{source} It has no half-lives."


def _near(word: str, names: list[str]) -> str:
    close = difflib.get_close_matches(word, names, n=5, cutoff=0.5)
    return f" Near it: {'; '.join(close)}." if close else ""
