"""Read, write and shorten text files on a model's behalf."""

import contextlib
import hashlib
from pathlib import Path

from hydrotui.agent.registry import Context
from hydrotui.agent.safety.paths import allowed_path
from hydrotui.sessions.credentials import redact
from hydrotui.sessions.events import FilesWritten
from hydrotui.sessions.workspace import OUTPUTS
from hydrotui_engine.config.decoding import decode
from hydrotui_engine.errors import InputError
from hydrotui_engine.machine.files import write_text

MAX_RESULT_LENGTH = 8000  # characters, or about 2500 tokens

_MAX_FILE_BYTES = 20_000_000  # bytes


def load_text(path: Path, name: str, *, to_look_at: bool = False) -> str:
    """Read a file, line ends and all. Errors call it `name`. What is to be changed or run must be UTF-8."""
    try:
        if path.is_dir():
            raise InputError(f"{name} is a folder. search_files lists what is in it.")
        if not path.exists():
            raise InputError(f"There is no file {name}. search_files lists those that there are.")
        if not path.is_file():  # reading a pipe would never end
            raise InputError(f"{name} is not an ordinary file.")
        if (size := path.stat().st_size) > _MAX_FILE_BYTES:
            raise InputError(f"{name} is too large to read ({size / 1e6:.0f} MB). Summarise it with a script.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None
    if b"\0" not in content:
        with contextlib.suppress(UnicodeDecodeError):
            return content.decode()
    if to_look_at:
        with contextlib.suppress(InputError):
            return decode(content, name)
    raise InputError(f"{name} is not UTF-8 text. Open it with a script, or with the image tool if it is a picture.")


def save_text(context: Context, path: Path, text: str) -> None:
    """Write to a path of the workspace that has been allowed. The file is committed with the turn."""
    write_with_folders(path, text)
    name = str(path.relative_to(context.session.folder.resolve()))
    context.session.record(FilesWritten(call_id=context.call_id, paths=(name,)))


def write_with_folders(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, text)
    except OSError as error:
        cause = "a file stands where its folder should be" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"Cannot write {path}: {cause}.") from None


def compact(context: Context, text: str) -> str:
    """Cut the middle out of a long text, and keep it whole in a file that the result names."""
    text = redact(text.encode(errors="replace").decode())  # first, or the cut could leave half of a key
    if len(text) <= MAX_RESULT_LENGTH:
        return text
    name = f"{OUTPUTS}/{hashlib.sha256(text.encode()).hexdigest()[:8]}.txt"
    try:
        save_text(context, allowed_path(context, name, write=True), text)
        remedy = f"All of it is in {name}: use read_file or search_files"
    except InputError as error:
        remedy = f"They could not be kept: {error}"
    half = MAX_RESULT_LENGTH // 2
    head = text[:half].rpartition("\n")[0] or text[:half]
    tail = text[-half:].partition("\n")[2] or text[-half:]
    resumes = head.count("\n") + 2 if "\n" in text[:half] else 1
    cut = len(text) - len(head) - len(tail)
    return f"{head}\n[{cut:,} characters are cut here, from line {resumes}. {remedy}]\n{tail}"
