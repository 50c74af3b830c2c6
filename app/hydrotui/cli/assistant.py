"""`hydrotui` with no subcommand opens the terminal interface, or with `-p` the same assistant without it."""

import contextlib
import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from hydrotui.cli.output import JsonOption, print_aside
from hydrotui.cli.version import VersionOption
from hydrotui.tui.process import reduce_garbage_collection
from hydrotui_engine.errors import InputError


def assistant(
    context: typer.Context,
    workspace: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The session's folder; by default a new one under ./sessions/.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Any litellm model name; by default HYDROTUI_MODEL.")
    ] = None,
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
    show_version: VersionOption = False,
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
            from hydrotui.tui.app import open_interface

            status, folder = open_interface(session, model, max_steps)
            print_aside(f"To come back: hydrotui --continue --workspace {shlex.quote(str(folder))}")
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
