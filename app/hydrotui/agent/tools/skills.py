"""This tool reads a skill."""

import contextlib

from pydantic import Field

from hydrotui.agent.registry import Arguments, Context, Output, Toolbox
from hydrotui.codes.records import record_names
from hydrotui.codes.validity import check_validity
from hydrotui.skills.library import MANIFEST, find_skills
from hydrotui_engine.errors import InputError

TOOLS = Toolbox("skills")


class WhichSkill(Arguments):
    name: str = Field("", description="Empty lists the skills.")
    file: str = Field("", description="One of its files, such as references/NAME.md. Empty gives its instructions.")


@TOOLS.tool(
    "Read a skill's instructions, or one of its files. Skills hold the know-how for designing studies, "
    "analysing flow and making figures.",
    rerun=None,
)
def load_skill(context: Context, given: WhichSkill) -> Output:
    for name in record_names():
        if given.name in ("", name):
            with contextlib.suppress(InputError):
                check_validity(name)  # so that a validation that has become void is not read as verified
    library = find_skills(context.session.folder)
    if not given.name:
        rows = [f"{skill.name}: {skill.description}" for skill in library.skills.values()]
        return Output(f"{len(rows)} skills", "\n".join([*rows, *library.faults]))
    skill = library.skills.get(given.name)
    if skill is None:
        choice = f"There is no skill {given.name!r}. Choose from: {', '.join(library.skills)}."
        raise InputError("\n".join([choice, *library.faults]))
    if given.file not in ("", MANIFEST):
        return Output(f"{skill.name}/{given.file}", skill.read(given.file) or "The file is empty.")
    rows, files = [skill.instructions or skill.description], skill.files()
    if files:
        rows.append(f"Its files, which load_skill also reads: {', '.join(files[:50])}")
    if any(name.startswith("scripts/") for name in files):
        rows.append(f"Its folder is {skill.folder}")
    return Output(skill.name, "\n\n".join(rows))
