"""Approvals and limits hold whatever the model does."""

import pytest

from assistant.driving import of_kind
from assistant.scripted_server import Reply, call
from hydrotui.agent.llm.spending import spending
from hydrotui.agent.registry import Arguments, Output, Tool
from hydrotui.sessions import events

pytestmark = pytest.mark.filterwarnings("ignore:Accessing the 'model_")  # litellm's use of pydantic


class Work(Arguments):
    action: str = ""
    number: int = 0


async def work(context, given):
    if given.action:
        await context.approve("May I?", given.action)
    context.budget.spend_compute(10)
    return Output("worked", f"Worked on {given.number}.")


TOOLS = [Tool("work", "Works.", Work, work, rerun=None)]


async def test_always_covers_one_kind_and_one_process(converse, session, server):
    answers = [{"granted": True}, {"granted": True, "for_session": True}, *[{"granted": False, "reason": "later"}] * 2]

    async def approver(asked, by):
        return events.ApprovalAnswered(call_id=asked.call_id, **answers.pop(0))

    server.script += [*(call("work", {"action": kind}) for kind in ("shell", "shell", "shell", "python")), Reply("So.")]
    await (await converse(approver=approver, tools=TOOLS)).chat("go")
    server.script += [call("work", {"action": "shell"}), Reply("So.")]
    await (await converse(approver=approver, tools=TOOLS)).chat("again")
    assert [event.ok for event in of_kind(session, events.ToolFinished)] == [True, True, True, False, False]
    assert "later" in server.tool_results()[-1] and not answers


@pytest.mark.parametrize(
    ("limits", "period", "requests", "said"),
    [
        ({}, 1, 4, "called work 4 times"),
        ({}, 2, 8, "called work 4 times"),
        ({"TOKENS": "300"}, 99, 3, "300 tokens (330 used)"),
        ({"COMPUTE_SECONDS": "25"}, 99, 3, "25 s of computing"),
        ({"DOLLARS": "1"}, 99, 1, "price is unknown"),
    ],
)
@pytest.mark.slow
async def test_a_looping_model_is_stopped(limits, period, requests, said, converse, session, server, monkeypatch):
    for name, value in limits.items():
        monkeypatch.setenv(f"HYDROTUI_LIMITS_{name}", value)
    server.script += [call("work", {"number": step % period}) for step in range(20)]
    assistant = await converse(tools=TOOLS)
    assert await assistant.chat("go") == "limit"
    assert len(server.requests) == requests and said in session.last(events.Notice).text
    server.script[:] = [Reply("Enough.")]
    assert await assistant.chat("stop that") == "done"


async def test_a_call_may_recur_between_new_ones(converse, server):
    server.script += [*(call("work", {"number": step * (step % 2)}) for step in range(10)), Reply("Done.")]
    assert await (await converse(tools=TOOLS)).chat("go") == "done"


async def test_the_cost_limit_holds_at_a_listed_price(converse, session, server, monkeypatch):
    monkeypatch.setenv("HYDROTUI_LIMITS_DOLLARS", "0.0008")
    server.script += [call("work", {"number": step}) for step in range(9)]
    assert await (await converse("openai/gpt-4o", tools=TOOLS)).chat("go") == "limit"
    assert spending(session.events).dollars == pytest.approx(3 * (100 * 2.5 + 10 * 10) / 1e6)  # $ per million tokens
