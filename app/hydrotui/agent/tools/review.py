"""Get a second opinion on a solution, from a model that has seen nothing of how it came about."""

import dataclasses
import functools
import re
from typing import Any, Literal

from pydantic import Field

from hydrotui.agent.llm.model import ModelError
from hydrotui.agent.llm.structured_reply import Form, MalformedError, fill_in
from hydrotui.agent.prompting import read_prompt
from hydrotui.agent.registry import Arguments, Context, Output, Tool, Toolbox
from hydrotui_engine.errors import BlockedError

TOOLS = Toolbox("review")


class Attempt(Arguments):
    solution: str = Field(min_length=1, description="The whole solution: assumptions, every step and the answers")
    notes: str = Field("", description="What the reviewer cannot see, such as readings from figures; your doubts")


class ProblemAndAttempt(Attempt):
    problem: str = Field(min_length=1, description="The problem, word for word")


class Finding(Form):
    kind: Literal["concept_or_formula", "derivation", "calculation", "incomplete"]
    part: str = Field(pattern=r"\S")
    quote: str
    explanation: str = Field(pattern=r"\S")


class Review(Form):
    errors: list[Finding]


@TOOLS.tool(
    "Have a solution or derivation checked by a reviewer with a fresh context, who sees no figures. Gives located "
    "errors of concept or formula, derivation or calculation, and what is incomplete.",
    rerun=None,
)
async def review_solution(context: Context, given: ProblemAndAttempt) -> Output:
    return await _review(given.problem, context, given)


def reviewer_of(problem: str) -> Tool[Any]:
    """Return the same tool for a known problem, which the solver then cannot reword."""
    return dataclasses.replace(TOOLS[0], arguments=Attempt, run=functools.partial(_review, problem))


async def _review(problem: str, context: Context, given: Attempt) -> Output:
    def unlocated(review: Review) -> str:
        for number, error in enumerate(review.errors):
            if (error.quote.strip() or error.kind != "incomplete") and not _line_of(error.quote, given.solution):
                return f"errors.{number}.quote is not in the solution: copy a few words of it exactly"
        return ""

    pieces = {"problem": problem, "solution": given.solution, "notes": given.notes or "None."}
    case = "\n\n".join(f"<{name}>\n{text}\n</{name}>" for name, text in pieces.items())
    messages = [{"role": "system", "content": read_prompt("review")}, {"role": "user", "content": case}]
    try:
        review = await fill_in(context, "review", messages, Review, unlocated)
    except (MalformedError, ModelError) as error:
        raise BlockedError(f"No review, so the solution is unchecked: {error}") from None
    if not review.errors:
        text = "The reviewer found no error"
        return Output(text, f"{text}. That is a model's opinion, not a proof.")
    summary = f"The reviewer found {len(review.errors)} error{'s' if len(review.errors) > 1 else ''}"
    lines = [f"{number}. {_describe(error, given.solution)}" for number, error in enumerate(review.errors, 1)]
    return Output(summary, "\n".join([f"{summary}. It can be wrong: check each before you act on it.", *lines]))


def _line_of(quote: str, solution: str) -> int | None:
    """Return where a quotation first occurs, whatever its spacing."""
    letters = "".join(quote.split())
    found = re.search(r"\s*".join(map(re.escape, letters)), solution) if letters else None
    return solution.count("\n", 0, found.start()) + 1 if found else None


def _describe(error: Finding, solution: str) -> str:
    line = _line_of(error.quote, solution)
    place = f', line {line}, at "{" ".join(error.quote.split())}"' if line else ""
    return f"[{error.kind.replace('_', ' ')}] part {error.part}{place}: {error.explanation}"
