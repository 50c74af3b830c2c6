"""Decide which of the files that a model has written go into the session's repository."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from hydrotui.sessions.credentials import redact

MAX_FILE_BYTES = 2_000_000  # bytes: scripts, tables and figures, but not data sets
MAX_FILES = 500  # in one commit


def sort_out(folder: Path, names: Iterable[str]) -> tuple[list[str], list[str]]:
    """Return the names to commit, and the others, each with its reason. A file that is gone is in neither."""
    kept: list[str] = []
    left = []
    for name in dict.fromkeys(names):
        try:
            if not (folder / name).is_file():
                continue
            reason = "too many files" if len(kept) >= MAX_FILES else objection(folder.resolve(), name)
        except OSError as error:
            reason = str(error.strerror)
        if reason:
            left.append(f"{name} ({reason})")
        else:
            kept.append(name)
    return kept, left


def first_few(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def objection(folder: Path, name: str) -> str:
    """Return why a file is not committed. Empty if it may be."""
    path = folder / name
    if path.resolve() != path or not path.is_relative_to(folder):
        return "a link"
    if any((folder / above / ".git").exists() for above in Path(name).parents[:-1]):
        return "in another repository"
    if path.stat().st_size > MAX_FILE_BYTES:
        return f"over {MAX_FILE_BYTES // 10**6} MB"
    text = path.read_bytes().replace(b"\0", b"").decode(errors="replace")  # also sees a key in UTF-16
    return "holds an API key" if redact(text) != text else ""
