"""Share a session as one file."""

from pathlib import Path

from hydrotui.sessions.recording import Recording
from hydrotui_engine.errors import BlockedError, InputError
from hydrotui_engine.machine.files import atomic_write

_SIGNATURE = b"# v2 git bundle"


def write_bundle(recording: Recording, path: Path) -> None:
    """Write the session's commits, with no path of this machine, for `git clone` or `hydrotui replay`."""
    if path.is_file() and not _is_session(path):  # the user's own bundles have the same signature
        raise InputError(f"{path} is there already, and is no earlier export. Choose another name.")
    try:
        content = recording.commits().bundle(recording.machine_paths.content)
    except BlockedError as error:
        raise BlockedError(f"Cannot bundle {recording.name}: {error}.") from None
    write_export(path, content, _SIGNATURE)


def write_export(path: Path, content: bytes, signature: bytes) -> None:
    """Write an export. It replaces only a file that begins with the signature, as an earlier export does."""
    try:
        if path.exists() and not (path.is_file() and _beginning(path, len(signature)) == signature):
            raise InputError(f"{path} is there already, and is no earlier export. Choose another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as partial:
            partial.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another name.") from None


def _is_session(path: Path) -> bool:
    try:
        with Recording(path) as recording:
            return not recording.commits().is_users
    except InputError:
        return False


def _beginning(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)
