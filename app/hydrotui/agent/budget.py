"""The budget limits what a model may spend on one message. Code enforces it, so no prompt can argue."""

from hydrotui.agent.llm.spending import spending
from hydrotui.agent.settings import Limits
from hydrotui.sessions.events import Event, ModelReply, Outcome, ToolFinished
from hydrotui.sessions.session import Session
from hydrotui_engine.errors import BlockedError


class LimitError(BlockedError):
    def __init__(self, text: str, outcome: Outcome = "limit") -> None:
        super().__init__(text)
        self.outcome = outcome


class Budget:
    def __init__(self, session: Session, limits: Limits) -> None:
        self.limits = limits
        self._session = session
        self.renew()

    def renew(self) -> None:
        self._first = len(self._session.events)
        self._compute_seconds = 0.0

    @property
    def compute_seconds_left(self) -> float | None:
        limit = self.limits.compute_seconds
        return None if limit is None else max(limit - self._compute_seconds, 0.0)

    def spend_compute(self, seconds: float) -> None:
        """Charge the seconds, and then raise if they pass the limit, which ends the turn."""
        self._compute_seconds += seconds
        self._check_compute()

    def check_step(self) -> None:
        """Raise unless the model may reply once more."""
        events = self._events()
        if sum(isinstance(event, ModelReply) for event in events) >= self.limits.steps:
            text = f"Stopped at the limit of {self.limits.steps} steps. Ask the model to go on, or raise --max-steps."
            raise LimitError(text, "step_limit")
        if name := _repeated(events, self.limits.repeats):
            cause = f"the model called {name} {self.limits.repeats} times with the same arguments and the same result"
            raise LimitError(f"Stopped: {cause}. Tell it what to do instead, or raise limits.repeats.")
        self._check_compute()
        self.check_request()

    def check_request(self) -> None:
        """Raise unless another request may go to a model."""
        spent, limits = spending(self._events()), self.limits
        if limits.tokens and spent.tokens >= limits.tokens:
            raise _reached("tokens", f"{limits.tokens:,} tokens ({spent.tokens:,} used)")
        if limits.dollars and spent.dollars >= limits.dollars:
            raise _reached("dollars", f"${limits.dollars:g} (${spent.dollars:.3g} spent)")
        if limits.dollars and spent.unpriced and not limits.tokens:
            raise LimitError("Stopped: the model's price is unknown, so limits.dollars cannot hold. Set limits.tokens.")

    def _check_compute(self) -> None:
        limit = self.limits.compute_seconds
        if limit is not None and self._compute_seconds > limit:
            raise _reached("compute_seconds", f"{limit:g} s of computing ({self._compute_seconds:.0f} s charged)")

    def _events(self) -> list[Event]:
        return list(self._session.events[self._first :])


def _reached(key: str, amount: str) -> LimitError:
    return LimitError(f"Stopped at the limit of {amount}. Ask the model to go on, or raise limits.{key}.")


def _repeated(events: list[Event], times: int) -> str | None:
    """Name the tool of a call that keeps giving one result, alone or in a cycle with other such calls."""
    calls = {call.id: call for event in events if isinstance(event, ModelReply) for call in event.calls}
    seen: set[tuple[str, str, str]] = set()
    since_news: list[tuple[str, str, str]] = []
    for event in events:
        if isinstance(event, ToolFinished) and (call := calls.get(event.call_id)):
            deed = (call.name, "".join(call.arguments.split()), event.text)
            since_news = [*since_news, deed] if deed in seen else [deed]
            seen.add(deed)
    return next((deed[0] for deed in since_news if since_news.count(deed) >= times), None)
