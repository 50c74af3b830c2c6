"""Lock a session, so that one hydrotui at a time has it open.

`flock` settles it where it works. Cluster file systems may lack it, or lock within each node only, so
every holder also leaves a claim: an empty file that says who it is, and whose time it keeps fresh.
"""

import contextlib
import fcntl
import os
import secrets
import socket
import threading
from pathlib import Path
from typing import BinaryIO

from hydrotui_engine.errors import BlockedError

_CLAIMS = "hydrotui-claims-1"  # in the session's repository, with the format of their names
_HEARTBEAT_SECONDS = 20.0
_SILENCE_SECONDS = 120.0  # covers a network file system's cache of attributes, and clocks that differ


class SessionLock:
    def __init__(self, folder: Path, journal: BinaryIO, git_name: str = ".git") -> None:
        self._folder = folder
        self._inode = str(os.fstat(journal.fileno()).st_ino)  # a copy of the folder is not held by its claims
        try:
            fcntl.flock(journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._kind = "locked"
        except BlockingIOError:
            raise self._taken() from None
        except OSError:
            self._kind = "unlocked"
        name = [secrets.token_hex(4), self._kind, self._inode, str(os.getpid()), socket.gethostname()]
        self._claim = folder / git_name / _CLAIMS / "+".join(name)
        self._released = threading.Event()
        self._stake()
        threading.Thread(target=self._beat, daemon=True).start()

    def _stake(self) -> None:
        """Claim first and look afterwards: of two that come together, at least one sees the other."""
        self._claim.parent.mkdir(parents=True, exist_ok=True)
        self._claim.touch()
        now = self._claim.stat().st_mtime  # by the file server's clock
        for rival in set(self._claim.parent.glob("*+*+*+*+*")) - {self._claim}:
            with contextlib.suppress(FileNotFoundError):
                _, kind, inode, pid, host = rival.name.split("+", 4)
                here = host == socket.gethostname()
                ended = here and (kind == self._kind == "locked" or not _lives(pid))
                if inode == self._inode and not ended and now - rival.stat().st_mtime < _SILENCE_SECONDS:
                    self._claim.unlink()
                    raise self._taken("" if here else f" on {host} (if that crashed, wait two minutes)")
                rival.unlink()

    def _beat(self) -> None:
        while not self._released.wait(_HEARTBEAT_SECONDS):
            with contextlib.suppress(OSError):
                os.utime(self._claim)

    def confirm(self, *, others_wrote: bool) -> None:
        """Check the lock before a write. A holder that was suspended for long may have lost the session."""
        if not self._released.is_set() and not self._claim.exists():
            if others_wrote:
                raise BlockedError(f"Another hydrotui has taken over {self._folder}. Quit, and open it again.")
            self._stake()

    def _taken(self, where: str = "") -> BlockedError:
        return BlockedError(
            f"The session in {self._folder} is open in another hydrotui{where}. "
            "Quit that one, or choose another --workspace."
        )

    def release(self) -> None:
        self._released.set()
        with contextlib.suppress(OSError):
            self._claim.unlink()
            self._claim.parent.rmdir()
            self._claim.parent.parent.rmdir()  # if no repository was ever made


def _lives(pid: str) -> bool:
    try:
        os.kill(int(pid), 0)
    except PermissionError:
        return True
    except (ProcessLookupError, ValueError, OverflowError):
        return False
    return True
