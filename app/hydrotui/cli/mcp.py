"""`hydrotui mcp` opens a session that another agent drives."""

import contextlib
from pathlib import Path
from typing import Annotated

import typer

from hydrotui.cli.output import print_aside


def mcp(
    workspace: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The session's folder; by default a new one under ./sessions/.")
    ] = None,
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
