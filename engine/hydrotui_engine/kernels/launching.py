"""The kernels that run at every time step are launched by a short cut.

Taichi checks each argument's type at each call, in Python. That takes about 0.15 ms, as long as the step of a small
event, and a GPU waits for it too. This takes the same path once, and after that only sets the arguments. It uses the
inside of Taichi 1.7, which is why that version is pinned.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import taichi as ti

from hydrotui_engine.machine.workers import MAX_THREADS

Setter = Callable[[Any, Any], None]  # of one argument, in a launch's context


def _setter(place: int, annotation: Any) -> Setter:
    if isinstance(annotation, ti.types.ndarray):
        return lambda context, array: context.set_arg_ndarray((place,), array.arr)
    if annotation is float:
        return lambda context, number: context.set_arg_float((place,), number)
    if annotation is ti.i32:
        return lambda context, number: context.set_arg_int((place,), number)
    members = [((place, index), name, kind == ti.i32) for index, (name, kind) in enumerate(annotation.members.items())]

    def set_struct(context: Any, struct: Any) -> None:
        for where, name, integer in members:
            (context.set_struct_arg_int if integer else context.set_struct_arg_float)(where, struct[name])

    return set_struct


@contextlib.contextmanager
def _compiled_for(threads: int, exact: bool) -> Iterator[None]:
    """Let the loops that are compiled meanwhile ask for this many CPU threads. They get what the pool has."""
    config = ti.lang.impl.current_cfg()
    config.cpu_max_num_threads, config.make_cpu_multithreading_loop = threads, threads == 1
    config.fast_math = not exact
    try:
        yield
    finally:
        config.cpu_max_num_threads, config.make_cpu_multithreading_loop, config.fast_math = 1, True, True


def often_launched(kernel: Any, *, threaded: bool = False, exact: bool = False) -> Callable[..., None]:
    """Speed up the launch of a kernel whose first argument is its only template, and whose arrays keep their types.

    A struct may be given as a dictionary, which is far quicker to make. Only a `threaded` kernel can use more than
    one of a CPU's threads. An `exact` one is computed as it is written, so that every lane rounds alike.
    """
    inner = kernel._primal
    setters = [_setter(place, argument.annotation) for place, argument in enumerate(inner.arguments[1:])]

    @functools.wraps(kernel)
    def launch(template: Any, *arguments: Any) -> None:
        runtime = ti.lang.impl.get_runtime()
        known = vars(runtime).setdefault("often_launched", {})  # which ends with the runtime, as its kernels do
        if (kernel, template) not in known:
            program = runtime.prog
            with _compiled_for(MAX_THREADS if threaded else 1, exact):
                source = inner.compiled_kernels[inner.ensure_compiled(template, *arguments)]
                compiled = program.compile_kernel(program.config(), program.get_device_caps(), source)
            known[kernel, template] = source, compiled
        source, compiled = known[kernel, template]
        context = source.make_launch_context()
        for set_argument, argument in zip(setters, arguments, strict=True):
            set_argument(context, argument)
        runtime.prog.launch_kernel(compiled, context)

    return launch
