"""What the manual offers, as facts that a later release must keep: names, commands, flags, keys and tools.

`python -m compatibility.surface`, in tests/, adds today's facts to surface.json. A fact that begins with "requires"
works the other way round: it may go, but no new one may come. Members of classes are added to the file by hand.
"""

import inspect
import json
import pkgutil
import sys
from pathlib import Path

import typer

import hydrotui_engine
from hydrotui.agent.commands import COMMANDS
from hydrotui.agent.solving.answers import Sheet
from hydrotui.agent.tools import TOOLS
from hydrotui.cli import app
from hydrotui.mcp.server import _GROUPS
from hydrotui_engine import studies

PINNED = Path(__file__).with_name("surface.json")
KEYED_BY_THE_USER = ("variants", "comparisons", "descriptions", "points")


def python_facts(owner, facts=()):
    """Yield what a name takes, and which of the members among its pinned `facts` it still has."""
    thing = pkgutil.resolve_name(owner.removeprefix("python "))
    if inspect.isfunction(thing) or any(fact.startswith("takes") for fact in facts):
        for each in inspect.signature(thing).parameters.values():
            if each.name != "self" and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                yield f"takes {each.name}="
                if each.default is each.empty:
                    yield f"requires {each.name}"
    if inspect.isclass(thing):
        members = {*dir(thing), *(name for base in thing.__mro__ for name in inspect.get_annotations(base))}
        for name in (fact.removeprefix("has ") for fact in facts if fact.startswith("has ")):
            if name in members or f"self.{name} =" in inspect.getsource(thing):
                yield f"has {name}"


def command_facts(command, path):
    facts, arguments = [], [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        spellings = [f"argument {arguments.index(each)}"] if each in arguments else [*each.opts, *each.secondary_opts]
        choices = [getattr(choice, "value", choice) for choice in each.type_descriptor.choices or ()]
        for name in spellings:
            facts.append(f"takes {name} alone" if getattr(each, "is_flag", False) else f"takes {name}")
            facts += [f"takes {name} {choice}" for choice in choices]
            if each.multiple or each.nargs == -1:
                facts.append(f"repeats {name}")
        if each.required:
            facts.append(f"requires {spellings[0]}")
    yield f"command {path}", facts
    for name, each in getattr(command, "commands", {}).items():
        yield from command_facts(each, f"{path} {name}")


def schema_facts(owner, schema, definitions):
    """Yield what a JSON schema takes. A nested object stands alone, so that a new one may have required keys."""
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
    for tool in (*TOOLS, *Sheet(()).tools()):
        schema = tool.schema()["function"]["parameters"]
        yield from schema_facts(f"tool {tool.name}", schema, schema.get("$defs", {}))
    yield "mcp", [f"serves {tool.name}" for tool in TOOLS if tool.group in _GROUPS]
    yield "slash commands", [f"has {name}" for name in COMMANDS]


def json_facts(document, path=""):
    """Yield every key, at any depth. Where the keys are names of the user's own, they count as one."""
    if isinstance(document, list):
        for item in document:
            yield from json_facts(item, f"{path}[]")
    elif isinstance(document, dict):
        for key, value in document.items():
            inner = f"{path}.{'*' if path.rpartition('.')[2] in KEYED_BY_THE_USER else key}"
            yield f"has {inner[1:]}"
            yield from json_facts(value, inner.replace(f"observables.{key}", "observables.*"))


def declared():
    """Return today's facts, but for the commands' JSON, which test_commands.py gets by running them."""
    names = {f"python {module.__name__}.{name}": () for module in (hydrotui_engine, studies) for name in module.__all__}
    names |= {owner: facts for owner, facts in pinned().items() if owner.startswith("python ")}
    found = {owner: python_facts(owner, facts) for owner, facts in names.items()}
    found |= dict((*command_facts(typer.main.get_command(app), "hydrotui"), *tool_facts()))
    for key in studies.study_keys():
        found[f"study key {key.name}"] = [f"is {key.default} by default", f"is in [{key.unit}]"]
    return {owner: set(facts) for owner, facts in found.items()}


def pinned():
    return {owner: set(facts) for owner, facts in json.loads(PINNED.read_text()).items()}


def losses(then, now):
    """Yield what a program written against `then` would miss."""
    for owner, facts in then.items():
        if owner not in now:
            yield f"{owner} is gone"
            continue
        lost = (fact for fact in sorted(facts - now[owner]) if not fact.startswith("requires"))
        yield from (f"{owner}: no longer {fact}" for fact in lost)
        yield from (f"{owner}: now {fact}" for fact in sorted(now[owner] - facts) if fact.startswith("requires"))


if __name__ == "__main__":  # any arguments are files that hold a command's JSON, named as "skill list.json"
    printed = {f"json {path.stem}": set(json_facts(json.loads(path.read_text()))) for path in map(Path, sys.argv[1:])}
    lines = (f"{json.dumps(k)}: {json.dumps(sorted(v))}" for k, v in sorted((pinned() | declared() | printed).items()))
    PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
