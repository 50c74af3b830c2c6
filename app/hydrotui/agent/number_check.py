"""Check each measured-looking number of an answer against the quantity that its sentence names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from hydrotui.agent.claims.claim import UNKNOWN, Claim
from hydrotui.agent.claims.evidence import Evidence, Written
from hydrotui.agent.claims.names import family_and_class
from hydrotui.agent.claims.numbers import Number, numbers_in, plain
from hydrotui.agent.claims.reading import read_claims
from hydrotui.sessions.events import Event, NamedResult, Part

_SLACK = 1.1  # half units of the last digit: the model rounds what a tool has already rounded
_OF_A_PAIR = ("difference", "ratio", "change", "sigma")
_SIGNED = ("difference", "change", "excess", "pull")
_ALL_PARTS = frozenset(get_args(Part))
_PURE = ("ratio", "over_data", "pull", "sigma")
_IN_PERCENT = ("change", "excess")


@dataclass(frozen=True)
class Doubt:
    number: Number
    claim: Claim


def doubts(answer: str, evidence: Evidence) -> list[Doubt]:
    """List what the evidence does not bear out. A whole number below 100 is a count, unless it is given as a result."""
    found = []
    for claim in read_claims(answer, evidence.names, evidence.settings):
        number, error = claim.number, claim.error
        if claim.cited and not claim.is_value:
            continue
        if claim.cited:  # code printed it, so only the name before it can be wrong
            claim = Claim(number, error, claim.observables, parts=_ALL_PARTS, on_curve=True, named=True, equated=True)
        is_result = (number.size >= 10 and (claim.equated or claim.positions)) or (
            number.unit == "sigma" and claim.named
        )
        if claim.proposed or not (number.looks_measured or is_result):
            continue
        if number.unit == "sigma" and not number.looks_measured and number.size <= 3:  # a threshold: "within 2 sigma"
            continue
        if not _borne_out(claim, evidence):
            if error is None or not _borne_out(replace(claim, error=None), evidence):
                found.append(Doubt(number, claim))
            if error:
                found.append(Doubt(error, claim))
    return found


def untraced_numbers(answer: str, events: Sequence[Event]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.number.written for each in doubts(answer, Evidence(events))))


def sourceless_numbers(answer: str, events: Sequence[Event]) -> tuple[str, ...]:
    """List the untraced numbers that are in no text of the session, under any name. Every release marks these."""
    texts = "\n".join(getattr(event, "text", "") for event in events if event.kind != "model_reply")
    readings = numbers_in(plain(f"{texts}\n{texts.replace(',', ', ')}"))
    anywhere = [Written(each, "arithmetic", frozenset(), frozenset()) for each in readings]
    numbers = (each.number for each in doubts(answer, Evidence(events)) if each.number.looks_measured)
    return tuple(dict.fromkeys(n.written for n in numbers if not any(each.bears_out(n) for each in anywhere)))


def untraced_note(numbers: Sequence[str]) -> str:
    return f"Untraced (no result of that name, and not yours): {', '.join(numbers)}" if numbers else ""


def _borne_out(claim: Claim, evidence: Evidence) -> bool:
    if claim.parts:
        results = evidence.results if claim.observables else evidence.shown
        if any(claim.positions):  # away from 0, only a bin will do, if the curve was read
            results = [each for each in results if each.bin or each.family not in evidence.curves]
        results = [each for each in results if is_about(claim, each)]
        if any(_states(claim, result) for result in results) or _is_bounded(claim, results):
            return True
    texts = [each for each in evidence.written if _may_quote(claim, each)]
    return all(any(each.bears_out(number) for each in texts) for number in (claim.number, claim.error) if number)


def is_about(claim: Claim, result: NamedResult) -> bool:
    """Say whether a result is of the claim's observable, class and run, and at its place on a curve."""
    if edges := result.bin:
        in_bin = any(edges[0] <= x <= edges[1] for x in claim.positions)
        if not (in_bin if claim.positions else claim.on_curve):
            return False
    if claim.classes and family_and_class(result.variant)[1] not in ("", *claim.classes):
        return False
    return result.family in (claim.observables or [result.family]) and result.run in (claim.runs or [result.run])


