"""The cases in conformance.jsonl. Their expected values are model-labelled, or
recorded from the upstream interpreter, as each one's `basis` says."""

import json
from functools import partial
from pathlib import Path

import pytest

from slop_runtime import RunError
from slopc import CompileError
from tests.slang.helpers import Model, skipping_sleeps
from tests.support import build

LINES = Path(__file__).with_name("conformance.jsonl").read_text().splitlines()
CASES = [json.loads(line) for line in LINES]


def as_reply(scripted):
    return RuntimeError(scripted["$error"]) if isinstance(scripted, dict) else scripted


def play(case):
    model = Model(**{a: [*map(as_reply, said)] for a, said in case["llm"].items()})
    tool_calls, delivered = [], []

    def tool(name, /, **args):
        tool_calls.append({"name": name, "args": args})
        return case["tools"][name][0]

    def deliverer(name, output, args):
        delivered.append({"name": name, "output": output, "args": args})

    handled = [each["name"] for each in case["expect"].get("delivered", [])]
    module = build(case["source"], ".slang", loader=case.get("files", {}).get)
    result = module.run(
        case.get("input"),
        llm=model,
        tools={name: partial(tool, name) for name in case.get("tools", {})},
        deliverers={name: partial(deliverer, name) for name in handled},
        middleware=skipping_sleeps([]),
    )
    return model, {
        "status": result.status,
        "outputs": result.outputs,
        "llm_calls": model.calls,
        "tool_calls": tool_calls,
        "delivered": delivered,
        "assertions": [each.passed for each in result.expectations],
        "agents": {
            a: result.agents[a].status for a in case["expect"].get("agents", ())
        },
    }


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case):
    expected = dict(case["expect"])
    if "error" in expected:
        with pytest.raises((CompileError, RunError)) as caught:
            play(case)
        assert {"line": caught.value.line, "code": caught.value.code} == expected[
            "error"
        ]
        return
    model, seen = play(case)
    for agent, needles in expected.pop("prompts", {}).items():
        for index, needle in enumerate(needles):
            assert needle in model.prompts(agent)[index]
    # As JSON, so that true is not 1.
    as_json = partial(json.dumps, sort_keys=True)
    assert as_json({key: seen[key] for key in expected}) == as_json(expected)
