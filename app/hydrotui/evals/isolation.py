"""List what a solver must not reach. The file, image and study tools and the sandbox all keep it out."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from hydrotui.evals.record import DESIGN, HOME
from hydrotui.evals.task import KEYS, SCRIPT, EvalTask
from hydrotui.sessions.events import Actor, ApprovalAnswered, ApprovalAsked
from hydrotui_engine.config.user_settings import data_folder
from hydrotui_engine.machine.sandbox import python_folders

LEAKING_TOOLS = ("wolfram",)  # a solver is never given the user's MCP servers, skills or other codes

_PACKAGE = Path(__file__).resolve().parent
_ALLOWED = ("launch", "python", "shell")


async def approve_confined(asked: ApprovalAsked, _: Actor) -> ApprovalAnswered:
    """Approve scripts and runs, which the plan's approval covers, and nothing that leaves the session."""
    granted = asked.action in _ALLOWED
    reason = "the experiment's plan" if granted else "an attempt stays within its own session."
    return ApprovalAnswered(call_id=asked.call_id, granted=granted, reason=reason)


def hidden_paths(tasks: Iterable[EvalTask], experiment: Path) -> list[Path]:
    """Return each place that holds a reference, a rubric or another attempt's answers."""
    keys = [(task.folder / name).resolve() for task in tasks for name in (".", KEYS, SCRIPT)]
    installed = [Path(place, "hydrotui", _PACKAGE.name) for place in (*map(Path, sys.path), *python_folders())]
    others = [design.parent for home in (experiment.parent, HOME) for design in home.glob(f"*/{DESIGN}")]
    places = {path.resolve() for path in (_PACKAGE, experiment, *keys, *others, *filter(os.path.isdir, installed))}
    places |= {*_repositories(places), *_rest_of_the_checkout()}
    return sorted(place for place in places if places.isdisjoint(place.parents))


def _repositories(places: Iterable[Path]) -> Iterator[Path]:
    for git in {folder / ".git" for place in places for folder in place.parents}:
        with contextlib.suppress(OSError, ValueError):
            if git.is_file():  # of a work tree or a submodule, which names the repository
                named = (git.parent / git.read_text().removeprefix("gitdir:").strip()).resolve()
                yield next((each for each in named.parents if each.name == ".git"), named)
            elif git.is_dir():
                yield git.resolve()


def _rest_of_the_checkout() -> Iterator[Path]:
    """Yield the checkout's tests and built wheels, which a script sees where the checkout lies under /usr."""
    checkout = _PACKAGE.parents[2]
    if _PACKAGE.parents[1].name == "app" and (checkout / "pyproject.toml").is_file():
        needed = [folder.resolve() for folder in (*python_folders(), data_folder())]
        for entry in checkout.iterdir():
            if not entry.is_symlink() and not any(folder.is_relative_to(entry) for folder in needed):
                yield entry
