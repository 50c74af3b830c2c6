"""The readers of all languages share these facts about a source file, and these helpers for its text."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from hydrotui.codes.scan.profile import Argument, OutputFile, Parameter, Reader

KEY = re.compile(r"[A-Za-z][\w.:/-]{0,79}")
FLAG = re.compile(r"--?[A-Za-z][\w-]*")
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?"
STRING = r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""
_LITERAL = re.compile(rf"({NUMBER})(?:[fFlLuU]+|_\w+)?|({STRING})|\.?(true|false)\.?", re.I)
_ASSIGNED = re.compile(
    rf"\b(\w+)(?:\[\w*\])?\s*(?:=|\{{)\s*({NUMBER}\w*|{STRING}|\.?(?i:true|false)\.?)[ \t]*(?=[;,}}\n]|$)"
)
_FILE_NAME = re.compile(r".*\.(dat|txt|h5|hdf5?|csv|json|ya?ml|png|pdf|root|ini|conf|cfg|log|out|bin|py|gz)", re.I)


class Lookup(NamedTuple):
    """A lookup is a string that may be a key. It is judged together with all the others of its `subject`."""

    form: Literal["call", "index", "comparison", "table", "declaration"]
    subject: str  # the function, the container, the variable compared, or the constant declared
    key: str
    line: int
    section: str = ""
    default: str | None = None
    second: str | None = None  # a string that follows: the default, or the key if `key` is a section
    third: str | None = None  # the default in that case
    stores: bool = False  # a match puts a value into a variable


class Import(NamedTuple):
    name: str
    line: int
    optional: bool = False


@dataclass
class SourceFacts:
    path: str
    main: int | None = None  # the line at which a program starts
    bare: bool = False  # a script with no sign of being one but statements at its top level
    shares_arguments: bool = False  # it takes its options and leaves the rest of the command line to others
    arguments: list[Argument] = field(default_factory=list)
    parameters: list[Parameter] = field(default_factory=list)
    lookups: list[Lookup] = field(default_factory=list)
    outputs: list[OutputFile] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)
    strings: set[str] = field(default_factory=set)
    code: str = ""  # without comments, for compiled languages
    syntax_error: tuple[int, str] | None = None
    _slots: dict[int, Argument] = field(default_factory=dict)

    def parameter(self, name: str, line: int, reader: Reader, default: str | None = None, section: str = "") -> None:
        self.parameters.append(
            Parameter(path=self.path, line=line, name=name, reader=reader, default=default, section=section)
        )

    def lookup(self, lookup: Lookup) -> None:
        if lookup.form == "comparison" and FLAG.fullmatch(lookup.key):
            self.option(lookup.key.lstrip("-"), (lookup.key,), lookup.line, takes_value=lookup.stores)
        elif KEY.fullmatch(lookup.key) and not _FILE_NAME.fullmatch(lookup.key):
            self.lookups.append(lookup)

    def option(self, name: str, flags: tuple[str, ...], line: int, default: str | None = None, **more: Any) -> None:
        """Note an argument that a parser declares. `more` are further fields of `Argument`."""
        if flags and any(set(flags) <= set(known.flags) for known in self.arguments):
            return
        self.arguments.append(Argument(name=name, flags=flags, default=default, line=line, **more))
        if name not in ("h", "help", "version"):
            self.parameter(name, line, "option", default)

    def short_options(self, letters: str, line: int) -> None:
        """Note the options of a getopt string such as "i:o:v"."""
        for letter, colon in re.findall(r"([A-Za-z])(:?)", letters):
            self.option(letter, (f"-{letter}",), line, takes_value=bool(colon))

    def slot(self, index: int, name: str | None, line: int, required: bool, default: str | None = None) -> None:
        """Note a use of the command line's word number `index`."""
        if not 0 < index < 40:
            return
        if known := self._slots.get(index):
            required = required or known.required
            if known.name != f"arg{index}":
                name, line, default = known.name, known.line, known.default
        self._slots[index] = Argument(name=name or f"arg{index}", required=required, default=default, line=line)

    def output(self, pattern: str, line: int) -> None:
        pattern = re.sub(r"%[-+ 0#]*\d*(\.\d+)?l*[a-zA-Z]|\{[^{}]*\}", "*", pattern)
        pattern = re.sub(r"\*+", "*", pattern).removeprefix("./")
        if re.search(r"[A-Za-z]", pattern) and re.fullmatch(r"(?!/dev/)[\w*./=+-]+", pattern):
            self.outputs.append(OutputFile(path=self.path, line=line, pattern=pattern))

    def finish(self) -> "SourceFacts":
        """Turn the numbered words into positional arguments, unless a parser has declared some."""
        if self._slots and all(argument.flags for argument in self.arguments):
            last = max((index for index, slot in self._slots.items() if slot.required), default=0)
            for index in range(1, max(self._slots) + 1):
                slot = self._slots.get(index) or Argument(name=f"arg{index}", line=self._slots[max(self._slots)].line)
                reused = sum(other.name == slot.name for other in self._slots.values()) > 1  # a mere buffer
                name = f"arg{index}" if reused else slot.name
                self.arguments.append(slot.model_copy(update={"required": index <= last, "name": name}))
                if name != f"arg{index}":
                    self.parameter(name, slot.line, "argv", slot.default)
        self.arguments.sort(key=lambda argument: bool(argument.flags))
        return self


def line_finder(text: str) -> Callable[[int], int]:
    """Return a function that gives the line number of a place in the text."""
    ends = [match.start() for match in re.finditer("\n", text)]
    return lambda offset: bisect_left(ends, offset) + 1


class Constants:
    """This holds the plain values that a text gives its variables."""

    def __init__(self, text: str, fold_case: bool = False) -> None:
        self._name: Callable[[str], str] = str.lower if fold_case else str
        self._values: dict[str, list[tuple[int, str | None]]] = defaultdict(list)
        for match in _ASSIGNED.finditer(text):
            self._values[self._name(match[1])].append((match.start(), literal(match[2])))

    def before(self, variable: str, offset: int) -> str | None:
        earlier = [value for start, value in self._values.get(self._name(variable), ()) if start < offset]
        return earlier[-1] if earlier else None


def literal(text: str) -> str | None:
    """Return the value of a number, string or truth value of C or Fortran, as a config file would spell it."""
    match = _LITERAL.fullmatch(text.strip())
    if not match:
        return None
    return match[2][1:-1] if match[2] else match[1] or match[3].lower()


def skeleton(expression: str, known: dict[str, str] | None = None) -> str:
    """Return a string built from pieces, with `*` for each piece that is neither a literal nor `known`."""
    pieces = []
    expression = re.sub(r"setfill\s*\([^)]*\)", "", expression)
    expression = re.sub(r"\((?:[^()?]|\([^()]*\))*\?[^()]*\)", "_", expression)  # a choice made at run time
    for string, name in re.findall(rf"({STRING})|([A-Za-z_]\w*)", expression):
        if string:
            pieces.append(string[1:-1])
        elif name.lower() not in ("std", "string", "c_str", "str", "data", "trim", "adjustl"):
            pieces.append((known or {}).get(name, "*"))
    return "".join(pieces)
