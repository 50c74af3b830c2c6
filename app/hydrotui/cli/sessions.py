"""`hydrotui sessions` lists sessions, and reads, forks or shares one without opening it."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hydrotui.cli.output import JsonOption, print_aside, print_json, print_result, print_table, table_text
from hydrotui_engine.errors import BlockedError, InputError

if TYPE_CHECKING:
    from hydrotui.sessions.recording import Recording

app = typer.Typer(rich_markup_mode=None)

SessionArgument = Annotated[
    str,
    typer.Argument(metavar="[SESSION]", help="A folder, a bundle or a name under ./sessions/; by default the latest."),
]


@app.callback(invoke_without_command=True)
def sessions(
    context: typer.Context,
    home: Annotated[
        Path | None, typer.Option("--in", metavar="DIR", help="Where to look; by default ./sessions/.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the sessions; or read, fork or share one. The last used comes first."""
    if context.invoked_subcommand is not None:
        if home or as_json:
            raise InputError(f"Options go after the command: hydrotui sessions {context.invoked_subcommand} --help.")
        return
    from hydrotui.sessions.catalog import list_sessions, rows
    from hydrotui.sessions.workspace import HOME

    if home and not home.is_dir():
        raise InputError(f"There is no folder {home}.")
    entries = list_sessions(home or HOME)
    documents = [asdict(each) | {"folder": str(each.folder), "modified": each.modified.isoformat()} for each in entries]
    text = table_text(rows(entries)) if entries else f"There is no session in {home or HOME}/. `hydrotui` starts one."
    print_result(as_json, {"sessions": documents}, text)


def _open(name: str) -> "Recording":
    from hydrotui.sessions.recording import Recording
    from hydrotui.sessions.workspace import find_session

    recording = Recording(find_session(name))
    if recording.damage:
        print_aside(f"warning: {recording.damage}")
    return recording


@app.command()
def log(session: SessionArgument = "", as_json: JsonOption = False) -> None:
    """List a session's commits, the last first."""
    with _open(session) as recording:
        try:
            commits = recording.commits().log()[::-1]
        except BlockedError as error:
            raise BlockedError(f"{recording.name} has no history to show: {error}.") from None
    if as_json:
        described = [
            {"commit": each.id, "time": each.time.isoformat(), "author": each.author, "subject": each.subject}
            | {"files": [change.path for change in each.changes]}
            for each in commits
        ]
        print_json({"commits": described})
    else:
        print_table([[c.short, f"{c.time.astimezone():%Y-%m-%d %H:%M}", c.author, c.subject] for c in commits])


@app.command()
def fork(
    session: SessionArgument = "",
    at: Annotated[str, typer.Option(metavar="COMMIT", help="Where to start from; by default the last commit.")] = "",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default a new one under ./sessions/.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Start a new, independent session from any commit of another."""
    from hydrotui.sessions import fork as forking
    from hydrotui.sessions.workspace import HOME

    with _open(session) as recording:
        folder = out or forking.fork_folder(HOME, recording.name)
        start = forking.fork(recording, at, folder)
    text = f"Forked at {start}. To open it: hydrotui --continue --workspace {shlex.quote(str(folder))}"
    print_result(as_json, {"workspace": str(folder.resolve()), "commit": start}, text)


@app.command()
def export(
    session: SessionArgument = "",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="By default NAME.md here.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Write a session as a Markdown notebook. Its figures go in a folder beside it."""
    from hydrotui.agent.notebook import write_notebook

    with _open(session) as recording:
        path = out or Path(f"{recording.name}.md")
        write_notebook(recording, path)
    print_result(as_json, {"file": str(path.resolve())}, f"Wrote {path}.")


@app.command()
def bundle(
    session: SessionArgument = "",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="By default NAME.bundle here.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Write all of a session's commits as one file. It is for git clone or hydrotui replay."""
    from hydrotui.sessions.sharing import write_bundle
    from hydrotui.sessions.workspace import JOURNAL

    with _open(session) as recording:
        path = out or Path(f"{recording.name}.bundle")
        write_bundle(recording, path)
        if recording.commits().journal() != recording.read(JOURNAL):
            print_aside("warning: the session's latest events are not committed yet, and are not in the bundle.")
    print_result(as_json, {"file": str(path.resolve())}, f"Wrote {path}.")
