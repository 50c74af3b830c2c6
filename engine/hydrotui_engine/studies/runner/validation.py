"""Tiers 2 to 4 of a variant are judged on its first events, which count as production events."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from hydrotui_engine.errors import HydrotuiError
from hydrotui_engine.events import Diagnostics, Event
from hydrotui_engine.machine.files import read_json, write_json
from hydrotui_engine.observables import Analysis, Ensemble
from hydrotui_engine.physics import Physics
from hydrotui_engine.studies.runner.pool import Pool
from hydrotui_engine.studies.runner.tasks import ProduceAndDraw, has_hadrons
from hydrotui_engine.studies.storage.layout import VariantFiles, log
from hydrotui_engine.studies.storage.status import Frozen, Outcome, Tier, tier

ENERGY_BALANCE, BARYON_BALANCE = 0.03, 0.03
TOTAL_ENERGY_BALANCE = 0.05  # cosh(eta_s) weighs the sharp ends of the fireball, where the grid errs the most
LOST_SHARE = 0.03  # of the energy or the net baryons, in matter too thin even for the corona
EDGE_DISTANCE = 1.0  # fm
REGULATED_SHARE, NOTABLE_REGULATED_SHARE = 0.25, 0.05
SHEAR_INVERSE_REYNOLDS, BULK_INVERSE_REYNOLDS = 0.6, 1.0  # at the second, the surface as a whole has no pressure
KNUDSEN = 2.0
MISSED_MOMENTUM = 0.05
HADRON_ENERGY = 0.05  # beyond three times the noise of sampling
MEMORY = 4.0  # fm of hydro: a surface that ends sooner after free streaming lies mostly where its stresses still relax
VALIDATION_EVENTS = 3  # events asked, when the first fails or is outside a limit


class Validation(Frozen):
    tiers: tuple[Tier, Tier, Tier, Tier] = (tier(1), tier(2), tier(3), tier(4))

    @property
    def passed(self) -> bool:
        return all(each.outcome == "passed" for each in self.tiers)


def read_validation(files: VariantFiles) -> Validation:
    return read_json(files.validation, Validation) or Validation()


class TierLog:
    """The log writes each tier of a variant to its folder as it happens."""

    def __init__(self, variant: str, files: VariantFiles, environment: Tier) -> None:
        self._variant, self._files = variant, files
        self._tiers = [environment, tier(2), tier(3), tier(4)]

    def note(self, number: int, outcome: Outcome, evidence: str) -> bool:
        self._tiers[number - 1] = tier(number, outcome, evidence)
        if outcome != "running":
            log(f"{self._variant}: {self._tiers[number - 1]}")
        self._files.folder.mkdir(parents=True, exist_ok=True)
        write_json(self._files.validation, Validation.model_validate({"tiers": self._tiers}))
        return outcome == "passed"


@dataclass(frozen=True)
class _Candidate:
    event: Event  # as read back from the disk
    figure: Path | str  # or why there is none


def validate(task: Callable[[int], ProduceAndDraw], events: int, at_once: int, pool: Pool, tiers: TierLog) -> bool:
    """Return whether production may start. The events are run anew: a file found in the folder proves nothing."""
    candidates = _candidates(task, events, at_once, pool)
    first = _first_output(candidates, tiers)
    analysis, physics = task(0).analysis, task(0).physics
    return bool(first and _observable(first, analysis, tiers) and _physics(first.event, candidates, physics, tiers))


def breaches(diagnostics: Diagnostics) -> dict[str, str]:
    """Return each limit of tier 4 that an event is outside of, with the remedy.

    A NaN of the hydro is outside. One of the surface or the hadrons was not measured.
    """
    found = {}
    if not abs(diagnostics.energy_balance) <= ENERGY_BALANCE:
        found[f"energy balance within {ENERGY_BALANCE:.0%}"] = "use a smaller hydro.step or hydro.eta_step"
    found |= _unbalanced(diagnostics)
    if not diagnostics.edge_distance >= EDGE_DISTANCE:
        found[f"hot matter at least {EDGE_DISTANCE:g} fm from the edge"] = "check the initial state's extent"
    if not diagnostics.regulated_share < REGULATED_SHARE:
        found[f"regulated share below {REGULATED_SHARE:.0%}"] = "lower the viscosities, or start at a later tau0"
    if diagnostics.shear_inverse_reynolds > SHEAR_INVERSE_REYNOLDS:
        found[f"shear inverse Reynolds number below {SHEAR_INVERSE_REYNOLDS:g}"] = "lower hydro.shear"
    if diagnostics.knudsen > KNUDSEN:
        found[f"shear relaxation time below {KNUDSEN:g} lifetimes"] = "lower hydro.shear"
    if diagnostics.bulk_inverse_reynolds > BULK_INVERSE_REYNOLDS:
        found[f"bulk inverse Reynolds number below {BULK_INVERSE_REYNOLDS:g}"] = "lower hydro.bulk"
    if diagnostics.missed_momentum > MISSED_MOMENTUM:
        found[f"under {MISSED_MOMENTUM:.0%} of the four-momentum missed by the hadrons"] = (
            'sample with freezeout.correction = "pratt_torrieri", or lower hydro.bulk'
        )
    if abs(diagnostics.hadron_energy_balance) > HADRON_ENERGY + 3 * diagnostics.hadron_energy_error:
        found[f"energy of the hadrons within {HADRON_ENERGY:.0%} of the surface's"] = (
            "use a hydro.eos that is the hadron gas at freezeout.temperature, or lower hydro.bulk"
        )
    if diagnostics.charge_change > 0:
        found["baryon number, strangeness and charge kept by the afterburner"] = "run hydrotui verify on this back end"
    return found


def _unbalanced(diagnostics: Diagnostics) -> dict[str, str]:
    """Return the breaches of the total energy and the net baryons, on their way from the initial state to hadrons."""
    found, finer = {}, "use a smaller hydro.eta_step or hydro.step"
    if abs(diagnostics.start_energy_balance) > ENERGY_BALANCE:
        found[f"energy of the fluid within {ENERGY_BALANCE:.0%} of the initial state's"] = finer
    if abs(diagnostics.start_baryon_balance) > BARYON_BALANCE:
        found[f"net baryons of the fluid within {BARYON_BALANCE:.0%} of the initial state's"] = finer
    if abs(diagnostics.total_energy_balance) > TOTAL_ENERGY_BALANCE:
        found[f"total energy balance within {TOTAL_ENERGY_BALANCE:.0%}"] = finer
    if abs(diagnostics.baryon_balance) > BARYON_BALANCE:
        found[f"net baryon balance within {BARYON_BALANCE:.0%}"] = finer
    if abs(diagnostics.hadron_baryon_balance) > BARYON_BALANCE + 3 * diagnostics.hadron_baryon_error:
        found[f"net baryons of the hadrons within {BARYON_BALANCE:.0%} of the surface's"] = (
            "lower hydro.diffusion.coefficient or the viscosities"
        )
    is_much_lost = diagnostics.lost_energy_share > LOST_SHARE or abs(diagnostics.lost_baryon_share) > LOST_SHARE
    if diagnostics.corona_share >= 0 and is_much_lost:
        found[f"under {LOST_SHARE:.0%} of the energy and net baryons too thin to make hadrons"] = (
            "start the hydro earlier"
        )
    return found


def blocking(diagnostics: Diagnostics, physics: Physics) -> dict[str, str]:
    """Return the breaches that stop a study.

    Free streaming ends with sqrt(pi:pi) above 0.4 e, which is 2.4 P at freeze-out, and with Pi near P. At usual
    viscosities a short-lived event keeps enough of that to miss the limits on its stresses, so those are left to the
    results, which count it. The relaxation time owes nothing to the start, and still stops too large a viscosity.
    """
    if physics.starts_moving and diagnostics.lifetime - diagnostics.tau_start < MEMORY:
        diagnostics = replace(diagnostics, shear_inverse_reynolds=math.nan, bulk_inverse_reynolds=math.nan)
    return breaches(diagnostics)


def _had_fluid(event: Event) -> bool:
    """Return whether some of an event's hadrons came from the hydro, and not all from the corona."""
    health = event.diagnostics
    return has_hadrons(event) and not (health.corona_share >= 0 and health.lifetime <= health.tau_start)


