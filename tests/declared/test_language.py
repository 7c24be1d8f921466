"""`===SERVICES===`, from the source to the run."""

import subprocess
import sys
import textwrap
from decimal import Decimal
from pathlib import Path

import pytest

import slopc
from slop_runtime import AnswerError, InputError
from slopc.pipeline import import_code
from slopc.source.diagnostics import CompileError
from tests.support import build

HOST = """\
===SERVICES===
State = enum(open, closed)
# What a customer asked.
Ticket = {id: string, total: decimal, state: State, tags: list(string), note: string?}

tickets.get(id: string) -> Ticket  # Fails for an unknown id.
tickets.search(page: int?, query: string) -> list(Ticket, max: 3)
tickets.refund(id: string, amount: decimal) -> {receipt: string}
tickets.close(id: string)
tickets.list() -> list(string)
tickets.counts() -> map(int)
task-board.list-all(page-size: int?, from: string?, "$top": int?) -> list(int)
team: string
limits: {most: int, names: list(string)}
notify(text: string) -> bool
"""
MAIN = HOST + "===MAIN===\n"
TICKET = {"id": "t1", "total": Decimal("19.90"), "state": "open", "tags": ["a"]}


def host(calls=None, **answers):
    calls = [] if calls is None else calls
    answers = {
        "get": TICKET,
        "search": [TICKET, TICKET],
        "refund": {"receipt": "r1"},
        "close": "ignored",
        "list": ["t1"],
        "counts": {"a": 1},
    } | answers

    def method(name):
        return (
            lambda *args, **kwargs: calls.append((name, args, kwargs)) or answers[name]
        )

    return {
        "services": {
            "tickets": {name: method(name) for name in answers},
            "task-board": {"list-all": lambda **named: [len(key) for key in named]},
        },
        "globals": {
            "team": "ops",
            "limits": {"most": 2, "names": ["x"]},
            "notify": lambda text: True,
        },
    }


RESULTS = {
    'emit(tickets.get("t1").total + tickets.get(id: "t1").total)': Decimal("39.80"),
    "emit(\"{team}: {tickets.get('t1').state}\")": "ops: open",
    "emit(team.upper())": "OPS",
    "limits.names.append(team)\nemit(limits.names)": ["x", "ops"],
    'team += "!"\nemit(team)': "ops!",
    'team = team + "?"\nemit(team)': "ops?",
    "def f():\n    return limits.most * 2\nemit(f())": 4,
    'emit(notify("hi"))': True,
    'emit(["a"] | map(notify))': [True],
    'emit(["t1"] | map(tickets.get) | map(t -> t.id))': ["t1"],
    'emit([tickets.close("t1")])': [None],
    'def done(id):\n    tickets.close(id)\nemit(done("t1"))': None,
    "emit(tickets.list() + tickets.list())": ["t1", "t1"],
    'tickets = tickets.search(query: "q")\nemit(len(tickets))': 2,
    'emit(tickets.search(1, "q")[0].note)': None,
    'emit([tickets.counts().a, tickets.counts()["b"]])': [1, None],
    'emit(task-board.list-all(page-size: 1, from: "x"))': [9, 4],
    "emit(task-board.list_all(page_size: 1))": [9],
    'emit(task-board.list-all(1, "x", 2))': [9, 4, 4],
    's = tickets\nemit(s.get("t1").total)': Decimal("19.90"),
    'emit(tickets.get("t1", 2).total)': Decimal("19.90"),
    't = tickets.get("t1")\nemit(tickets.refund(t.note, 5).receipt)': "r1",
    't = tickets.get("t1")\nt.id = 7\nemit(t.id + 1)': 8,
    't = tickets.get("t1")\nt.pop("id")\nemit(t.id)': None,
    'ts = tickets.search(query: "q")\nts[0].tags.append(1)\nemit(ts[1].tags)': ["a"],
    'n = 0\nfor i in range(4) with parallel(2):\n    n += len(tickets.get("t1").tags)\nemit(n)': 4,
    "emit(validate_schema({id: 1}, Ticket) == true)": False,
}


