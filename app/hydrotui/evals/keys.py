"""These models declare task.toml: the reference answers and the rubric, which a solver never sees."""

from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from hydrotui.reference import formulas
from hydrotui_engine.config.section import Section

FORMAT = 1
Kind = Literal["research", "engine", "figure", "lookup", "olympiad"]

_SHIFTED = {"degree_Celsius", "degree_Fahrenheit", "decibel"}
_ROUND_OFF = 2e-15  # relative: a value at the very edge of the tolerance is inside it


def _words(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return " ".join(text.split())


def _rising(ends: list[float]) -> list[float]:
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise ValueError("a range is [lowest, highest]")
    return ends


Words = Annotated[str, AfterValidator(_words)]
Label = Annotated[Words, Field(max_length=80)]  # as long as the answer sheet takes


def plain_choice(text: str) -> str:
    return "".join(text.split()).casefold()


class NumberKey(Section):
    value: float
    unit: str = ""
    relative: float | None = Field(None, gt=0, lt=1)
    absolute: float | None = Field(None, ge=0)  # in `unit`
    digits: int | None = Field(None, ge=1, le=14)  # within 1 in this significant digit
    natural: bool = False  # hbar = c = k_B = 1 may be used to convert
    difference: bool = False  # of temperatures, so that 1 degC is 1 K

    @field_validator("unit")
    @classmethod
    def _readable(cls, unit: str) -> str:
        if unit.strip():
            from hydrotui.reference import units

            units.convert(unit, unit)
        return unit.strip()

    @model_validator(mode="after")
    def _one_tolerance(self) -> Self:
        if [self.relative, self.absolute, self.digits].count(None) != 2:
            raise ValueError("give exactly one of relative, absolute and digits")
        if self.absolute is None and self.value == 0:
            raise ValueError("a value of zero needs an absolute tolerance")
        if self.relative and self.unit and not self.difference:
            from hydrotui.reference import units

            if _SHIFTED & {self.unit, *units.meanings(self.unit).values()}:
                raise ValueError(f"the zero of {self.unit} is a convention, so give an absolute tolerance")
        return self

    @property
    def tolerance(self) -> float:
        """Return the absolute tolerance, in `unit`."""
        if self.digits:
            return 10.0 ** (Decimal(repr(self.value)).adjusted() - self.digits + 1)
        return self.relative * abs(self.value) if self.relative else self.absolute or 0.0

    def accepts(self, value: float, centre: float | None = None) -> bool:
        """Return whether a value, in `unit`, is within tolerance of the reference or another centre."""
        centre = self.value if centre is None else centre
        return abs(value - centre) <= self.tolerance * (1 + 1e-9) + _ROUND_OFF * abs(centre)

    def __str__(self) -> str:
        return f"{self.value:.15g} ± {self.tolerance:.3g} {self.unit}".rstrip()


class FormulaKey(Section):
    expression: str
    ranges: dict[str, Annotated[list[float], AfterValidator(_rising)]] = Field(default_factory=dict)
    integers: list[str] = Field(default_factory=list)  # the symbols that take whole numbers only
    relative: float | None = Field(None, gt=0, lt=1)  # by default, exact

    @field_validator("expression")
    @classmethod
    def _readable(cls, expression: str) -> str:
        formulas.parse(expression)
        return expression

    @model_validator(mode="after")
    def _ranged(self) -> Self:
        needed = formulas.symbols(formulas.parse(self.expression)) | set(self.integers)
        if missing := needed - set(self.ranges):
            raise ValueError(f"give ranges for {', '.join(sorted(missing))}, such as {min(missing)} = [0.5, 2]")
        if odd := [name for name in self.ranges if formulas.symbols(formulas.parse(name)) != {name}]:
            raise ValueError(f"{odd[0]!r} in ranges is not a symbol")
        if broken := [name for name in self.integers if any(end % 1 for end in self.ranges[name])]:
            raise ValueError(f"the range of the integer {broken[0]} must end in whole numbers")
        return self

    def __str__(self) -> str:
        return self.expression


class ChoiceKey(Section):
    answer: Label
    options: list[Label] = Field(default_factory=list)

    @model_validator(mode="after")
    def _offered(self) -> Self:
        options = [plain_choice(option) for option in self.options]
        if len(set(options)) < len(options):
            raise ValueError("two options differ only in case or spacing")
        if options and plain_choice(self.answer) not in options:
            raise ValueError(f"the answer {self.answer!r} is not among the options")
        return self

    def __str__(self) -> str:
        return self.answer


class RubricItem(Section):
    points: float = Field(gt=0, le=1e6)
    criterion: Words


class TaskPart(Section):
    name: Label
    points: float = Field(0.0, ge=0, le=1e6)  # for the answer, graded by code
    number: NumberKey | None = None
    formula: FormulaKey | None = None
    choice: ChoiceKey | None = None
    rubric: list[RubricItem] = Field(default_factory=list)

    @model_validator(mode="after")
    def _gradable(self) -> Self:
        if [self.number, self.formula, self.choice].count(None) < 2:
            raise ValueError("give only one of number, formula and choice. Two results are two parts")
        if self.key and not self.points:
            raise ValueError("give the points that the answer is worth")
        if self.points and not self.key:
            raise ValueError("points need a number, a formula or a choice. The rubric's items carry their own")
        if not self.key and not self.rubric:
            raise ValueError("give a number, a formula, a choice or a rubric")
        return self

    @property
    def key(self) -> NumberKey | FormulaKey | ChoiceKey | None:
        return self.number or self.formula or self.choice


class TaskFile(Section):
    format: Literal[1]
    title: Words
    field: Words
    kind: Kind
    author: Words
    max_steps: int | None = Field(None, ge=1)
    without: list[str] = Field(default_factory=list)  # tools, or their groups, that would leak
    recompute_seconds: float = Field(1.0, gt=0, le=1e5)  # roughly, of reference.py
    parts: list[TaskPart] = Field(min_length=1, max_length=100)
