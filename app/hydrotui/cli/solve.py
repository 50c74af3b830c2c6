"""`hydrotui solve` works a theory problem. The answers go to stdout, and the steps to stderr."""

from pathlib import Path
from typing import Annotated

import typer

from hydrotui.cli.output import JsonOption, fail, print_aside, print_json, print_table, print_text


def solve(
    path: Annotated[Path, typer.Argument(metavar="PROBLEM.md", help="The problem, with its figures as image links.")],
    yes: Annotated[bool, typer.Option("--yes", help="Approve all that the model asks to do, scripts too.")] = False,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Any litellm model name; by default HYDROTUI_MODEL.")
    ] = None,
    workspace: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new or empty folder; by default one under ./sessions/.")
    ] = None,
    max_steps: Annotated[int | None, typer.Option(min=1, metavar="N", help="The most model replies.")] = None,
    without: Annotated[
        list[str] | None,
        typer.Option(
            metavar="GROUP",
            help="Switch off files, code, vision, review, reference, wolfram or one tool. May be repeated.",
        ),
    ] = None,
    part: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A part to answer. May be repeated. By default the model lists them."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Work a theory problem to a written solution. It has an answer for each part."""
    import asyncio

    from hydrotui.agent.solving import solver
    from hydrotui.agent.solving.problem import read_problem
    from hydrotui.agent.solving.solution import PAGE
    from hydrotui.cli.headless import Narrator, unattended

    attempt = solver.solve(
        read_problem(path),
        workspace,
        unattended(yes=yes),
        model=model,
        parts=part or (),
        without=without or (),
        max_steps=max_steps,
        listener=Narrator(),
    )
    try:
        solution, folder = asyncio.run(attempt)
    except KeyboardInterrupt:
        fail(f"Interrupted. What had been handed in is in {PAGE}, in the session's folder.", 1)
    if as_json:
        print_json({"workspace": str(folder), **solution.model_dump(mode="json"), "unanswered": solution.unanswered})
    else:
        print_table(solution.rows())
        print_text(solution.standing())
        print_aside(f"solution: {folder / PAGE}")
    raise typer.Exit(0 if solution.complete else 1)
