"""Ask for approval by MCP's elicitation: a form that the client shows to its user, and not to its model."""

from typing import Any

from mcp import types

from hydrotui.sessions.events import ApprovalAnswered, ApprovalAsked

CANNOT_ASK = "this client cannot ask the user. The user must start `hydrotui mcp` with --yes to allow it."

_NO, _ONCE, _SESSION = "no", "yes", "yes, for this session"

FORM: dict[str, Any] = {
    "type": "object",
    "properties": {
        "approve": {"type": "string", "title": "Approve?", "enum": [_NO, _ONCE, _SESSION]},
        "feedback": {"type": "string", "title": "If not, what should change?"},
    },
    "required": ["approve"],
}


def can_ask(client: types.ClientCapabilities | None) -> bool:
    """Tell whether the client can show a form. One that names no mode of elicitation can."""
    modes = client.elicitation if client else None
    return modes is not None and (modes.form is not None or modes.url is None)


def question(asked: ApprovalAsked) -> types.ElicitRequest:
    return types.ElicitRequest(params=types.ElicitRequestFormParams(message=asked.question, requested_schema=FORM))


def verdict(asked: ApprovalAsked, reply: object) -> ApprovalAnswered:
    """Read the client's answer. Anything but a plain yes is a refusal."""
    if not isinstance(reply, types.ElicitResult):
        return ApprovalAnswered(call_id=asked.call_id, granted=False, reason="the client brought no answer.")
    filled = (reply.content or {}) if reply.action == "accept" else {}
    choice = filled.get("approve")
    return ApprovalAnswered(
        call_id=asked.call_id,
        granted=choice in (_ONCE, _SESSION),
        for_session=choice == _SESSION,
        reason=str(filled.get("feedback") or ""),
    )
