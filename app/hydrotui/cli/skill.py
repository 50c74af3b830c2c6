"""`hydrotui skill` learns another simulation code. None of this needs a model."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hydrotui.cli.output import JsonOption, print_aside, print_json, print_table, print_text
from hydrotui_engine.errors import InputError

if TYPE_CHECKING:
    from hydrotui.codes.validity import Validity
    from hydrotui.sessions.events import Tier

app = typer.Typer(help="Learn, validate and run another simulation code.", no_args_is_help=True, rich_markup_mode=None)

Checkout = Annotated[Path, typer.Argument(metavar="PATH", help="The top folder of the code.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="As in `hydrotui skill list`.")]
Repair = Annotated[
    bool, typer.Option("--repair", help="Allow a build, in a copy, with the commands that the scan found.")
]
Seconds = Annotated[
    float | None,
    typer.Option("--time-limit", "--seconds", min=0.1, metavar="SECONDS", help="By default the pack's, or 300."),
]


@app.command()
def scan(path: Checkout, as_json: JsonOption = False) -> None:
    """Read a checkout. Nothing in it is run."""
    from hydrotui.codes import scan as scanning
    from hydrotui.codes.pages import overview

    profile = scanning.scan(path)
    if as_json:
        print_json(profile.model_dump(mode="json"))
    else:
        print_text(overview(profile))


@app.command()
def create(
    path: Checkout,
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="By default the folder's name.")] = "",
    pack: Annotated[
        str, typer.Option(metavar="NAME", help="A pack's name, or none. By default the one that recognises it.")
    ] = "",
    python: Annotated[
        str, typer.Option(metavar="PATH", help="The Python that runs the code; by default hydrotui's.")
    ] = "",
    program: Annotated[
        str, typer.Option(metavar="PATH", help="The built program, if it lies outside the checkout.")
    ] = "",
    trust_pack: Annotated[bool, typer.Option("--trust-pack", help="Use the checkout's own .hydrotui/pack.")] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Make the skill of this name anew, even from another checkout.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Write a skill for a checkout. One that still matches is kept. Nothing in it is run."""
    from hydrotui.codes.compose import compose
    from hydrotui.codes.pages import summary

    made = compose(path, name=name, pack=pack, python=python, program=program, trust_pack=trust_pack, replace=replace)
    for warning in made.warnings:
        print_aside(f"warning: {warning}")
    record = made.standing.record
    if as_json:
        print_json(_document(made.standing) | {"reused": made.reused, "warnings": list(made.warnings)})
        return
    print_text(f"{'Kept' if made.reused else 'Wrote'} the skill {record.name} in {record.skill_folder}")
    print_text("\n".join([*summary(record), _with_next_step(made.standing)]))


@app.command()
def validate(
    name: Name,
    repair: Repair = False,
    confirm: Annotated[
        bool, typer.Option("--confirm", help="If it passes, accept its run flow and observable for production.")
    ] = False,
    seconds: Seconds = None,
    as_json: JsonOption = False,
) -> None:
    """Try the code in a scratch copy. The tiers are environment, first output, observable."""
    from hydrotui.codes import validate as validating
    from hydrotui.codes import validity
    from hydrotui.codes.pages import report
    from hydrotui_engine.machine.sandbox import confinement_text

    def tell(tiers: "tuple[Tier, ...]") -> None:
        for tier in tiers:
            if tier.outcome == "running" and tier.evidence:
                print_aside(f"{tier.number} {tier.name}: {tier.evidence}")

    print_aside(confinement_text("it writes only in a scratch copy"))
    found = validating.validate(name, repair=repair, seconds=seconds, on_tiers=tell)
    if not as_json and found.record.validation:
        print_text("\n".join(report(found.record.validation)))
        if found.verified and not (confirm or found.confirmed) and sys.stdin.isatty() and sys.stdout.isatty():
            confirm = typer.confirm("Are this run flow and this observable right?")
    if confirm and found.verified:
        found = validity.confirm(name)
    if as_json:
        print_json(_document(found))
    else:
        print_text(_with_next_step(found))
    raise typer.Exit(0 if found.verified else 1)


