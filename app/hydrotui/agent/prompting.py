"""Read the prompts, and build the research assistant's, which ends with the list of skills."""

from importlib.resources import files
from pathlib import Path

from hydrotui.skills.library import find_skills

_MAX_SKILLS = 60


def read_prompt(name: str) -> str:
    return files("hydrotui.agent").joinpath(f"prompts/{name}.md").read_text(encoding="utf-8")


def research_prompt(workspace: Path, *, skills: bool = True) -> str:
    if not skills:
        return read_prompt("system")
    found = list(find_skills(workspace).skills.values())
    rows = [
        f"- {skill.name}{' (from the workspace)' if skill.origin == 'workspace' else ''}: {skill.description}"
        for skill in found[:_MAX_SKILLS]
    ]
    more = ["- More: call `load_skill` with no name."] if len(found) > _MAX_SKILLS else []
    head = "## Skills\n\nWhen a task fits one of these, read it with `load_skill` before you begin.\n"
    return "\n".join([read_prompt("system"), head, *rows, *more, ""])
