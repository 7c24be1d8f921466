"""Whatever goes wrong with the file gives a clear error, and loses nothing."""

import random
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest

import slopc
from slop_runtime import JournalError
from slop_runtime.llm.backends import resolve
from tests.support import build

SOURCE = 'for n in range(8):\n    emit(len(web.get("x" * 5000)))\npause\n'


@pytest.fixture(scope="module")
def agent():
    return build(SOURCE)


@pytest.fixture
def recorded(agent, journal, web):
    agent.run(journal=journal, services={"web": web})
    return journal.read_bytes()


def sql(journal, statement):
    with closing(sqlite3.connect(journal)) as database, database:
        database.execute(statement)


def in_another_process(journal, script):
    (journal.parent / "agent.py").write_text(slopc.compile_source(SOURCE))
    command = [sys.executable, "-c", f"import agent\n{script}"]
    return subprocess.run(command, cwd=journal.parent, capture_output=True, text=True)


@pytest.mark.parametrize("made_empty_first", [False, True])
def test_it_is_one_file_that_only_its_owner_can_read(
    agent, journal, web, made_empty_first
):
    if made_empty_first:
        journal.touch(0o666)
    llm = resolve("openai", base_url="http://127.0.0.1:9/v1", api_key="dummy-key")
    agent.run(journal=journal, services={"web": web}, llm=llm)
    assert list(journal.parent.iterdir()) == [journal]
    assert stat.S_IMODE(journal.stat().st_mode) == 0o600
    assert b"dummy-key" not in journal.read_bytes()


@pytest.mark.parametrize("content", [None, b"x", b"my notes\n"])
def test_a_new_run_overwrites_nothing(agent, journal, recorded, content):
    journal.write_bytes(content or recorded)
    with pytest.raises(JournalError, match="already exists"):
        agent.run(journal=journal)
    assert journal.read_bytes() == (content or recorded)


def test_a_second_user_is_refused_and_the_first_goes_on(agent, journal):
    handle = agent.start(journal=journal)
    for second in (lambda: agent.resume(journal), lambda: agent.run(journal=journal)):
        with pytest.raises(JournalError, match="in use by another"):
            second()
    other = in_another_process(journal, "agent.resume('run.journal')")
    assert "in use by another" in other.stderr
    while handle.request:
        handle.answer("ab")
    assert agent.resume(journal).outputs == [2] * 8


def test_a_full_disk_stops_the_run_which_can_be_resumed(agent, journal, web):
    full = in_another_process(
        journal,
        "import resource\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))\n"
        "get = lambda text: print('call') or text\n"
        "agent.run(journal='run.journal', services={'web': {'get': get}})",
    )
    assert "JournalError" in full.stderr and "the disk is full" in full.stderr
    assert agent.resume(journal, services={"web": web}).outputs == [5000] * 8
    assert 0 < len(web.calls) < 8 and full.stdout.count("call") + len(web.calls) <= 9


@pytest.mark.parametrize(
    "damage, words",
    [
        (lambda j: j.unlink(), "there is no journal"),
        (lambda j: j.write_bytes(b""), "is empty"),
        (lambda j: j.write_text("hello\n" * 99), "not a slopc journal"),
        (lambda j: j.write_bytes(j.read_bytes()[:20_000]), "damaged"),
        (lambda j: j.write_bytes(j.read_bytes().replace(b"xx", b"xy")), "damaged"),
        (lambda j: sql(j, "DELETE FROM events WHERE number = 3"), "event 3 is not"),
        (lambda j: sql(j, "PRAGMA user_version = 2"), "format version 2"),
        (lambda j: sql(j, "PRAGMA application_id = 0"), "not a slopc journal"),
    ],
)
def test_an_unusable_file_is_named_and_left_alone(
    agent, journal, recorded, damage, words
):
    damage(journal)
    before = journal.exists() and journal.read_bytes()
    with pytest.raises(JournalError, match=words) as raised:
        agent.resume(journal)
    assert raised.value.result.status == "failed"
    assert (journal.exists() and journal.read_bytes()) == before


def test_a_changed_byte_is_found_or_is_harmless(agent, journal, recorded):
    chance = random.Random(0)
    for _ in range(150):
        damaged = bytearray(recorded)
        page = chance.randrange(0, len(recorded), 4096) * chance.randrange(2)
        damaged[
            page + chance.choice([*range(110), *range(3900, 4096)])
        ] ^= 1 << chance.randrange(8)
        journal.write_bytes(damaged)
        try:
            result = agent.resume(journal)
        except JournalError:
            continue
        assert (result.status, result.outputs) == ("completed", [5000] * 8)


@pytest.mark.parametrize("name", [".", "missing/run.journal"])
def test_a_path_that_cannot_be_a_journal(agent, tmp_path, name):
    with pytest.raises(JournalError):
        agent.run(journal=tmp_path / name)


def test_any_file_name_will_do(agent, tmp_path, web):
    journal = tmp_path / "a run?#%20é.db"
    agent.run(journal=str(journal), services={"web": web})
    assert agent.resume(journal).status == "completed"


def test_a_journal_on_a_network_share_opens(journal, monkeypatch):
    """Windows makes the server's name the host of a URI, which SQLite refuses."""
    monkeypatch.setattr(type(journal), "as_uri", lambda path: f"file://server{path}")
    agent, journal = build("answer = pause\nemit(answer)"), f"/{journal}"  # //a/b
    agent.run(journal=journal)
    assert agent.resume(journal, answer=1).outputs == [1]
