"""These tools read and remove a skill."""

import asyncio
import contextlib
import shutil
from pathlib import Path

from pydantic import Field

from hydrotui.agent.registry import Arguments, Context, Output, Toolbox
from hydrotui.agent.safety.paths import allowed_path
from hydrotui.agent.threads import uninterrupted
from hydrotui.codes.records import record_names
from hydrotui.codes.removal import own_skills, plan_removal
from hydrotui.codes.validity import check_validity
from hydrotui.sessions.events import FilesWritten
from hydrotui.skills.library import MANIFEST, find_skills
from hydrotui_engine.errors import InputError

TOOLS = Toolbox("skills")
REMOVAL = Toolbox("codes")  # loaded when needed


class WhichSkill(Arguments):
    name: str = Field("", description="Empty lists the skills.")
    file: str = Field("", description="One of its files, such as references/NAME.md. Empty gives its instructions.")


class Unwanted(Arguments):
    name: str = Field(description="The skill.")


@TOOLS.tool("Read a skill's instructions, or one of its files.", rerun=None)
def load_skill(context: Context, given: WhichSkill) -> Output:
    standing = {}
    for name in record_names():
        if given.name in ("", name):
            with contextlib.suppress(InputError):
                standing[name] = f" {check_validity(name)}"  # which also makes its page say so
    library = find_skills(context.session.folder)
    if not given.name:
        rows = [f"{name}: {skill.description}{standing.get(name, '')}" for name, skill in library.skills.items()]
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


@REMOVAL.tool("Remove a skill, after approval. One for another code takes its refined pack with it.", rerun=None)
async def remove_skill(context: Context, given: Unwanted) -> Output:
    if given.name in await asyncio.to_thread(own_skills):
        removal = await asyncio.to_thread(plan_removal, given.name)
        question = f"Remove the skill {given.name}? These move to removed/ in your data folder:"
        await context.approve("\n".join([question, *map(str, removal.folders)]), "repair")
        line = f"Removed {given.name}. Its folders are kept in {await uninterrupted(removal.apply)}."
        return Output(line, line)
    skills = (await asyncio.to_thread(find_skills, context.session.folder)).skills
    if given.name not in skills:
        raise InputError(f"There is no skill {given.name!r}. Choose from: {', '.join(skills)}.")
    if skills[given.name].origin != "workspace":
        raise InputError(f"{given.name} comes with hydrotui or with a pack, and cannot be removed.")
    folder = context.session.folder.resolve() / skills[given.name].folder.relative_to(context.session.folder)
    files = await asyncio.to_thread(_files_to_remove, context, folder)
    await context.approve("\n".join([f"Remove the skill {given.name}? /undo restores its files:", *files]), "repair")

    def remove() -> None:
        session, paths = context.session, _files_to_remove(context, folder)
        with session.study_lock, session.remaking(context.call_id, paths.values()):
            restorable = session.restorable()
            committed = tuple(name for name, path in paths.items() if path in restorable)
            shutil.rmtree(folder)
            session.record(FilesWritten(call_id=context.call_id, paths=committed, existed=committed))

    await uninterrupted(remove)
    return Output(f"Removed {given.name}.", f"Removed {given.name} from the workspace. /undo restores it.")


def _files_to_remove(context: Context, folder: Path) -> dict[str, Path]:
    """Return the files of a workspace's skill by name. Raise InputError for one that could not be restored."""
    files = {}
    for path in (folder, *sorted(folder.rglob("*"))):
        name = str(path.relative_to(context.session.folder.resolve()))
        if allowed_path(context, name, write=True) != path:
            raise InputError(f"{name} is a link, which /undo could not restore. Ask the user to remove the skill.")
        if path.is_file():
            files[name] = path
    return files
