"""A tune may give a key at several beam energies. Between them its value follows a smooth curve in ln sqrt_s."""

import itertools
import math
from typing import Any, Self

from pydantic import model_validator

from hydrotui_engine.config.section import Section, key
from hydrotui_engine.config.tables import Table, dotted, flatten, merged, nest

MAX_ENERGIES = 100


class ByEnergy(Section):
    """This table holds the values that depend on the beam energy."""

    sqrt_s: tuple[float, ...] = key(..., "the energies", unit="GeV", min_length=2, max_length=MAX_ENERGIES)
    values: dict[str, Any] = key(..., "physics tables, in which each key has a list with one number for each energy")

    @model_validator(mode="after")
    def _each_key_has_a_number_for_each_energy(self) -> Self:
        if any(not 0 < low < high for low, high in itertools.pairwise(self.sqrt_s)):
            raise ValueError("the energies must rise")
        for path, listed in flatten(self.values).items():
            numbers = isinstance(listed, list) and all(type(x) in (int, float) and math.isfinite(x) for x in listed)
            if not numbers or len(listed) != len(self.sqrt_s):
                raise ValueError(f"values.{dotted(path)} must list {len(self.sqrt_s)} numbers, one for each energy")
        return self

    def at_each_energy(self, fixed: Table) -> list[Table]:
        """Return the `fixed` values with those of each listed energy laid over them."""
        tables = [fixed] * len(self.sqrt_s)
        for path, listed in flatten(self.values).items():
            tables = [merged(table, nest(path, value)) for table, value in zip(tables, listed, strict=True)]
        return tables

    def at(self, sqrt_s: float) -> Table:
        """Return the values at this energy [GeV]. Beyond the first and the last energy they stay as they are there.

        The curve is a monotone cubic, so that a value never leaves the range of its two neighbours.
        """
        from scipy.interpolate import PchipInterpolator  # which takes half a second

        knots = [math.log(each) for each in self.sqrt_s]
        place = min(max(math.log(sqrt_s), knots[0]), knots[-1])
        table: Table = {}
        for path, listed in flatten(self.values).items():
            value = float(PchipInterpolator(knots, listed)(place))
            table = merged(table, nest(path, float(f"{value:.6g}")))  # the same digits on every machine
        return table
