"""Anthropic's messages: what it rejects, and how it replies."""

import json
import re

from assistant.wire_openai import NAME, fault_in, fault_in_image, fault_in_tools, pieces

_ERRORS = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error"}


def key_in(headers):
    return headers.get("x-api-key", "")


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def fault_in_request(request):
    if not request.get("max_tokens"):
        return "max_tokens is required"
    for number, message in enumerate(request["messages"]):
        if message["role"] != ("user", "assistant")[number % 2]:
            return "roles must alternate between user and assistant, beginning with user"
        blocks = _blocks(message["content"])
        results = [block["type"] == "tool_result" for block in blocks]
        if not blocks or results != sorted(results, reverse=True):
            return "a message is empty, or its tool results do not come first"
        for block in blocks:
            if fault := _fault_in_block(block, message["role"], bool(request.get("tools"))):
                return fault
    tools = [(tool["name"], tool["input_schema"]) for tool in request.get("tools") or []]
    return fault_in_tools(tools) or fault_in(messages_of(request))


def _fault_in_block(block, role, has_tools):
    match block["type"], role:
        case "text", _:
            return None if block["text"].strip() else "text content blocks must be non-empty"
        case "image", "user":
            return fault_in_image(block["source"]["media_type"], block["source"]["data"], 5 << 20)
        case "tool_use", "assistant":
            if not re.fullmatch(NAME, block["id"]):
                return "a tool_use id is malformed"
            return None if has_tools else "a history with tool_use blocks must define tools"
        case "tool_result", "user":
            return None
    return f"a {block['type']} block is not allowed in a message of the {role}"


def messages_of(request):
    """In OpenAI's form, so that one script serves both formats."""
    messages = [{"role": "system", "content": _content(request["system"])}] if request.get("system") else []
    for message in request["messages"]:
        blocks = _blocks(message["content"])
        messages += [
            {"role": "tool", "tool_call_id": block["tool_use_id"], "content": _content(block["content"])}
            for block in blocks
            if block["type"] == "tool_result"
        ]
        calls = [
            {"id": block["id"], "function": {"name": block["name"], "arguments": json.dumps(block["input"])}}
            for block in blocks
            if block["type"] == "tool_use"
        ]
        if (content := _content(blocks)) or calls:
            messages.append({"role": message["role"], "content": content} | ({"tool_calls": calls} if calls else {}))
    return messages


def _content(content):
    parts = []
    for block in _blocks(content):
        if block["type"] == "text":
            parts.append({"type": "text", "text": block["text"]})
        elif block["type"] == "image":
            url = "data:{media_type};base64,{data}".format(**block["source"])
            parts.append({"type": "image_url", "image_url": {"url": url}})
    return "\n".join(part["text"] for part in parts) if all("text" in part for part in parts) else parts


def error(status, message):
    return {"type": "error", "error": {"type": _ERRORS.get(status, "api_error"), "message": message}}


def overflow(size, limit):
    return f"prompt is too long: {size} tokens > {limit} maximum"


def whole(reply, model):
    """Only a stream can carry broken JSON in this format."""
    content = [{"type": "text", "text": reply.text}] if reply.text else []
    content += [
        {"type": "tool_use", "id": call_id, "name": name, "input": json.loads(arguments)}
        for call_id, name, arguments in reply.calls
    ]
    return _head(reply, model) | {"content": content, "stop_reason": _stop(reply)}


def _head(reply, model):
    usage = dict(zip(("input_tokens", "output_tokens"), reply.tokens, strict=True))
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": model, "usage": usage}
    return head | {"content": [], "stop_reason": None, "stop_sequence": None}


def _stop(reply):
    return reply.finish or ("tool_use" if reply.calls else "end_turn")


def _event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind} | fields)}"


def stream(reply, model):
    """The events that carry the reply, and those that close it."""
    blocks = [({"type": "text", "text": ""}, "text_delta", "text", reply.text)] if reply.text else []
    blocks += [
        ({"type": "tool_use", "id": call_id, "name": name, "input": {}}, "input_json_delta", "partial_json", arguments)
        for call_id, name, arguments in reply.calls
    ]
    events = [_event("message_start", message=_head(reply, model))]
    for index, (opening, kind, field, text) in enumerate(blocks):
        events.append(_event("content_block_start", index=index, content_block=opening))
        events += [_event("content_block_delta", index=index, delta={"type": kind, field: p}) for p in pieces(text)]
        events.append(_event("content_block_stop", index=index))
    delta = {"stop_reason": _stop(reply), "stop_sequence": None}
    closing = _event("message_delta", delta=delta, usage={"output_tokens": reply.tokens[1]})
    return events, [closing, _event("message_stop")]
