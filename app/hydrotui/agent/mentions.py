"""`@file` in a message becomes a path that the model can read."""

import filecmp
import itertools
import os
import re
import shutil
from pathlib import Path

from hydrotui.agent.safety.paths import Access
from hydrotui.display import size
from hydrotui.sessions.events import FilesWritten, Notice
from hydrotui.sessions.session import Session
from hydrotui_engine.errors import InputError

ATTACHMENTS = "attachments"

_MENTION = re.compile(r"""(?<![^\s(])@(?:"([^"\n]+)"|([^\s"]*[^\s".,;:!?)]))""")
_MAX_COPY_BYTES = 100_000_000  # bytes


def with_readable_paths(text: str, session: Session) -> str:
    """Replace each `@file` by its path, found in the session or else where hydrotui was started."""
    if "@" not in text:
        return text
    access = Access.of(session.folder)

    def replace(mention: re.Match[str]) -> str:
        name = mention[1] or mention[2]
        places = (os.path.join(base, os.path.expanduser(name)) for base in (session.folder, os.curdir))  # noqa: PTH111, PTH118
        if (found := next(filter(os.path.exists, places), None)) is None:
            if "/" in name or re.search(r"\.[A-Za-z]\w{0,4}$", name):
                session.show(Notice(level="warning", text=f"There is no file {name}."))
            return mention[0]
        try:
            return f"`{_readable(Path(found).resolve(), access, session)}`"
        except (InputError, OSError) as error:
            session.show(Notice(level="warning", text=f"The model cannot read {name}: {error}"))
            return mention[0]

    return _MENTION.sub(replace, text)


def _readable(path: Path, access: Access, session: Session) -> Path:
    if access.hides(path):
        raise InputError("it is hidden from the assistant.")
    if access.shows(path):
        return path.relative_to(access.workspace) if access.holds(path) else path
    if not path.is_file() or path.stat().st_size > _MAX_COPY_BYTES:
        raise InputError(
            f"only a file of up to {size(_MAX_COPY_BYTES)} is copied into the session. "
            "Add its folder to `readable` under [files] in your settings."
        )
    folder = access.workspace / ATTACHMENTS
    if folder.is_symlink():
        raise InputError(f"{ATTACHMENTS} is a link, so nothing is copied there.")
    folder.mkdir(exist_ok=True)
    names = itertools.chain([path.name], (f"{path.stem}-{number}{path.suffix}" for number in itertools.count(2)))
    copy = next(each for name in names if _is_free_or_same(each := folder / name, path))
    shutil.copyfile(path, copy)
    relative = copy.relative_to(access.workspace)
    session.record(FilesWritten(call_id="", paths=(relative.as_posix(),)))
    return relative


def _is_free_or_same(copy: Path, original: Path) -> bool:
    return not copy.is_symlink() and (not copy.exists() or filecmp.cmp(copy, original, shallow=False))
