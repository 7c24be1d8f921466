"""Scripts that are run once, as an assistant writes them: in the host, and over MCP."""

import asyncio
import json
import statistics
import sys
import tempfile
import time
from itertools import count

from peers import peer
from timing import loaded, process, race, same

IN_SLOP = """
prices = {}
for part in depot.parts(kind: "bolt"):
    prices[part.code] = part.cents
owed = {}
late = []
for order in depot.orders(state: "sent"):
    if order.days > SERIAL % 2 + 3:
        late.append(order.code)
    cents = prices.get(order.code, 0)
    owed[order.buyer] = owed.get(order.buyer, 0) + cents
rows = []
for buyer in sorted(keys(owed)):
    rows.append("{buyer} owes {owed[buyer]}")
letter = "; ".join(rows)
if len(late) > 0:
    letter = letter + ". Late: " + str(len(late))
emit(letter)
"""
IN_PYTHON = """
prices = {}
for part in parts(kind="bolt"):
    prices[part["code"]] = part["cents"]
owed = {}
late = []
for order in orders(state="sent"):
    if order["days"] > SERIAL % 2 + 3:
        late.append(order["code"])
    cents = prices.get(order["code"], 0)
    owed[order["buyer"]] = owed.get(order["buyer"], 0) + cents
rows = []
for buyer in sorted(owed.keys()):
    rows.append(f"{buyer} owes {owed[buyer]}")
letter = "; ".join(rows)
if len(late) > 0:
    letter = letter + ". Late: " + str(len(late))
letter
"""
SIGNATURES = """
from typing import Any
def parts(kind: str) -> list[dict[str, Any]]: ...
def orders(state: str) -> list[dict[str, Any]]: ...
"""
DEPOT = {
    "parts": lambda kind: [{"code": f"b{n}", "cents": 40 + n} for n in range(5)],
    "orders": lambda state: [
        {"code": f"b{n % 6}", "buyer": f"shop{n % 4}", "days": n % 7} for n in range(20)
    ],
}
OWN_DEPOT = """depot = {
    parts: kind -> [{code: "b", cents: 40}],
    orders: state -> [{code: "b", buyer: "shop", days: 9}],
}"""
_serials = count(step=2)


def new(text):
    """The same program in a text that nothing has seen before."""
    return text.replace("SERIAL", str(next(_serials)))


def over_monty():
    monty = peer("pydantic_monty", "pydantic-monty")

    def ours():
        return loaded(new(IN_SLOP)).run(services={"depot": DEPOT}).outputs[0]

    with monty.Monty(max_processes=1) as pool:

        def theirs():
            with pool.checkout(type_check=True, type_check_stubs=SIGNATURES) as session:
                return session.feed_run(new(IN_PYTHON), external_lookup=DEPOT)

        same(ours, theirs)
        compiled, interpreted = race(ours, theirs, rounds=25)
    return compiled / interpreted


async def seconds_for_a_call(home):
    mcp = peer("mcp", "mcp")
    server = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "slopc", "mcp"], env={"SLOPC_HOME": home}
    )
    times = []
    async with mcp.Client(server) as client:
        for _ in range(15):
            script, start = OWN_DEPOT + new(IN_SLOP), time.perf_counter()
            reply = await client.call_tool("run_slop", {"script": script})
            times.append(time.perf_counter() - start)
            report = json.loads(reply.content[0].text)
            if report.get("outputs") != ["shop owes 40. Late: 1"]:
                raise SystemExit(f"run_slop gave {report}")
    return statistics.median(times)


def rows():
    with tempfile.TemporaryDirectory() as home:
        call = asyncio.run(seconds_for_a_call(home))
    (start,) = race(process(sys.executable, "-c", "import slop_runtime, lark"))
    yield "run_slop back to back / a Python that imports the runtime and lark", call / start, "<=", 0.7
    yield "a new 20-line script, loaded and run / Monty with its type check", over_monty(), "<=", 0.6