def _candidates(task: Callable[[int], ProduceAndDraw], events: int, at_once: int, pool: Pool) -> Iterator[_Candidate]:
    for start in range(0, events, at_once):
        for record, figure in pool.map(map(task, range(start, min(start + at_once, events)))):
            (event,) = record.read(record.indices)
            yield _Candidate(event, figure)


def _first_output(candidates: Iterator[_Candidate], tiers: TierLog) -> _Candidate | None:
    failed: list[Event] = []
    empty = 0
    for candidate in candidates:
        event = candidate.event
        if _had_fluid(event):
            earlier = f"; {len(failed)} failed before it ({failed[0].failure})" if failed else ""
            earlier += f"; {empty} before it had no hot matter" if empty else ""
            span = f"from tau = {event.diagnostics.tau_start:.3g} to {event.diagnostics.lifetime:.3g} fm"
            tiers.note(
                2, "passed", f"event {event.index} ran {span}, and its hadrons were stored and read back{earlier}"
            )
            return candidate
        failed += [event] if event.failure else []
        empty += event.failure is None
        if len(failed) == VALIDATION_EVENTS:
            break
    if failed:
        tiers.note(2, "failed", f"{len(failed)} of {len(failed) + empty} events failed: {failed[0].failure}")
    else:
        advice = "Raise the normalisation, or choose a more central class."
        tiers.note(2, "failed", f"no event of {empty} had matter above the freeze-out temperature. {advice}")
    return None


