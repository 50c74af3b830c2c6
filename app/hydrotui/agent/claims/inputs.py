"""Tell a sentence's inputs, such as eta/s, a count or a place on a curve, from its results."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hydrotui.agent.claims.meaning import LOOK_BACK
from hydrotui.agent.claims.numbers import Number

LABEL = re.compile(
    r"(?<![\w<])(?<!mean )(?<!< )(?P<name>z?eta ?/ ?s\)?\w*|tau_?\w*|T(?:_\w+|c|sw|frz)?|[pk]T|eta|y|e|mu_?B?|C_?B"
    r"|[|!](?:change )?(?:eta|y)[|!]|\w\w+\.[a-z_.]+|√s\w*|norm|temperature|width|step|viscosity|balance|freeze-?out"
    r"|centrality|tolerance|(?:rapidity|baryon)[ _]loss|energy density|coefficient)"
    r"(?: ?[=<>≈:]| (?:of|at|is|was|from|up|to|between))* ?[(\[]?$"
)
AXIS = re.compile(r"[|!]?(?:[pk]T|eta|y)[|!]?")  # of a curve
_COUNTED = re.compile(
    r" ?(?:\w+ )?(?:events|fm(?!\^)|cells|points|cores|seconds|minutes|s|[MG]B"
    r"|central\w*|class|confidence|CL|credib\w+)\b"
    r"| bins?\b| ?< ?(?:pT|eta|y)| of (?:the )?(?:\d+ )?events|/fm"
)
_GOES_ON = re.compile(r" ?(?:-|~|to|→|and|,|or|, and|vs\.?|of) ?")
_LARGEST_PT = 6.0  # GeV; a larger energy is the beam's
_CENTRALITY = re.compile(r"\d\d? ?(?:--?|~) ?\d*[05] ?%")


@dataclass(frozen=True)
class Input:
    number: Number
    start: int  # of its label
    name: str  # as in "eta/s = 0.16"; it may be empty
    is_place: bool  # on a curve, as in "at pT = 1 GeV", and not the edge of a cut


def inputs(text: str, masked: str, numbers: Sequence[Number]) -> Iterator[Input]:
    """Find the inputs among numbers that have no error. In `masked`, the names of observables are blotted out."""
    last: Input | None = None
    for number in numbers:
        before = masked[max(number.start - LOOK_BACK, 0) : number.start]
        label = LABEL.search(before)
        centrality = _CENTRALITY.match(text, number.start) and number.size % 5 == 0 and not before.endswith("by ")
        at = number.unit in ("GeV", "MeV") and re.search(r"\b(?:(?P<place>at|near)|below|above) $", before)
        if label and not re.search(r"\b(?:with|without|x+) (?:\w+ )?viscosity (?:is|was) $", before):
            is_place = AXIS.fullmatch(label["name"]) and not re.search("[<>]|from|between|up", label[0])
            last = Input(number, number.start - len(label[0]), label["name"], bool(is_place))
        elif at or centrality or number.unit == "TeV" or _COUNTED.match(text, number.end):
            last = Input(number, number.start, "", bool(at and at["place"] and number.size <= _LARGEST_PT))
        elif last and last.number.unit == number.unit and _goes_on(text, last.number, number):
            last = Input(number, number.start, last.name, last.is_place)
        else:
            continue
        yield last


def _goes_on(text: str, last: Number, number: Number) -> bool:
    """Say whether a number continues a list of inputs. One that has a label of its own begins something new."""
    labelled = re.match(r" (?:at|near|around) \W?(?:y|eta|pT)\b", text[number.end :])
    return last.end > number.start or bool(_GOES_ON.fullmatch(text, last.end, number.start) and not labelled)
