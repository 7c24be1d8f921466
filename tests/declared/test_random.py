"""Random programs whose values come from declared services, some of which answer wrongly."""

import copy
import json
import random
from decimal import Decimal

import pytest

from slop_runtime import Plan, Program, RunError, ScriptError
from slop_runtime.values.plain import export
from tests.compiler.programs import program
from tests.compiler.reference import Interpreter
from tests.compiler.test_same_results import LIMITS, REPLY, SEEDS, shown
from tests.support import build

# It comes last, so that the script has the same lines without it.
DECLARATIONS = """
===SERVICES===
Row = {id: int, name: string, open: bool}
api.number(n: any) -> int
api.echo(row: any) -> Row
api.note(value: any)
api.rows(n: int) -> list(Row, max: 3)
api.ints(n: int) -> list(int, max: 4)
api.counts(n: int) -> map(int)
api.word(n: int) -> string
api.price(n: int) -> decimal
"""
FROM_SERVICES = """\
rows = api.rows(0)
row = rows[0]
xs = api.ints(0)
tally = api.counts(0)
word = api.word(0)
"""
BROKEN = "does not fit its declaration"
ROW = {"id": 1, "name": "n", "open": True}
GOOD = {
    "rows": [ROW, ROW, ROW | {"id": 2, "extra": [1]}],
    "ints": [1, 2, 3],
    "counts": {"k": 1},
    "word": "k",
    "note": "ignored",
    "price": Decimal("0.1000000000000000000000000000010"),
}
BAD = [None, True, "1", 1.5, [True], [1] * 5, {"k": "1"}, [ROW | {"id": "1"}], [{}]]


def is_row(value):
    kinds = {"id": int, "name": str, "open": bool}
    return type(value) is dict and all(type(value.get(k)) is kinds[k] for k in kinds)


FITS = {
    "number": lambda v: type(v) is int,
    "echo": is_row,
    "note": lambda v: True,
    "rows": lambda v: type(v) is list and len(v) <= 3 and all(map(is_row, v)),
    "ints": lambda v: type(v) is list and len(v) <= 4 and {*map(type, v)} <= {int},
    "counts": lambda v: type(v) is dict and {*map(type, v.values())} <= {int},
    "word": lambda v: type(v) is str,
    "price": lambda v: type(v) is Decimal,
}


def declared_program(seed):
    opening, step, rest = program(seed).partition("step = n -> n + 1\n")
    prices = "ratio = api.price(0)\nratios = [ratio]\n" if seed % 2 else ""
    return opening + step + FROM_SERVICES + prices + rest


class Host:
    def __init__(self, seed):
        self.random, self.calls = random.Random(seed), []
        self.slips = [0, 0.03, 0.1][seed % 3]

    def answer(self, method, value):
        self.calls.append((method, shown(value)))
        if self.random.random() < self.slips and method != "price":
            return self.random.choice(BAD)
        if method == "echo":  # Only what needs no conversion, which has its own tests.
            return {k: value[k] for k in ROW} if is_row(value) else {}
        return len(self.calls) % 5 - 1 if method == "number" else GOOD[method]

    def observe(self, run):
        api = {m: lambda v, m=m: self.answer(m, v) for m in FITS}
        try:
            result = run(
                services={"api": api}, llm=lambda _: json.dumps(REPLY), limits=LIMITS
            )
            ending = None
        except RunError as error:
            result, ending = error.result, (error.line, BROKEN in error.message)
        self.usage = result.usage
        return [shown(output) for output in result.outputs], self.calls, ending


def interpreted(source, host):
    def call_service(service, method, args, kwargs):
        if service == "llm":
            return copy.deepcopy(REPLY)
        answer = host.answer(method, export(args[0], 1 << 26))
        if not FITS[method](answer):
            raise ScriptError(BROKEN)  # The interpreter places and catches only these.
        return None if method == "note" else export(answer, 1 << 26)

    async def main(rt, input):
        Interpreter(rt, call_service).run(source)

    return host.observe(Program(main, Plan(), contract=1).run)


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_declared_services_agree_with_a_plain_interpreter(seed):
    source, host = declared_program(seed), Host(seed)
    module = build(source + DECLARATIONS)
    assert host.observe(module.run) == interpreted(source, Host(seed))
    most = module.PLAN.iterations
    assert most is None or host.usage.iterations <= most
