"""A tune file holds the values, what they cover, where they came from, and how well they fit."""

import functools
from pathlib import Path
from typing import Any, Literal, Self

import tomlkit
from pydantic import ValidationError, field_validator, model_validator

from hydrotui_engine.config.decoding import decode
from hydrotui_engine.config.limits import read_bounded
from hydrotui_engine.config.section import Section, key
from hydrotui_engine.config.spelling import plain_table
from hydrotui_engine.config.tables import Table, dotted, lookup, merged, without
from hydrotui_engine.config.toml_text import parse_toml, versioned_table
from hydrotui_engine.errors import InputError, faults_of
from hydrotui_engine.machine.files import write_text
from hydrotui_engine.physics import Physics
from hydrotui_engine.tunes.by_energy import ByEnergy

TUNE_FORMAT = 1
MAX_TUNE_BYTES = 2**20

_OF_THE_STUDY = (
    *(
        ("collision", name)
        for name in ("projectile", "target", "sqrt_s", "centrality", "mass_number", "rapidity_shift")
    ),
    ("initial", "dnch_deta"),
    ("hydro", "backend"),
)


class Covers(Section):
    """This table says which collisions a tune is meant for. What is unset is not restricted."""

    sqrt_s: tuple[float, float] | None = key(None, "the lowest and highest energy", unit="GeV")
    nucleons: int | None = key(None, "the fewest nucleons in the two nuclei together", ge=2)
    dimensions: tuple[Literal[2, 3], ...] = key((2, 3), "the values of hydro.dimensions", min_length=1)

    @field_validator("sqrt_s")
    @classmethod
    def _energies_rise(cls, edges: tuple[float, float] | None) -> tuple[float, float] | None:
        if edges and edges[0] > edges[1]:
            raise ValueError("give the lowest energy first")
        return edges

    def __str__(self) -> str:
        energies = "{:g} to {:g} GeV".format(*self.sqrt_s) if self.sqrt_s else "any energy"
        sizes = f"{self.nucleons} or more nucleons in all" if self.nucleons else "any nuclei"
        return f"{energies}, {sizes}, hydro.dimensions = {' or '.join(map(str, self.dimensions))}"


class Fit(Section):
    """This table names one system that a tune was fitted to, and says how well a direct run describes it."""

    projectile: str = key(..., "as in a study")
    target: str = key(..., "as in a study")
    sqrt_s: float = key(..., "energy of a nucleon pair", unit="GeV", gt=0)
    centrality: tuple[float, float] | None = key(None, "the range that the data span", unit="%")
    dimensions: Literal[2, 3] = key(2, "hydro.dimensions in the fit")
    points: int | None = key(None, "measured points", ge=1)
    mean_deviation: float | None = key(None, "the mean of |model / data - 1|", ge=0)
    chi2_per_point: float | None = key(None, "chi^2 over the number of points", ge=0)

    @property
    def system(self) -> str:
        return f"{Path(self.projectile).name}+{Path(self.target).name} at {self.sqrt_s:g} GeV"

    def __str__(self) -> str:
        facts = [self.system]
        facts += ["{:g}-{:g}%".format(*self.centrality)] if self.centrality else []
        facts += [f"{self.points} points"] if self.points else []
        facts += [f"mean deviation {self.mean_deviation:.1%}"] if self.mean_deviation is not None else []
        facts += [f"chi2 a point {self.chi2_per_point:.2g}"] if self.chi2_per_point is not None else []
        return ", ".join(facts)


class Tune(Section):
    """A tune is a named set of values for the physics keys."""

    format: Literal[1] = key(TUNE_FORMAT, "version of the tune file's format")
    name: str = key(..., "its name in results", min_length=1, max_length=1000)
    summary: str = key("", "what it is, in a sentence")
    source: str = key("", "the paper or the calibration that it comes from")
    covers: Covers = key(Covers(), "the collisions that it is meant for")
    fits: tuple[Fit, ...] = key((), "what it was fitted to", strict=False)
    values: dict[str, Any] = key(..., "physics tables, as in a study file")
    by_energy: ByEnergy | None = key(None, "the values that depend on the beam energy")

    @functools.cached_property
    def physics(self) -> Physics:
        """Its values with the defaults of the other keys. Those that depend on the energy are at the lowest."""
        return Physics.model_validate(self.by_energy.at_each_energy(self.values)[0] if self.by_energy else self.values)

    def values_at(self, sqrt_s: float) -> Table:
        """Return all its values at this energy [GeV]."""
        return merged(self.values, self.by_energy.at(sqrt_s)) if self.by_energy else self.values

    def at(self, sqrt_s: float) -> "Tune":
        """Return the tune whose fixed values are this one's at an energy [GeV]."""
        if self.by_energy is None:
            return self
        about = {name: getattr(self, name) for name in Tune.model_fields if name not in ("values", "by_energy")}
        return Tune(**about, values=self.values_at(sqrt_s))

    @model_validator(mode="after")
    def _values_are_physics(self) -> Self:
        for values in self.by_energy.at_each_energy(self.values) if self.by_energy else [self.values]:
            for path in _OF_THE_STUDY:
                if lookup(values, path) is not None:
                    raise ValueError(f"values.{dotted(path)} belongs to a study, not to a tune: remove it")
            try:
                initial = Physics.model_validate(values).initial
            except ValidationError as error:
                raise ValueError("; ".join(faults_of(error, "values"))) from None
            if initial.norm is not None and initial.norm_sqrt_s is None:
                raise ValueError("values.initial.norm needs norm_sqrt_s, the energy at which it holds")
        return self


def values_of(physics: Physics) -> Table:
    """Return the values of a tune that gives these settings, with the norm anchored at their energy."""
    values = physics.model_dump(mode="json", exclude_defaults=True)
    for path in (("collision",), *_OF_THE_STUDY):
        values = without(values, path)
    if physics.initial.norm is not None:
        values["initial"]["norm_sqrt_s"] = physics.initial.norm_sqrt_s or physics.collision.sqrt_s
    values["hydro"] = {"dimensions": physics.hydro.dimensions} | values.get("hydro", {})
    return {name: table for name, table in values.items() if table}


def write_tune(path: Path, tune: Tune) -> None:
    """Write a file that a study can name as its `tune`."""
    table = tune.model_dump(mode="json", exclude_none=True)
    write_text(path, tomlkit.dumps({name: value for name, value in table.items() if value != []}))


def read_tune(path: Path) -> Tune:
    try:
        text = decode(read_bounded(path, MAX_TUNE_BYTES), path)
    except OSError as error:
        raise InputError(f"{path}: cannot read the tune ({error.strerror}). Check the path.") from None
    table = versioned_table(parse_toml(text, path, quote=False), TUNE_FORMAT, path, required=False)
    if not isinstance(table.get("values"), dict):
        raise InputError(f"{path} is not a tune: it has no [values] table. Name the file that a calibration wrote.")
    try:
        return Tune.model_validate(
            {"name": path.stem} | table | {"values": plain_table(table["values"], Physics, path)}
        )
    except ValidationError as error:
        faults = "; ".join(faults_of(error)).replace("Value error, ", "")
        raise InputError(f"{path}: {faults}. Correct the tune.") from None