@pytest.mark.parametrize("source", RESULTS)
def test_results(source):
    assert repr(build(MAIN + source).run(**host()).outputs) == repr([RESULTS[source]])


def test_the_module_names_what_it_calls_and_no_more():
    source = MAIN + 't = tickets.get("t1")\nemit("{team}: {t.id}", len(t.tags))'
    code = slopc.compile_source(source, "agent.slop")
    for line in (
        'State = Literal["open", "closed"]',
        "# What a customer asked.\nclass Ticket(TypedDict):",
        "class Tickets(Protocol):\n    # Fails for an unknown id.\n"
        "    async def get(self, id: str) -> Ticket: ...\n\n",
        'tickets = rt.service("tickets", Tickets)',
        'team = rt.value("team", str)',
        't = await tickets.get("t1")',
        "f\"{team}: {t['id']}\"",
        'len(t["tags"])',
    ):
        assert line in code
    assert not any(word in code for word in ("refund", "notify", "limits", "ops."))


def test_a_length_in_a_declaration_bounds_the_plan():
    agent = build(MAIN + 'for t in tickets.search(query: "q"):\n    notify(t.id)')
    assert agent.PLAN.service_calls == {"notify": 3, "tickets.search": 1}
    with pytest.raises(AnswerError, match="tickets.search"):
        agent.run(**host(search=[TICKET] * 4))


def test_a_run_that_lacks_what_the_program_uses_makes_no_call():
    agent, calls = build(MAIN + 'tickets.get("t1")\nif input.x: notify("x")'), []
    options = host(calls)
    del options["globals"]["team"], options["services"]["task-board"]
    agent.run(**options)
    del options["globals"]["notify"], calls[:]
    with pytest.raises(InputError, match="`notify`"):
        agent.run(**options)
    assert calls == []


def test_an_answer_that_middleware_changes_is_checked_again():
    async def spoiling(request, call_next):
        answer = await call_next(request)
        answer["id"] = 1
        return answer

    with pytest.raises(AnswerError, match="`id`"):
        build(MAIN + 'tickets.get("t1")').run(middleware=[spoiling], **host())


def test_a_declaration_hides_a_builtin():
    source = """
        ===SERVICES===
        count: int
        sum(text: string) -> string
        log.info(text: string) -> int
        ===MAIN===
        emit(count + log.info("a"), sum("b"), log(1, 2))
    """
    agent = build(source)
    given = {"count": 1, "sum": str.upper}
    result = agent.run(globals=given, services={"log": {"info": len}})
    assert result.outputs == [2, "B", 0]
    assert agent.PLAN.service_calls == {"log.info": 1, "sum": 1}


def shared(main, **files):
    files = {f"{name}.slop": textwrap.dedent(text) for name, text in files.items()}
    return build(main, loader=files.get)


def test_declarations_arrive_unqualified_through_use():
    helpers = """
        ===USE: ./tickets===
        def first(query):
            return tickets.search(query: "{team} {query}")[0]
    """
    main = """
        ===USE: ./helpers===
        ===INPUT===
        schema: {ticket: Ticket, states: list(State)}
        ===OUTPUT===
        schema: Ticket
        ===MAIN===
        emit(helpers.first(input.ticket.id))
        Pair = {before: Ticket, after: Ticket?}
        emit(llm.call("a", schema: Pair).before)
        emit(tickets.get(llm.call("b", schema: Ticket).id))
    """
    agent = shared(main, helpers=helpers, tickets=HOST)
    ticket = '{"id": "t1", "total": "19.90", "state": "open", "tags": ["a"]}'
    replies = iter([f'{{"before": {ticket}}}', ticket])
    given = {"ticket": TICKET, "states": ["open"]}
    result = agent.run(given, llm=lambda request: next(replies), **host())
    assert repr(result.outputs) == repr([TICKET] * 3)
    assert agent.Output is agent.Ticket
    with pytest.raises(InputError, match="states"):
        agent.run(given | {"states": ["lost"]}, **host())


def test_a_module_may_have_the_name_of_its_service():
    tickets = HOST + '===MAIN===\ndef one(): return tickets.get("t1")'
    main = '===USE: ./tickets===\nemit(tickets.one().id, tickets.get("t1").id)'
    assert shared(main, tickets=tickets).run(**host()).outputs == ["t1", "t1"]


