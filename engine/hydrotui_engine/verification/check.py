"""The result of a check has figures with their limits, and curves to look at."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Measure:
    """A measure is a figure that must stay below its limit, or with `at_least` above it. NaN does neither."""

    name: str
    value: float
    limit: float
    at_least: bool = False

    @property
    def passed(self) -> bool:
        return bool(self.value >= self.limit if self.at_least else abs(self.value) <= self.limit)


@dataclass(frozen=True)
class Panel:
    """A panel is one plot: ours as points, and the independent answer as a line."""

    x_label: str
    y_label: str
    x: NDArray[np.float64]
    ours: NDArray[np.float64]
    answer: NDArray[np.float64]
    answer_label: str = "exact"
    logarithmic: bool = False


@dataclass(frozen=True)
class CheckResult:
    name: str
    method: str
    measures: list[Measure]
    panels: list[Panel] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return all(measure.passed for measure in self.measures)
