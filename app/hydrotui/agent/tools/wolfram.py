"""Ask Wolfram|Alpha's LLM API. The user's app ID goes in a header, and so is in no address or error."""

import os
import re

from pydantic import Field

from hydrotui.agent.registry import Arguments, Context, Output, Tool
from hydrotui_engine.errors import BlockedError, InputError

VARIABLE = "WOLFRAM_APP_ID"

_ADDRESS = "https://www.wolframalpha.com/api/v1/llm-api"
_MAX_ANSWER_LENGTH = 4000  # characters
_TIMEOUT = 45.0  # s
_DO_WITHOUT = "Go on without Wolfram|Alpha."


class Query(Arguments):
    query: str = Field(min_length=1, max_length=500, description="A few English keywords, such as half-life of Cs-137")


async def ask_wolfram(_: Context, given: Query) -> Output:
    import httpx

    app_id = os.environ.get(VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]+", app_id):
        raise BlockedError(f"{VARIABLE} holds no app ID. {_DO_WITHOUT}")
    try:
        async with httpx.AsyncClient(timeout=_TIMEOUT) as client:
            response = await client.get(
                _ADDRESS,
                params={"input": given.query, "maxchars": _MAX_ANSWER_LENGTH},
                headers={"Authorization": f"Bearer {app_id}"},
            )
    except httpx.HTTPError as error:
        raise BlockedError(f"Cannot reach Wolfram|Alpha ({type(error).__name__}). {_DO_WITHOUT}") from None
    text = response.text.replace(app_id, "<redacted>").strip()[:_MAX_ANSWER_LENGTH]
    if response.status_code == 501:
        raise InputError(f"Wolfram|Alpha did not understand the query. Try fewer, simpler words.\n{text}")
    if response.status_code in (401, 403):
        raise BlockedError(f"Wolfram|Alpha refused the app ID in {VARIABLE}. {_DO_WITHOUT}")
    if response.status_code != 200 or not text:
        raise BlockedError(f"Wolfram|Alpha gave no answer (HTTP {response.status_code}). {_DO_WITHOUT}")
    return Output(f"Wolfram|Alpha on {' '.join(given.query.split())}", text)


ASK_WOLFRAM = Tool(
    "ask_wolfram",
    "Ask Wolfram|Alpha, over the network, for data that look_up lacks. Check how it interpreted the query.",
    Query,
    ask_wolfram,
    group="wolfram",
    rerun=None,
)

TOOLS = (ASK_WOLFRAM,) if os.environ.get(VARIABLE, "").strip() else ()
