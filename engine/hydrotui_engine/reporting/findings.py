"""All that a report or an exported table is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from hydrotui_engine.observables import Analysis, Description, Ensemble, Summary
from hydrotui_engine.observables.acceptance import Array
from hydrotui_engine.observables.ensemble import covariance_factor
from hydrotui_engine.reporting.figures import has_value

Settings = Mapping[str, Any]  # one variant's, by dotted key, less those that are unset


@dataclass(frozen=True)
class Findings:
    """A study at one moment, under one analysis."""

    results: Mapping[str, Any]  # the JSON of `hydrotui results`
    summaries: Mapping[str, Summary]
    validated: Sequence[str]  # the variants that have passed every tier
    analysis: Analysis
    settings: Mapping[str, Settings]  # by variant
    units: Mapping[str, str]  # by key
    provenance: Mapping[str, Any]
    ensembles: Mapping[str, Ensemble] = field(default_factory=dict)  # by variant; only the covariance needs them

    @cached_property
    def descriptions(self) -> dict[str, Description]:
        return {name: d for summary in self.summaries.values() for name, d in summary.descriptions.items()}

    @cached_property
    def varied_keys(self) -> list[str]:
        """The keys that differ between variants."""
        first, *others = self.settings.values()
        keys = dict.fromkeys(key for settings in self.settings.values() for key in settings)
        return [key for key in keys if any(other.get(key) != first.get(key) for other in others)]

    @cached_property
    def covariance_factor(self) -> Array:
        """The factor of the covariance: (variant, observable that has a value, source of error)."""
        ensembles = [self.ensembles[variant] for variant in self.summaries]
        return covariance_factor(ensembles, list(self.summaries.values()), self.with_values(list(self.descriptions)))

    def with_values(self, names: Sequence[str]) -> list[str]:
        """Those of the observables that some variant has a value for."""
        return [name for name in names if any(has_value(each, name) for each in self.summaries.values())]

    def heading(self, variant: str) -> str:
        return variant if variant in self.validated else f"{variant} (not validated)"

    def label(self, name: str) -> str:
        unit = self.descriptions[name].unit
        return f"{name} [{unit}]" if unit else name
