"""Answer questions about formulas in a child process that a time limit ends."""

import json
import subprocess
import sys
from collections.abc import Sequence

from hydrotui.codes.processes import code_environment
from hydrotui.evals.equivalence import FormulaQuestion, FormulaReply, max_cpu_seconds
from hydrotui.evals.keys import FormulaKey
from hydrotui_engine.errors import BlockedError

TIME_LIMIT = 20.0  # s of CPU time, for each question


def question(key: FormulaKey, answer: str | None = None) -> FormulaQuestion:
    return FormulaQuestion(key.expression, key.ranges, key.integers, key.relative, answer)


def answer_all(questions: Sequence[FormulaQuestion]) -> list[FormulaReply]:
    """Return a reply to each question. A failed process raises BlockedError, which says nothing of any formula."""
    if not questions:
        return []
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", "hydrotui.evals.equivalence", str(TIME_LIMIT)],
            input=json.dumps([vars(each) for each in questions]),
            capture_output=True,
            errors="replace",
            env=code_environment(),
            timeout=10 * max_cpu_seconds(TIME_LIMIT, len(questions)),
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BlockedError(f"The formulas could not be evaluated ({type(error).__name__}).") from None
    if child.returncode:
        cause = child.stderr.strip().rpartition("\n")[2][:200] or f"status {child.returncode}"
        raise BlockedError(f"The formulas could not be evaluated ({cause}).")
    return [FormulaReply(**each) for each in json.loads(child.stdout)]
