"""MCP tools that do not fit in a request stay within the model's reach, through a search and an indirect call."""

import json
from dataclasses import replace
from typing import Any

from pydantic import Field, ValidationError

from hydrotui.agent.registry import Arguments, Context, Output, Tool
from hydrotui.agent.texts import compact
from hydrotui.agent.threads import uninterrupted
from hydrotui_engine.errors import InputError, faults_of

MAX_TOOLS = 128  # in one request to OpenAI
_MAX_DESCRIBED = 5  # tools that one search gives in full


class _Search(Arguments):
    words: str = Field("", description="a tool's name, or words of its purpose; none to list every name")


class _Call(Arguments):
    name: str
    arguments: str = Field("{}", description="the tool's arguments: one JSON object, as text")


def within_limit(tools: list[Tool[Any]], own_tools: int) -> list[Tool[Any]]:
    """Return the same tools, of which no more are offered than fit in a request beside `own_tools` others."""
    if own_tools + len(tools) <= MAX_TOOLS:
        return tools
    by_name = {tool.name: tool for tool in tools}

    async def search(context: Context, given: _Search) -> Output:
        words = given.words.lower().split()
        scores = {tool.name: sum(word in f"{tool.name} {tool.description}".lower() for word in words) for tool in tools}
        found = sorted(filter(scores.get, scores), key=lambda name: (name != given.words, -scores[name]))
        rows = [json.dumps(by_name[name].schema()["function"], ensure_ascii=False) for name in found[:_MAX_DESCRIBED]]
        rows += found[_MAX_DESCRIBED:] if found else list(by_name)
        return Output(f"{len(rows)} tools", await uninterrupted(lambda: compact(context, "\n".join(rows))))

    async def call(context: Context, given: _Call) -> Output:
        if (tool := by_name.get(given.name)) is None:
            raise InputError(f"There is no MCP tool {given.name!r}. find_mcp_tools lists them.")
        try:
            arguments = tool.arguments.model_validate_json(given.arguments)
        except ValidationError as error:
            raise InputError(f"arguments must be one JSON object ({'; '.join(faults_of(error))}).") from None
        return await tool.run(context, arguments)

    purpose = f"Search all {len(tools)} tools of the user's MCP servers, and see their arguments. Not all are listed."
    catalog: list[Tool[Any]] = [
        Tool("find_mcp_tools", purpose, _Search, search, "mcp", rerun=None),
        Tool("call_mcp_tool", "Call a tool that find_mcp_tools found.", _Call, call, "mcp", rerun=None),
    ]
    room = MAX_TOOLS - own_tools - len(catalog)
    return catalog + [replace(tool, offered=place < room) for place, tool in enumerate(tools)]
