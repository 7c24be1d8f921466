"""An answer that says no never passes for a yes."""

import asyncio

import pytest

import slopc
from slop_runtime import InputError
from slopc.cli import main
from slopc.pipeline import import_code
from tests.support import build

REFUND = 'approved = pause "Refund?"\nif approved: web.get(5)\n'
REFUSALS = [
    *(
        "no",
        "N",
        " No. ",
        "False",
        "FALSE",
        "0",
        "0.0",
        "deny",
        "Rejected",
        "null",
        " ",
    ),
    *("no, too much", "not approved", "Don\u2019t", "I decline", "approved: false"),
    *('{"approved": false}', "{'approved': False}", "nein", "\U0001f44e"),
    *("Absolutely not", "sorry, can't", "rejection", "\uff4e\uff4f"),
    {"approved": False},
    {"approved": True, "checks": {"fraud": False}},
    {"decision": "reject", "by": "Ada"},
    {"approved": 0},
    {"rejected": True},
    [False],
]
APPROVALS = [
    *(True, 1, "yes", "approved", "Y", "ok, no rush", "0.5", "noted", "yes, at 10:00"),
    {"approved": True, "comment": "no issues", "fee": 0},
]


@pytest.mark.parametrize("answer", REFUSALS, ids=ascii)
def test_a_refusal_that_counts_as_true_leaves_the_run_paused(journal, web, answer):
    agent, services = build(REFUND), {"web": web}
    agent.run(journal=journal, services=services)
    before = journal.read_bytes()
    with pytest.raises(InputError, match="true or false") as refused:
        agent.resume(journal, answer=answer, services=services)
    assert (refused.value.line, refused.value.result.status) == (1, "paused")
    assert (web.calls, journal.read_bytes()) == ([], before)
    assert agent.resume(journal, answer=False, services=services).status == "completed"
    assert web.calls == []


@pytest.mark.parametrize("answer", APPROVALS, ids=ascii)
def test_a_yes_approves(journal, web, answer):
    agent, services = build(REFUND), {"web": web}
    agent.run(journal=journal, services=services)
    asyncio.run(agent.aresume(journal, answer=answer, services=services))
    assert web.calls == [5]


ONLY_TESTED = [
    "ok = pause\nif not ok: stop\nemit(1)",
    "ok = pause\nsame = ok\nemit(1 if same else 2)",
    "ok = pause\nif input.rush or ok: emit(1)",
    "ok = pause\nboth = input.rush and ok\nwhile both: stop",
    "ok = pause\nok and web.get(1)",
    "ok = pause\nemit(bool(ok))",
    "ok = pause\nassert(ok)",
    "ok = pause\nif ok != false: emit(1)",
    "ok = pause\nif ok == none: stop\nif ok: emit(1)",
    "ok = pause\nemit([n for n in [1] if ok])",
    "def ask(q):\n    a = pause q\n    return a\nif ask(1) and ask(2): emit(1)",
    "def pay(ok, n):\n    if ok: web.get(n)\na = pause\npay(n: 1, ok: a)",
    "def ask(q):\n    a = pause q\n    return a\nemit(filter([1], ask))",
    "def ask(q):\n    a = pause q\n    return a\nemit(all([ask(n) for n in [1]]))",
    "ok = pause\nf = x -> x if ok else 0\nemit(f(1))",
    "a = pause\nif a: emit(1)\na = 2\nemit(a)",
    "votes = []\na = pause\nvotes.append(a)\nif all(votes): emit(len(votes))",
    "state = {n: 1}\nstate.ok = pause\nif state.ok: emit(state.n)",
    "a = pause\nfor vote in [a]:\n    if vote: emit(1)",
    "for n in [1] with parallel(2):\n    ok = pause\n    if ok: emit(n)",
]
ALSO_USED = [
    "name = pause\nemit(name)",
    "name = pause\nemit(1)",
    "note = pause\nif note: emit(note)",
    'a = pause\nif a == "no": stop\nif a: emit(1)',
    'a = pause\nemit(a or "nobody")',
    'a = pause\nif a: emit("{a}")',
    "def show(x):\n    if x: emit(x)\na = pause\nshow(a)",
    "a = pause\nif a: emit([a])",
    "a = pause\nif a: emit(len(a))",
]


@pytest.mark.parametrize("infer", [True, False])
@pytest.mark.parametrize("source", ONLY_TESTED)
def test_the_compiler_finds_an_answer_that_is_only_tested(source, infer):
    handle = build(source, infer=infer).start()
    pause = handle.request
    with pytest.raises(InputError, match="true or false"):
        handle.answer("no")
    assert handle.request is pause


@pytest.mark.parametrize("source", ALSO_USED)
def test_an_answer_that_is_also_used_may_be_the_word_no(source):
    handle = build(source).start()
    handle.answer("no")
    assert handle.result.status == "completed"


def test_middleware_cannot_approve_with_a_no(web):
    async def refuse(request, call_next):
        return "no" if request.kind == "pause" else await call_next(request)

    with pytest.raises(InputError, match="true or false"):
        build(REFUND).run(middleware=[refuse], services={"web": web})
    assert web.calls == []


def test_a_journal_of_a_module_without_the_mark_resumes_under_one_with_it(journal, web):
    code, services = slopc.compile_source(REFUND, "agent.slop"), {"web": web}
    assert ", yes_or_no=True" in code
    released = import_code(code.replace(", yes_or_no=True", ""), "agent")
    released.run(journal=journal, services=services)
    with pytest.raises(InputError):
        build(REFUND).resume(journal, answer="no", services=services)
    build(REFUND).resume(journal, answer="yes", services=services)
    assert web.calls == [5]


def test_the_command_line_refuses_too(journal, tmp_path, capsys):
    source = tmp_path / "refund.slop"
    source.write_text('ok = pause "Refund?"\nif ok: emit("paid")\n')
    assert main(["run", str(source), "--journal", str(journal)]) == 3
    for word in ("no", "False"):
        assert main(["resume", str(journal), "--answer", word]) == 1
        printed = capsys.readouterr()
        assert "paid" not in printed.out and "true or false" in printed.err
    assert main(["resume", str(journal), "--answer", "yes"]) == 0
    assert capsys.readouterr().out == "paid\n"
