"""Decide which of a sentence's names labels a number. The rules are the same for every kind of name.

A number takes the name that trails it ("3% for v2"), or else the nearest before it, or else one that a later number
shares with it, or else what the text above is about. Where two readings are open, it may be either.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from hydrotui.agent.claims.names import Mention
from hydrotui.agent.claims.numbers import Number

ABOVE = -1  # the place of a mention that stands for the text above
CONTRAST = re.compile(r"\b(?:than|compared|versus|vs|against|instead of|(?:whereas|while|but)(?! (?:its?|has|is)\b))\b")
_BRACKETS = re.compile(r"\([^()]*\)")
_BREAK = re.compile(r"[,;:=→]|\b(?:and|or|so|as|which|that|is|are|was|were|has|have|gives?)\b")
_LEADS_ON = re.compile(
    r"(?:^|\b(?:for|in|of|with|at|by|from|near|around|when|if|once|on|times) )(?:(?:the|all|an?|more) )*$"
)
_STATES = re.compile(r" ?[=≈] ?\ue000?")
_NOUN = re.compile(r"(?:lower|higher|more|fewer|less|extra|x+|\w+er) $")
_JOINER = re.compile(
    r" ?(?:(?P<list>,|,? ?and)|(?P<arrow>→|(?:up |down )?to)"
    r"|(?P<rivals>vs\.?|versus|against|compared (?:with|to))|[-~/]|or) ?(?:about |only |\ue000)?"
)
_JOINERS = {"list": "and", "arrow": "→", "rivals": "vs", None: "-"}
_LONGEST_GAP, _SURE_GAP = 7, 4  # words between a number and a name that trails it


class Labels:
    """This holds a sentence and its results. In `masked`, each name is blotted out by letters."""

    def __init__(self, masked: str, numbers: Sequence[Number]) -> None:
        self._text, self._numbers = masked, numbers
        self._series = {each: [each] for each in numbers}
        self._joiners: dict[Number, str] = {}
        for number in numbers:
            earlier = (each for each in reversed(numbers) if each.end <= number.start and self._open(each.end, number))
            if (last := next(earlier, None)) and (gap := _JOINER.fullmatch(self._gap(last.end, number.start))):
                self._series[number] = self._series[last]
                self._series[number].append(number)
                self._joiners[self._series[number][0]] = _JOINERS[gap.lastgroup]

    def series(self, number: Number) -> list[Number]:
        """Return the numbers that are listed with this one, as in "1, 2 and 3" or "from 1 to 2"."""
        return self._series[number]

    def joiner(self, number: Number) -> str:
        return self._joiners.get(self._series[number][0], "")

    def label(self, number: Number, mentions: Sequence[Mention], above: Mention | None) -> Mention | None:
        before = self.before(number, mentions)
        if before and _STATES.fullmatch(self._text, before.end, number.start):
            return before
        if trailing := self.trailing(number, mentions):
            far = len(self._gap(number.end, trailing.start).split()) > _SURE_GAP
            return _either(trailing, before) if far and before and not self.is_spent(before, number) else trailing
        if self.joiner(number) != "→" and (shared := self.trailing(self.series(number)[-1], mentions)):
            return shared
        if before and not self.trails_any(before, mentions):
            return before
        later = self._shared(number, mentions)
        return _either(later, before or above) if later else before or above

    def trailing(self, number: Number, mentions: Sequence[Mention]) -> Mention | None:
        """Return the name that follows a number and belongs to it, as in "3% for v2" or "3% (v2)"."""
        for mention in (each for each in mentions if each.start >= number.end):
            gap = self._gap(number.end, mention.start)
            if "(" in gap:
                gap, _, inside = gap.partition("(")
                closed = self._text.find(")", mention.end)
                if any(mention.start - len(inside) <= each.start < closed for each in self._numbers):
                    continue  # the aside has a number of its own
                return mention if not _BREAK.search(gap) and not re.search(r"\d", gap) and not gap.split()[2:] else None
            gap = gap.lstrip()
            if not gap and re.match(r" ?[=:]? ?[-+]?\d", self._text[mention.end :]):  # as in "v2 0.1 v3 0.2"
                return None
            unbroken = not (_BREAK.search(gap) or CONTRAST.search(gap) or re.search(r"\d", gap))
            leads = _LEADS_ON.search(gap) or _NOUN.fullmatch(gap) or self._text.startswith("without", mention.start)
            return mention if unbroken and leads and len(gap.split()) <= _LONGEST_GAP else None
        return None

    def before(self, number: Number, mentions: Sequence[Mention]) -> Mention | None:
        """Return the last mention before a number, passing over those in brackets that have closed."""
        earlier = [each for each in mentions if each.end <= number.start]
        in_force = [each for each in earlier if self._open(each.end, number)]
        asides = [each for each in earlier if not self.has_number(each.end, self._text.find(")", each.end))]
        opening = [each for each in asides if not self.has_number(0, each.start)]  # as in "the default (base) has"
        return max(in_force + opening or asides, key=lambda each: each.end, default=None)

    def is_spent(self, mention: Mention, number: Number) -> bool:
        """Say whether a mention has labelled another number before this one's series begins."""
        return self.has_number(mention.end, self.series(number)[0].start) or mention.start == ABOVE

    def has_number(self, start: int, end: int) -> bool:
        return any(start <= each.start < end for each in self._numbers)

    def pairing(self, number: Number, label: Mention, mentions: Sequence[Mention]) -> Mention | None:
        """Return the list of names that a series repeats, as in "v2 and v3 are 1 and 2", if there is one."""
        series, joiner = self.series(number), self.joiner(number)
        earlier = [each for each in mentions if each.end <= series[0].start]
        spent = label in earlier and (self.is_spent(label, number) or self.trails_any(label, mentions))
        if joiner == "vs" and re.search(r"than [\w ]+\($", self._text[: series[0].start]):  # "v3 more than v2 (2 vs 1)"
            spent, joiner = label in earlier, "and"
        listed = merged(earlier) if spent and not label.joiner else label
        return listed if listed and series[1:] and (len(listed.items), listed.joiner) == (len(series), joiner) else None

    def trails_any(self, mention: Mention, mentions: Sequence[Mention]) -> bool:
        return any(self.trailing(each, mentions) is mention for each in self._numbers)

    def _shared(self, number: Number, mentions: Sequence[Mention]) -> Mention | None:
        """Return a later name that may hold for the whole clause, as in "v2 = 1 and v3 = 2 in the baseline"."""
        later = next((each for each in mentions if each.start >= number.end), None)
        if later is None or ";" in (between := self._text[number.end : later.start]) or CONTRAST.search(between):
            return None
        if re.match(r" (?:from|for|with) (?!x+\b)\w+,? and ", between):  # it has a label, in words that are not known
            return None
        leads = self.has_number(later.end, len(self._text)) and not self.trails_any(later, mentions)
        return None if leads or re.search(r", (?:and|the|which|so|from|\w+ing)\b", between) else later

    def _open(self, place: int, number: Number) -> bool:
        """Say whether no bracket that holds this place has closed before the number."""
        return ")" not in _BRACKETS.sub("", self._text[place : number.start])

    def _gap(self, start: int, end: int) -> str:
        """Return the text between two places, without asides, nor the rest of one that the first place is in."""
        return re.sub(" +", " ", _BRACKETS.sub("", self._text[start:end]).rpartition(")")[2])


def merged(mentions: Sequence[Mention]) -> Mention | None:
    """Return these as one list, which later numbers may go on about."""
    items = tuple(dict.fromkeys(item for each in mentions for item in each.items))
    arrow = any(each.joiner == "→" for each in mentions)
    return Mention(ABOVE, ABOVE, items, "→" if arrow else "and") if items else None


def _either(mention: Mention, other: Mention | None) -> Mention:
    return replace(mention, items=(mention.keys | other.keys,), joiner="") if other else mention
