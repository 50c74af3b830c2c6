"""Get a reply from another model as one JSON object under a strict schema, or no reply at all."""

import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from hydrotui.agent.llm.history import Message
from hydrotui.sessions.events import Role
from hydrotui_engine.errors import BlockedError, faults_of

ATTEMPTS = 3

_WRAPPING = re.compile(r"(?:<think>.*?</think>\s*)?(?:```(?:json)?(.*)```|(.*))", re.DOTALL)


class Form(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class MalformedError(BlockedError):
    """No attempt kept to the form."""


class Consultant(Protocol):
    @property
    def consult(self) -> Callable[[Role, Sequence[Message]], Awaitable[str]]: ...


Filled = TypeVar("Filled", bound=Form)


async def fill_in(
    context: Consultant, role: Role, messages: Sequence[Message], form: type[Filled], check: Callable[[Filled], str]
) -> Filled:
    """Ask until the reply fits the schema and passes `check`. The model is told each fault."""
    fault, conversation = "", list(messages)
    for _ in range(ATTEMPTS):
        reply = await context.consult(role, conversation)
        wrapped = _WRAPPING.fullmatch(reply.strip())
        try:
            filled = form.model_validate_json((wrapped[1] or wrapped[2] or "") if wrapped else reply)
        except ValidationError as error:
            fault = "; ".join(faults_of(error)[:5])
        else:
            if not (fault := check(filled)):
                return filled
        again = f"That cannot be used ({fault}). Reply again, in full, with one JSON object and nothing else."
        conversation = [*messages, {"role": "assistant", "content": reply}, {"role": "user", "content": again}]
    raise MalformedError(f"the model's reply was malformed {ATTEMPTS} times ({fault})")
