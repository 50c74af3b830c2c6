"""The best point of a calibration is written as a tune, with the scores of its direct run."""

import math
from collections.abc import Iterable
from importlib.metadata import version

from hydrotui_engine.calibration.definition import Calibration
from hydrotui_engine.calibration.outcome import Outcome
from hydrotui_engine.config.tables import Table, dotted, flatten, merged, nest
from hydrotui_engine.physics import Physics
from hydrotui_engine.tunes.by_energy import ByEnergy
from hydrotui_engine.tunes.file import Covers, Fit, Tune, values_of

_OF_SAMPLING = (("initial", "stream"), ("initial", "minimum_bias"), ("freezeout", "hadrons"))


def tune_of(calibration: Calibration, outcome: Outcome) -> Tune:
    """Return the settings that all systems share. What one of them sets for itself is left to a study."""
    systems = {name: runs[0] for name, runs in calibration.at(outcome.best).items()}
    tables = [flatten(values_of(each)) for each in systems.values()]
    norm = [("initial", "norm"), ("initial", "norm_sqrt_s")]
    first, *others = systems.values()
    follows_energy = all(
        math.isclose(each.norm, first.norm * each.norm_scale(first.collision.sqrt_s)) for each in others
    )
    values: Table = {}
    for path, value in tables[0].items():
        is_shared = follows_energy if path in norm else all(each.get(path) == value for each in tables)
        if is_shared and path not in _OF_SAMPLING:
            values = merged(values, nest(path, value))
    fits = []
    for name, scores in outcome.scores.items():
        physics, score = systems[name], scores.all
        fits.append(
            Fit(
                **physics.collision.model_dump(include={"projectile", "target", "sqrt_s"}),
                centrality=calibration.span_of(name),
                dimensions=physics.hydro.dimensions,
                points=score.points,
                mean_deviation=round(score.mean_deviation, 4),
                chi2_per_point=score.chi2_per_point and round(score.chi2_per_point, 3),
            )
        )
    energies = [each.collision.sqrt_s for each in systems.values()]
    doubt = "" if outcome.valid else " The calibration failed its checks."
    return Tune(
        name=calibration.study.name,
        summary=f"The best fit of {len(outcome.best)} parameters to {len(outcome.points)} measured points.{doubt}",
        source=f"hydrotui {version('hydrotui')}, calibrate {calibration.study.path.name}",
        covers=Covers(
            sqrt_s=(min(energies), max(energies)),
            dimensions=tuple(sorted({each.hydro.dimensions for each in systems.values()})),
        ),
        fits=tuple(fits),
        values=values,
        by_energy=_by_energy(calibration, systems.values()),
    )


def _by_energy(calibration: Calibration, systems: Iterable[Physics]) -> ByEnergy | None:
    """Return the values in which the systems differ because the study's one tune follows the energy."""
    variants = calibration.study.variants
    if len({each.tune.name for each in variants}) > 1:
        return None
    own = {name for each in variants for name in each.changes} | {"initial.norm", "initial.norm_sqrt_s"}
    tables = {each.collision.sqrt_s: flatten(each.model_dump(mode="json", exclude={"collision"})) for each in systems}
    energies = sorted(tables)
    values: Table = {}
    for path in tables[energies[0]]:
        listed = [tables[energy].get(path) for energy in energies]
        if dotted(path) not in own and all(type(each) is float for each in listed) and len(set(listed)) > 1:
            values = merged(values, nest(path, listed))
    return ByEnergy(sqrt_s=tuple(energies), values=values) if values else None