def test_a_file_that_does_not_see_a_declaration_keeps_its_builtin():
    main = "===USE: ./lib===\n===SERVICES===\nlen: int\n===MAIN===\nemit(lib.n + len)"
    assert shared(main, lib="n = len([1, 2])").run(globals={"len": 5}).outputs == [7]


def test_two_files_may_name_their_own_types_alike():
    one, two = (
        f"===SERVICES===\nRow = {{{key}: int}}\n{key}.get() -> Row" for key in "ab"
    )
    main = "===USE: ./one===\n===USE: ./two===\nemit(a.get().a + b.get().b)\n"
    services = {key: {"get": lambda key=key: {key: 1}} for key in "ab"}
    assert shared(main, one=one, two=two).run(services=services).outputs == [2]
    with pytest.raises(CompileError, match="two different types are called `Row`"):
        shared(main + 'llm.call("a", schema: Row)', one=one, two=two)


MISTAKES = {
    "T = {a: int}\ns.f() -> Tt": "did you mean `T`",
    "s.f(a: strng)": "did you mean `string`",
    "s.f(a)": "expected `:`",
    "s.f(a: int = 1)": "page: int?",
    "s.f() -> int | string": "other unions",
    's.f()\nemit("a")': "===MAIN===",
    "s.f(a: int, a: int)": "given twice",
    "s.f() -> int\ns.f() -> string": "declared in two different ways",
    "s.f()\ns: int": "declared in two different ways",
    "T = {a: int}\nT = {b: int}": "two different types",
    "A = {b: B?}\nB = list(A)": "contains itself",
    "list = {a: int}": "cannot be the name of a type",
    "llm.call(prompt: string)": "cannot be the name",
    "tools.call(alias: string)": "the runtime's own",
    "x: 5": "not a type",
    "T0 = int\n"
    + "\n".join(f"T{n + 1} = {{a: T{n}, b: T{n}}}" for n in range(40)): "too large",
}


@pytest.mark.parametrize("lines", MISTAKES, ids=MISTAKES.values())
def test_mistakes(lines):
    with pytest.raises(CompileError) as raised:
        build(f"===SERVICES===\n{lines}\n")
    (found,) = raised.value.diagnostics
    assert MISTAKES[lines] in f"{found.message} {found.hint}"


def test_a_compiled_module_resumes_rolls_back_and_runs_dry(tmp_path):
    source = (
        'total = tickets.get("t1").total\npause "go?"\ntickets.refund("t1", total)\n'
    )
    agent, calls = build(MAIN + source + "stop with rollback"), []
    agent.run(journal=tmp_path / "j", **host(calls))
    with pytest.raises(AnswerError, match="receipt"):
        agent.resume(tmp_path / "j", **host(calls, refund={"no": 1}))
    assert [call[0] for call in calls] == ["get", "refund"]
    assert repr(calls[1][1]) == "('t1', Decimal('19.90'))"

    calls.clear()
    agent = build(MAIN + source.replace('pause "go?"', "") + "stop with rollback")
    agent.run(**host(calls, undo_refund=None))
    assert [call[0] for call in calls] == ["get", "refund", "undo_refund"]
    assert agent.run(dry=True).usage.service_calls == 2


def test_odd_names_run_and_pass_strict_mypy_where_a_wrong_field_does_not(tmp_path):
    code = slopc.compile_file(Path(__file__).with_name("odd_names.slop"))
    given = {"n": 1, "state": "open", "ratio": 1, "size": 1, "more": 1, "blob": {}}
    result = import_code(code, "odd").run(given, dry=True)
    assert "dry" in result.outputs and "DRY" in result.outputs
    (tmp_path / "right.py").write_text(code)
    (tmp_path / "wrong.py").write_text(code.replace('["d"]', '["e"]'))
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports", "silent"]
    found = subprocess.run([*command, tmp_path], capture_output=True, text=True).stdout
    assert "wrong.py" in found and "right.py" not in found, found
