"""Notice that a checkout is a Python library, and read its public functions and classes."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from posixpath import dirname, join, normpath

from hydrotui.codes.scan.checkout import Checkout, role, stem
from hydrotui.codes.scan.findings import SourceFacts, line_finder
from hydrotui.codes.scan.profile import CallArgument, EntryPoint, Library, LibraryCall, Parameter
from hydrotui.codes.scan.python_source import parse_python

_MAX_CALLS = 200
_MAX_DEPTH = 2  # of the imports by which a package gathers its public names
_MODULE = re.compile(r"(?:(src|lib|python)/)?([A-Za-z]\w*)(?:\.py|/__init__\.py)")
_PACKAGING = ("setup.py", "setup.cfg", "pyproject.toml")
_COMMANDS = re.compile(r"console_scripts|\[(project|tool\.poetry)\.scripts\]|\bscripts\s*=")
_SIGNS_OF_A_PROGRAM = {"the build makes a program of it", "named after the code", "named as a main program"}


def find_library(
    checkout: Checkout, sources: dict[str, SourceFacts], entries: list[EntryPoint], readme: str
) -> Library | None:
    """Return the module that the README imports or the packaging installs, unless the code has a main program."""
    packaging = "\n".join(checkout.text(name) for name in _PACKAGING if name in checkout.present)
    programs = [each for each in entries if role(each.path) == "main" and each.path != "setup.py"]
    if _COMMANDS.search(packaging):
        return None
    found, mentions = [], Counter(re.findall(r"\w+", readme))
    for path in sources:
        place = _MODULE.fullmatch(path)
        if not place or role(path) != "main" or path == "setup.py":
            continue
        module = place[2]
        is_run = any(each.path == path and "the documents run it" in each.reasons for each in entries)
        if is_run or sources[path].arguments or any(_is_the_program(each) for each in programs if each.path != path):
            continue
        signs = {
            "the README imports it": re.search(rf"^\W*(import|from) +{module}\b", readme, re.M),
            "its packaging installs it": re.search(rf"""name\s*=\s*{module}\b|['"]{module}['"]""", packaging),
            "there is no program": not programs,
        }
        reasons = tuple(reason for reason, holds in signs.items() if holds)
        if reasons and (calls := list(_public(checkout, path))[:_MAX_CALLS]):
            calls.sort(key=lambda call: (-mentions[call.name], -len(call.methods)))
            folder = place[1] or "."
            found.append(Library(module=module, path=path, folder=folder, reasons=reasons, entry_points=tuple(calls)))
    return max(found, key=lambda each: (len(each.reasons), len(each.entry_points)), default=None)


def options_of(library: Library) -> Iterator[Parameter]:
    """Yield the arguments of the library's functions and classes, each in a section of that one's name."""
    for call in library.entry_points:
        for each in call.arguments:
            yield Parameter(
                path=call.path,
                line=call.line,
                name=each.name,
                section=call.name,
                default=each.default,
                reader="argument",
            )


def _is_the_program(entry: EntryPoint) -> bool:
    is_compiled = entry.language not in ("python", "shell")
    return is_compiled or stem(entry.path) == "__main__" or not _SIGNS_OF_A_PROGRAM.isdisjoint(entry.reasons)


def _public(checkout: Checkout, path: str, depth: int = 0) -> Iterator[LibraryCall]:
    """Yield what a module defines or takes from its package: the names in `__all__`, or those with no underscore."""
    tree = parse_python(checkout.text(path), SourceFacts(path))
    calls: dict[str, LibraryCall] = {}
    exported = None
    for node in tree.body if tree else ():
        if isinstance(node, ast.FunctionDef):
            calls[node.name] = _function(node, path)
        elif isinstance(node, ast.ClassDef):
            calls[node.name] = _class(node, path)
        elif isinstance(node, ast.ImportFrom) and path.endswith("/__init__.py") and depth < _MAX_DEPTH:
            calls |= _gathered(checkout, path, node, depth)
        elif isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") == "__all__":
            exported = [getattr(each, "value", "") for each in getattr(node.value, "elts", ())]
    yield from (call for name, call in calls.items() if (name in exported if exported else not name.startswith("_")))


def _gathered(checkout: Checkout, path: str, node: ast.ImportFrom, depth: int) -> dict[str, LibraryCall]:
    """Return the functions and classes that an `__init__.py` imports from a module of the checkout."""
    top = join(dirname(path), *[".."] * (node.level - 1)) if node.level else dirname(dirname(path))
    module = normpath(join(top, *(node.module or "").split(".")))
    files = (f"{module}.py", f"{module}/__init__.py", f"{module}.pyx")
    source = next((name for name in files if name in checkout.present and name != path), None)
    if source is None:
        return {}
    calls = _compiled(checkout, source) if source.endswith(".pyx") else _public(checkout, source, depth + 1)
    names = {alias.name: alias.asname or alias.name for alias in node.names}
    taken = {names.get(call.name, call.name): call for call in calls if call.name in names or "*" in names}
    return {name: call.model_copy(update={"name": name}) for name, call in taken.items()}


def _compiled(checkout: Checkout, path: str) -> Iterator[LibraryCall]:
    """Yield the names that a Cython module offers to Python."""
    text = checkout.text(path)
    line = line_finder(text)
    for found in re.finditer(r"^(?:def|(?:cdef )?class) +([A-Za-z]\w*)", text, re.M):
        yield LibraryCall(path=path, line=line(found.start()), name=found[1], kind="compiled")


def _class(node: ast.ClassDef, path: str) -> LibraryCall:
    members = {each.name: _function(each, path, True) for each in node.body if isinstance(each, ast.FunctionDef)}
    fields = (  # of a dataclass
        CallArgument(name=each.target.id, default=_source(each.value))
        for each in node.body
        if isinstance(each, ast.AnnAssign) and isinstance(each.target, ast.Name)
    )
    return LibraryCall(
        path=path,
        line=node.lineno,
        name=node.name,
        kind="class",
        summary=_summary(node),
        arguments=members["__init__"].arguments if "__init__" in members else tuple(fields),
        methods=tuple(call for name, call in members.items() if not name.startswith("_")),
    )


def _function(node: ast.FunctionDef, path: str, is_method: bool = False) -> LibraryCall:
    declared, decorators = node.args, " ".join(filter(None, map(_source, node.decorator_list)))
    ordered = [*declared.posonlyargs, *declared.args]
    defaults = [*[None] * (len(ordered) - len(declared.defaults)), *declared.defaults, *declared.kw_defaults]
    arguments = [
        CallArgument(name=each.arg, default=_source(default), by_position=each in declared.posonlyargs)
        for each, default in zip([*ordered, *declared.kwonlyargs], defaults, strict=True)
    ]
    is_property = "property" in decorators or ".setter" in decorators
    return LibraryCall(
        path=path,
        line=node.lineno,
        name=node.name,
        kind="function" if not is_method else "property" if is_property else "method",
        summary=_summary(node),
        arguments=tuple(arguments[1:] if is_method and "staticmethod" not in decorators else arguments),
    )


def _source(node: ast.expr | None) -> str | None:
    try:
        return None if node is None else ast.unparse(node)
    except (RecursionError, ValueError):  # an expression that is too deep, or a number that is too long
        return "..."


def _summary(node: ast.FunctionDef | ast.ClassDef) -> str:
    first = (ast.get_docstring(node) or "").partition("\n\n")[0]
    return " ".join(first.encode(errors="replace").decode().split())[:200]
