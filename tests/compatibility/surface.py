"""The public surface as facts, and what it takes to keep them.

`python -m compatibility.surface`, in tests/, adds today's facts to surface.json, and refuses if one was lost.
A fact that begins with "requires" works the other way round: it may go, but no new one may come.
"""

import dataclasses
import importlib
import inspect
import json
import sys
from pathlib import Path

import typer
from pydantic import BaseModel

PINNED = Path(__file__).with_name("surface.json")

# What the Python page calls public, beside the `__all__` of these two. "NEW" marks a class that users may construct.
WHOLE_MODULES = ("hydrotui_engine", "hydrotui_engine.studies")
NEW, FIELDS = "NEW", "FIELDS"
FOLDER = "NEW path name seed analysis variant_names study_file figure status follow results physics events provenance"
MEMBERS = {
    "StudyFolder": FOLDER,
    "Study": "name events seed analysis variants",
    "Variant": "name physics",
    "StudyKey": "name type unit default range meaning",
    "Check": "warnings estimate",
    "Estimate": "events seconds memory_bytes disk_bytes",
    "Edit": "diff apply",
    "Physics": "FIELDS norm model_validate",
    "InitialState": "NEW FIELDS x y",
    "Fireball": "state diagnostics surface snapshots",
    "Surface": "NEW FIELDS volume __len__",
    "Particles": "FIELDS __len__",
}
NAMES = {
    "hydrotui_engine.chain": {"Chain": "NEW run"},
    "hydrotui_engine.kernels.device": {"start": ""},
    "hydrotui_engine.physics": {"Physics": MEMBERS["Physics"]},
    "hydrotui_engine.events": {"Diagnostics": FIELDS},
    "hydrotui_engine.moments": {"Moments": FIELDS, "Species": "PION KAON PROTON OTHER"}
    | dict.fromkeys(("COUNT", "PT", "PT2", "MASS", "FLOW", "PT_FLOW", "HARMONICS", "PT_EDGES", "RAPIDITY_EDGES"), ""),
    "hydrotui_engine.observables": {
        "observable": "",
        "EventData": "charged species",
        "Hadrons": "count mean_pt flow flow_squared",
        "Estimate": FIELDS,
        "Curve": "FIELDS arrays",
        "Description": FIELDS,
        "Comparison": FIELDS,
    },
    "hydrotui_engine.reporting.style": dict.fromkeys(("MARKERS", "colour", "drawing"), ""),
    "hydrotui_engine.studies.handover": {
        "Handover": FIELDS,
        "Case": "FIELDS require_norm device",
        "OutsideCode": "require run",
        "Finished": FIELDS,
        "Handed": "NEW FIELDS",
        "Number": "NEW FIELDS",
    },
    "hydrotui.agent.solving.problem": {"read_problem": ""},
    "hydrotui.agent.solving.solver": {"solve": ""},
    "hydrotui.agent.solving.solution": {"Solution": "FIELDS rows unanswered"},
    "hydrotui.cli.headless": {"unattended": ""},
}
# Not offered, but imported by shipped packs, of which users have copies.
FOR_COPIES_OF_PACKS = {
    "hydrotui_engine.constants": {"HBARC": ""},
    "hydrotui_engine.eos.equation": {"EquationOfState": "pressure temperature entropy energy_at_temperature"},
    "hydrotui_engine.eos.load": {"load_eos": ""},
    "hydrotui_engine.errors": {"BlockedError": "", "InputError": ""},
    "hydrotui_engine.events": {"Event": "NEW"},
    "hydrotui_engine.formats.grids": {"GridFile": "NEW read"},
    "hydrotui_engine.formats.oscar": {"OscarWriter": "NEW write"},
    "hydrotui_engine.stages.particlization.quadrature": {"Quadrature": "NEW moments"},
    "hydrotui_engine.states.transfer": {"surface_on_device": ""},
    "hydrotui_engine.stages.hydro.settings": {"HydroSettings": ""},
    "hydrotui_engine.stages.initial.centrality": {"SAMPLE_EVENTS": "", "centrality_class": ""},
    "hydrotui_engine.states.profiles": {"Profiles": FIELDS},
    "hydrotui_engine.stages.initial.source": {"initial_source": ""},
    "hydrotui_engine.observables": {"Ensemble": "NEW add summary", "compare": ""},
    "hydrotui_engine.observables.estimates": {"defined": ""},
    "hydrotui_engine.states.particles": {"Particles": "NEW"},
    "hydrotui_engine.reporting.style": {"LINES": "", "figure_paths": ""},
    "hydrotui_engine.machine.files": {"atomic_write": "", "write_text": ""},
    "hydrotui_engine.states.surface": {"Surface": "NEW"},
    "hydrotui_packs.answers": dict.fromkeys(
        ("Answer", "Column", "Elements", "binned_mean", "density", "event_mean"), ""
    ),
}
KEYED_BY_THE_USER = ("variants", "comparisons", "descriptions", "points")


def call_facts(function):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for place, each in enumerate(parameters):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"takes any {each.kind.description}"
            continue
        if each.kind != each.KEYWORD_ONLY:
            yield f"takes {each.name} at {place}"
        if each.kind != each.POSITIONAL_ONLY:
            yield f"takes {each.name}="
        if each.default is each.empty:
            yield f"requires {each.name}"
        elif isinstance(each.default, str | int | float | tuple | None):
            yield f"{each.name} is {each.default!r} by default"


