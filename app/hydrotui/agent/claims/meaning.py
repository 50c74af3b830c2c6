"""Read from the words about a number which part of a result it is: a value, a datum, a change, a ratio or a pull.

Each function takes a sentence whose names are blotted out, so that the "/" of dN/dy makes no ratio.
"""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from hydrotui.agent.claims.labels import CONTRAST, Labels
from hydrotui.agent.claims.names import Mention
from hydrotui.agent.claims.numbers import Number
from hydrotui.sessions.events import Part

Source = Literal["model", "data", "either"]
LOOK_BACK = 60  # characters


def words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![A-Za-z_])(?:{pattern})(?![A-Za-z_])", re.IGNORECASE)


DATA = words(
    r"(?:(?-i:ALICE|ATLAS|CMS|STAR|PHENIX|PHOBOS|BRAHMS|NA\d\d)|(?<!we )(?<!I )measure[ds]|measurements?|data"
    r"|experiments?|experimental(?:ly)?|published|observed|exp\.)(?!(?:'s)? (?:own )?(?:cuts|acceptance))"
)
MODEL = words(r"model|simulat\w+|hydro|we|our|ours|I|my|calculation|predict\w*|run|tune")
PULL = words(r"pulls?(?! (?:the|it|them) )|tensions?")
MISSES = words(
    r"too (?:low|high|small|large|soft|hard|many|few)|(?:over|under)(?:sho+t|predict|estimat)\w*|miss(?:es)?|deficit"
    r"|off by"
)
_DOWN = (
    r"lower(?:s|ed)?|f[ae]ll(?:s|ing|en)?|drop(?:s|ped)?|decreas\w+|reduc\w+|suppress\w*|damp\w*|down|below|less|fewer"
    r"|smaller|los(?:s|es|t)|under(?:shoot|predict|estimat)\w*|too (?:low|small|soft|few)|soft(?:er|ens?)|shrinks|cuts"
    r"|low|short|deficit|removes|deplet\w+"
)
_UP = (
    r"higher|r[io]s(?:es?|ing|en)|rais\w+|increas\w+|enhanc\w+|gr[oe]w\w*|up(?! to)|above|more|larger|gains?|adds"
    r"|over(?:shoot|predict|estimat)\w*|too (?:high|large|hard|many)|hard(?:ens?)|climbs|exceeds?|excess|boosts|high"
)
_DIRECTION = words(rf"(?:(?P<down>{_DOWN})|{_UP})(?! (?:the |shear |bulk )*(?:z?eta/s|visco|events|than \d))")
_CHANGE = words(r"chang\w+|differ\w*|diff|shift\w*|by|effect|gap|minus|moves?|vs\.?|versus|respon\w+|costs?|extra")
_DERIVED = words(r"chang\w+|differ\w*|diff|shift\w*|effect|gap|minus|respon\w+")
_QUOTIENT = re.compile(r"/(?! ?[sc]\b)|\b(?:over|per)\b(?! unit)")  # but not eta/s or GeV/c
_PAIRED = words(r"chang\w+|differences?|shifts?|effect|resolved|paired")
_RATIO = words(
    r"ratios?|times|factor|multipli(?:es|ed)|fraction"
    r"|of (?:the |its )?(?:data|baseline|reference|measure\w+)|relative to"
)
_OBJECT = re.compile(
    r"(?:(?<=[\w ])(?:/| -) ?|\b(?:than|differs? from|[Cc]omparing \S+ (?:directly )?(?:with|to)"
    r"|versus|vs\.?|against|over|under|minus|above|below|exceeds?|\w+shoots?|matches|fits?|reproduces?"
    r"|(?:compared?s?|relative|respect|agrees?|agreement|consistent|close) (?:well )?(?:to|with)) )"
    r"(?:(?:in|for|at|with|that|those|of|the|what) )*$",
    re.IGNORECASE,
)
_POSSESSES = re.compile(r"(?:'s)? ?(?:[A-Za-z]+ ){0,3}?(?:of |\(|, )?\ue000?")  # ALICE's value of
_DATUM_AFTER = re.compile(r"\)? ?(?:\((?=[^\d)]*\))|(?:as |that |for |in |from |by |reported by )(?:the )?)?")
_ASIDES = re.compile(r"\([^()]*\)")
_CLAUSE = re.compile(r";|\b(?:while|whereas|but)\b")


class Lead(NamedTuple):
    """This is the text that leads to a sentence."""

    caption: str = ""  # all that it lies under
    sentence: str = ""  # the one before it in its paragraph


def is_object(text: str, place: int) -> bool:
    """Say whether the name at this place is what another is compared with, as in "lower than in the baseline"."""
    return bool(_OBJECT.search(text[max(place - LOOK_BACK, 0) : place]))


