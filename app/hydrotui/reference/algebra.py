"""Do computer algebra in a child process, which can be stopped: sympy may take for ever, and so may 9^9^9^9."""

import asyncio
import contextlib
import os
import sys
from typing import Literal

from pydantic import BaseModel

from hydrotui.sessions.credentials import secret_names
from hydrotui_engine.errors import BlockedError, InputError

Action = Literal["simplify", "solve", "integrate", "differentiate", "series", "evaluate"]

TIME_LIMIT = 30.0  # s
REFUSED = 2  # the child's exit status when its output says what is wrong with the task


class AlgebraTask(BaseModel):
    action: Action
    formulas: list[str]
    variables: list[str] = []
    limits: list[str] = []
    about: str = "0"
    order: int = 0  # 0 for the default
    values: list[str] = []
    positive: list[str] = []


async def calculate(task: AlgebraTask, seconds: float = TIME_LIMIT) -> str:
    hidden = secret_names()
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-X", "utf8", "-m", "hydrotui.reference.symbolic", str(seconds)),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env={name: value for name, value in os.environ.items() if name not in hidden},
    )
    try:
        output, _ = await asyncio.wait_for(child.communicate(task.model_dump_json().encode()), seconds)
    except TimeoutError:
        raise BlockedError(
            f"No result within {seconds:.3g} s. Name the positive symbols, put in numbers, or split the task."
        ) from None
    finally:
        with contextlib.suppress(ProcessLookupError):
            child.kill()
        await child.wait()
    text = output.decode(errors="replace").strip()
    if child.returncode == REFUSED and text:
        raise InputError(text)
    if child.returncode:
        raise BlockedError(f"sympy stopped without a result (status {child.returncode}). Try a smaller task.")
    return text
