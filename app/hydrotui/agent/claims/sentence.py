"""Read what each number of one sentence is said to be: of which observable, variant and class, and which part."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from hydrotui.agent.claims import meaning
from hydrotui.agent.claims.claim import CITED, UNKNOWN, Claim
from hydrotui.agent.claims.inputs import Input, inputs
from hydrotui.agent.claims.labels import ABOVE, CONTRAST, Labels, merged
from hydrotui.agent.claims.meaning import LOOK_BACK, Lead, Source, is_object, words
from hydrotui.agent.claims.names import ANY_SPECIES, OF_SPECIES, Keys, Mention, Names, lists, observable
from hydrotui.agent.claims.numbers import Number, numbers_in
from hydrotui.sessions.events import Part

Kind = Literal["quantity", "species", "variant", "class", "place"]

_CHARGED = Mention(ABOVE, ABOVE, (frozenset([""]),))
_PRECISION = words(r"errors?|uncertaint\w+|precis\w+|accura\w+")
_PROPOSAL = words(r"try|suggest\w*|propos\w+|could|would|next|recommend\w*|shall|plan")
_CURVE = re.compile(r"\w\((?:pT|eta|y)\)|\b(?:bins?|curves?|peaks?|differential|spectr\w+|(?:low|high)[ -]pT)\b", re.I)
_GENERAL = words(r"others?|each|every|all|both|either|variants|without|when|if|visco\w+|z?eta/s|^\w+ing")
_ROUGHLY = re.compile(r"(?:about|roughly|around|nearly|almost|some|approximately|[~≈]) ?$", re.IGNORECASE)
_EQUALS = re.compile(rf"(?:'s)?[ (]*(?:\[\w+\] ?)?(?:[=≈:]|is|was|of|are)? ?(?:about |only )?[({CITED}]*")
_IS_VALUE = re.compile(rf"(?: (?:of|in|for|with) (?:the )?x+(?: variant| run| class)?)*{_EQUALS.pattern}")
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
    """`settings` has the variants that set each value, for "at eta/s = 0.16"."""

    def __init__(self, text: str, names: Names, settings: Mapping[float, Keys], scope: Scope) -> None:
        self._text, self._scope = text, scope
        quantities, species = names.quantities_and_species(text)
        variants, classes = names.variants(text), names.classes(text)
        self._masked = _blotted(text, [*quantities, *species, *variants, *classes])
        free = [each for each in numbers_in(text) if self._masked[each.start] == text[each.start]]
        self._errors = dict(_with_errors(text, free))
        self._inputs = list(inputs(text, self._masked, [each for each, error in self._errors.items() if not error]))
        self._results = [each for each in self._errors if each not in {given.number for given in self._inputs}]
        variants += [
            Mention(each.start, each.number.end, (settings.get(each.number.value, frozenset([UNKNOWN])),))
            for each in self._inputs
            if each.number.value in settings or re.match(r"eta ?/ ?s", each.name)
        ]
        found: dict[Kind, list[Mention]] = {"quantity": quantities, "species": species, "variant": variants}
        found |= {"class": classes, "place": _places(text, self._inputs)}
        self._mentions = {kind: lists(text, sorted(each, key=_start)) for kind, each in found.items()}
        self._refer_back(names.all_variants)
        given = [Mention(each.start, each.number.end, ()) for each in self._inputs]
        self._labels = Labels(_blotted(self._masked, given), self._results)

    @property
    def scope(self) -> Scope:
        """This is what the sentence leaves for the next."""
        about = dict(self._scope.without("place").about)
        if self._mentions["quantity"] and "species" in about:  # it may have gone back to charged hadrons
            about["species"] = replace(_CHARGED, items=(about["species"].keys | _CHARGED.keys,))
        for kind, mentions in self._mentions.items():
            if kind != "place" and (whole := merged(mentions)):
                about[kind] = whole
        if _GENERAL.search(self._text) and (self._results or not self._mentions["variant"]):
            about.pop("variant", None)
        if len(self._mentions["quantity"]) > 1 and self._mentions["species"]:  # not all need be the species'
            about["species"] = replace(_CHARGED, items=(about["species"].keys | _CHARGED.keys,))
        data = [each for each in meaning.DATA.finditer(self._text) if not is_object(self._text, each.start())]
        ours = meaning.MODEL.search(self._text) or self._mentions["variant"]
        return Scope(
            about, Lead(self._scope.lead.caption, self._masked_words()), "either" if data and not ours else "model"
        )

    def claims(self) -> Iterator[Claim]:
        for number in self._errors:
            cited = self._text[: number.start].rstrip("(").endswith(CITED)
            if number in self._results:
                yield replace(self._result(number), cited=cited)
                continue
            either = Claim(number)
            if number.unit in ("GeV", "MeV"):  # "at 0.7 GeV" may be a place or a mean pT
                of_data = meaning.DATA.search(self._text, 0, number.start)
                parts: list[Part] = ["value", "as_measured", "measured"] if of_data else ["value", "as_measured"]
                either = Claim(number, observables=self._nearby(), parts=frozenset(parts))
            yield replace(either, setting=True, proposed=bool(_PROPOSAL.search(self._text)), cited=cited)

    def _refer_back(self, all_variants: Keys) -> None:
        """Add the mentions of "without it" and "the latter"."""

        def earlier(kind: Kind, place: int) -> list[Keys]:
            whole = merged([each for each in self._mentions[kind] if each.end <= place]) or self._scope.about.get(kind)
            return list(whole.items) if whole else []

        for found in _WITHOUT.finditer(self._text):
            if (named := earlier("variant", found.start())) and (others := all_variants - named[-1]):
                self._mentions["variant"].append(Mention(*found.span(), (others,)))
        for found in _ONE_OF_TWO.finditer(self._text):
            kinds: tuple[Kind, ...] = ("class", "variant", "species")
            if kind := next((each for each in kinds if len(earlier(each, found.start())) == 2), None):
                self._mentions[kind].append(Mention(*found.span(), (earlier(kind, found.start())[not found["first"]],)))
        for mentions in self._mentions.values():
            mentions.sort(key=_start)

    def _result(self, number: Number) -> Claim:
        text, labels, error = self._text, self._labels, self._errors[number]
        found = self._labels_of(number)
        keys = {kind: each.keys for kind, each in found.items()}
        names = [each for kind in _OBSERVABLE if (each := found.get(kind)) and each.start != ABOVE]
        leading = [each for each in names if each.end <= number.start]
        is_value = any(_IS_VALUE.fullmatch(self._masked, each.end, number.start) for each in leading)
        is_value = is_value or any(not text[number.end : each.start].strip() for each in names if each not in leading)
        words = self._masked_words()
        source = meaning.source(words, number, labels, self._mentions["variant"], self._scope.source)
        everyone = merged(self._mentions["variant"]) or self._above("variant")
        later = [each for each in self._mentions["variant"] if each.start > number.start]
        unnamed = "variant" not in found and any(not is_object(text, each.start) for each in later)
        return Claim(
            number,
            error,
            observables=self._observables_of(number, found.get("quantity"), found["species"]),
            nearby=self._nearby(),
            variants=keys.get("variant", frozenset()) if UNKNOWN not in keys.get("variant", ()) else frozenset(),
            compared=everyone.keys if everyone and not unnamed else frozenset(),
            classes=keys.get("class", frozenset()),
            runs=frozenset(re.findall(r"runs/\d+", text)),
            parts=frozenset(meaning.parts(words, number, labels, source, self._scope.lead, is_value)),
            direction=meaning.direction(text, number, labels),
            positions=tuple(map(float, keys.get("place", ()))),
            named=bool(names),
            is_value=is_value and bool(leading),
            equated=bool(names and (error or number.unit or is_value)),
            of_data=source == "data",
            precision=bool(_PRECISION.search(text) or text[: number.start].rstrip().endswith("±")),
            on_curve=bool(_CURVE.search(" ".join([*self._scope.lead, text]))),
            rough=bool(_ROUGHLY.search(text[max(number.start - LOOK_BACK, 0) : number.start])),
        )

    def _labels_of(self, number: Number) -> dict[Kind, Mention]:
        """Return a number's label of each kind. A list of names gives its own item, if it alone fits the series."""
        labels, found, fitting = self._labels, {}, {}
        for kind, mentions in self._mentions.items():
            label = self._variant(number) if kind == "variant" else labels.label(number, mentions, self._above(kind))
            if label:
                found[kind] = label
                if listed := labels.pairing(number, label, mentions):
                    fitting[kind] = replace(listed, start=label.start, end=label.end)
        stated = {kind: each for kind, each in fitting.items() if found[kind].joiner and each.start != ABOVE} or fitting
        for kind, listed in fitting.items():
            item = listed.items[labels.series(number).index(number)]
            found[kind] = replace(listed, items=(item,)) if list(stated) == [kind] else listed
        return found

    def _above(self, kind: Kind) -> Mention | None:
        if kind == "variant" and (self._mentions[kind] or _GENERAL.search(self._text)):
            return None
        return self._scope.about.get(kind, _CHARGED if kind == "species" else None)

    def _variant(self, number: Number) -> Mention | None:
        """A variant differs from other names in that sentences compare two, and often leave one unnamed."""
        text, labels, mentions = self._text, self._labels, self._mentions["variant"]
        if trailing := labels.trailing(number, mentions):
            return trailing
        last = labels.before(number, mentions)
        if last and _EQUALS.fullmatch(text, last.end, number.start):
            return last
        label = labels.label(
            number, [each for each in mentions if not is_object(text, each.start)], self._above("variant")
        )
        if label is None or labels.pairing(number, label, mentions):
            return label
        series = labels.series(number)
        if labels.joiner(number) == "→":
            return label if number is series[-1] and label.start != ABOVE else None
        compares = labels.joiner(number) == "other" and re.search("[a-z]", text[series[0].end : series[-1].start])
        if compares or re.search(r"\bfrom $", text[: number.start]):
            return None
        spent = labels.is_spent(label, number) or any(labels.trailing(n, mentions) is label for n in self._results)
        return None if spent and CONTRAST.search(text, max(label.end, 0), number.start) else label

    def _observables_of(self, number: Number, quantity: Mention | None, species: Mention) -> Keys:
        """Join a species and a quantity. If another number lies between the two, the earlier may no longer hold."""
        owners, quantities = species.keys, quantity.keys if quantity else frozenset()
        if species.start == ABOVE and quantity is None:
            return frozenset(each + key for each in owners for key in OF_SPECIES) if "" not in owners else frozenset()
        if quantity is None or self._is_stale(quantity, species):
            counted = quantity is None or quantity.start == ABOVE or not quantities & OF_SPECIES
            own = quantities - OF_SPECIES if species.start > number.start or "" in owners else frozenset()
            quantities = (quantities & OF_SPECIES) | own | ({"dndy"} if counted else set())
            quantities = frozenset(["mean_pt"]) if counted and number.unit.endswith("eV") else quantities
        elif self._is_stale(species, quantity) and not re.search(r"\b[Tt]heir \w* ?$", self._text[: quantity.start]):
            owners |= {""}
        if species.start == number.end + 1 and not number.unit:  # "300 pions"
            quantities = frozenset(["dndy"])
        if "dndy" in quantities and species is _CHARGED:
            owners = ANY_SPECIES
        return frozenset(observable(owner, each) for owner in owners for each in quantities)

    def _is_stale(self, earlier: Mention, later: Mention) -> bool:
        if earlier.start == ABOVE:
            return later.start != ABOVE
        return self._labels.has_number(earlier.end, later.start)

    def _nearby(self) -> Keys:
        quantities, species = (
            {key for each in (*self._mentions[kind], self._above(kind)) if each for key in each.keys}
            for kind in _OBSERVABLE
        )
        return frozenset(observable(owner, each) for owner in {"", *species} for each in {"dndy", *quantities})

    def _masked_words(self) -> str:
        """Return the sentence without the names that would read as a ratio or as a direction."""
        ratios = [each for each in self._mentions["quantity"] if not each.items[1:]]
        hidden = [each for each in ratios if re.search("/|ratio", self._text[each.start : each.end])]
        hidden += [Mention(each.start, each.number.start, ()) for each in self._inputs]
        return _blotted(self._text, hidden)


_OBSERVABLE: tuple[Kind, ...] = ("quantity", "species")


def _start(mention: Mention) -> int:
    return mention.start


def _places(text: str, given: Sequence[Input]) -> list[Mention]:
    """Find the places on a curve that a sentence names."""
    found, places = [], [each for each in given if each.is_place]
    for each in places:
        value = each.number.value / each.number.scale_from("GeV")
        values = [value, -value] if each.name.startswith(("|", "!")) else [value]
        found.append(Mention(each.start, each.number.end, (frozenset(map(str, values)),)))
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
