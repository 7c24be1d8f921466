"""Retries, tools, contracts and deliverers."""

import pytest

from slop_runtime import (
    LimitExceeded,
    Limits,
    LLMReply,
    RateLimitError,
    RunError,
    SchemaError,
    ServiceError,
    current_request,
)
from tests.slang.helpers import Model, flow, skipping_sleeps

WITH_TOOL = "agent A { tools: [add] retry: 2\n stake f() -> @out commit tokens_used }"
ASKS = 'TOOL_CALL: add({"a": 1})'


def test_retries_back_off_and_keep_the_cause():
    waits, cause = [], OSError("no route")
    with pytest.raises(RunError) as caught:
        flow("agent A { retry: 6\n  stake f() }").run(
            llm=Model(A=[cause]), middleware=skipping_sleeps(waits)
        )
    error = caught.value
    assert waits == [1, 2, 4, 8, 8]
    assert (error.code, error.line, error.column) == ("E406", 2, 3)
    assert error.__cause__ is cause
    assert "after 6 attempts" in error.message and "E401" in error.message


def test_a_rate_limit_is_obeyed_and_attempts_do_not_multiply():
    waits, model = [], Model(A=[RateLimitError("slow", data={"retry_after": 30})])
    with pytest.raises(RateLimitError):
        flow("agent A { retry: 2 stake f() }").run(
            llm=model, middleware=skipping_sleeps(waits)
        )
    assert (waits, model.calls) == ([30], {"A": 2})


def test_a_limit_of_the_hosts_is_not_retried():
    with pytest.raises(LimitExceeded) as caught:
        flow("agent A { retry: 3 stake f() -> @out\n stake g() }").run(
            llm=Model(), limits=Limits(llm_calls=1)
        )
    assert (caught.value.line, caught.value.result.outputs) == (2, ["."])


def test_a_broken_contract_says_how():
    module = flow('agent A { stake f() output: { a: "number", b: "string" } }')
    with pytest.raises(SchemaError, match="`a` is not a number, `b` is missing"):
        module.run(llm=Model(A=['{"a": "1"}']))


def test_echo_meets_a_contract():
    result = flow("""agent A {
        let r = stake f() output: { a: "number", b: "boolean", c: "string", d: "list" }
        stake g() output: {}
        commit [r.a, r.b, r.c, r.d]
    }""").run(llm="echo")
    assert result.value == [1, True, "echo", "echo"]


def test_the_eleventh_reply_stands_and_every_reply_counts():
    used = []
    result = flow(WITH_TOOL).run(
        llm=Model(A=[ASKS]), tools={"add": lambda a: used.append(a)}
    )
    assert (result.outputs, len(used), result.rounds) == ([ASKS], 10, 1)
    assert result.agents["A"].output == 110


def test_several_native_calls_in_one_reply_count_one_each():
    calls = [{"id": f"c{n}", "name": "add", "arguments": {"a": n}} for n in range(4)]
    model, used = Model(A=[LLMReply("hm", tool_calls=calls)]), []
    flow(WITH_TOOL).run(llm=model, tools={"add": lambda a: used.append(a) or a * 1.0})
    assert used == [0, 1, 2, 3, 0, 1, 2, 3, 0, 1]
    answers = model.requests["A"][1].messages[2:]
    assert [(m["tool_call_id"], m["content"]) for m in answers][-1] == ("c3", "3")


def test_a_failing_tool_restarts_the_stake_from_its_prompt():
    model = Model(A=[ASKS])
    with pytest.raises(ServiceError, match="division by zero.*E405") as caught:
        flow(WITH_TOOL).run(
            llm=model, tools={"add": lambda a: a / 0}, middleware=skipping_sleeps([])
        )
    assert (caught.value.code, caught.value.line) == ("E406", 2)
    assert model.prompts("A")[0] == model.prompts("A")[1]


def test_missing_handlers_are_warned_of_once():
    result = flow("""
        agent A { tools: [saw] commit }  agent B { tools: [saw] commit }
        deliver: post()
    """).run()
    assert ["`saw`" in each for each in result.warnings] == [True, False]
    assert "`deliver: post`" in result.warnings[1]


def test_a_deliverer_sees_the_status_and_its_own_copy():
    seen = []

    def spoil(output, args):
        seen.append((current_request().status, list(output)))
        output.clear()

    result = flow("""
        agent A { commit [1] }  agent B { await x <- @A }
        deliver: spoil()  deliver: spoil()
    """).run(deliverers={"spoil": spoil})
    assert (seen, result.value) == ([("deadlock", [1])] * 2, [1])


def test_a_failing_deliverer_keeps_the_outputs():
    module = flow("agent A { stake f() -> @out }\n deliver: post()")
    with pytest.raises(ServiceError) as caught:
        module.run(llm=Model(), deliverers={"post": lambda output, args: 1 / 0})
    error = caught.value
    assert (error.code, error.line, error.result.outputs) == ("E405", 2, ["."])
    assert isinstance(error.__cause__, ZeroDivisionError)


def test_an_aborted_run_delivers_nothing():
    delivered = []
    with pytest.raises(RunError) as caught:
        flow("agent A { stake f() } deliver: post()").run(
            llm=Model(A=[OSError()]),
            deliverers={"post": lambda *a: delivered.append(a)},
        )
    assert (delivered, caught.value.result.status) == ([], "failed")


def test_an_expectation_has_its_text_and_line():
    result = flow("agent A { commit }\n\n  expect (@A.output) == 1\nexpect []").run()
    seen = [(each.text, each.passed, each.line) for each in result.expectations]
    assert seen == [("(@A.output) == 1", False, 3), ("[]", True, 4)]
