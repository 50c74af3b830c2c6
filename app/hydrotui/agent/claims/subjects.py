"""Decide what each result of a sentence is of: its observable, variant, class and place on a curve."""

import re
from dataclasses import replace

from hydrotui.agent.claims import meaning
from hydrotui.agent.claims.claim import CITED
from hydrotui.agent.claims.labels import ABOVE, CONTRAST, merged
from hydrotui.agent.claims.meaning import Lead, is_object, words
from hydrotui.agent.claims.names import ANY_SPECIES, OF_SPECIES, Keys, Mention, observable
from hydrotui.agent.claims.numbers import Number
from hydrotui.agent.claims.sentence import Kind, Scope, Sentence

OF_OBSERVABLES: tuple[Kind, ...] = ("quantity", "species")
EQUALS = re.compile(rf"(?:'s)?[ (]*(?:\[\w+\] ?)?(?:[=≈:]|is|was|of|are)? ?(?:about |only )?[({CITED}]*")
_CHARGED = Mention(ABOVE, ABOVE, (frozenset([""]),))
_GENERAL = words(r"others?|each|every|all|both|either|variants|without|when|if|visco\w+|z?eta/s|^\w+ing")


class Subjects:
    """`found` has each result's label of each kind."""

    def __init__(self, sentence: Sentence) -> None:
        self._sentence = sentence
        self.found = {each: self._labels_of(each) for each in sentence.results}

    @property
    def next_scope(self) -> Scope:
        """This is what the sentence leaves for the next."""
        sentence, mentions = self._sentence, self._sentence.mentions
        about = dict(sentence.scope.without("place").about)
        for kind, own in mentions.items():
            used = [found[kind] for found in self.found.values() if kind in found and found[kind].start == ABOVE]
            if kind != "place" and own and (whole := merged([*used, *own])):
                about[kind] = whole
        if _GENERAL.search(sentence.text) and (sentence.results or not mentions["variant"]):
            about.pop("variant", None)
        # A quantity that has no species of its own may be that of charged hadrons again.
        if "species" in about and len(mentions["quantity"]) > (1 if mentions["species"] else 0):
            about["species"] = replace(_CHARGED, items=(about["species"].keys | _CHARGED.keys,))
        data = [each for each in meaning.DATA.finditer(sentence.text) if not is_object(sentence.text, each.start())]
        ours = meaning.MODEL.search(sentence.text) or mentions["variant"]
        return Scope(
            about, Lead(sentence.scope.lead.caption, sentence.words), "either" if data and not ours else "model"
        )

    def _labels_of(self, number: Number) -> dict[Kind, Mention]:
        """Return a number's label of each kind. A list of names gives its own item, if it alone fits the series."""
        labels, found, fitting = self._sentence.labels, {}, {}
        for kind, mentions in self._sentence.mentions.items():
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
        if kind == "variant" and (self._sentence.mentions[kind] or _GENERAL.search(self._sentence.text)):
            return None
        return self._sentence.scope.about.get(kind, _CHARGED if kind == "species" else None)

    def _variant(self, number: Number) -> Mention | None:
        """A variant differs from other names in that sentences compare two, and often leave one unnamed."""
        text, labels, mentions = self._sentence.text, self._sentence.labels, self._sentence.mentions["variant"]
        if trailing := labels.trailing(number, mentions):
            return trailing
        last = labels.before(number, mentions)
        divides = last and re.search(r"(?:/| -|minus|vs\.?) ?$", text[: last.start]) and "=" in text[last.end :]
        one_of_two = divides or (last and last.joiner) or labels.joiner(number) == "vs"
        if last and not one_of_two and EQUALS.fullmatch(text, last.end, number.start):
            return last
        subjects = [each for each in mentions if not is_object(text, each.start)]
        label = labels.label(number, subjects, self._above("variant"))
        if label is None or labels.pairing(number, label, mentions):
            return label
        series = labels.series(number)
        if label.joiner == "→":  # a change from one variant to another is the latter's
            return replace(label, items=label.items[-1:])
        if labels.joiner(number) == "→":
            return label if number is series[-1] and label.start != ABOVE else None
        beside_data = meaning.DATA.search(f"{self._sentence.scope.lead.caption} {text}")
        if (labels.joiner(number) == "vs" and not beside_data) or re.search(r"\bfrom $", text[: number.start]):
            return None
        between = text[max(label.end, 0) : number.start]
        if label.end <= number.start and labels.trails_any(label, mentions) and "(" not in between:  # it was another's
            return merged([label, above]) if (above := self._sentence.scope.about.get("variant")) else None
        contrasted = CONTRAST.search(between) and not (beside_data and label.start == ABOVE)
        return None if contrasted and labels.is_spent(label, number) else label

    def compared(self, number: Number) -> Keys:
        """Return all variants of the sentence, or none if the number may be that of one which it does not name."""
        mentions, text = self._sentence.mentions["variant"], self._sentence.text
        later = any(each.start > number.start and not is_object(text, each.start) for each in mentions)
        everyone = merged(mentions) or self._above("variant")
        return everyone.keys if everyone and ("variant" in self.found[number] or not later) else frozenset()

    def references(self, number: Number) -> Keys:
        """Return the variants that the sentence compares with, or else all that it names and the usual ones."""
        text, mentions = self._sentence.text, self._sentence.mentions["variant"]
        objects = merged([each for each in mentions if is_object(text, each.start)])
        named = self.compared(number)
        return objects.keys if objects else named and named | self._sentence.names.references

    def observables(self, number: Number) -> Keys:
        """Join a species and a quantity. If another number lies between the two, the earlier may no longer hold."""
        quantity, species = self.found[number].get("quantity"), self.found[number]["species"]
        owners, quantities = species.keys, quantity.keys if quantity else frozenset()
        if species.start == ABOVE and quantity is None:
            return frozenset(each + key for each in owners for key in OF_SPECIES) if "" not in owners else frozenset()
        if quantity is None or self._is_stale(quantity, species):
            counted = quantity is None or quantity.start == ABOVE or not quantities & OF_SPECIES
            own = quantities - OF_SPECIES if species.start > number.start or "" in owners else frozenset()
            quantities = (quantities & OF_SPECIES) | own | ({"dndy"} if counted else set())
            quantities = frozenset(["mean_pt"]) if counted and number.unit.endswith("eV") else quantities
        elif species.start < number.start and self._has_lapsed(species, quantity):
            owners |= {""}
        if species.start == number.end + 1 and not number.unit:  # "300 pions"
            quantities = frozenset(["dndy"])
        if "dndy" in quantities and species is _CHARGED:
            owners = ANY_SPECIES
        return frozenset(observable(owner, each) for owner in owners for each in quantities)

    def _is_stale(self, earlier: Mention, later: Mention) -> bool:
        if earlier.start == ABOVE:
            return later.start != ABOVE
        return self._sentence.labels.has_number(earlier.end, later.start)

    def _has_lapsed(self, species: Mention, quantity: Mention) -> bool:
        """Say whether a quantity may be that of charged hadrons again, after a species was named."""
        between = self._sentence.text[max(species.end, 0) : max(quantity.start, 0)]
        parted = self._is_stale(species, quantity) or re.search(r";|\b(?:and|while|but)\b", between)
        return bool(parted and not re.search(r"\b[Tt]heir \w* ?$", between))

    def nearby(self) -> Keys:
        """Return every observable that the sentence may be about."""
        quantities, species = (
            {key for each in (*self._sentence.mentions[kind], self._above(kind)) if each for key in each.keys}
            for kind in OF_OBSERVABLES
        )
        yields = {observable(owner, "dndy") for owner in species - {""}}
        return frozenset(observable(owner, each) for owner in {"", *species} for each in quantities) | yields
