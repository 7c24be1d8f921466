"""An answer goes to the pause that it names, once, also after a rewording."""

import asyncio
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import slopc
from slop_runtime import InputError, JournalError, LLMReply, read_journal
from slop_runtime.testing import assert_replays
from tests.support import build

TWO_PAYMENTS = """\
for amount in [5, 5000]:
    ok = pause({pay: amount}, schema: bool)
    if ok: emit(web.get(amount))
"""
DRAFT = """\
note = llm.call("Draft a note", schema: {text: string})
ok = pause "Send {note.text}?"
if ok: emit(note.text)
again = pause "Once more?"
"""


@pytest.fixture
def host(web):
    return {"services": {"web": web}}


@pytest.fixture(scope="module")
def payer():
    return build(TWO_PAYMENTS)


def test_a_double_click_pays_once(payer, journal, web, host):
    first = payer.run(journal=journal, **host).pause
    once = payer.resume(journal, answer=True, pause=first.id, **host)
    before = journal.read_bytes()
    twice = payer.resume(journal, answer=True, pause=first.id, **host)
    assert (twice, twice.pause, twice.warnings) == (once, once.pause, [])
    assert twice.pause.reason == {"pay": 5000} and journal.read_bytes() == before
    done = payer.resume(journal, answer=False, pause=twice.pause.id, **host)
    assert payer.resume(journal, answer=True, pause=first.id, **host) == done
    assert (done.status, web.calls) == ("completed", [5])


@pytest.mark.parametrize("finished", [False, True])
@pytest.mark.parametrize("other", [False, 1, None])
def test_a_different_answer_is_refused(payer, journal, host, other, finished):
    first = payer.run(journal=journal, **host).pause
    so_far = payer.resume(journal, answer=True, pause=first.id, **host)
    if finished:
        so_far = payer.resume(journal, answer=False, **host)
    with pytest.raises(InputError, match="has been answered, with true") as refused:
        payer.resume(journal, answer=other, pause=first.id, **host)
    assert refused.value.result == so_far == read_journal(journal)


def test_an_id_of_no_waiting_pause_is_refused(payer, journal, web, host):
    first = payer.run(journal=journal, **host)
    of_another_run = payer.run().pause.id
    for id in ("", "1", of_another_run, f"{first.run_id}:3", f"{first.run_id}:"):
        with pytest.raises(InputError, match="not waiting at the pause"):
            payer.resume(journal, answer=True, pause=id, **host)
    assert web.calls == [] and read_journal(journal).pause == first.pause


def test_no_answer_leaves_a_typed_pause_waiting(journal):
    agent = build("a = pause\nb = pause(schema: any)\nemit(a, b)")
    untyped = agent.run(journal=journal).pause
    typed = agent.resume(journal).pause
    before = journal.read_bytes()
    for named in (None, untyped.id, typed.id):
        assert agent.resume(journal, pause=named).pause == typed
    assert journal.read_bytes() == before
    assert agent.resume(journal, answer=None).outputs == [None, None]


def test_a_repeat_gives_no_later_pause_its_none(journal):
    agent = build("a = pause 1\nb = pause 2\n")
    first = agent.run(journal=journal).pause
    for _ in range(2):
        assert agent.resume(journal, answer=1, pause=first.id).pause.reason == 2


def test_a_repeat_finishes_what_a_crash_cut_off(payer, journal, web, host):
    click = {"answer": True, "pause": payer.run(journal=journal, **host).pause.id}
    with web.crash_at(5):
        payer.resume(journal, **click, **host)
    web.recover()
    assert payer.resume(journal, **click, **host).pause.reason == {"pay": 5000}
    assert web.calls == [5]