@app.command("confirm")
def confirm_(name: Name, as_json: JsonOption = False) -> None:
    """Accept the last validation's run flow and observable. Production needs this."""
    from hydrotui.codes.pages import report
    from hydrotui.codes.validity import confirm

    found = confirm(name)
    if as_json:
        print_json(_document(found))
    elif found.record.validation:
        print_text("\n".join([*report(found.record.validation), str(found)]))


@app.command()
def refine(
    name: Name,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A key of [code], as in run.set.steps=10. KEY= removes one."),
    ] = None,
    files: Annotated[
        list[Path] | None,
        typer.Option("--file", metavar="FILE", help="A pack.toml, or a script such as driver.py, to put in the pack."),
    ] = None,
    repair: Repair = False,
    seconds: Seconds = None,
    as_json: JsonOption = False,
) -> None:
    """Change the skill's pack, in a copy of your own. The skill is then made anew and validated."""
    from hydrotui.codes import refine as refining
    from hydrotui_engine.config.decoding import decode
    from hydrotui_engine.config.limits import read_bounded

    try:
        texts = {path.name: decode(read_bounded(path), path).replace("\r\n", "\n") for path in files or ()}
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    refinement = refining.refine(name, changes or [], texts)
    refinement.apply()
    print_aside(f"{refinement.diff}\nYour copy of the pack is {refinement.folder}".strip())
    validate(name, repair=repair, seconds=seconds, as_json=as_json)


@app.command()
def remove(name: Name, as_json: JsonOption = False) -> None:
    """Remove a skill, with a pack that only it uses. They are kept in removed/ of your data folder."""
    from hydrotui.codes.removal import plan_removal

    removal = plan_removal(name)
    kept, folders = removal.apply(), list(map(str, removal.folders))
    if as_json:
        print_json({"name": name, "removed": folders, "kept_in": str(kept)})
    else:
        print_text("\n".join([f"Removed {name}. These are now in {kept}:", *folders]))


@app.command("list")
def list_(as_json: JsonOption = False) -> None:
    """Show the skills for other codes. Each is checked against its checkout and pack as they are now."""
    from hydrotui.codes.records import record_names
    from hydrotui.codes.validity import check_validity
    from hydrotui.packs import pack_folders

    found = []
    for name in record_names():
        try:
            found.append(check_validity(name))
        except InputError as error:
            print_aside(f"warning: {error}")
    packs = {folder.name: str(folder) for folder in pack_folders()}
    if as_json:
        print_json({"skills": [_document(each) for each in found], "packs": packs})
        return
    rows = [[each.record.name, each.record.pack or "none", str(each.record.checkout), str(each)] for each in found]
    if rows:
        print_table([["name", "pack", "checkout", "standing"], *rows])
    else:
        print_text("There is no skill for another code yet. Make one with: hydrotui skill create PATH")
    print_text(f"Packs: {', '.join(packs)}")


def _with_next_step(found: "Validity") -> str:
    name, done = found.record.name, None if found.void else found.record.validation
    if found.confirmed:
        return str(found)
    mend = f"hydrotui skill refine {name} --set KEY=VALUE"
    if found.verified:
        return f"{found}\nIf these are right: hydrotui skill confirm {name}\nIf not: {mend}"
    if not found.record.launch.entry:
        return f"{found}\nSay what to run: {mend} [--file driver.py]"
    if done and not done.repair:
        return f"{found}\nMend the cause and validate again, or change the run: {mend}"
    return f"{found}\nNext: hydrotui skill validate {name}{' --repair' if done else ''}"


def _document(found: "Validity") -> dict[str, Any]:
    record = found.record.model_dump(mode="json")
    done = record.pop("validation")
    now = {"deepest_tier": found.tier, "verified": found.verified, "confirmed": found.confirmed}
    said = {"folder": str(found.record.skill_folder), "standing": str(found), "void": found.void or None}
    return record | (done if done and not found.void else {"tiers": []}) | now | said
