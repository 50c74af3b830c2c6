"""Run blocking work off the event loop."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


async def uninterrupted(work: Callable[[], Result]) -> Result:
    """Do `work` on a thread. An interrupt waits for it, so that no edit, launch or commit is half done."""
    future = asyncio.get_running_loop().run_in_executor(None, work)
    try:
        return await asyncio.shield(future)
    except asyncio.CancelledError:
        await asyncio.gather(asyncio.shield(future), return_exceptions=True)
        raise
