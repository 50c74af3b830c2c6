"""These commands open a session: `hydrotui` alone or with `-p`, `mcp` for another agent, `solve` for a problem."""

import contextlib
import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from hydrotui.cli.output import (
    JsonOption,
    fail,
    json_requested,
    print_aside,
    print_json,
    print_result,
    print_table,
    print_text,
)
from hydrotui.tui.process import reduce_garbage_collection
from hydrotui_engine.errors import InputError

WorkspaceOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The session's folder; by default a new one under ./sessions/.")
]
ModelOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Any litellm model name; by default HYDROTUI_MODEL.")
]


def _show_version(context: typer.Context, wanted: bool) -> None:
    if not wanted or context.resilient_parsing:  # the shell is completing a line
        return
    from importlib.metadata import version

    print_result(json_requested(), {"version": version("hydrotui")}, f"hydrotui {version('hydrotui')}")
    raise typer.Exit


def assistant(
    context: typer.Context,
    workspace: WorkspaceOption = None,
    model: ModelOption = None,
    resume: Annotated[
        bool, typer.Option("--continue", help="Reopen the latest session, or the one in --workspace.")
    ] = False,
    prompt: Annotated[
        str | None,
        typer.Option("--prompt", "-p", metavar="PROMPT", help="Answer this without the interface, and exit."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="With -p: approve everything, scripts too.")] = False,
    allow: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND", help="With -p: approve one kind of action, such as launch. May be repeated."),
    ] = None,
    max_steps: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The most model replies to one message.")
    ] = None,
    as_json: JsonOption = False,
    show_version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Heavy-ion collision studies from the terminal. With no command, opens the assistant."""
    if context.invoked_subcommand is not None:
        if workspace or model or resume or prompt is not None or yes or allow or max_steps or as_json:
            raise InputError(f"Options go after the command, as in hydrotui {context.invoked_subcommand} --help.")
        return
    if prompt is None:
        reduce_garbage_collection()
    from hydrotui.agent.commands import MODEL_ADVICE, is_command
    from hydrotui.agent.settings import limits, model_settings
    from hydrotui.sessions.events import ModelChosen
    from hydrotui.sessions.session import Session
    from hydrotui.sessions.workspace import choose_workspace

    model = (model or os.environ.get("HYDROTUI_MODEL", "")).strip() or None
    usual = model_settings().main or None
    limits()  # a mistake in them is told before a folder is made
    _check_options(prompt, yes=yes, allow=allow or [], as_json=as_json)
    if prompt and not is_command(prompt.strip()) and not (model or usual or resume):
        raise InputError(f"-p needs a model. {MODEL_ADVICE}")
    with contextlib.closing(Session(choose_workspace(workspace, resume=resume))) as session:
        if resume and not model and (chosen := session.last(ModelChosen)):
            model = chosen.model
        model = model or usual
        if prompt is None:
            from hydrotui.tui.app import HydroApp

            sys.setswitchinterval(0.001)  # s; a key should not wait long for the thread that loads the engine
            app = HydroApp(session, model, max_steps, Path())
            status = app.run_on_terminal()
            print_aside(f"To come back: hydrotui --continue --workspace {shlex.quote(str(app.session.folder))}")
        else:
            from hydrotui.cli.headless import answer

            status = answer(
                session, model, prompt.strip(), yes=yes, allow=allow or [], max_steps=max_steps, as_json=as_json
            )
    raise typer.Exit(status)


def _check_options(prompt: str | None, *, yes: bool, allow: list[str], as_json: bool) -> None:
    from hydrotui.sessions.events import ACTIONS

    if unknown := [kind for kind in allow if kind not in ACTIONS]:
        raise InputError(f"--allow {unknown[0]} is unknown. Choose from: {', '.join(ACTIONS)}.")
    if prompt is not None:
        if not prompt.strip():
            raise InputError("The prompt is empty. Give -p a question or a slash command.")
    elif yes or allow or as_json:
        raise InputError(f"{'--yes' if yes else '--allow' if allow else '--json'} goes with -p PROMPT.")
    elif sys.stdin is None or not sys.stdin.isatty():
        raise InputError("The interface needs a terminal. In a script, use hydrotui -p PROMPT or hydrotui run.")


def mcp(
    workspace: WorkspaceOption = None,
    yes: Annotated[bool, typer.Option("--yes", help="Approve all that the tools ask, such as launches.")] = False,
) -> None:
    """Offer the study and skill tools to another agent. It speaks MCP on stdin and stdout."""
    import asyncio

    from hydrotui.mcp.server import serve
    from hydrotui.sessions.events import Event, Notice
    from hydrotui.sessions.session import Session
    from hydrotui.sessions.workspace import choose_workspace

    def tell(event: Event) -> None:
        if isinstance(event, Notice):
            print_aside(f"{event.level}: {event.text}")

    with contextlib.closing(Session(choose_workspace(workspace, resume=False))) as session:
        session.listener = tell
        print_aside(f"session: {session.folder}")
        asyncio.run(serve(session, yes=yes))


def solve(
    path: Annotated[Path, typer.Argument(metavar="PROBLEM.md", help="The problem, with its figures as image links.")],
    yes: Annotated[bool, typer.Option("--yes", help="Approve all that the model asks to do, scripts too.")] = False,
    model: ModelOption = None,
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
