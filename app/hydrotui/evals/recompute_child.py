"""Run a task's reference.py, and write what it gives as JSON. `recompute.py` starts this as a child process."""

import importlib
import json
import sys
import traceback
from pathlib import Path
from typing import Any

FUNCTIONS = ("answers", "cross_check")


def _plain(value: Any, wanted: dict[str, Any]) -> Any:
    """Return a number, a text, or a formula's values at the points that were asked for."""
    if wanted["form"] == "number":
        return float(value)
    if wanted["form"] == "formula" and callable(value) and not hasattr(value, "free_symbols"):
        return [[each.real, each.imag] for each in (complex(value(**point)) for point in wanted["points"])]
    return str(value)


def _run(script: Path, parts: dict[str, dict[str, Any]]) -> dict[str, Any]:
    step = "importing it"
    try:
        sys.path.insert(0, str(script.parent))
        module = importlib.import_module(script.stem)
        results: dict[str, Any] = {}
        for function in FUNCTIONS:
            step = f"{function}()"
            given, results[function] = dict(getattr(module, function)()), {}
            for name, value in given.items():
                step = f"{function}(), part {name}"
                results[function][str(name)] = _plain(value, parts[name]) if name in parts else None
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(script)]
        place = f", line {lines[-1]}" if lines else ""
        return {"error": f"{step}{place}: {type(error).__name__}: {' '.join(str(error).split())[:400]}"}
    return results


def serve(script: str, request: str, result: str) -> None:
    Path(result).write_text(json.dumps(_run(Path(script), json.loads(Path(request).read_text()))))


if __name__ == "__main__":
    arguments, sys.argv[1:] = sys.argv[1:], []  # they are not the script's
    serve(*arguments)
