"""A model fills in the answer sheet through tools, so that code holds each answer in a form that can be graded."""

import asyncio
import math
import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from hydrotui.agent.registry import Arguments, Context, Output, Tool
from hydrotui.reference import formulas
from hydrotui_engine.errors import InputError

_MAX_LABEL_LENGTH = 80  # characters, of a part's name or of a choice


class _Held(BaseModel):
    model_config = ConfigDict(frozen=True)


class NumberAnswer(_Held):
    kind: Literal["number"] = "number"
    value: float
    unit: str = ""  # as `reference.units.convert` reads it; empty for a pure number

    def __str__(self) -> str:
        return f"{self.value:.12g} {self.unit}".rstrip()


class FormulaAnswer(_Held):
    kind: Literal["formula"] = "formula"
    formula: str  # as `reference.formulas.parse` reads it

    def __str__(self) -> str:
        return self.formula


class ChoiceAnswer(_Held):
    kind: Literal["choice"] = "choice"
    choice: str

    def __str__(self) -> str:
        return self.choice


Answer = Annotated[NumberAnswer | FormulaAnswer | ChoiceAnswer, Field(discriminator="kind")]


class Part(_Held):
    name: str
    answer: Answer | None = None  # None if it was left unanswered
    working: str = ""


class PartNames(Arguments):
    parts: list[str] = Field(
        min_length=1,
        max_length=100,
        description="The problem's own labels, such as A.1. A part that asks for two results is two: A.2 v, A.2 T",
    )


class Submission(Arguments):
    part: str
    working: str = Field(min_length=1, description="The written solution of this part, in Markdown with $LaTeX$")
    kind: Literal["number", "formula", "choice"]
    answer: str = Field(
        coerce_numbers_to_str=True,
        description="A number without its unit, such as 1.5e-3; a formula in plain text and the problem's symbols, "
        "such as sqrt(2*g*h)/omega_0; or a choice: an option's label or a few words, such as B or increases",
    )
    unit: str = Field("", description="Of a number, such as m/s^2 or GeV/fm^3; empty for a pure number")


class Sheet:
    """This is the answer sheet. Given no names, the model lists the parts; it can add some, but take none away."""

    def __init__(self, names: Sequence[str] = ()) -> None:
        self.fixed = bool(names)
        self._parts: dict[str, Part] = {}
        self._add(names)

    @property
    def parts(self) -> tuple[Part, ...]:
        return tuple(self._parts.values())

    def tools(self) -> list[Tool[Any]]:
        submit = Tool(
            "submit_answer", "Hand in one part: its working and its answer.", Submission, self._submit, rerun=None
        )
        listing = Tool(
            "list_parts", "Name all the parts of the problem, before any answer.", PartNames, self._list, rerun=None
        )
        return [submit] if self.fixed else [listing, submit]

    def _add(self, names: Sequence[str]) -> None:
        labels = [" ".join(name.split()) for name in names]
        if not all(0 < len(label) <= _MAX_LABEL_LENGTH for label in labels) or len(set(labels)) < len(labels):
            raise InputError(f"Each part needs a name of its own, of 1 to {_MAX_LABEL_LENGTH} characters.")
        for label in labels:
            self._parts.setdefault(label, Part(name=label))

    async def _list(self, _: Context, given: PartNames) -> Output:
        self._add(given.parts)
        return Output(", ".join(self._parts), self._left())

    async def _submit(self, _: Context, given: Submission) -> Output:
        if not self._parts:
            raise InputError("Name all the parts with list_parts first.")
        name = " ".join(given.part.split())
        if name not in self._parts:
            raise InputError(f"There is no part {name!r}. The parts are: {', '.join(self._parts)}.")
        answer, remark = await asyncio.to_thread(_read, given)
        self._parts[name] = Part(name=name, answer=answer, working=given.working.strip())
        return Output(f"{name}: {answer}", f"Recorded, not checked: {name}: {answer}.{remark} {self._left()}")

    def _left(self) -> str:
        names = [part.name for part in self.parts if part.answer is None]
        return f"Still unanswered: {', '.join(names)}." if names else "Every part has an answer."


def _read(given: Submission) -> tuple[Answer, str]:
    """Return the answer, and how it was understood."""
    text, unit = " ".join(given.answer.split()), " ".join(given.unit.split())
    if given.kind == "number":
        from hydrotui.reference import units

        if not re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", text) or math.isinf(float(text)):
            raise InputError(f"{text!r} is not a number. Write it as 1.5e-3, with the unit apart.")
        units.convert(unit, unit)  # refuses what a grader could not read
        read = ", ".join(f"{name} = {meaning}" for name, meaning in units.meanings(unit).items())
        return NumberAnswer(value=float(text), unit=unit), f" Read as: {read}." if read else ""
    if unit:
        raise InputError("Only a number takes a unit. Leave it out.")
    if given.kind == "formula":
        text = text.rpartition("=")[2].strip() if re.fullmatch(r"\w+ ?=[^=]*", text) else text
        symbols = ", ".join(sorted(formulas.symbols(formulas.parse(text))))
        return FormulaAnswer(formula=text), f" Its symbols: {symbols or 'none'}."
    if not 0 < len(text) <= _MAX_LABEL_LENGTH:
        raise InputError(f"A choice has 1 to {_MAX_LABEL_LENGTH} characters. Put the reasons in the working.")
    return ChoiceAnswer(choice=text), ""