def name_facts(path, thing, members):
    if not inspect.isclass(thing):
        yield path, [*call_facts(thing)] if inspect.isroutine(inspect.unwrap(thing)) else []
        return
    fields = [each.name for each in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
    fields += thing.model_fields if issubclass(thing, BaseModel) else []
    own = inspect.getsource(thing)  # for attributes that only an instance has
    facts = [f"is a {base.__name__}" for base in thing.__mro__[1:] if issubclass(base, Exception)]
    for member in members.split():
        if member == NEW:
            facts += call_facts(thing)
        elif member == FIELDS:
            facts += [f"has {name}" for name in fields]
        elif member in fields or hasattr(thing, member) or f"self.{member} =" in own:
            facts.append(f"has {member}")
            if inspect.isfunction(method := getattr(thing, member, None)):
                yield f"{path}.{member}", [*call_facts(method)]
    yield path, facts


def python_facts():
    whole = {name: getattr(importlib.import_module(name), "__all__", []) for name in WHOLE_MODULES}
    public = {module: {name: MEMBERS.get(name, FIELDS) for name in names} for module, names in whole.items()}
    for module, names in (*public.items(), *NAMES.items(), *FOR_COPIES_OF_PACKS.items()):
        found = importlib.import_module(module)
        for name in filter(lambda name: hasattr(found, name), names):
            yield from name_facts(f"python {module}.{name}", getattr(found, name), names[name])


def command_facts(command, path):
    facts, arguments = [], [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        spellings = [f"argument {arguments.index(each)}"] if each in arguments else [*each.opts, *each.secondary_opts]
        choices = [getattr(choice, "value", choice) for choice in each.type_descriptor.choices or ()]
        for name in spellings:
            facts.append(f"takes {name}" + " alone" * getattr(each, "is_flag", False))
            facts += [f"takes {name} {choice}" for choice in choices]
            facts += [f"repeats {name}"] * (each.multiple or each.nargs == -1)
        facts += [f"requires {spellings[0]}"] * each.required
    yield f"command {path}", facts
    for name, each in getattr(command, "commands", {}).items():
        yield from command_facts(each, f"{path} {name}")


def schema_facts(owner, schema, definitions):
    """A nested object is an owner of its own, so that a new one may have required keys."""
    facts = [f"requires {name}" for name in schema.get("required", [])]
    for name, declared in schema.get("properties", {}).items():
        facts.append(f"takes {name}")
        waiting = [("", declared)]
        for inside, each in waiting:
            each = definitions[each["$ref"].rpartition("/")[2]] if "$ref" in each else each
            waiting += [(inside, other) for other in each.get("anyOf", [])]
            waiting += [(f"{inside}[]", each["items"])] if "items" in each else []
            choices = each.get("enum", [each["const"]] if "const" in each else [])
            facts += [f"takes {name}{inside} {choice!r}" for choice in choices]
            facts += [f"takes {name}{inside} as {each['type']}"] if "type" in each else []
            if "properties" in each:
                yield from schema_facts(f"{owner} {name}", each, definitions)
    yield owner, facts


def tool_facts():
    from hydrotui.agent.commands import COMMANDS
    from hydrotui.agent.solving.answers import Sheet
    from hydrotui.agent.tools import TOOLS
    from hydrotui.mcp.server import _GROUPS

    for tool in (*TOOLS, *Sheet(()).tools()):
        schema = tool.schema()["function"]["parameters"]
        yield from schema_facts(f"tool {tool.name}", schema, schema.get("$defs", {}))
    yield "mcp", [f"serves {tool.name}" for tool in TOOLS if tool.group in _GROUPS]
    yield "slash commands", [f"has {name}" for name in COMMANDS]


def study_facts():
    from hydrotui_engine.studies import study_keys

    for key in study_keys():
        yield f"study key {key.name}", [f"is {key.default} by default", f"is in [{key.unit}]"]


def json_facts(document, path=""):
    """Every key, at any depth. Where the keys are names of the user's own, they count as one."""
    if isinstance(document, list):
        for item in document:
            yield from json_facts(item, f"{path}[]")
    elif isinstance(document, dict):
        for key, value in document.items():
            inner = f"{path}.{'*' if path.rpartition('.')[2] in KEYED_BY_THE_USER else key}"
            yield f"has {inner[1:]}"
            yield from json_facts(value, inner.replace(f"observables.{key}", "observables.*"))


def declared():
    """All but the commands' JSON, which test_commands.py gets by running them."""
    from hydrotui.cli import app

    commands = command_facts(typer.main.get_command(app), "hydrotui")
    return {owner: set(facts) for owner, facts in (*python_facts(), *commands, *tool_facts(), *study_facts())}


def pinned():
    return {owner: set(facts) for owner, facts in json.loads(PINNED.read_text()).items()}


def losses(then, now):
    """What a program written against `then` would miss."""
    for owner, facts in then.items():
        if owner not in now:
            yield f"{owner} is gone"
            continue
        lost = (fact for fact in sorted(facts - now[owner]) if not fact.startswith("requires"))
        yield from (f"{owner}: no longer {fact}" for fact in lost)
        yield from (f"{owner}: now {fact}" for fact in sorted(now[owner] - facts) if fact.startswith("requires"))


def pin(now):
    then = pinned()
    if lost := list(losses({owner: then[owner] for owner in then if owner in now or owner[:5] != "json "}, now)):
        sys.exit("\n".join(lost))
    lines = (f"{json.dumps(owner)}: {json.dumps(sorted(facts))}" for owner, facts in sorted((then | now).items()))
    PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":  # any arguments are files that hold a command's JSON, named as "skill list.json"
    files = map(Path, sys.argv[1:])
    pin(declared() | {f"json {path.stem}": set(json_facts(json.loads(path.read_text()))) for path in files})
