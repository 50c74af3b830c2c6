"""These tools do tables, algebra and units. They run nothing that a model wrote, and so need no approval."""

import time
from typing import Literal

from pydantic import Field

from hydrotui.agent.registry import Arguments, Context, Output, Toolbox
from hydrotui.reference import algebra, tables
from hydrotui.reference.formulas import FUNCTIONS

TOOLS = Toolbox("reference")
_NATURAL = "Take hbar = c = k_B = epsilon_0 = 1"


class Entry(Arguments):
    table: Literal["constant", "particle", "isotope"]
    name: str = Field(
        min_length=1,
        max_length=200,
        description="Words of a constant's name, such as electron mass; a particle's name or PDG code, such as K+, "
        "Lambda or 443; an isotope or element, such as Pb-208",
    )


class Calculation(Arguments):
    action: algebra.Action
    formulas: list[str] = Field(min_length=1, description="One formula; for solve, one or more equations")
    variables: list[str] = Field([], description="The unknowns, or the one variable of the calculus")
    limits: list[str] = Field([], description="For a definite integral: lower and upper, such as 0 and oo")
    about: str = Field("0", description="The point of a series; by default 0")
    order: int = Field(0, ge=0, le=50, description="Of a derivative (default 1), or of a series' remainder (default 4)")
    values: list[str] = Field([], description="SYMBOL=VALUE each, without units, such as g=9.81")
    positive: list[str] = Field([], description="The symbols that are real and positive. Others are complex")


class Conversion(Arguments):
    quantity: str = Field(description="Numbers and units, such as 0.2 fm^-3, 20 degC or hbar*c/(155 MeV)")
    to: str = Field(description="The unit wanted; empty for a pure number")
    natural: bool = Field(False, description=_NATURAL)


class Dimensions(Arguments):
    formula: str = Field(description="A formula or an equation, such as T = 2*pi*sqrt(l/g)")
    units: list[str] = Field(description="SYMBOL=UNIT for every symbol, such as g=m/s^2, or n=1 for a pure number")
    expected: str = Field("", description="The unit that it should have, if any")
    natural: bool = Field(False, description=_NATURAL)


@TOOLS.tool(
    "A CODATA constant; a particle's mass, width and quantum numbers; an isotope's mass, binding energy and abundance.",
    rerun=None,
)
def look_up(_: Context, given: Entry) -> Output:
    table = {"constant": tables.constants, "particle": tables.particle, "isotope": tables.isotope}[given.table]
    return _output(table(given.name.strip()))


@TOOLS.tool(
    "Exact algebra, calculus and arithmetic with sympy. Write plain text with + - * / ^, pi, oo and "
    f"{', '.join(FUNCTIONS)}. Every other name, e, E and I too, is a symbol: write exp(x) and sqrt(-1). "
    "To test an identity, simplify LEFT = RIGHT.",
    rerun=None,
)
async def calculate(context: Context, given: Calculation) -> Output:
    left, start = context.budget.compute_seconds_left, time.monotonic()
    seconds = algebra.TIME_LIMIT if left is None else min(left, algebra.TIME_LIMIT)
    try:
        return _output(await algebra.calculate(algebra.AlgebraTask(**given.model_dump()), seconds))
    finally:
        context.budget.spend_compute(time.monotonic() - start)


@TOOLS.tool("A quantity in another unit.", rerun=None)
def convert_units(_: Context, given: Conversion) -> Output:
    from hydrotui.reference import units

    value = units.convert(given.quantity, given.to, natural=given.natural)
    read = units.meanings(given.quantity, given.to)
    lines = [f"{given.quantity} = {value:.10g} {given.to}".rstrip()]
    lines += ["Read as: " + ", ".join(f"{name} = {meaning}" for name, meaning in read.items())] if read else []
    if "hertz" in " ".join([given.quantity, given.to, *read.values()]):
        lines.append("1 Hz is taken as 1/s, which is 1 rad/s: put in any factor of 2 pi yourself.")
    return _output("\n".join(lines))


@TOOLS.tool("Whether a formula's dimensions fit together.", rerun=None)
def check_units(_: Context, given: Dimensions) -> Output:
    from hydrotui.reference import units

    try:
        dimension = units.check(given.formula, given.units, given.expected, natural=given.natural)
    except units.DimensionError as error:
        return _output(f"Inconsistent. {error}")
    return _output(f"Consistent: {dimension}. This says nothing of signs or numerical factors.")


def _output(text: str) -> Output:
    return Output(text.partition("\n")[0][:200], text)
