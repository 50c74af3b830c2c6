"""A study's keys are laid over its tune, less those of the tune's keys that they leave without a meaning."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

from hydrotui_engine.config.tables import Table, flatten, lookup, merged, without
from hydrotui_engine.errors import InputError
from hydrotui_engine.physics import Physics
from hydrotui_engine.tunes.file import Tune

# false turns these off
_SWITCHES = (("initial", "longitudinal"), ("hydro", "bulk"), ("hydro", "diffusion"), ("hydro", "shear", "hadronic"))
_OF_BARYONS = ("hydro.diffusion", "hydro.shear.factor_mu_200", "hydro.shear.factor_mu_400", "hydro.bulk.peak_shift")
_NORM = ("initial.norm", "initial.norm_sqrt_s")


def laid_over(tune: Tune, own: Table) -> Table:
    """Return the physics tables that a study's `own` give with this tune."""
    values = tune.values
    for name in _displaced(tune, own) if values else ():
        values = without(values, tuple(name.split(".")))
    table = merged(values, own)
    for path in _SWITCHES:
        table = without(table, path) if lookup(table, path) is False else table
    if lookup(values, ("hydro", "bulk")) is not None and lookup(own, ("hydro", "bulk", "maximum")) == 0:
        table = without(table, ("hydro", "bulk"))
    return table


def require_fitting(tune: Tune, own: Table, physics: Physics, file_keys: Iterable[str]) -> None:
    """Refuse settings, made by `laid_over`, in which a value of the tune would mean something else."""
    for name in file_keys:
        if lookup(own, name.split(".")) is None:
            raise InputError(
                f"the tune {tune.name} was made with a file for {name}, and only a study can name files. "
                f"Set {name} in the study."
            )
    is_tunes_norm = physics.initial.norm is not None and lookup(own, ("initial", "norm")) is None
    if is_tunes_norm and physics.quantity != tune.physics.quantity:
        raise InputError(
            f"the norm of the tune {tune.name} scales {'an entropy' if physics.quantity == 'tau_energy' else 'tau e'}, "
            f'so it cannot serve preequilibrium.model = "{physics.preequilibrium.model}". Give initial.dnch_deta, to '
            'have the norm tuned anew, or initial.norm; or use tune = "plain".'
        )


def _displaced(tune: Tune, own: Table) -> Iterator[str]:
    given = {".".join(path): value for path, value in flatten(own).items()}

    def differs(name: str) -> bool:
        tuned: Any = functools.reduce(getattr, name.split("."), tune.physics)
        return bool(given.get(name, tuned) != tuned)

    if "initial.norm" in given or "initial.dnch_deta" in given:
        yield from _NORM
    if differs("initial.model"):
        yield "initial"
    if given.get("initial.constituents") == 1:
        yield "initial.constituent_width"
    # A density, unlike tau e, is already the state at hydro.tau0.
    is_density = differs("initial.quantity") and given["initial.quantity"] in ("energy", "entropy", "stress_energy")
    if differs("preequilibrium.model") or is_density:
        yield "preequilibrium"
    if "hydro.tau0" in given:  # streaming then ends there
        yield "preequilibrium.time"
    if differs("hydro.dimensions"):  # in (3+1)D they spread over ten units of rapidity
        yield "freezeout.hadrons"
    if given.get("hydro.baryons") is False or given.get("hydro.dimensions") == 2:
        yield from ("hydro.baryons", *_OF_BARYONS)
    if "initial.eta_flat" in given or "initial.eta_width" in given:  # they ask for the plateau
        yield "initial.longitudinal"
    if "freezeout.energy_density" in given:
        yield "freezeout.temperature"
    if "freezeout.temperature" in given:
        yield "freezeout.energy_density"
    if given.get("freezeout.method") == "integrate":
        yield from ("freezeout.correction", "freezeout.widths", "afterburner")
    if differs("afterburner.model") or given.get("freezeout.decays") is False:
        yield "afterburner"
