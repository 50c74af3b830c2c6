"""Gather what an answer may rest on: the results that tools gave by name, and the numbers in all other text.

A number that the model itself put into a call is no evidence when it comes back, and nor is arithmetic on it.
"""

import contextlib
import json
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from hydrotui.agent.claims.names import Names
from hydrotui.agent.claims.numbers import Number, numbers_in, plain, without_labels
from hydrotui.agent.runs.named import named_results
from hydrotui.sessions import events as kinds
from hydrotui.sessions.events import Event, NamedResult, ToolCall, ToolFinished
from hydrotui_engine.config.tables import flatten

_ARITHMETIC = ("calculate", "convert_units")
_PURE = (0.5, 100.0, 1000.0)  # factors that need no source, like the whole numbers up to
_LARGEST_FACTOR = 12


@dataclass(frozen=True)
class Written:
    """This is a number in a text, with the observables that its line names, and those that the whole text does."""

    number: Number
    origin: Literal["input", "tool", "fetched", "arithmetic", "setting"]
    line: frozenset[str]
    text: frozenset[str]
    in_range: bool = False  # as in 30-40%
    inputs: tuple[frozenset[str], ...] = ()  # of arithmetic: the observables that each of its inputs may be

    def bears_out(self, claim: Number) -> bool:
        own = self.number
        scales = [claim.scale_from(own.unit)]
        if claim.unit == "%" and own.unit != "%":
            scales = [1.0, 100.0] if self.origin == "arithmetic" or not own.unit else []
        elif own.unit == "%" and claim.unit != "%":
            scales = [1.0, 0.01]
        elif not own.unit and claim.unit.endswith("eV"):
            scales = [1.0, claim.scale_from("GeV"), claim.scale_from("MeV")]
        return any(claim.rounds(own.value * scale) for scale in scales)


class Evidence:
    def __init__(self, events: Sequence[Event]) -> None:
        self.results: list[NamedResult] = []  # the latest last
        self.shown: list[NamedResult] = []  # those that the model has read
        self.written: list[Written] = []
        self.settings: dict[float, frozenset[str]] = {}  # the variants that set each value
        for event in events:
            if isinstance(event, kinds.RunEnded):
                self.results += named_results(event)
            elif isinstance(event, ToolFinished):
                self.results += event.results
                self.shown += event.results
        variants = dict.fromkeys(name for each in self.results for name in (each.reference, each.variant) if name)
        firsts = {each.run: each.reference for each in reversed(self.results) if each.reference}
        self.names = Names({each.family for each in self.results}, list(variants), firsts.values())
        self.curves = {each.family for each in self.results if each.bin}
        self._invented: set[float] = set()
        self._seen: set[str] = set()
        calls: dict[str, tuple[ToolCall, list[Number]]] = {}
        for event in events:
            match event:
                case kinds.UserMessage(text=text) | kinds.Steered(text=text) | kinds.UserCommand(text=text):
                    self.written += self._read(text, "input")
                case kinds.StudyChanged(text=text) | kinds.RunLaunched(study=text):
                    self._take_study(text)
                case kinds.ToolStarted(call=call, by="model"):
                    given = list(numbers_in(plain(without_labels(_words_of(call)))))
                    calls[call.id] = call, given
                case ToolFinished():
                    self._take_output(event, *calls.get(event.call_id, (None, [])))

    def _take_study(self, text: str) -> None:
        """Take a study's values, but not its comments, which the model may have written."""
        with contextlib.suppress(tomllib.TOMLDecodeError):
            keys = flatten(tomllib.loads(text))
            self.written += self._read("\n".join(f"{key[-1]} = {value}" for key, value in keys.items()), "input")
            setters = defaultdict(set)
            for key, value in keys.items():
                if isinstance(value, float):
                    setters[value].add(key[1] if key[0] == "variants" and key[1:] else "")
            self.settings |= {value: frozenset(names) for value, names in setters.items() if "" not in names}

    def _take_output(self, event: ToolFinished, call: ToolCall | None, given: list[Number]) -> None:
        inputs = [each for each in given if not _is_factor(each)]
        if call and call.name in _ARITHMETIC:
            sources = [self._sources_of(each) for each in inputs]
            if event.ok and sources and None not in sources:
                about = frozenset().union(*filter(None, sources))
                found = (each for each in numbers_in(plain(event.text)) if each.size not in {n.size for n in inputs})
                self.written += [
                    Written(each, "arithmetic", about, about, inputs=tuple(filter(None, sources))) for each in found
                ]
            return
        if event.ok and call and call.name != "write_report":  # such as a cut that the model chose
            self.written += [Written(each, "setting", frozenset(), frozenset()) for each in given]
        if measured := {each.size for each in inputs if each.looks_measured}:
            self._invented |= measured - {each.number.size for each in self.written if each.origin != "setting"}
        named = [size for result in event.results for pair in result.parts.values() for size in pair if size]
        echoed = {each.number.size for each in self.written if each.origin == "input"}
        # Beside named results, the other numbers are those of notes on the study.
        for each in self._read(event.text, "fetched" if event.papers else "input" if event.results else "tool"):
            number = each.number
            if any(abs(number.size - abs(size)) <= 2.1 * min(number.rounding, 0.5) for size in named):
                if number.rounding >= 0.5:  # a result is known by its name, but a count may equal one by chance
                    self.written.append(replace(each, origin="setting"))
            elif number.size in echoed and not each.line:
                self.written.append(replace(each, origin="input"))
            elif number.size not in self._invented:
                self.written.append(each)

    def _sources_of(self, number: Number) -> frozenset[str] | None:
        """Return the observables that an input of a calculation may come from, or None if it comes from nowhere."""
        families = {
            result.family
            for result in self.results
            if any(size is not None and number.rounds(abs(size) * (-1 if number.sign == "-" else 1), 1.1)
                   for pair in result.parts.values() for size in pair)
        }  # fmt: skip
        texts = [each.line for each in self.written if each.origin != "setting" and each.bears_out(number)]
        return frozenset(families).union(*texts) if families or texts else None

    def _read(self, text: str, origin: Literal["input", "tool", "fetched"]) -> Iterator[Written]:
        if text in self._seen:
            return
        self._seen.add(text)
        lines = [(line, self.names.observables(line[:300])) for line in plain(text).splitlines()]
        everywhere = frozenset().union(*(named for _, named in lines))
        for line, named in lines:
            for reading in {line, line.replace(",", ", ")}:  # a comma may group digits, or part a list
                for each in numbers_in(reading):
                    in_range = each.unit == "%" and reading[max(each.start - 1, 0)] in "-~" and not each.sign
                    yield Written(each, origin, named, everywhere, in_range)


def _is_factor(number: Number) -> bool:
    return number.size in _PURE or (number.size <= _LARGEST_FACTOR and not number.looks_measured)


def _words_of(call: ToolCall) -> str:
    """Return a call's arguments as text, in which an escaped line break no longer runs into a number."""
    try:
        return " ; ".join(map(str, flatten(dict(json.loads(call.arguments))).values())).replace(",", ", ")
    except (ValueError, TypeError, RecursionError):
        return call.arguments