def test_parallel_pauses_take_their_answers_in_any_order(journal):
    agent = build("for n in [1, 2] with parallel(2):\n  a = pause n\n  emit([n, a])")
    first = agent.run(journal=journal)
    second = f"{first.run_id}:2.1"
    assert agent.resume(journal, answer="b", pause=second).pause == first.pause
    done = agent.resume(journal, answer="a", pause=first.pause.id)
    assert done.outputs == [[1, "a"], [2, "b"]]


def test_clicks_at_once_pay_once(payer, journal):
    paid = []
    host = {"services": {"web": {"get": lambda n: time.sleep(0.3) or paid.append(n)}}}
    click = {"answer": True, "pause": payer.run(journal=journal, **host).pause.id}

    async def clicks():
        jobs = [payer.aresume(journal, **click, **host) for _ in range(3)]
        return await asyncio.gather(*jobs)

    assert [r.pause.reason for r in asyncio.run(clicks())] == [{"pay": 5000}] * 3
    assert paid == [5]


def test_two_processes_at_once_pay_once(payer, journal, host):
    (journal.parent / "payer.py").write_text(slopc.compile_source(TWO_PAYMENTS))
    script = (
        "import payer, sys, time\n"
        "web = {'get': lambda n: print('paid', n) or time.sleep(0.3)}\n"
        "print(flush=True); input()\n"
        "got = payer.resume('run.journal', answer=True, pause=sys.argv[1],"
        " services={'web': web})\n"
        "print(got.pause.reason['pay'], 'waits')"
    )
    id = payer.run(journal=journal, **host).pause.id
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", script, id]
    both = [subprocess.Popen(command, cwd=journal.parent, **pipes) for _ in range(2)]
    assert [each.stdout.readline() for each in both] == ["\n", "\n"]
    with ThreadPoolExecutor() as pool:
        said = sorted(pool.map(lambda each: each.communicate("\n")[0], both))
    assert said == ["5000 waits\n", "paid 5\n5000 waits\n"]


def test_a_stream_takes_the_id_too(payer, journal, web, host):
    click = {"answer": True, "pause": payer.run(journal=journal, **host).pause.id}

    async def last():
        return [e async for e in payer.astream(resume=journal, **click, **host)][-1]

    assert asyncio.run(last()).result.pause == asyncio.run(last()).result.pause
    assert web.calls == [5]


def never(request):
    raise AssertionError("the model was asked again")


@pytest.fixture
def drafted(journal):
    return build(DRAFT).run(journal=journal, llm=lambda request: '{"text": "hi"}')


@pytest.mark.parametrize(
    "old, new",
    [
        ("Draft a note", "Write a note"),
        ("schema:", 'model: "large", temperature: 0.2, system: "Be brief", schema:'),
        ("text: string", "text: string, tone: string?"),
        ('pause "Send {note.text}?"', 'pause("Send {note.text}?", schema: bool)'),
    ],
)
def test_a_rewording_keeps_the_reply(journal, drafted, old, new):
    agent, click = build(DRAFT.replace(old, new)), {"pause": drafted.pause.id}
    with pytest.raises(JournalError, match="hint: .*reworded=True or --reworded"):
        agent.resume(journal, answer=True, llm=never, **click)
    result = agent.resume(journal, answer=True, reworded=True, llm=never, **click)
    assert result.outputs == ["hi"] and "program has changed" in result.warnings[0]
    # The journal now knows both wordings, and this program asked the next question.
    assert agent.resume(journal, answer=1, llm=never).warnings == []
    assert_replays(agent, journal)
    assert_replays(build(DRAFT), journal)


@pytest.mark.parametrize(
    "old, new, words",
    [
        ("text: string", "text: int", "no longer fits"),
        ("text: string", "text: string, tone: string", "no longer fits"),
        ("schema:", 'guards: ["no_emoji"], schema:', "`guards`"),
        ("llm.call", "llm.extract", "it calls llm.extract"),
        ("Send {", "Delete {", 'pause has "Delete hi'),
        ("note = ", 'llm.call("First")\nnote = ', "no longer fits"),
    ],
)
def test_all_else_must_match(journal, drafted, old, new, words):
    before = journal.read_bytes()
    with pytest.raises(JournalError, match=words):
        build(DRAFT.replace(old, new)).resume(journal, answer=1, reworded=True)
    assert journal.read_bytes() == before