def _observable(candidate: _Candidate, analysis: Analysis, tiers: TierLog) -> bool:
    event, figure = candidate.event, candidate.figure
    try:
        ensemble = Ensemble(analysis)
        ensemble.add(event)
        observables = ensemble.summary().observables
    except HydrotuiError as error:
        return tiers.note(3, "failed", str(error))
    dnch_deta, mean_pt = observables["dnch_deta"].value, observables["mean_pt"].value
    if dnch_deta is None or not math.isfinite(dnch_deta):
        return tiers.note(3, "failed", f"event {event.index} has no finite dNch/deta")
    if isinstance(figure, str):
        return tiers.note(3, "failed", f"event {event.index} could not be drawn: {figure}")
    measured = f"dNch/deta = {dnch_deta:.4g}" + (f", mean pT = {mean_pt:.3f} GeV" if mean_pt else "")
    return tiers.note(3, "passed", f"event {event.index}: {measured}; drawn in {Path(*figure.parts[-3:])}")


def _physics(first: Event, candidates: Iterator[_Candidate], physics: Physics, tiers: TierLog) -> bool:
    """Judge tier 4: the first event is within the limits, or else the next two both are."""
    outside = blocking(first.diagnostics, physics)
    if not outside:
        return tiers.note(4, "passed", _health(first) + _unrelaxed(first))
    tiers.note(4, "running", f"{_health(first)}: outside the limits, so the next two events decide")
    judged = [first]
    for candidate in candidates:
        if candidate.event.failure:
            break
        if _had_fluid(candidate.event):
            judged.append(candidate.event)
            if blocking(candidate.event.diagnostics, physics):
                break
            if len(judged) == VALIDATION_EVENTS:
                exception = f"event {first.index} missed {' and '.join(outside)}, which the next two met"
                return tiers.note(4, "passed", f"{_health(judged[1])}{_unrelaxed(judged[1])}; {exception}")
    needs = "; ".join(f"needs {limit}: {remedy}" for limit, remedy in outside.items())
    return tiers.note(4, "failed", f"{'; '.join(map(_health, judged))}. It {needs}.")


def _unrelaxed(event: Event) -> str:
    """Return what must be said of an event that passed only as `blocking` allows."""
    missed = " and ".join(breaches(event.diagnostics))
    cause = (
        "it froze out before the stresses of free streaming had relaxed, so its hadrons rest on the viscous correction"
    )
    return f"; it missed {missed}: {cause}" if missed else ""


def _health(event: Event) -> str:
    health = event.diagnostics
    notable = " (enough to bear on the results)" if health.regulated_share > NOTABLE_REGULATED_SHARE else ""
    kept = "changed" if health.charge_change else "kept"
    cascade = f"; {health.collisions:.2f} collisions a hadron, charges {kept}" if health.collisions >= 0 else ""
    regrids = " (run again on a larger grid)" if health.regrids else ""
    missed = f", and {health.missed_momentum:.1%} of the four-momentum missed" if health.missed_momentum > 0 else ""
    return (
        f"event {event.index}: energy balance {health.energy_balance:+.2%}, "
        f"hot matter {health.edge_distance:.1f} fm from the edge{regrids}, "
        f"viscous stress regulated in {health.regulated_share:.1%} of the hot four-volume{notable}; "
        f"on the surface, inverse Reynolds numbers {health.shear_inverse_reynolds:.2f} (shear) and "
        f"{health.bulk_inverse_reynolds:.2f} (bulk), negative pressure on {health.negative_pressure_share:.1%}; "
        f"energy of the hadrons {health.hadron_energy_balance:+.1%}{missed}{cascade}{_conservation(health)}"
    )


def _conservation(health: Diagnostics) -> str:
    """Return the balances of the total energy and the net baryons, step by step, as far as they were measured."""

    def clause(title: str, parts: dict[str, float]) -> str:
        measured = [text.format(value) for text, value in parts.items() if not math.isnan(value)]
        return f"; {title} {', '.join(measured)}" if measured else ""

    into, through, lost = "{:+.2%} into the fluid", "{:+.2%} through the surface", "{:.1%} too cold to make hadrons"
    energy = {
        into: health.start_energy_balance,
        through: health.total_energy_balance,
        "{:.1%} in the corona": health.corona_share,
        lost: health.lost_energy_share,
    }
    baryons = {
        into: health.start_baryon_balance,
        through: health.baryon_balance,
        lost: health.lost_baryon_share,
        f"{{:+.1%}} (noise {health.hadron_baryon_error:.1%}) into the hadrons": health.hadron_baryon_balance,
    }
    return clause("total energy", energy) + clause("net baryons", baryons)
