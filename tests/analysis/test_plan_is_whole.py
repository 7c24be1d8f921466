"""An edit that a reviewer must see changes its own row of `PLAN`."""

from dataclasses import asdict

import pytest

from slop_runtime import Plan
from slopc.analysis.plan import plan
from tests.analysis.helpers import analysed
from tests.support import build

SCRIPT = """
answer = llm.call("Refund?", model: "claude-haiku", max_tokens: 200)
models.chat([{role: "user", content: answer}], tools: ["read_file"])
ok = pause("Refund it?")
if ok:
    tickets.refund(1)
emit(mem_load("notes", "last"))
"""
FLOW = """
flow "f" {
  agent A {
    model: "claude-haiku"
    tools: [read_file]
    stake go() -> @out
    commit
  }
}
"""


def rows(source, suffix=".slop"):
    return plan(analysed(source, suffix)).plan


def changed(before, after):
    return {
        key: new for key, new in asdict(after).items() if new != getattr(before, key)
    }


@pytest.mark.parametrize(
    "old, new, expected",
    [
        ("haiku", "opus", {"models": {"claude-opus": 3, "default": 9}}),
        ("200", "20000", {"output_tokens": 3 * 20000 + 9 * 4096}),
        ('pause("Refund it?")', "true", {"pauses": 0}),
        ('file"', 'file", "delete_repo"', {"tools": ["delete_repo", "read_file"]}),
        (
            "emit(",
            'emit(mem_save("notes", "k", 1), ',
            {"memory": {"notes": "read, write"}},
        ),
    ],
)
def test_an_edit_changes_its_own_row(old, new, expected):
    before, after = build(SCRIPT).PLAN, build(SCRIPT.replace(old, new)).PLAN
    assert changed(before, after) == expected
    assert after == rows(SCRIPT.replace(old, new))


def test_so_does_an_edit_of_a_flow():
    before = rows(FLOW, ".slang")
    after = rows(FLOW.replace("haiku", "opus"), ".slang")
    assert changed(before, after) == {"models": {"claude-opus": 33}}
    after = rows(FLOW.replace("file]", "file, delete_repo]"), ".slang")
    assert set(changed(before, after)) >= {"tools", "service_calls"}


def test_a_raised_cap_shows_where_the_total_has_no_bound():
    source = "for x in input.xs:\n    llm.call(x, max_tokens: 200)"
    before, after = build(source).PLAN, build(source.replace("200", "900")).PLAN
    assert changed(before, after) == {"max_tokens": 900}


@pytest.mark.parametrize(
    "source, models, tokens",
    [
        ('llm.call("x", model: "a" if input.a else "b")', {"a": 3, "b": 3}, 4096),
        ('llm.call("x", model: input.m)', {"*": 3, "default": 3}, 4096),
        ('models.use("a", max_tokens: 5)\nllm.call("x")', {"a": 3}, 5),
        ('models.use("a", max_tokens: 5)\nllm.call("x", model: "b")', {"b": 3}, 4096),
        ('if input.a:\n  models.use("a")\nllm.call("x")', {"a": 3, "default": 3}, 4096),
        (
            'def f():\n  llm.call("x")\nf()\nmodels.use("a")',
            {"a": 3, "default": 3},
            4096,
        ),
        (
            'c = {m: {id: "a"}}\nfor m in [c.m.id]:\n  llm.call(1, model: m)',
            {"a": 3},
            4096,
        ),
        ('m = models.get("a")\nmodels.infer(m, "x")', {"a": 3}, 4096),
        ('o = {model: "a", max_tokens: 7}\nmodels.chat([], o)', {"a": 3}, 7),
        (
            'def f(m = none):\n  llm.ask(1, 2, model: m)\nf("a")',
            {"a": 3, "default": 3},
            4096,
        ),
    ],
)
def test_models_by_name(source, models, tokens):
    found = rows(source)
    assert (found.models, found.output_tokens) == (models, 3 * tokens)


def test_options_that_change_may_name_anything():
    found = rows('o = {model: "a"}\no[input.k] = input.v\nmodels.chat([], o)')
    assert (found.models, found.tools, found.output_tokens) == ({"*": 9}, ["*"], None)


@pytest.mark.parametrize(
    "source, memory",
    [
        ('mem_delete("a", "k")\nmem_keys(bank: "b")', {"a": "write", "b": "read"}),
        ('mem_search("q", "a")', {"a": "read"}),
        ('mem_search("q")', {"*": "read"}),
        ('mem_save(input.bank, "k", 1)', {"*": "write"}),
        ('keep = mem_save\nkeep("a", "k", 1)', {"*": "write"}),
        ('def unused():\n    mem_save("a", "k", 1)', {}),
    ],
)
def test_memory_banks(source, memory):
    assert rows(source).memory == memory


def test_pauses_are_counted():
    assert rows('for i in range(4):\n    pause("ok?")').pauses == 4
    assert rows('for i in input.xs:\n    pause("ok?")').pauses is None


def test_a_released_plan_claims_nothing_that_it_did_not_state():
    old = Plan(iterations=1, llm_calls=2, service_calls={})
    assert (old.llm_requests, old.output_tokens, old.pauses) == (None, None, None)
    assert Plan().llm_requests == 0


@pytest.mark.parametrize(
    "tools, calls",
    [('["grep", "db.drop"]', {"db.drop": 1, "tools.*": 1}), ("input.tools", {"*": 1})],
)
def test_a_tool_that_a_chat_picks_may_be_any_method_on_offer(tools, calls):
    source = f"r = models.chat([], tools: {tools})\ntools.call(r.tool_calls[0].name)"
    assert rows(source).service_calls == calls
