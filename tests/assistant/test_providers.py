"""What single providers send and demand, through real litellm. The replies are laid out as each documents them."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from assistant import wire_anthropic, wire_openai
from assistant.scripted_server import KEY, Reply
from hydrotui.agent.llm.history import messages
from hydrotui.agent.llm.model import ContextError, Endpoint, ModelError, complete
from hydrotui.agent.tools import TOOLS
from hydrotui.sessions.events import ModelReply, ToolCall, ToolFinished, UserMessage

pytestmark = pytest.mark.filterwarnings("ignore:Accessing the 'model_", "ignore:Item.*TypedDict")  # litellm's doing
CALL = {"index": 0, "id": "call_1", "type": "function", "function": {"name": "read_study", "arguments": "{}"}}


class Provider(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, body = (404, "{}") if self.path.endswith("/api/show") else self.server.answer
        if status == 200:
            self.server.request = request
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if body.startswith("data") else "application/json")
        self.end_headers()
        self.wfile.write(body.encode())


@pytest.fixture
def ask(monkeypatch):
    """Gives the completion, and the request that the provider saw."""
    for name in ("OPENAI", "ANTHROPIC", "OPENROUTER", "MISTRAL", "XAI", "MOONSHOT", "CEREBRAS", "GEMINI"):
        monkeypatch.setenv(f"{name}_API_KEY", KEY)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.setenv(name, "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("OLLAMA_API_BASE", address)  # where litellm asks about a model
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        async def ask(model, body, *, status=200, after=None, stream=True, context_size=None):
            server.answer = status, body
            events = [UserMessage(text="Go.")]
            if after:
                events += [after, ToolFinished(call_id=after.calls[0].id, ok=True, summary="", text="Read.")]
            history = [{"role": "system", "content": "Help."}, *messages(events, model)]
            endpoint, tools = Endpoint(model, address, 60, context_size), [tool.schema() for tool in TOOLS]
            return await complete(endpoint, history, tools, (lambda _: None) if stream else None), server.request

        yield ask
        server.shutdown()


def streamed(*deltas):
    choices = [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": "tool_calls"}]
    head = {"id": "1", "created": 1, "model": "m", "object": "chat.completion.chunk"}
    return "".join(f"data: {json.dumps(head | {'choices': [{'index': 0} | each]})}\n\n" for each in choices)


@pytest.mark.parametrize(
    ("model", "said"),
    [
        ("openai/m", "Your input exceeds the context window of this model. Please adjust your input and try again."),
        ("openrouter/a/m", "This endpoint's maximum context length is 131072 tokens. However, you requested 132463"),
        ("mistral/m", "Prompt contains 140000 tokens, too large for model with 131072 maximum context length"),
        ("xai/m", "This model's maximum prompt length is 131072 but the request contains 140000 tokens."),
        ("moonshot/m", "Invalid request: Your request exceeded model token limit: 262144"),
    ],
)
async def test_an_overflow_is_known_in_each_providers_words(model, said, ask):
    with pytest.raises(ContextError, match="too long"):
        await ask(model, json.dumps(wire_openai.error(400, said)), status=400)


@pytest.mark.parametrize(("period", "passing", "seconds"), [("Minute", True, 34.9), ("Day", False, 0)])
async def test_geminis_quota_for_a_minute_is_waited_out(period, passing, seconds, ask):
    said = "You exceeded your current quota, please check your plan and billing details. Please retry in 34.9s."
    details = [{"violations": [{"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}]}]
    error = {"code": 429, "message": said, "status": "RESOURCE_EXHAUSTED", "details": details}
    with pytest.raises(ModelError, match="limiting requests") as caught:
        await ask("gemini/m", json.dumps({"error": error}), status=429)
    assert (caught.value.passing, caught.value.retry_after) == (passing, seconds)


@pytest.mark.parametrize(("chosen", "size"), [(None, 32768), (64000, 64000)])
async def test_ollama_is_given_a_context_and_its_call_without_arguments_is_kept(chosen, size, ask):
    calling = {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"function": {"name": "read_study", "arguments": {}}}],
    }
    lines = [{"message": calling, "done": False}, {"message": {"content": ""}, "done": True, "done_reason": "stop"}]
    body = "".join(json.dumps({"model": "m"} | line) + "\n" for line in lines)
    completion, request = await ask("ollama_chat/m", body, context_size=chosen)
    assert [(call.name, call.arguments) for call in completion.reply.calls] == [("read_study", "{}")]
    assert request["options"]["num_ctx"] == completion.context_size == size


@pytest.mark.parametrize("stream", [True, False])
async def test_openrouter_gets_its_signed_reasoning_back_whole(stream, ask):
    text, sealed = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "data": "c2VhbA=="}
    details = [text | {"text": "Read it.", "signature": "c2ln"}, sealed]
    fragments = [
        text | {"text": "Read ", "signature": ""},
        text | {"text": "it."},
        text | {"signature": "c2ln"},
        sealed,
    ]
    whole = wire_openai.whole(Reply(calls=[("call_1", "read_study", "{}")]), "m")
    whole["choices"][0]["message"]["reasoning_details"] = details
    body = streamed(*({"reasoning_details": [each]} for each in fragments), {"tool_calls": [CALL]})
    body = body if stream else json.dumps(whole)
    first, _ = await ask("openrouter/a/m", body, stream=stream)
    _, request = await ask("openrouter/a/m", body, stream=stream, after=first.reply)
    assert request["messages"][2]["reasoning_details"] == details


@pytest.mark.parametrize(("model", "returned"), [("moonshot/m", "Hm."), ("cerebras/m", None)])
async def test_reasoning_goes_back_unless_it_would_be_refused(model, returned, ask):
    body = streamed({"reasoning_content": "Hm."}, {"tool_calls": [CALL]})
    first, _ = await ask(model, body)
    _, request = await ask(model, body, after=first.reply)
    assert request["messages"][2].get("reasoning_content") == returned


async def test_mistral_can_take_over_from_another_model(ask):
    earlier = ModelReply(model="anthropic/m", text="", calls=(ToolCall(id="toolu_01A", name="f", arguments="{}"),))
    _, request = await ask("mistral/m", streamed({"tool_calls": [CALL]}), after=earlier)
    calling, answer = request["messages"][2:]
    assert re.fullmatch("[A-Za-z0-9]{9}", answer["tool_call_id"])
    assert calling["tool_calls"][0]["id"] == answer["tool_call_id"]


async def test_claude_is_asked_to_cache_the_conversation_and_cached_tokens_count(ask):
    body = wire_anthropic.whole(Reply("Yes."), "claude-sonnet-4-5")
    body["usage"]["cache_read_input_tokens"] = 9000
    completion, request = await ask("anthropic/claude-sonnet-4-5", json.dumps(body), stream=False)
    assert "cache_control" in request["system"][-1] and "cache_control" in request["messages"][-1]["content"][-1]
    assert completion.reply.usage.input_tokens == 9100
