"""Find the names, the inputs and the results of one sentence."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from hydrotui.agent.claims.claim import UNKNOWN
from hydrotui.agent.claims.inputs import AXIS, Input, inputs
from hydrotui.agent.claims.labels import Labels, merged
from hydrotui.agent.claims.meaning import Lead, Source, words
from hydrotui.agent.claims.names import Keys, Mention, Names, lists
from hydrotui.agent.claims.numbers import Number, numbers_in

Kind = Literal["quantity", "species", "variant", "class", "place"]

_EDGE = r"(-?\d+(?:\.\d+)?)"
_BIN = re.compile(rf"{_EDGE} ?(?:< ?(?:pT|eta|y) ?<|(?:[-~]|to)(?= ?[\d.]+ GeV)) ?{_EDGE}")
_WITHOUT = re.compile(
    r"\bwithout(?: it)?(?= ?[,.;:)]|$)|\b[Ii]ts (?:removal|absence)|\b[Ww]ithout it\b|\b[Rr]emoving it"
)
_ONE_OF_TWO = words(r"the (?:(?P<first>former)|latter)")


@dataclass(frozen=True)
class Scope:
    """This is what the text above a sentence is about, which holds wherever the sentence does not say."""

    about: Mapping[Kind, Mention] = field(default_factory=dict)
    lead: Lead = field(default_factory=Lead)
    source: Source = "model"

    @property
    def as_caption(self) -> "Scope":
        """This is the scope of what lies under the last sentence."""
        return replace(self, lead=Lead(" ".join(self.lead)))

    def without(self, *kinds: Kind) -> "Scope":
        return replace(self, about={kind: each for kind, each in self.about.items() if kind not in kinds})


class Sentence:
    """This is a sentence under a scope. `settings` has the variants that set each value, for "at eta/s = 0.16".

    In `masked` every name is blotted out by letters; in `words`, only those that would read as a ratio.
    """

    def __init__(self, text: str, names: Names, settings: Mapping[float, Keys], scope: Scope) -> None:
        self.text, self.names, self.scope = text, names, scope
        quantities, species = names.quantities_and_species(text)
        variants, classes = names.variants(text), names.classes(text)
        self.masked = _blotted(text, [*quantities, *species, *variants, *classes])
        free = [each for each in numbers_in(text) if self.masked[each.start] == text[each.start]]
        self.errors = dict(_with_errors(text, free))
        self.inputs = list(inputs(text, self.masked, [each for each, error in self.errors.items() if not error]))
        self.results = [each for each in self.errors if each not in {given.number for given in self.inputs}]
        variants += [
            Mention(each.start, each.number.end, (settings.get(each.number.value, frozenset([UNKNOWN])),))
            for each in self.inputs
            if re.match(r"eta ?/ ?s", each.name)
            or (each.number.value in settings and each.name and not AXIS.fullmatch(each.name))
        ]
        found: dict[Kind, list[Mention]] = {"quantity": quantities, "species": species, "variant": variants}
        found |= {"class": classes, "place": _places(text, self.inputs)}
        self.mentions = {
            kind: lists(text, sorted(each, key=_start), apart=kind == "variant") for kind, each in found.items()
        }
        self._refer_back(names.all_variants)
        given = [Mention(each.start, each.number.end, ()) for each in self.inputs]
        self.labels = Labels(_blotted(self.masked, given), self.results)
        quotients = [each for each in quantities if re.search("/|ratio", text[each.start : each.end])]
        self.words = _blotted(text, [*quotients, *(Mention(each.start, each.number.start, ()) for each in self.inputs)])
        self.without_variants = _blotted(text, variants)

    def _refer_back(self, all_variants: Keys) -> None:
        """Add the mentions of "without it" and "the latter"."""

        def earlier(kind: Kind, place: int) -> list[Keys]:
            whole = merged([each for each in self.mentions[kind] if each.end <= place]) or self.scope.about.get(kind)
            return list(whole.items) if whole else []

        for found in _WITHOUT.finditer(self.text):
            if (named := earlier("variant", found.start())) and (others := all_variants - named[-1]):
                self.mentions["variant"].append(Mention(*found.span(), (others,)))
        for found in _ONE_OF_TWO.finditer(self.text):
            kinds: tuple[Kind, ...] = ("class", "variant", "species")
            if kind := next((each for each in kinds if len(earlier(each, found.start())) == 2), None):
                self.mentions[kind].append(Mention(*found.span(), (earlier(kind, found.start())[not found["first"]],)))
        for mentions in self.mentions.values():
            mentions.sort(key=_start)


def _start(mention: Mention) -> int:
    return mention.start


def _places(text: str, given: Sequence[Input]) -> list[Mention]:
    """Find the places on a curve that a sentence names."""
    found, places = [], [each for each in given if each.is_place]
    for each in places:
        value = each.number.value / each.number.scale_from("GeV")
        values = [value, -value] if each.name.startswith(("|", "!")) else [value]
        found.append(Mention(each.start, each.number.end, (frozenset(map(str, values)),)))
    for edges in _BIN.finditer(text) if re.search(r"\bbins?\b", text) else ():
        found.append(Mention(*edges.span(), (frozenset([str((float(edges[1]) + float(edges[2])) / 2)]),)))
    if any("y" in each.name or "eta" in each.name for each in places):
        found += [Mention(*each.span(), (frozenset(["0"]),)) for each in re.finditer("mid-?rapidity", text)]
    return found


def _blotted(text: str, mentions: Sequence[Mention]) -> str:
    """Put letters in the place of each mention, but leave a "without" that it begins with."""
    for each in mentions:
        start = each.start + len("without ") if text.startswith("without ", each.start) else each.start
        text = text[:start] + "x" * (each.end - start) + text[each.end :]
    return text


def _with_errors(text: str, numbers: list[Number]) -> Iterator[tuple[Number, Number | None]]:
    while numbers:
        number = numbers.pop(0)
        if numbers and text[: numbers[0].start].rstrip().endswith("±") and numbers[0].start - number.end < 4:
            error = numbers.pop(0)
            yield replace(number, end=max(number.end, error.end), unit=number.unit or error.unit), error
        else:
            yield number, None
