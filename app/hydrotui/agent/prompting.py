"""Build the research assistant's system prompt, and the list of skills that ends it."""

from importlib.resources import files
from pathlib import Path

from hydrotui.skills.library import find_skills

_MAX_SKILLS = 60


def research_prompt(workspace: Path, *, skills: bool = True) -> str:
    prompt = files("hydrotui.agent").joinpath("prompts/system.md").read_text(encoding="utf-8")
    return f"{prompt}\n{skills_section(workspace)}" if skills else prompt


def skills_section(workspace: Path) -> str:
    found = list(find_skills(workspace).skills.values())
    rows = [
        f"- {skill.name}{' (from the workspace)' if skill.origin == 'workspace' else ''}: {skill.description}"
        for skill in found[:_MAX_SKILLS]
    ]
    more = ["- More: call `load_skill` with no name."] if len(found) > _MAX_SKILLS else []
    head = "## Skills\n\nWhen a task fits one of these, read it with `load_skill` before you begin.\n"
    return "\n".join([head, *rows, *more, ""])
