"""Choose where a session's git repository lies. One that is the user's own is never written to."""

import contextlib
import os
from pathlib import Path

from hydrotui.sessions.commits import Commits
from hydrotui.sessions.workspace import JOURNAL, SEPARATE_GIT, git_folder_of
from hydrotui_engine.errors import BlockedError


def choose_git_folder(folder: Path) -> Path:
    """Return the repository that a session in this folder commits to. It need not exist yet."""
    found = git_folder_of(folder)
    if found.name == SEPARATE_GIT:
        return found
    if not found.is_symlink() and not found.is_file() and not os.path.lexists(found / "HEAD"):
        return folder / SEPARATE_GIT if _in_users_work_tree(folder) else found
    with contextlib.suppress(BlockedError), Commits(folder) as commits:
        if not commits.is_users:
            return found
    return folder / SEPARATE_GIT


def _in_users_work_tree(folder: Path) -> bool:
    """Tell whether the folder holds files and lies in a repository, whose commands a .git would capture."""
    used = any(path.name not in (".git", JOURNAL) for path in folder.glob("*"))
    return used and any(os.path.lexists(above / ".git") for above in folder.resolve().parents)
