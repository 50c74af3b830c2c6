"""A model's reply in OpenAI's form is read here: its tool calls, and whether it came to a proper end."""

import json
import re
from collections.abc import Iterable, Sequence

from hydrotui.agent.llm.history import Message
from hydrotui.sessions.events import ToolCall

CUT_OFF = "was cut off at its length limit"
# litellm passes these on as "stop". They are OpenRouter's, Cohere's, Gemini's, vLLM's and DeepSeek's.
_FAILED = re.compile(r"error|malformed|too_many|unexpected|missing|abort|insufficient", re.IGNORECASE)
_PROPER_ENDS = ("stop", "tool_calls")


def finish_reasons(choice: Message) -> list[str]:
    """Return why a choice ended: as litellm names it, and as the provider does."""
    native = (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
    return [reason for reason in (choice.get("finish_reason"), native) if reason]


def early_stop(reasons: Sequence[str], refusal: str) -> str:
    """Return what stopped a reply before its end, in words that follow "The reply". Empty if nothing did."""
    named = ", ".join(dict.fromkeys(reason for reason in reasons if reason not in _PROPER_ENDS))
    if refusal:
        return f"was a refusal ({refusal})"
    if "content_filter" in named:
        return f"was refused, or stopped by the provider's content filter ({named})"
    if "length" in reasons:
        return CUT_OFF
    return f"ended in a fault at the provider ({named})" if _FAILED.search(named) else ""


def tool_call(call: Message) -> ToolCall:
    function, signed = call["function"], call.get("extra_content")  # Gemini's thought signature
    return ToolCall(
        id=call.get("id") or "",
        name=function.get("name") or "",
        arguments=function.get("arguments") or "{}",
        echo={"extra_content": signed} if signed else {},
    )


def whole_calls(fragments: Iterable[Message]) -> list[Message]:
    """Join a stream's tool calls. litellm joins fragments by index alone, which some servers leave at 0."""
    calls: list[Message] = []
    for fragment in fragments:
        function = fragment.get("function") or {}
        call = _continued(calls, fragment, function)
        if call is None:
            calls.append(call := {"index": fragment.get("index"), "function": {"name": "", "arguments": ""}})
        call |= {key: fragment[key] for key in ("id", "extra_content") if fragment.get(key) and key not in call}
        call["function"]["name"] = function.get("name") or call["function"]["name"]
        call["function"]["arguments"] += function.get("arguments") or ""
    return calls


def _continued(calls: Sequence[Message], fragment: Message, function: Message) -> Message | None:
    """Return the call that a fragment belongs to, or None if it begins one. A fragment with no name begins none."""
    at_index = [call for call in calls if call["index"] == fragment.get("index")]
    same_id = [call for call in at_index if fragment.get("id") in (None, "", call.get("id", fragment.get("id")))]
    if not function.get("name"):
        return (same_id or at_index)[-1] if at_index else None
    if not same_id:
        return None
    earlier = same_id[-1]["function"]
    renamed = earlier["name"] not in ("", function["name"])
    follows_whole_call = (function.get("arguments") or "").strip() and _is_json(earlier["arguments"])
    return None if renamed or follows_whole_call else same_id[-1]


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
