"""These are a rerun's checks and their verdicts. Only code that has compared numbers can make one say `match`."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from hydrotui.display import count
from hydrotui.replay.tolerance import Tolerance

FORMAT = 1
NOT_COMPARED = (
    "Not compared: provisional estimates, films, figures, timings, the tiers' evidence, commit messages, "
    "notices, !commands, and what the reference, image and skill tools said."
)

_MAX_TOLD = 8  # differences of one check, in words; the JSON has all

Verdict = Literal["match", "mismatch", "not repeated"]


@dataclass(frozen=True)
class Discrepancy:
    name: str
    recorded: float | str | None
    repeated: float | str | None

    def __str__(self) -> str:
        return f"{self.name}: recorded {self.recorded!r}, here {self.repeated!r}"


@dataclass(frozen=True)
class Check:
    """This compares one record of numbers with their repetition."""

    subject: str
    numbers: int = 0  # that were compared
    discrepancies: tuple[Discrepancy, ...] = ()
    identical: bool = False  # to the last digit
    tolerance: Tolerance | None = None
    obstacle: str = ""  # why it could not be repeated, or why a difference proves nothing

    @property
    def verdict(self) -> Verdict:
        if self.discrepancies and not self.obstacle:
            return "mismatch"
        return "match" if self.identical or (self.numbers and not self.discrepancies) else "not repeated"

    def doubted(self, obstacle: str) -> "Check":
        """Mark the repetition as unfaithful, so that agreement still counts and a difference does not."""
        return replace(self, obstacle=obstacle) if self.discrepancies else self

    def __str__(self) -> str:
        if self.verdict == "match":
            how = "identical" if self.identical else "within the tolerance"
            found = f"{count(self.numbers, 'number')}, {how}" if self.numbers else "the same text"
        else:
            found = self.obstacle or f"differs in {count(len(self.discrepancies), 'place')}"
        told = self.discrepancies[:_MAX_TOLD] if self.verdict == "mismatch" else ()
        more = [f"and {len(self.discrepancies) - len(told)} more"] if 0 < len(told) < len(self.discrepancies) else []
        word = self.verdict if self.verdict == "match" else self.verdict.upper()
        return "\n                ".join([f"{word:12}  {self.subject}: {found}", *map(str, told), *more])


@dataclass(frozen=True)
class RerunReport:
    checks: tuple[Check, ...]

    @property
    def verdict(self) -> Verdict:
        verdicts = {check.verdict for check in self.checks}
        return "mismatch" if "mismatch" in verdicts else "match" if verdicts == {"match"} else "not repeated"

    def document(self) -> dict[str, Any]:
        checks = [{"verdict": check.verdict} | asdict(check) for check in self.checks]
        return {"format": FORMAT, "verdict": self.verdict, "checks": checks, "scope": NOT_COMPARED}

    def conclusion(self) -> str:
        if not self.checks:
            return "Nothing was confirmed: the session holds no run or script with numbers to repeat."
        verdicts = [check.verdict for check in self.checks]
        if self.verdict == "match":
            last = f"Confirmed: all {sum(check.numbers for check in self.checks)} compared numbers match."
        else:
            counts = (f"{verdicts.count(word)} {word}" for word in ("match", "mismatch", "not repeated"))
            last = f"Not confirmed. Of {len(verdicts)} records: {', '.join(counts)}."
        tolerances = sorted({check.tolerance for check in self.checks if check.tolerance})
        return "\n".join([*(f"Tolerance: {each}." for each in tolerances), NOT_COMPARED, last])
