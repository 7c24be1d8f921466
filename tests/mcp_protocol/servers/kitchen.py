"""A server with a tool for each kind of result and failure. Arguments: transport, port."""

import asyncio
import os
import sys
import time
from pathlib import Path

from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

server = MCPServer("kitchen", log_level="ERROR")
table = asyncio.Barrier(3)
stages = iter(["cold", "warm"])


class Verdict(BaseModel):
    result: str


@server.tool(name="get-sum")
def get_sum(a: int, b: int = 0) -> int:
    return a + b


@server.tool()
def echo(text: str) -> str:
    return text


@server.tool()
def total(numbers: list[int]) -> list[int]:
    return [*numbers, sum(numbers)]


@server.tool()
def shelf(cursor: int = 0) -> dict[str, object]:
    return {"items": [cursor], "next_cursor": cursor + 1 if cursor < 2 else None}


@server.tool()
def oven() -> dict[str, str]:
    return {"status": next(stages, "ready")}


@server.tool()
def judge() -> Verdict:
    return Verdict(result="fine")


@server.tool()
def blocks(texts: list[str]):
    return texts


@server.tool()
def picture():
    return Image(data=b"png", format="png")


@server.tool()
def variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool()
def header(name: str, context: Context) -> str:
    return context.request_context.request.headers[name]


@server.tool()
def pid() -> int:
    return os.getpid()


@server.tool()
async def meet() -> bool:
    await table.wait()
    return True


@server.tool()
def refuse() -> str:
    raise ToolError("the oven is cold")


@server.tool()
def die() -> str:
    print("out of gas", file=sys.stderr, flush=True)
    os._exit(1)


@server.tool()
def hang(started: str = "") -> str:
    if started:
        Path(started).touch()
    time.sleep(600)
    return "late"


if len(sys.argv) > 1:
    server.run(sys.argv[1], host="127.0.0.1", port=int(sys.argv[2]))
else:
    server.run()
