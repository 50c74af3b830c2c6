"""Taichi's Python front end reads every kernel again in each process, even one that it finds in its cache.

Two thirds of that time go into wording errors that do not happen, and into looking for source code. The functions here
do the same with less work. They replace parts of Taichi 1.7, which is why that version is pinned.
"""

import ast
import functools
import linecache
import sys
import textwrap
from types import SimpleNamespace
from typing import Any

from taichi.lang import kernel_impl
from taichi.lang.ast.ast_transformer_utils import ASTTransformerContext


def _position(context: Any, node: ast.stmt | ast.expr) -> str:
    """Return the place of a node, for an error's message. Taichi would wrap and underline the source of each."""
    line, function = node.lineno + context.lineno_offset, context.func.func.__name__
    return f'File "{context.file}", line {line}, in {function}:\n{context.src[node.lineno - 1]}\n'


def _inside_class(level_of_class_stackframe: int) -> bool:
    """Return whether a class is being defined in that frame. Taichi would search all modules for the frame's file."""
    try:
        frame = sys._getframe(level_of_class_stackframe)
    except ValueError:
        return False
    statement = linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip()
    return any(pattern.match(statement) for pattern in kernel_impl._KERNEL_CLASS_STACKFRAME_STMT_RES)


def speed_up() -> None:
    ASTTransformerContext.get_pos_info = _position
    kernel_impl._inside_class = _inside_class
    kernel_impl.getsourcefile = functools.cache(kernel_impl.getsourcefile)
    kernel_impl.getsourcelines = functools.cache(kernel_impl.getsourcelines)
    kernel_impl.textwrap = SimpleNamespace(fill=functools.cache(textwrap.fill), dedent=textwrap.dedent)
