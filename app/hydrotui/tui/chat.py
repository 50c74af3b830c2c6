"""The chat pane turns the session's events into blocks."""

from textual.content import Content

from hydrotui.agent.number_check import untraced_note
from hydrotui.agent.runs.wording import ending
from hydrotui.sessions import events
from hydrotui.tui.blocks import Block, Marked, Reasoning, Reply, ToolBlock
from hydrotui.tui.text import MUTED, styled
from hydrotui.tui.transcript import Transcript

_NOTICES = {
    "info": ("·", ""),
    "success": ("✓", "$text-success"),
    "warning": ("!", "$text-warning"),
    "error": ("✗", "$text-error"),
}
_STREAM_SECONDS = 0.08  # between paints of a reply, which leaves time for keys however fast the model is
_USER = styled(">", "bold $text-primary")


class Chat(Transcript):
    def __init__(self) -> None:
        super().__init__()
        self._tools: dict[str, ToolBlock] = {}
        self._streaming: Reply | None = None
        self._reasoning: Reasoning | None = None
        self._paint_due = False

    def clear(self) -> None:
        super().clear()
        self._tools, self._streaming, self._reasoning = {}, None, None

    def add(self, block: Block) -> None:
        self.blocks.append(block)

    def take(self, event: events.Event) -> bool:
        """Take in an event, and tell whether the pane must be painted again."""
        match event:
            case events.UserMessage(text=text) | events.Steered(text=text) | events.UserCommand(text=text):
                after_gap = bool(self.blocks) and isinstance(self.blocks[-1], Reply)
                self.add(Marked(_USER, text, "bold", apart=not after_gap))
            case events.ReplyFragment(text=text):
                if self._streaming is None:
                    self._streaming = Reply()
                    self.add(self._streaming)
                self._streaming.append(text)
                self._paint_soon()
                return False
            case events.ReasoningFragment(text=text):
                self._thinking().append(text)
                self._paint_soon()
                return False
            case events.ModelReply(text=text):
                if event.reasoning:
                    self._thinking()
                self._end_reasoning(event.reasoning or None)
                streamed, self._streaming = self._streaming, None
                if streamed is not None:
                    streamed.replace(text)
                elif text.strip():
                    self.add(Reply(text))
                if event.returned:
                    self.aside("Some numbers were not borne out, so the model is mending its answer.")
                elif event.untraced:
                    self._note("warning", untraced_note(event.untraced))
            case events.ReplyWithdrawn():
                self._end_reasoning("")
                if self._streaming is not None:
                    self._streaming.replace("")
                self._streaming = None
            case events.Compacted():
                self.aside("The model's memory was shortened to a summary. The journal keeps everything.")
            case events.ToolStarted(call=call):
                self._tools[call.id] = ToolBlock(event)
                self.add(self._tools[call.id])
            case events.ApprovalAsked() if event.call_id in self._tools:
                self._tools[event.call_id].ask(event)
            case events.ApprovalAnswered() if event.call_id in self._tools:
                self._tools[event.call_id].answer(event)
            case events.ToolPrinted() if event.call_id in self._tools:
                self._tools[event.call_id].show_printed(event.text)
            case events.ToolFinished() if event.call_id in self._tools:
                self._tools.pop(event.call_id).finish(event)
            case events.RunEnded(status=status):
                mark, style = _NOTICES["success" if status.shown_state in ("done", "validated") else "warning"]
                self.add(Marked(styled(mark, style), ending(status), style))
            case events.CalibrationSeen(ended=True):
                text = f"{event.folder} {event.state}. {event.message or '/calibrate status gives the outcome.'}"
                self._note("success" if event.state == "done" else "warning", text)
            case events.Notice(level=level, text=text):
                self._note(level, text)
            case events.TurnEnded(outcome=outcome):
                self._end_reasoning()
                self._streaming = None
                if outcome == "interrupted":
                    self.aside("Interrupted.")
            case events.Opened():
                self.abandon_calls()
            case _:
                return False
        return True

    def abandon_calls(self) -> None:
        """Mark the unfinished calls as abandoned, since the process that made them has gone."""
        for call_id, block in self._tools.items():
            text = "Cut short when hydrotui ended."
            block.finish(events.ToolFinished(call_id=call_id, ok=False, summary=text, text=text, halt="interrupted"))
        self._tools.clear()

    def bring_forward(self, call_id: str) -> None:
        """Put a call below all that has come since, so that its question is what the user sees."""
        if block := self._tools.get(call_id):
            self.blocks.remove(block)
            self.add(block)
        self.action_follow()

    def _thinking(self) -> Reasoning:
        if self._reasoning is None:
            self._reasoning = Reasoning()
            self.add(self._reasoning)
        return self._reasoning

    def _end_reasoning(self, text: str | None = None) -> None:
        if self._reasoning is not None:
            self._reasoning.end(text)
        self._reasoning = None

    def _paint_soon(self) -> None:
        if not self._paint_due:
            self._paint_due = True
            self.set_timer(_STREAM_SECONDS, self._paint)

    def _paint(self) -> None:
        self._paint_due = False
        self.refresh()

    def _note(self, level: str, text: str) -> None:
        mark, style = _NOTICES[level]
        after_call = bool(self.blocks) and isinstance(self.blocks[-1], ToolBlock)
        self.add(Marked(styled(mark, style), text, style, apart=after_call))

    def aside(self, text: str) -> None:
        self.add(Marked(Content("·"), text, MUTED))
