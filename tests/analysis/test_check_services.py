"""Calls are checked against Python signatures and against the schemas of MCP tools."""

import json
import sys
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypedDict

import pytest
from pydantic import BaseModel

from tests.analysis.helpers import assert_findings


class Hit(TypedDict):
    title: str
    url: str


@dataclass
class Ticket:
    id: int
    opened: datetime
    status: Literal["open", "closed"]
    parent: "Ticket | None"


class Receipt(BaseModel):
    amount: float


class Tickets:
    def get(self, id: int) -> Ticket: ...

    async def refund(
        self, id: int, *, how: Literal["card", "cash"] = "card"
    ) -> Receipt: ...

    def raw(self, *args, **kwargs) -> dict: ...

    def unresolved(self, id: "Nowhere") -> "Nowhere": ...  # noqa: F821

    def _secret(self): ...


def search(query: str, limit: int = 5) -> list[Hit]: ...


SERVICES = {"tickets": Tickets(), "web": {"search": search}}


def test_methods_and_arguments():
    assert_findings("""
tickets.refnud(1)                   # K203 did you mean `refund`?
tickets._secret()                   # K203
tikets.get(1)                       # K202 did you mean `tickets`?
tickets.get()                       # K401 `id`
tickets.refund(1, "cash")           # K401 at most 1 argument without a name
tickets.refund(1, how: "crad")      # K402 did you mean `card`?
web.search("x", limt: 3)            # K401 did you mean `limit`?
web.search("x", limit: "3")         # K402 must be an int, not a string
__mcp_call__("web", "search", {})   # K401 `query`
tickets.raw(1, a: 2).anything
tickets.unresolved("x").anything
web.search(input.q, limit: input.n)
""", services=SERVICES)  # fmt: skip


def test_result_fields():
    assert_findings("""
ticket = tickets.get(1)
emit(ticket.opened, ticket.parent?.parent?.id)
emit(ticket.parent?.staus)          # K301 `status`
emit(ticket.status == "opne")       # K302 `open`
emit(tickets.refund(1).amont)       # K301 `amount`
hits = web.search("x")
for hit in hits | take(3):
    emit(hit.titel)                 # K301 `title`
emit(hits | map(h -> h.link))       # K301 its fields
emit(hits[0].uri)                   # K301 `url`
emit(hits.error)
mixed = web.search("x")
mixed.append({other: 1})
emit(mixed | map(m -> m.other))
""", services=SERVICES)  # fmt: skip


def test_functions_among_the_globals():
    assert_findings("""
emit(search(qeury: "x"))            # K401 `query`
emit(search("x")[0].name)           # K301
emit(history.take(2))
""", globals={"search": search, "history": []})  # fmt: skip


def test_a_host_service_replaces_a_dotted_builtin():
    source = 'log.audit("x")\nlog.info("x")  # K203'
    assert_findings(source, services={"log": {"audit": lambda message: None}})


TOOLS = {
    "get-issue": {
        "input_schema": {
            "type": "object",
            "properties": {
                "issue-id": {"type": "integer"},
                "full": {"type": "boolean"},
            },
            "required": ["issue-id"],
        },
        "output_schema": {
            "type": "object",
            "properties": {
                "author": {"anyOf": [{"$ref": "#/$defs/User"}, {"type": "null"}]},
                "meta": {"type": "object", "additionalProperties": True},
            },
            "$defs": {
                "User": {
                    "type": "object",
                    "properties": {"login": {}, "boss": {"$ref": "#/$defs/User"}},
                }
            },
        },
    },
    "anything": {"input_schema": {"type": "object"}, "output_schema": None},
}


def test_the_schemas_of_tools():
    def describe(names):
        return {"task-board": TOOLS} if "task-board" in names else {}

    assert_findings("""
issue = task-board.get_issue(issue_id: 1)
emit(task-board.get_issue(1, true).meta.x, task-board.anything(a: 1).b)
emit(issue.author?.boss?.logn)          # K301 `login`
task-board.get_isue(1)                  # K203 `get-issue`
task-board.get_issue(full: true)        # K401 `issue-id`
task-board.get_issue("1")               # K402
other.get(1)                            # K202
""", describe=describe)  # fmt: skip


SERVER = """
from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel

server = MCPServer("sums")

class Total(BaseModel):
    total: int

@server.tool()
def add(left: int, right: int) -> Total:
    return Total(total=left + right)

server.run()
"""


def test_only_the_servers_that_are_called_start(tmp_path):
    pytest.importorskip("mcp")
    (tmp_path / "server.py").write_text(SERVER)
    servers = {
        "sums": {"command": sys.executable, "args": [str(tmp_path / "server.py")]},
        "unused": {"command": str(tmp_path / "missing")},
    }
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    assert_findings("""
emit(sums.add(1, 2).total)
emit(sums.add(1, 2).totl)           # K301 `total`
sums.add(left: 1, rigth: 2)         # K401 `right`
unusde.get(1)                       # K202 `unused`
""", mcp_config=str(tmp_path / "mcp.json"))  # fmt: skip