@pytest.mark.parametrize(
    "call, old, new, fits",
    [
        ('llm.classify("t", ["a", "b"])', '"b"', '"c"', True),
        ('llm.classify("t", ["a", "b"])', '"a"', '"c"', False),
        ('llm.choose([{n: 1}, 2], criteria: "old")', "old", "new", True),
        ("llm.choose([{n: 1}, 2])", "n: 1", "n: 3", False),
        ('llm.find(["a", "b"], "old")', "old", "new", True),
        ('llm.find(["a", "b"], "old")', '"a", "b"', '"b", "a"', False),
        ('llm.complete("old")', "old", "new", True),
        ("n = pause(1, schema: int)", "int", "float", False),
        ("n = pause(1)", "1", "1, schema: int", True),
        ("n = pause(1)", "1", "1, schema: bool", False),
    ],
)
def test_a_kept_answer_must_still_fit(journal, call, old, new, fits):
    agent = build(f"{call}\npause\n")
    agent.run(journal=journal, llm="echo")
    agent.resume(journal, answer=7)
    changed = build(f"{call.replace(old, new)}\npause\n")
    if fits:
        assert changed.resume(journal, reworded=True, llm=never).status == "completed"
    else:
        with pytest.raises(JournalError, match="no longer matches"):
            changed.resume(journal, reworded=True)


def test_a_flow_may_be_reworded(journal):
    source = 'flow "f" { agent A { role: "Old"  stake go() -> @out  commit } }'
    first = build(source, ".slang").run(journal=journal, llm="echo")
    changed = build(source.replace("Old", "New"), ".slang")
    assert changed.resume(journal, reworded=True, llm=never) == first


def test_any_change_after_the_pause_is_a_warning(journal):
    source = "ok = pause\namount = 5\nif ok: emit(amount)\n"
    build(source).run(journal=journal)
    result = build(source.replace("5", "5000")).resume(journal, answer=True)
    assert result.outputs == [5000] and "program has changed" in result.warnings[0]


@pytest.mark.parametrize(
    "source, suffix",
    [
        ("emit(llm.call(1))\n{2}", ".slop"),
        ("emit({1})\npause({n: 2 ** 70}, schema: {ok: bool})", ".slop"),
        ('flow "f" { agent A { stake go() -> @out  commit } }', ".slang"),
    ],
)
def test_a_journal_reads_as_its_result(journal, source, suffix):
    model = {"llm": lambda request: LLMReply("a", 2, 3, cost=0.5)}
    result = build(source, suffix).run(journal=journal, **model)
    before = journal.read_bytes()
    assert vars(read_journal(journal)) == vars(result)
    assert journal.read_bytes() == before and len(list(journal.parent.iterdir())) == 1


def test_a_failed_run_reads_as_failed(journal):
    with pytest.raises(Exception, match="broke"):
        build('emit(1)\nerror("broke")').run(journal=journal)
    result = read_journal(journal)
    assert (result.status, result.reason, result.outputs) == ("failed", "broke", [1])


def test_reading_a_live_run_leaves_it_its_lock(journal):
    agent, seen = build("web.get(1)\nweb.get(2)"), []
    other = "import sqlite3; sqlite3.connect('run.journal', timeout=0).execute('BEGIN EXCLUSIVE')"

    def get(n):
        result = read_journal(journal)
        taking = [sys.executable, "-c", other]
        said = subprocess.run(taking, cwd=journal.parent, capture_output=True).stderr
        seen.append((result.status, result.usage.service_calls, b"locked" in said))

    agent.run(journal=journal, services={"web": {"get": get}})
    assert seen == [("running", 0, True), ("running", 1, True)]
