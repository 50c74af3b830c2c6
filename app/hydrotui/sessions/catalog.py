"""List the sessions in a folder, for `hydrotui sessions` and the picker."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from hydrotui.sessions.events import ForkedFrom, ModelChosen, RunLaunched, UserCommand, UserMessage
from hydrotui.sessions.recording import Recording
from hydrotui.sessions.steps import remembered
from hydrotui.sessions.workspace import HOME, JOURNAL, journals_in
from hydrotui_engine.errors import InputError

_MAX_TITLE_LENGTH = 200


@dataclass(frozen=True)
class Entry:
    name: str
    folder: Path
    modified: datetime
    title: str = ""  # the first message, or else the first command
    model: str | None = None
    turns: int = 0
    runs: int = 0
    forked_from: str | None = None
    problem: str | None = None  # damage, or why it cannot be opened

    @property
    def when(self) -> str:
        return f"{self.modified.astimezone():%Y-%m-%d %H:%M}"

    @property
    def about(self) -> str:
        return " ".join(
            filter(None, ["(damaged)" if self.problem else "", "(fork)" if self.forked_from else "", self.title])
        )


def list_sessions(*homes: Path) -> list[Entry]:
    """List a folder's sessions, the last used first."""
    journals = {journal.parent.resolve() for home in homes for journal in journals_in(home)}
    return sorted(map(_entry, journals), key=lambda entry: entry.modified, reverse=True)


def sessions_near(folder: Path) -> list[Entry]:
    """List the sessions beside this one, and those under ./sessions/."""
    return list_sessions(folder.parent, HOME)


def rows(entries: list[Entry]) -> list[list[str]]:
    """Return the sessions as a table's rows, with a header."""
    body = [[each.name, each.when, str(each.turns), str(each.runs), each.about[:70]] for each in entries]
    return [["session", "last used", "turns", "runs", "about"], *body]


def _entry(folder: Path) -> Entry:
    modified = datetime.fromtimestamp((folder / JOURNAL).stat().st_mtime, UTC)
    try:
        with Recording(folder) as recording:
            events = remembered(recording.events)
    except InputError as error:
        return Entry(folder.name, folder, modified, title=str(error), problem=str(error))
    asked = [event.text for event in events if isinstance(event, UserMessage)]
    typed = [event.text for event in events if isinstance(event, UserCommand)]
    return Entry(
        folder.name,
        folder,
        modified,
        title=" ".join([*asked, *typed, ""][0].split())[:_MAX_TITLE_LENGTH],
        model=next((event.model for event in reversed(events) if isinstance(event, ModelChosen)), None),
        turns=len(asked),
        runs=len({event.run for event in events if isinstance(event, RunLaunched)}),
        forked_from=next((event.session for event in reversed(events) if isinstance(event, ForkedFrom)), None),
        problem=recording.damage or None,
    )
