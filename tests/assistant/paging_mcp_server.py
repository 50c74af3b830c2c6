"""An MCP server with many tools, three to a page. Each gives its `text` as a block and its `data` as structure."""

import json
import sys

COUNT, CURSORS = int(sys.argv[1]), sys.argv[2]  # numbered; empty, for the second page; or looping


def list_tools(cursor):
    start = 0 if cursor is None or CURSORS == "looping" else int(cursor or 3)
    schema = {"type": "object", "properties": {"text": {"type": "string"}}}
    tools = [{"name": f"t{n}", "description": f"Reads shelf{n}.", "inputSchema": schema} for n in range(COUNT)]
    following = "" if CURSORS != "numbered" and not start else str(start + 3)
    return {"tools": tools[start : start + 3]} | ({"nextCursor": following} if start + 3 < COUNT else {})


def answer(method, given):
    if method == "initialize":
        about = {"name": "paging", "version": "1"}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
    if method == "tools/list":
        return {"result": list_tools(given.get("cursor"))}
    if method == "tools/call":
        text, data = given["arguments"]["text"], given["arguments"].get("data", {"tool": given["name"]})
        return {"result": {"content": [{"type": "text", "text": text}], "structuredContent": data}}
    return {"error": {"code": -32601, "message": "Method not found"}}


for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        reply = answer(request["method"], request.get("params") or {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
