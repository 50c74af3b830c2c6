"""Replies that are odd, signed, stopped early or interrupted, through real litellm and a server on loopback."""

import asyncio
import json
import os
import socket

import pytest

from assistant.driving import of_kind
from assistant.scripted_server import ANTHROPIC_MODEL, KEY, MODEL, MODELS, Refusal, Reply, Silence, call
from assistant.test_providers import CALL, ask, streamed  # noqa: F401 (a fixture)
from hydrotui.agent.assistant import Assistant
from hydrotui.agent.llm.model import ContextError, Endpoint, ModelError, complete
from hydrotui.sessions import events
from hydrotui.sessions.session import Session

pytestmark = pytest.mark.filterwarnings("ignore:Accessing the 'model_", "ignore:Item.*TypedDict")  # litellm's doing
either_way = pytest.mark.parametrize("stream", [True, False])
HELLO = [{"role": "user", "content": "Hello."}]


@pytest.fixture
def outside_requests(monkeypatch, server):
    """Notes and stops, in this process, each attempt to fetch a tokenizer or to look up a host but loopback."""
    attempts, look_up = [], socket.getaddrinfo

    def stop(name, *_, **__):
        attempts.append(name)
        raise OSError("not on loopback")

    def only_loopback(host, *rest, **options):
        return (look_up if host in ("127.0.0.1", b"127.0.0.1") else stop)(host, *rest, **options)

    for name in [name for name in os.environ if name.lower() in ("http_proxy", "https_proxy", "all_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_ENDPOINT", server.root)
    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    server.script += [Reply("Hello.")]
    asyncio.run(complete(Endpoint(MODEL), HELLO, [], None))  # imports litellm as the program does
    monkeypatch.setattr("litellm.rust_bridge.tokenizer.from_pretrained", stop)
    return attempts


@pytest.mark.parametrize(("provider", "name"), [("openai", "llama-3.1-8b"), ("lm_studio", "llama-2-7b")])
@pytest.mark.slow
async def test_a_local_model_causes_no_request_to_a_third_party(provider, name, server, outside_requests, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    server.script += [Reply("Hello.", tokens=(0, 0))]  # so litellm counts them itself
    completion = await complete(Endpoint(f"{provider}/{name}", server.url), HELLO, [], lambda _: None)
    assert (completion.reply.text, outside_requests) == ("Hello.", [])


@pytest.mark.parametrize("provider", ["huggingface", "triton", "vllm"])
async def test_a_local_provider_that_needs_the_hub_is_refused(provider, server, outside_requests):
    with pytest.raises(ModelError, match="Name it openai/NAME"):
        await complete(Endpoint(f"{provider}/org/name", f"{server.root}/generate"), HELLO, [], None)
    assert outside_requests == []


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("stream", "half"), [(True, Reply("a long answer " * 9)), (True, None), (False, None)])
async def test_an_interrupt_closes_the_connection_to_a_silent_server(model, stream, half, server):
    server.script += [silence := Silence(half)]
    heard, loop = asyncio.Event(), asyncio.get_running_loop()
    on_text = (lambda _: loop.call_soon_threadsafe(heard.set)) if stream else None
    asking = asyncio.create_task(complete(Endpoint(model), HELLO, [], on_text))
    assert await asyncio.to_thread(silence.reached.wait, 120)
    if half:
        await heard.wait()
    assert not silence.closed.is_set()
    asking.cancel()
    assert await asyncio.to_thread(silence.closed.wait, 20)


@pytest.mark.parametrize("index", [0, None])
async def test_streamed_calls_that_share_an_index_stay_apart(index, server):
    calls = [("a", "read_file", '{"path": "one.txt"}'), ("b", "read_file", '{"path": "two.txt"}')]
    server.script += [Reply(calls=calls, index=index)]
    completion = await complete(Endpoint(MODEL), HELLO, [], lambda _: None)
    assert [(each.id, each.name, each.arguments) for each in completion.reply.calls] == calls


@pytest.mark.parametrize(
    "fragments",
    [
        [("a", "f", '{"x":'), ("b", "f", '{"x":'), ("a", None, "1}"), ("b", None, "2}")],
        [(None, "f", '{"x":1}'), (None, "f", '{"x":2}')],
        [("a", "f", '{"x":'), ("a", "f", "1}"), ("a", "f", ""), ("b", "f", '{"x":'), ("c", None, "2}")],
    ],
    ids=["interleaved", "no ids", "names repeated and ids not kept"],
)
async def test_fragments_of_one_index_go_to_their_own_call(fragments, ask):  # noqa: F811
    parts = [CALL | {"id": id_, "function": {"name": name, "arguments": text}} for id_, name, text in fragments]
    completion, _ = await ask(MODEL, streamed(*({"tool_calls": [part]} for part in parts)))
    assert [(each.name, each.arguments) for each in completion.reply.calls] == [("f", '{"x":1}'), ("f", '{"x":2}')]


@either_way
@pytest.mark.parametrize(
    ("model", "finish", "named"),
    [
        (MODEL, "content_filter", "content filter"),
        (MODEL, "RECITATION", "RECITATION"),
        (MODEL, "content_filter: RECITATION", "RECITATION"),
        (MODEL, "MALFORMED_FUNCTION_CALL", "MALFORMED_FUNCTION_CALL"),
        (ANTHROPIC_MODEL, "refusal", "refused"),
    ],
)
@pytest.mark.slow
async def test_a_reply_that_the_provider_stops_is_not_done(model, finish, named, stream, session, server, converse):
    server.script += [Reply("The flow is", finish=finish)]
    assert await (await converse(model, stream=stream)).chat("Go.") == "failed"
    assert named in session.last(events.Notice).text


@either_way
async def test_openais_refusal_is_quoted(stream, ask):  # noqa: F811
    said = {"role": "assistant", "content": None, "refusal": "I cannot help."}
    whole = {"id": "1", "created": 1, "model": "m", "choices": [{"index": 0, "message": said, "finish_reason": "stop"}]}
    body = streamed(said) if stream else json.dumps(whole)
    assert "I cannot help." in (await ask(MODEL, body, stream=stream))[0].reply.stopped


@pytest.mark.parametrize("finish", ["STOP", "RECITATION"])
async def test_geminis_own_api_has_its_signature_back_and_its_filter_named(finish, ask):  # noqa: F811
    signed = {"functionCall": {"name": "read_study", "args": {}}, "thoughtSignature": "c2ln"}
    parts = [signed if finish == "STOP" else {"text": "It was the best of"}]
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": finish}
    body = f"data: {json.dumps({'candidates': [candidate]})}\n\n"
    first, _ = await ask("gemini/m", body)
    if finish == "STOP":
        _, request = await ask("gemini/m", body, after=first.reply)
        assert request["contents"][1]["parts"][0]["thoughtSignature"] == "c2ln"
    else:
        assert "content filter" in first.reply.stopped


@pytest.mark.parametrize(
    ("model", "finish", "stream"),
    [(MODEL, "length", True), (MODEL, "length", False), (ANTHROPIC_MODEL, "max_tokens", True)],
)
async def test_a_call_cut_off_by_the_token_limit_is_not_made(model, finish, stream, session, server, converse):
    server.script += [Reply(calls=[("a", "write_file", '{"path": "a.txt", "te')], finish=finish), Reply("Shorter.")]
    assistant = await converse(model, stream=stream)
    assert await assistant.chat("Write.") == "failed"
    assert "length limit" in session.last(events.Notice).text
    assert not of_kind(session, events.ToolStarted)
    assert await assistant.chat("Go on.") == "done"
    assert "length limit" in server.requests[-1]["messages"][-1]["content"]


async def test_a_filtered_summary_does_not_replace_the_conversation(session, server, converse):
    server.script += [Reply("Hello."), Reply("The user", finish="content_filter")]
    assistant = await converse()
    await assistant.chat("Hello.")
    assert "content filter" in str(await assistant.command("/compact"))
    assert not of_kind(session, events.Compacted)


@either_way
@pytest.mark.parametrize(
    "overflow",
    [
        Refusal(400, "Trying to keep the first 111490 tokens when context the overflows. However, the model is"),
        Refusal(400, "The number of tokens to keep from the initial prompt is greater than the context length."),
        Refusal(500, "Context size has been exceeded."),
        Reply("", tokens=(36000, 0)),
    ],
    ids=["overflows", "n_keep", "status 500", "no content"],
)
@pytest.mark.slow
async def test_lm_studios_overflow_is_compacted(overflow, stream, session, server, converse):
    server.script += [call("read_study"), overflow, Reply("Notes."), Reply("Done.")]
    assert await (await converse(stream=stream)).chat("Read.") == "done"
    assert "Notes." in session.last(events.Compacted).summary
    assert not of_kind(session, events.Notice)


@either_way
async def test_an_overflow_with_status_200_is_known(stream, ask):  # noqa: F811
    body = json.dumps({"error": {"message": "Context size has been exceeded."}})
    with pytest.raises(ContextError):
        await ask(MODEL, f"data: {body}\n\n" if stream else body, stream=stream)


@either_way
@pytest.mark.slow
async def test_a_calls_signature_goes_back_after_a_restart_and_only_to_its_model(stream, tmp_path, server):
    server.script += [Reply(calls=[("a", "read_study", "{}")], signature="c2ln"), *[Reply("Read.")] * 3]
    sent = []
    for model in (MODEL, MODEL, "openai/other"):
        session = Session(tmp_path)
        assistant = Assistant(session, model, None, stream=stream)
        await assistant.start()
        assert await assistant.chat("Read.") == "done"
        await assistant.close()
        session.close()
        sent.append(server.requests[-1]["messages"][2]["tool_calls"][0].get("extra_content"))
    assert sent == [{"google": {"thought_signature": "c2ln"}}] * 2 + [None]


@either_way
async def test_openais_reasoning_items_go_back_from_the_journal(stream, ask):  # noqa: F811
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VhbA=="}
    calling = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "read_study", "arguments": "{}"}
    response = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "status": "completed"}
    response |= {"output": [thought, calling], "usage": {"input_tokens": 9, "output_tokens": 1, "total_tokens": 10}}
    steps = [
        {"type": "response.output_item.added", "output_index": 1, "item": calling | {"arguments": ""}},
        {"type": "response.function_call_arguments.delta", "output_index": 1, "item_id": "fc_1", "delta": "{}"},
        {"type": "response.output_item.done", "output_index": 1, "item": calling},
        {"type": "response.completed", "response": response},
    ]
    body = "".join(f"data: {json.dumps(step)}\n\n" for step in steps) if stream else json.dumps(response)
    first, _ = await ask("openai/responses/gpt-5", body, stream=stream)
    stored = events.ModelReply.model_validate_json(first.reply.model_dump_json())
    _, request = await ask("openai/responses/gpt-5", body, stream=stream, after=stored)
    reasoning, called, _ = request["input"][-3:]
    assert (reasoning["id"], reasoning["encrypted_content"], called["arguments"]) == ("rs_1", "c2VhbA==", "{}")


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("others", [{}, {"Retry-After": "2"}])
async def test_retry_after_ms_is_obeyed(model, others, server):
    server.script += [Refusal(429, headers={"retry-after-ms": "1500"} | others)]
    with pytest.raises(ModelError) as caught:
        await complete(Endpoint(model), HELLO, [], lambda _: None)
    assert (caught.value.passing, caught.value.retry_after) == (True, 1.5)
