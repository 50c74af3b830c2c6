"""Make a claim of each number of a sentence, from what it is of and what kind of number it is."""

import re
from collections.abc import Iterator
from dataclasses import replace

from hydrotui.agent.claims import meaning
from hydrotui.agent.claims.claim import CITED, UNKNOWN, Claim
from hydrotui.agent.claims.labels import ABOVE
from hydrotui.agent.claims.meaning import LOOK_BACK, words
from hydrotui.agent.claims.numbers import Number
from hydrotui.agent.claims.sentence import Kind, Sentence
from hydrotui.agent.claims.subjects import EQUALS, OF_OBSERVABLES, Subjects
from hydrotui.sessions.events import Part

_WHERE: tuple[Kind, ...] = ("variant", "class", "place")
_PRECISION = words(r"errors?|uncertaint\w+|precis\w+|accura\w+")
_PROPOSAL = words(r"try|suggest\w*|propos\w+|could|would|next|recommend\w*|shall|plan")
_CURVE = re.compile(r"\w\((?:pT|eta|y)\)|\b(?:bins?|curves?|peaks?|differential|spectr\w+|(?:low|high)[ -]pT)\b", re.I)
_ROUGHLY = re.compile(r"(?:about|roughly|around|nearly|almost|some|approximately|[~≈]) ?$", re.IGNORECASE)
_IS_VALUE = re.compile(rf"(?: (?:of|in|for|with) (?:the )?x+(?: variant| run| class)?)*{EQUALS.pattern}")
_BOUND = re.compile(
    r"\b(?:(?P<upper>within|(?:less|better|no more) than|at most|under|below)|more than|at least|over|exceed\w*) $"
)


def statements(sentence: Sentence, subjects: Subjects) -> Iterator[Claim]:
    for number in sentence.errors:
        claim = (_result if number in sentence.results else _input)(number, sentence, subjects)
        yield replace(claim, cited=sentence.text[: number.start].rstrip("(").endswith(CITED))


def _input(number: Number, sentence: Sentence, subjects: Subjects) -> Claim:
    is_chosen = any(each.number == number and each.is_place and each.name for each in sentence.inputs)
    claim = Claim(number, setting=True, proposed=is_chosen or bool(_PROPOSAL.search(sentence.text)))
    if number.unit not in ("GeV", "MeV"):
        return claim
    parts: set[Part] = {"value", "as_measured"}  # "at 0.7 GeV" may also be a mean pT
    if meaning.DATA.search(sentence.text, 0, number.start):
        parts.add("measured")
    return replace(claim, observables=subjects.nearby(), parts=frozenset(parts))


def _result(number: Number, sentence: Sentence, subjects: Subjects) -> Claim:
    text, labels, scope, error = sentence.text, sentence.labels, sentence.scope, sentence.errors[number]
    found, observables = subjects.found[number], subjects.observables(number)
    variants, classes, places = (found[kind].keys if kind in found else frozenset() for kind in _WHERE)
    names = [found[kind] for kind in OF_OBSERVABLES if kind in found and found[kind].start != ABOVE]
    is_value = any(
        _IS_VALUE.fullmatch(sentence.masked, each.end, number.start) for each in names if each.end <= number.start
    )
    counts = any(each.start == number.end + 1 for each in names)  # as in "300 pions"
    labelled = any(text[number.end : found[kind].start] in (" in ", " for ") for kind in _WHERE if kind in found)
    source = meaning.source(sentence.words, number, labels, sentence.mentions["variant"], scope.source)
    parts = meaning.parts(sentence.words, number, labels, source, scope.lead, is_value or counts)
    is_result = error or number.sign or number.unit == "sigma" or parts == {"pull"} or places
    before = text[max(number.start - LOOK_BACK, 0) : number.start]
    bound = _BOUND.search(before) if number.unit in ("%", "sigma") and not error else None
    return Claim(
        number,
        error,
        observables=observables,
        nearby=subjects.nearby(),
        variants=frozenset() if UNKNOWN in variants else variants,
        compared=subjects.compared(number),
        references=subjects.references(number),
        classes=classes,
        runs=frozenset(re.findall(r"runs/\d+", text)),
        parts=frozenset(parts),
        direction=meaning.direction(sentence.without_variants, number, labels),
        positions=tuple(map(float, places)),
        named=bool(names),
        is_value=is_value,
        equated=bool((names and (number.unit or is_value or counts or labelled)) or (observables and is_result)),
        of_data=source == "data",
        precision=bool(_PRECISION.search(text) or before.rstrip().endswith("±")),
        on_curve=bool(_CURVE.search(" ".join([*scope.lead, text]))),
        rough=bool(_ROUGHLY.search(before)),
        bound=None if bound is None else "upper" if bound["upper"] else "lower",
    )
