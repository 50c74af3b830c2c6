"""A driver is a script of a pack that is started in a code's place. A library's is drafted from its scan."""

from pathlib import Path

from hydrotui.codes.scan.profile import Argument, Library, LibraryCall
from hydrotui_engine.config.decoding import decode_loosely

_DRAFT = '''"""Call {module}.{name}, and save what it gives in result.npz. This is a draft: check it."""

import argparse
import ast

import numpy as np

import {module} as library


def value(text):
    """Return the array in a .npy file, a number or other literal, or else the text."""
    if text.endswith(".npy"):
        return np.load(text)
    try:
        return ast.literal_eval({{"true": "True", "false": "False"}}.get(text, text))
    except (ValueError, SyntaxError):
        return text


parser = argparse.ArgumentParser(argument_default=argparse.SUPPRESS)  # what is left out has the library's default
{flags}given = vars(parser.parse_args())

result = library.{name}({arguments})
np.savez(
    "result.npz",
{saved})
'''


def draft_driver(library: Library) -> str:
    """Return a driver of the library's first entry point, with a flag for each of its arguments."""
    call = library.entry_points[0]
    flags = [
        f'parser.add_argument("{_flag(each.name)}", dest="{each.name}", type=value, required={each.default is None})\n'
        for each in call.arguments
    ]
    positional = [f'given.pop("{each.name}")' for each in call.arguments if each.by_position and each.default is None]
    return _DRAFT.format(
        module=library.module,
        name=call.name,
        flags="".join(flags),
        arguments=", ".join([*positional, "**given"]),
        saved="".join(f"    {each},\n" for each in _saved(call)),
    )


def driver_arguments(path: Path) -> tuple[Argument, ...]:
    """Return the command line that a driver in Python declares. Nothing of it is run."""
    from hydrotui.codes.scan.python_source import read_python  # the parsers load only when a skill is made

    if path.suffix != ".py" or not path.is_file():
        return ()
    return tuple(read_python(path.name, decode_loosely(path.read_bytes())).arguments)


def _flag(name: str) -> str:
    return "--" + name.strip("_").replace("_", "-")


def _saved(call: LibraryCall) -> list[str]:
    """Return the arrays to save: a function's result, or that of each method which needs no argument."""
    if call.kind != "class":
        return ["result=result"]
    plain = [method for method in call.methods if all(each.default is not None for each in method.arguments)]
    return [f"{each.name}=result.{each.name}{'' if each.kind == 'property' else '()'}" for each in plain]
