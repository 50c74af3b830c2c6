"""A claim is a number with all that an answer says of it."""

from dataclasses import dataclass
from typing import Literal

from hydrotui.agent.claims.names import Keys
from hydrotui.agent.claims.numbers import Number
from hydrotui.sessions.events import Part

CITED = "\ue000"  # stands before a number that code has printed
UNKNOWN = "?"  # stands for a variant that is named by a value which no variant sets itself


@dataclass(frozen=True)
class Claim:
    """This is a number with what its sentence says of it. An empty set of names allows any."""

    number: Number
    error: Number | None = None
    observables: Keys = frozenset()
    nearby: Keys = frozenset()  # all observables of its sentence, which a calculation may have combined
    variants: Keys = frozenset()  # without their classes
    compared: Keys = frozenset()  # all variants of its sentence
    references: Keys = frozenset()  # what a change may be taken against
    classes: Keys = frozenset()
    runs: Keys = frozenset()
    parts: frozenset[Part] = frozenset()
    direction: int = 0  # of a change: 1 for "rises", -1 for "falls"
    positions: tuple[float, ...] = ()  # where on a curve it is said to be
    named: bool = False  # its own sentence names the observable
    is_value: bool = False  # as in "v2 = 0.1"
    equated: bool = False  # it can be nothing but a result for that observable: it is its value, or has an error or a %
    setting: bool = False  # it is an input or a count, such as eta/s or the number of events
    proposed: bool = False  # it is a setting to try or a place on a curve, and so claims nothing
    of_data: bool = False
    precision: bool = False  # it may be the size of an error
    on_curve: bool = False
    rough: bool = False
    bound: Literal["upper", "lower"] | None = None  # as in "within 5%" and "more than 3 sigma"
    cited: bool = False
