"""Run git, sealed off from the user's settings, hooks, variables and other repositories, and read its log."""

import functools
import os
import shutil
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, cast

from hydrotui.sessions.credentials import secret_names, secrets_hidden
from hydrotui_engine.errors import BlockedError

if TYPE_CHECKING:
    import git

ADDRESS = "session@hydrotui.invalid"
PLAIN_FILE = "100"  # how its mode begins, unlike that of a link or a submodule

_NO_FILE = ("000000", "160000")  # the modes of what is gone, and of a submodule
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    f"core.excludesFile={os.devnull}",
    f"core.attributesFile={os.devnull}",
    "core.autocrlf=false",
    "core.fsmonitor=false",
    "core.fsync=committed",
    "core.quotePath=false",
    "commit.gpgSign=false",
    "gc.autoDetach=false",
    "init.defaultBranch=main",
    "log.showSignature=false",
    "protocol.allow=never",
)


@functools.cache
def _launcher() -> type["git.Git"]:
    os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # else the import itself fails without git
    with secrets_hidden():  # the import runs `git version`
        import git

    return git.Git


@dataclass(frozen=True)
class Git:
    folder: Path  # the repository's own, such as .git
    tree: Path | None = None
    settings: tuple[str, ...] = ()  # further ones, as NAME=VALUE

    def __call__(self, *arguments: str, author: str = "hydrotui", given: bytes = b"") -> bytes:
        """Run git with `given` as its input, and return what it prints."""
        launcher = _launcher()(self.tree or self.folder)
        from git import GitCommandNotFound

        program = shutil.which(launcher.GIT_PYTHON_GIT_EXECUTABLE or "git")
        if program is None:
            raise BlockedError("the git program was not found. Install git")
        ours = self._environment(author)
        theirs = [name for name in os.environ if name.startswith("GIT_") and name not in ours]
        unset = ["/usr/bin/env", *(word for name in theirs for word in ("-u", name))]  # GitPython can only add
        settings = [word for setting in (*_SETTINGS, *self.settings) for word in ("-c", setting)]
        try:
            running = launcher.execute(
                [*unset, program, "--literal-pathspecs", "--no-replace-objects", *settings, *arguments],
                env=ours,
                istream=subprocess.PIPE,
                as_process=True,
                start_new_session=True,  # so that neither Ctrl+C nor a lost terminal stops it halfway
            )
        except (GitCommandNotFound, OSError) as error:
            raise BlockedError(f"git could not be started ({type(error).__name__})") from None
        child = cast("subprocess.Popen[bytes]", running.proc)
        output, complaint = child.communicate(given)
        if child.returncode:
            raise BlockedError(f"git {arguments[0]} said: {(complaint or output).decode(errors='replace').strip()}")
        return output

    def text(self, *arguments: str) -> str:
        return self(*arguments).decode(errors="replace").rstrip("\n")

    def names(self, *arguments: str) -> list[str]:
        """Run a command that is given -z, and return the names that it prints."""
        return [os.fsdecode(name) for name in self(*arguments).split(b"\0") if name]

    def _environment(self, author: str) -> dict[str, str]:
        places = {"GIT_DIR": self.folder, "GIT_WORK_TREE": self.tree}
        return {
            **dict.fromkeys(secret_names(), ""),
            **{name: str(path.absolute()) for name, path in places.items() if path},
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_DEFAULT_HASH": "sha1",  # Git 3 defaults to SHA-256 and reftable, which commits.py cannot read
            "GIT_DEFAULT_REF_FORMAT": "files",
            "GIT_AUTHOR_NAME": author,
            "GIT_AUTHOR_EMAIL": ADDRESS,
            "GIT_COMMITTER_NAME": "hydrotui",
            "GIT_COMMITTER_EMAIL": ADDRESS,
        }


@dataclass(frozen=True)
class Change:
    path: str
    before: str | None  # the id of the content; None where there was no plain file
    after: str | None
    entry: tuple[str, str] | None  # the new mode and id, of a link too


@dataclass(frozen=True)
class Commit:
    id: str
    author: str  # "hydrotui", "user", or whoever committed by hand
    address: str
    authored: str  # seconds and time zone
    committed: str
    subject: str
    message: bytes
    changes: list[Change]

    @property
    def short(self) -> str:
        return self.id[:7]

    @property
    def time(self) -> datetime:
        return datetime.fromtimestamp(int(self.committed.partition(" ")[0] or 0), UTC)


def read_log(git: Git, head: str) -> list[Commit]:
    """List the first-parent history of `head`, the oldest commit first."""
    options = ("--first-parent", "-m", "--reverse", "--root", "--raw", "--no-abbrev", "--no-renames", "-z")
    heading = "--format=%H%n%an%n%ae%n%ad%n%cd%n%s%n%B"
    words = iter(git("log", *options, "--date=raw", heading, head).split(b"\0"))
    log: list[Commit] = []
    for word in filter(None, (word.lstrip(b"\n") for word in words)):
        if word.startswith(b":"):
            old_mode, mode, old, new, _ = word[1:].decode().split()
            before, after = (
                old if old_mode.startswith(PLAIN_FILE) else None,
                new if mode.startswith(PLAIN_FILE) else None,
            )
            entry = None if mode in _NO_FILE else (mode, new)
            log[-1].changes.append(Change(os.fsdecode(next(words)), before, after, entry))
        else:
            *about, message = word.split(b"\n", 6)
            name, author, address, authored, committed, subject = (each.decode(errors="replace") for each in about)
            log.append(Commit(name, author, address, authored, committed, subject, message, []))
    return log
