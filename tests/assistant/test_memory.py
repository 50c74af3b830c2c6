"""Compaction, through real litellm."""

import json

import pytest

from assistant.driving import of_kind
from assistant.scripted_server import MODEL, MODELS, Reply, call
from assistant.wire_openai import fault_in
from hydrotui.agent.llm.history import messages
from hydrotui.agent.registry import Arguments, Output, Tool
from hydrotui.sessions import events
from hydrotui.sessions.journal import read_journal

pytestmark = pytest.mark.filterwarnings("ignore:Accessing the 'model_")  # litellm's use of pydantic

GOAL = "Find how shear changes v3."


class Page(Arguments):
    number: int
    words: int = 400


async def read(context, given):
    return Output("read", f"Page {given.number}: " + "word " * given.words)


READING = {"tools": [Tool("read", "Reads.", Page, read, rerun=None)], "prompt": "Be brief."}


def reader(steps):
    """Summarises when asked to, and otherwise takes the next step."""
    return [lambda asked: steps.pop(0) if asked[0]["content"] == "Be brief." else Reply("Chose oxygen.")] * 40


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("size_known", [True, False])
@pytest.mark.slow
async def test_a_long_turn_keeps_its_goal_and_runs(model, size_known, converse, session, server, monkeypatch):
    server.context_size = 4000
    if size_known:
        monkeypatch.setenv("HYDROTUI_MODEL_CONTEXT_SIZE", "4000")
    session.record(events.RunEnded(status=events.RunUpdated(run="runs/007", state="done")))
    server.script += reader([*(call("read", {"number": page}) for page in range(12)), Reply("Read.")])
    assert await (await converse(model, **READING)).chat(GOAL) == "done"
    assert any(len(json.dumps(request["messages"])) // 4 > 4000 for request in server.requests) != size_known
    assert 1 <= len(of_kind(session, events.Compacted)) <= 3
    last = server.requests[-1]["messages"]
    assert all(words in last[1]["content"] for words in (GOAL, "Chose oxygen.", "runs/007 done"))
    assert server.tool_results()[-1].startswith("Page 11") and "Page 0" not in str(last)

    journal, _ = read_journal(session.folder / "journal.jsonl")
    assert [message["content"] for message in messages(journal, model) if message["role"] == "user"] == [
        last[1]["content"]
    ]
    assert messages(journal, model) == messages(session.events, model)
    for place in range(len(journal)):
        for left in (journal[:place], journal[:place] + journal[place + 1 :]):
            assert fault_in(messages([*left, events.UserMessage(text="go on")], model)) is None


async def test_one_huge_result_is_outlived_and_one_huge_message_explained(converse, session, server):
    server.context_size = 2000
    server.script += reader([call("read", {"number": 1, "words": 20000}), Reply("Read.")])
    assistant = await converse(**READING)
    assert await assistant.chat(GOAL) == "done"
    server.context_size = 10
    assert await assistant.chat("More.") == "failed"
    assert f"too long for {MODEL}" in session.last(events.Notice).text


async def test_the_compact_command(converse, session, server):
    server.script += reader([call("read", {"number": 1}), Reply("Read."), Reply("Yes.")])
    assistant = await converse(**READING)
    assert await assistant.command("/compact") is None and not server.requests
    await assistant.chat(GOAL)
    assert await assistant.command("/compact") is None
    await (await converse(**READING)).chat("And now?")
    _, only = server.requests[-1]["messages"]
    assert GOAL in only["content"] and "Chose oxygen." in only["content"] and only["content"].endswith("And now?")
