"""An optimisation never changes a result: outputs, calls, usage or the line of an error."""

import copy
import json
import os

import pytest

from slop_runtime import Limits, Plan, Program, RunError
from slop_runtime.values.json_text import dumps
from slop_runtime.values.plain import export
from tests.compiler.programs import program
from tests.compiler.reference import Interpreter
from tests.support import build

SEEDS = range(int(os.environ.get("SLOPC_TEST_SEEDS", 60)))
REPLY = {"n": 4, "side": "l", "tags": ["k", "t"], "top": 2}
LIMITS = Limits(iterations=20_000)


def shown(value):
    """As `repr`, for ints of any length and sets of any order."""
    return type(value), dumps(value, allow_nan=True)


class Host:
    def __init__(self):
        self.calls = []

    def answer(self, method, value):
        self.calls.append((method, shown(value)))
        return {"number": len(self.calls) % 5 - 1, "echo": value}.get(method)

    def observe(self, run):
        api = {m: lambda v, m=m: self.answer(m, v) for m in ("number", "echo", "note")}
        try:
            result = run(
                services={"api": api}, llm=lambda _: json.dumps(REPLY), limits=LIMITS
            )
            line = None
        except RunError as error:
            result, line = error.result, error.line
        self.iterations = result.usage.iterations
        return [shown(output) for output in result.outputs], self.calls, line


def interpreted(source, host):
    def call_service(service, method, args, kwargs):
        if service == "llm":
            return copy.deepcopy(REPLY)
        return host.answer(method, export(args[0], 1 << 26))

    async def main(rt, input):
        Interpreter(rt, call_service).run(source)

    return host.observe(Program(main, Plan(), contract=1).run)


@pytest.mark.parametrize("seed", SEEDS)
def test_inference_on_and_off_agree_with_a_plain_interpreter(seed):
    source, typed, untyped = program(seed), Host(), Host()
    module = build(source)
    seen = typed.observe(module.run)
    assert seen == untyped.observe(build(source, infer=False).run)
    assert typed.iterations == untyped.iterations
    assert module.PLAN.iterations is None or typed.iterations <= module.PLAN.iterations
    assert seen == interpreted(source, Host())


@pytest.mark.parametrize("seed", SEEDS[:30])
def test_caught_errors_read_the_same_with_inference_on_and_off(seed):
    source = program(seed).replace("emit(e.line)", "emit('{e}', e.type, e.message)")
    on, off = (
        Host().observe(build(source, infer=infer).run) for infer in (True, False)
    )
    assert on == off


@pytest.mark.parametrize("infer", [True, False])
@pytest.mark.parametrize(
    "source, expected",
    {
        'n = int("7" * 5000)\nemit(len("{n}"), len(str(-n)), len("" + (n + 1)))': [5000, 5001, 5000],
        'n = int("7" * 5000)\nm = {}\nm[n] = 1\nemit(n in m, len(keys(m)[0]))': [True, 5000],
        'n = int("9" * 1500)\nemit(len("{n * n * n}"), len("{n ** 3}"))': [4500, 4500],
        'f = int\nfor n in range(f("7" * 5000), f("7" * 4999 + "8")):\n    emit(len("{n}"))': [5000],
        'n = random_int(10 ** 5000, 10 ** 5000)\nemit(len("{n}"))': [5001],
        'n = float("nan")\nemit(n in [n], contains([n], n), n in {n}, count([n], n))': [False, False, False, 0],
        'n = float("nan")\ns = {n}\ns.add(n)\nemit(len(s), len(unique([n, n])))': [2, 2],
        'm = {}\nm["ma" + "p"] = f -> "mine"\nemit(m.map(x -> x))': ["mine"],
        'def f(g):\n    return 1\nk = "an"\nm = {(k + "y"): f}\nemit(m.any(x -> x))': [1],
        'm = dict([["fil" + "ter", f -> 2]])\nemit(m.filter(x -> x))': [2],
    }.items(),
)  # fmt: skip
def test_long_ints_nan_and_computed_keys(source, expected, infer):
    assert build(source, infer=infer).run().outputs == expected


@pytest.mark.parametrize("infer", [True, False])
def test_a_declared_int_is_printed_or_refused(infer):
    source = '===INPUT===\nschema: {n: int}\n===MAIN===\nemit(len("{input.n}{input.n * input.n}"))'
    module = build(source, infer=infer)
    assert module.run({"n": 10**3000}).outputs == [3001 + 6001]
    with pytest.raises(RunError, match="4,000 digits"):
        module.run({"n": 10**5000})