def source(text: str, number: Number, labels: Labels, variants: Sequence[Mention], above: Source) -> Source:
    """Say whether a value is the model's or a measurement. `above` is what holds where the sentence does not say."""
    gap = _DATUM_AFTER.match(text, number.end)
    if gap and (cue := DATA.match(text, gap.end())) and not re.match(r"(?:'s)? \d", text[cue.end() :]):
        return "data"
    series = labels.series(number)
    rivals = labels.joiner(number) == "vs"
    cues = [
        each
        for each in DATA.finditer(text, 0, number.start)
        if not is_object(text, each.start()) or _POSSESSES.fullmatch(text, each.end(), series[0].start)
        if not re.match(r"[^()]*\d[^()]*\)", text[each.end() : number.start])  # an aside with its own number
    ]
    start = cues[-1].end() if cues else 0
    between = _ASIDES.sub("", text[start : number.start])
    ours = MODEL.search(between) or any(start <= each.start < number.start for each in variants)
    if not cues or ours:
        contrasted = CONTRAST.search(between[-20:]) and not MODEL.search(between[-20:])
        return "either" if contrasted else "model" if ours or labels.trailing(number, variants) else above
    if labels.has_number(start, series[0].start):  # it goes on only in a list: "ALICE has v2 = 0.08 and v3 = 0.03"
        if labels.trailing(number, variants):
            return "either"
        return "either" if CONTRAST.search(between) or re.search("[;(]", between) else "data"
    reported = text[: cues[-1].start()].lower().endswith("according to ")
    return "either" if rivals or (re.search(r"[,:;] .*[a-z]", between) and not reported) else "data"


def parts(text: str, number: Number, labels: Labels, of: Source, lead: Lead, equated: bool) -> set[Part]:
    """Return what a number may be. It is `equated` if it is given as an observable's own, as in "v2 = 0.1"."""
    above = f"{lead.caption} {lead.sentence}"
    first, last = labels.series(number)[0], labels.series(number)[-1]
    before = text[max(first.start - LOOK_BACK, 0) : first.start]
    clause = _CLAUSE.split(text[: number.start])[-1]
    rest = re.split(r"[,;:(]|\d|\b(?:and|but|while)\b", text[last.end :])[0]
    about_data = any(cue.search(f"{above} {text}") for cue in (DATA, PULL, MISSES))
    against_data = DATA.search(rest) or MISSES.search(before[-15:] + rest)
    if number.unit == "sigma" or (
        not number.unit and re.search(r"(?:significance|sigma)\W*(?:of |is )?$", before, re.I)
    ):
        if (
            number.sign
            or against_data
            or PULL.search(clause + rest)
            or (DATA.search(clause) and not _PAIRED.search(clause))
        ):
            return {"pull"}
        return {"sigma"} if _PAIRED.search(text) and not about_data else {"pull", "sigma"}
    own: set[Part] = set() if of == "model" or not about_data else {"measured"}
    own |= set() if of == "data" else {"value", "as_measured"}
    changes = bool(number.sign or _CHANGE.search(text) or _DIRECTION.search(text))
    if number.unit == "%":
        found: set[Part] = {"excess"} if about_data else set()
        phrase = re.split(r",|\d|\band\b", _ASIDES.sub("", clause))[-1]
        beside_data = MISSES.search(phrase) or any(is_object(phrase, each.start()) for each in DATA.finditer(phrase))
        found |= set() if against_data or beside_data else {"change"}
        found |= {"ratio", "over_data"} if rest.startswith(" of ") or "ratio" in clause.lower() else set()
        if labels.joiner(number) == "→" and before.endswith("from ") and not number.sign:  # as in "from 7% to 10%"
            return found | own
        return found | (set() if number.sign or direction(text, number, labels) or (changes and not equated) else own)
    if not number.unit and re.search(r"pulls?\b\W*(?:(?:of|is|are|only|just|from)\W+)*$", before, re.IGNORECASE):
        return {"pull"}
    derived = any(
        cue.search(f"{lead.caption} {text[: number.start]} {rest}") for cue in (_DERIVED, _RATIO, _DIRECTION, PULL)
    )
    if equated and not (number.sign or derived or _QUOTIENT.search(clause)):
        return own
    found = set() if re.search(r"\bby (?:\w+ )?$", before) else own
    found |= {"pull"} if not number.unit and PULL.search(f"{above} {clause}") else set()
    is_level = of == "data" or re.search(r"\b(?:to|from) $", before)
    found |= (
        {"difference"} if (changes or _CHANGE.search(above) or _DIRECTION.search(above)) and not is_level else set()
    )
    return found | ({"ratio", "over_data"} if _RATIO.search(f"{above} {text}") or _QUOTIENT.search(text) else set())


def direction(text: str, number: Number, labels: Labels) -> int:
    """Read the word of direction that follows a number, or else the one that leads to it: 1 for up, -1 for down."""
    first, last = labels.series(number)[0], labels.series(number)[-1]
    word = _DIRECTION.match(text, last.end + 1) if text[last.end :].startswith(" ") else None
    if word is None:
        clause = max(text.rfind(mark, 0, first.start) for mark in (";", ":", " but ", " while "))
        earlier = list(_DIRECTION.finditer(text, clause + 1, first.start))
        leads = re.search(r"\b(?:by|of) (?:\w+ )?$", text[max(first.start - LOOK_BACK, 0) : first.start])
        near = earlier and re.fullmatch(r" (?!to |from )(?:\w+ )?\(?", text[earlier[-1].end() : first.start])
        vague = earlier and earlier[-1][0] in ("more", "less", "low", "high")
        word = earlier[-1] if earlier and (leads or near) and not vague else None
    return 0 if word is None else -1 if word["down"] else 1
