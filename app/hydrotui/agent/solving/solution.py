"""Write a problem's solution as a record for programs, and as a page for people."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from hydrotui.agent.solving.answers import Part
from hydrotui.sessions.credentials import redact
from hydrotui.sessions.events import Outcome
from hydrotui_engine.machine.files import write_text
from hydrotui_engine.reporting import markdown

PAGE = "solution.md"
RECORD = "answers.json"
UNANSWERED = "unanswered"


class Solution(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    problem: str  # its file's name
    model: str
    tools: tuple[str, ...]
    outcome: Outcome  # of the turn: "done" says that the model stopped by itself, not that it answered
    parts: tuple[Part, ...]
    parts_named_by: Literal["caller", "model"]
    remarks: str  # the model's last words
    warnings: tuple[str, ...]
    steps: int
    input_tokens: int
    output_tokens: int
    dollars: float | None  # None if any request had no price
    provider_fault: str = ""  # why a model gave no reply. The answers then say little about the model.

    @property
    def unanswered(self) -> list[str]:
        return [part.name for part in self.parts if part.answer is None]

    @property
    def complete(self) -> bool:
        return self.outcome == "done" and bool(self.parts) and not self.unanswered

    def rows(self) -> list[tuple[str, str]]:
        return [(part.name, str(part.answer or UNANSWERED)) for part in self.parts]

    def standing(self) -> str:
        if not self.parts:
            return "No answer was handed in."
        listed = ", as the model listed them" if self.parts_named_by == "model" else ""
        return (
            f"Answered: {len(self.parts) - len(self.unanswered)} of {len(self.parts)} parts{listed}. "
            f"The answers are those of {self.model}, and have not been compared with a key."
        )

    def save(self, folder: Path) -> None:
        write_text(folder / RECORD, redact(self.model_dump_json(indent=1)) + "\n")
        write_text(folder / PAGE, redact(self._page()))

    def _page(self) -> str:
        blocks = [
            f"# Solution of {markdown.escape(self.problem)}",
            markdown.escape(self.standing()),
            markdown.bullets(self.warnings),
            markdown.table(("Part", "Answer"), self.rows()),
            *map(_section, self.parts),
            markdown.section("## The model's remarks", self.remarks),
        ]
        return "\n\n".join(filter(None, blocks)) + "\n"


def _section(part: Part) -> str:
    ending = f"**Answer:** {markdown.escape(str(part.answer))}" if part.answer else "Left unanswered."
    return markdown.section(f"## {markdown.escape(part.name)}", part.working, ending)
