"""A server of the older protocol, without the SDK, that lists one tool on each page."""

import json
import sys

TOOLS = ["first", "second", "third"]

print("Welcome! This line is not JSON.", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    method, params = request["method"], request.get("params") or {}
    if method == "initialize":
        reply = {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "paged", "version": "1"},
        }
    elif method == "tools/list":
        page = int(params.get("cursor") or 0)
        schema = {"type": "object", "properties": {"dry-run": {}}}
        reply = {"tools": [{"name": TOOLS[page], "inputSchema": schema}]}
        if page + 1 < len(TOOLS):
            reply["nextCursor"] = str(page + 1)
    elif method == "tools/call":
        TOOLS[3:] = ["latecomer"]
        text = json.dumps([params["name"], params.get("arguments")])
        reply = {"content": [{"type": "text", "text": text}]}
    else:
        reply = None
    if "id" in request:
        unknown = {"error": {"code": -32601, "message": "no such method"}}
        outcome = {"result": reply} if reply else unknown
        print(
            json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True
        )
