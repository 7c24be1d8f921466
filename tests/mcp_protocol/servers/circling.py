"""A server whose cursors go round. `look` gives the argument, or the `T_` variables."""

import json
import os
import sys

variables = {name: value for name, value in os.environ.items() if name[:2] == "T_"}
result = {"content": [{"type": "text", "text": json.dumps(variables)}]}
for line in sys.stdin:
    request = json.loads(line)
    cursor = (request.get("params") or {}).get("cursor")
    reply = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "circling", "version": "1"},
        },
        "tools/list": {
            "tools": [{"name": "look", "inputSchema": {"type": "object"}}],
            "nextCursor": "b" if cursor == "a" else "a",
        },
        "tools/call": json.loads(sys.argv[1]) if sys.argv[1:] else result,
    }.get(request["method"])
    if "id" in request:
        unknown = {"error": {"code": -32601, "message": "no such method"}}
        outcome = {"result": reply} if reply else unknown
        print(
            json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True
        )
