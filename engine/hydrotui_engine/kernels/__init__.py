"""This package holds what all Taichi kernels share. Only code that runs events imports it.

Modules here must not use `from __future__ import annotations`: Taichi reads annotations when it compiles.
"""

import os
import warnings

from hydrotui_engine.errors import BlockedError

os.environ["TI_SKIP_VERSION_CHECK"] = "ON"  # or ti.init calls home
os.environ["ENABLE_TAICHI_HEADER_PRINT"] = "0"
os.environ.pop("TI_ARCH", None)  # it would override the back end that was asked for

try:
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):  # from one of its docstrings
        import taichi  # noqa: F401
except (ImportError, OSError) as error:
    raise BlockedError(
        f"Taichi cannot be imported ({error}). On Linux its wheel needs glibc 2.34 or newer and libX11"
    ) from error

from hydrotui_engine.kernels import front_end

front_end.speed_up()