def _states(claim: Claim, result: NamedResult) -> bool:
    number = claim.number
    if claim.rough and number.size >= 10 and number.rounding == 0.5 and number.size % 5 == 0:
        number = replace(
            number, rounding=min(2.5 if number.size % 10 else 5.0, number.size / 10)
        )  # "about 30%" may be 28%
    in_percent: tuple[str, ...] = _IN_PERCENT
    if result.unit == number.unit == "%":  # the observable is itself a percentage
        claim, in_percent = replace(claim, parts=claim.parts | {"value"}), (*_IN_PERCENT, "value", "difference")
    for part, value, error in _readings(claim, result):
        scale = 100.0 if number.unit == "%" and part not in in_percent else number.scale_from(result.unit)
        if number.unit.endswith("eV") and (part in _PURE or not result.unit):
            continue
        if scale == 100 and result.unit and part not in ("ratio", "over_data"):
            continue
        if part in _SIGNED and not number.sign and claim.direction * value < 0:
            continue
        # A significance is printed rounded down.
        if number.rounds(value * scale, _SLACK) or (part == "sigma" and 0 <= value - number.size < 2 * number.rounding):
            if claim.error is None or (error is not None and claim.error.rounds(error * scale, _SLACK)):
                return True
        elif claim.precision and error and value and not claim.error:
            relative = number.unit == "%" and part not in _IN_PERCENT
            if number.rounds(100 * error / abs(value) if relative else error * scale, _SLACK):
                return True
    return False


def _is_bounded(claim: Claim, results: Sequence[NamedResult]) -> bool:
    """Say whether all results keep an upper bound, or one passes a lower bound by less than a factor of 2."""
    kinds = _IN_PERCENT if claim.number.unit == "%" else ("pull", "sigma")
    sizes = [abs(value) for each in results for part, value, _ in _readings(claim, each) if part in kinds]
    if claim.bound == "upper":
        return bool(sizes) and max(sizes) <= claim.number.size
    return claim.bound == "lower" and any(claim.number.size <= each < 2 * claim.number.size for each in sizes)


def _readings(claim: Claim, result: NamedResult) -> Iterator[tuple[Part, float, float | None]]:
    """List the parts of a result that the claim may mean, and a comparison also the other way round."""
    variant, reference = (family_and_class(name)[0] for name in (result.variant, result.reference))
    others = claim.compared - {reference}
    about_others = reference and others and others.isdisjoint({variant, UNKNOWN})
    for part, (value, error) in result.parts.items():
        if about_others and part != "measured" and (part in _OF_A_PAIR or variant not in claim.variants):
            continue
        if part not in claim.parts and not (claim.precision and part == "value"):
            continue
        if part not in _OF_A_PAIR:
            if part == "measured" or variant in (claim.variants or [variant]):
                yield part, value, error
            continue
        against = reference in claim.variants
        if claim.references and claim.references.isdisjoint({reference, UNKNOWN, variant if against else ""}):
            continue
        if not claim.variants or variant in claim.variants or against:
            yield part, value, error
        if against:
            ratio, ratio_error = result.parts.get("ratio", (0.0, None))
            if part == "difference":
                yield part, -value, error
            elif ratio and part != "sigma":
                scale, offset = (100, 1) if part == "change" else (1, 0)
                yield part, scale * (1 / ratio - offset), ratio_error and scale * ratio_error / ratio**2


def _may_quote(claim: Claim, source: Written) -> bool:
    """Say whether a number in some text can be what the claim says that it is."""
    if claim.setting:
        return source.number.unit != "%" or claim.number.unit == "%"
    if source.origin == "setting" or (source.origin == "fetched" and claim.variants):  # no paper has our variants
        return False
    if source.in_range:
        return not claim.observables
    if source.origin == "arithmetic":
        derived = claim.number.unit in ("%", "sigma") or claim.parts & {"difference", "ratio"} or not claim.equated
        about = not claim.observables or not source.line or claim.observables & source.line
        combines = all(each & claim.nearby for each in source.inputs)
        return bool(about and (not claim.named or (derived and combines)))
    if claim.number.unit == "%" and source.number.unit != "%" and not (claim.observables & source.line):
        return False  # among many numbers, some fraction rounds to any percentage
    if not claim.observables or claim.observables & source.line:
        return True
    if source.line:
        return not claim.named
    printed = source.origin != "input" and source.number.looks_measured  # as by a script
    return not claim.equated or (printed and (not source.text or bool(claim.observables & source.text)))
