"""This module records how a variant stands to its tune, so that a folder can say so without the tune's file."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from hydrotui_engine.physics import Physics
from hydrotui_engine.stages.initial.species import SPECIES
from hydrotui_engine.tunes.file import Tune
from hydrotui_engine.tunes.library import PLAIN

_FREE = ("collision.", "hydro.dimensions", "freezeout.hadrons", "initial.eta_")  # no fit at midrapidity sets these
_WHOLES = ("initial", "preequilibrium", "afterburner")  # another model replaces all of such a table
_OPTIONAL = ("initial.longitudinal", "hydro.bulk", "hydro.diffusion")  # named as a whole where only one side has them


class TuneUse(BaseModel):
    """This names a variant's tune, and says where the variant leaves what was fitted."""

    model_config = ConfigDict(frozen=True)

    name: str = PLAIN
    source: str = ""
    fitted_to: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()  # the keys whose values are not the tune's
    outside: str = ""  # what of the collision the tune does not cover
    beyond_midrapidity: bool = False  # a boost-invariant fit is run in (3+1)D

    def sentences(self) -> list[str]:
        fit = f"fitted to {', '.join(self.fitted_to)}" if self.fitted_to else "fitted to no data"
        found = [f"The tune is {self.name}, {fit}" + (f" ({self.source})." if self.source and self.fitted_to else ".")]
        if self.changed:
            found.append(f"The study departs from {self.name} in {', '.join(self.changed)}.")
        if self.outside:
            found.append(f"{self.outside} is outside what {self.name} covers, so this is an extrapolation.")
        if self.beyond_midrapidity:
            found.append(f"The fit of {self.name} was boost invariant: nothing that depends on rapidity was fitted.")
        return found


def tune_use(tune: Tune, physics: Physics) -> TuneUse:
    if not tune.values:  # there is nothing to depart from
        return TuneUse(name=tune.name, source=tune.source)
    return TuneUse(
        name=tune.name,
        source=tune.source,
        fitted_to=tuple(dict.fromkeys(fit.system for fit in tune.fits)),
        changed=_changed(tune, physics),
        outside=_outside(tune, physics),
        beyond_midrapidity=physics.hydro.dimensions == 3 and {fit.dimensions for fit in tune.fits} == {2},
    )


def tune_sentences(uses: Sequence[TuneUse]) -> list[str]:
    """Return what there is to say of the tunes of a study's variants, each sentence once."""
    counts = Counter(sentence for use in uses for sentence in use.sentences())
    return [each if counts[each] == len(uses) else f"In some variants: {each}" for each in counts]


def _changed(tune: Tune, physics: Physics) -> tuple[str, ...]:
    theirs = tune.physics.model_copy(update={"collision": physics.collision})
    was, now = (_facts(each) for each in (theirs.with_norm_from(physics.collision.sqrt_s), physics))
    names = [name for name in now | was if was.get(name) != now.get(name) and not name.startswith(_FREE)]
    covered = [f"{table}." for table in _WHOLES if f"{table}.model" in names]
    if "initial.dnch_deta" in names:
        covered.append("initial.norm")
    if not theirs.nuclei_in_use:
        covered.append("nuclei.")
    for table in _OPTIONAL:
        if len({any(name.startswith(f"{table}.") for name in facts) for facts in (was, now)}) == 2:
            names, covered = [*names, table], [*covered, f"{table}."]
    return tuple(name for name in names if name.endswith(".model") or not name.startswith(tuple(covered)))


def _facts(physics: Physics) -> dict[str, object]:
    """Return the values of the keys, with a file known by its name alone."""
    files = {"hydro.eos": physics.hydro.eos, "initial.path": physics.initial.path}
    return physics.keys_until() | {name: Path(path).name for name, path in files.items() if path}


def _outside(tune: Tune, physics: Physics) -> str:
    covers, collision = tune.covers, physics.collision
    if physics.hydro.dimensions not in covers.dimensions:
        return f"hydro.dimensions = {physics.hydro.dimensions}"
    sizes = [_mass_number(name, physics) for name in (collision.projectile, collision.target)]
    too_small = covers.nucleons and all(sizes) and sum(sizes) < covers.nucleons
    if too_small or (covers.sqrt_s and not covers.sqrt_s[0] <= collision.sqrt_s <= covers.sqrt_s[1]):
        return f"{Path(collision.projectile).name}+{Path(collision.target).name} at {collision.sqrt_s:g} GeV"
    return ""


def _mass_number(name: str, physics: Physics) -> int:
    """Return the nucleons of a species, or 0 for configurations in a file, which is not opened here."""
    if name in physics.nuclei_in_use:
        return physics.nuclei_in_use[name].shape(name).mass_number
    return SPECIES[name].make().mass_number if name in SPECIES else 0
