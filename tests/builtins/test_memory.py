import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import slopc
from slop_runtime import RunError
from tests.support import build, outputs

FROZEN = Path(__file__).parents[1] / "fixtures" / "release_1" / "memory.sqlite3"


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("SLOPC_HOME", str(tmp_path / "home"))
    return tmp_path / "home" / "memory.sqlite3"


def test_values_come_back_exactly_in_a_later_run():
    outputs('mem_save("b", "k", {z: 3.0, a: [{2, 1}, none, "é"], big: 7 ** 9000})')
    (value,) = outputs('emit(mem_load("b", "k"))')
    assert value.pop("big") == 7**9000
    assert repr(value) == "{'z': 3.0, 'a': [{1, 2}, None, 'é']}"


def test_reading_makes_no_file(file):
    assert outputs("""
        mem_delete("b", "k")
        emit(mem_load("b", "k", 5), mem_keys("b"), mem_banks(), mem_info("b", "k"))
    """) == [5, [], [], None]
    assert not file.parent.exists()


def test_only_the_owner_can_read_the_file(file):
    outputs('mem_save("b", "k", 1)')
    assert file.stat().st_mode & 0o077 == 0


def test_listing_and_searching():
    assert (
        outputs("""
        mem_save("food", "rice", "Basmati", description: "Épicerie", schema: "string")
        mem_save("food", "rice", "Arborio")
        mem_save("food", "milk", 1)
        mem_save("tools", "rake", 2)
        mem_delete("tools", "rake")
        info = mem_info("food", "rice")
        emit(mem_banks(), mem_keys("food"), [info.description, info.schema, info.size])
        emit(mem_list("food", pattern: "r*") | map(e -> e.key))
        emit(mem_search("éPIC") | map(e -> e.key), mem_search("arborio"))
        emit(mem_search("arborio", include_values: true) | map(e -> e.value))
        emit(mem_search("rice", bank: "tools"))
    """)
        == [
            ["food"],
            ["milk", "rice"],
            ["Épicerie", "string", 9],
            ["rice"],
            ["rice"],
            [],
            ["Arborio"],
            [],
        ]
    )


def test_a_bad_bank_name_is_refused():
    with pytest.raises(RunError, match="cannot name a memory bank"):
        outputs('mem_save("My Notes", "k", 1)')


def test_processes_that_start_together_lose_nothing(tmp_path):
    script = tmp_path / "writer.py"
    script.write_text(
        slopc.compile_source('for i in range(25):\n    mem_save("b", uuid(), i)')
    )
    launch = "import writer; print(flush=True); input(); writer.run()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [
        subprocess.Popen([sys.executable, "-c", launch], cwd=tmp_path, **pipes)
        for _ in range(3)
    ]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.flush()
    for writer in writers:
        writer.communicate(timeout=120)
    assert [writer.returncode for writer in writers] == [0, 0, 0]
    assert outputs('emit(len(mem_keys("b")))') == [75]


def change(file, statement):
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute(statement)


@pytest.mark.parametrize(
    "spoil, words",
    [
        (lambda file: file.write_bytes(b"not a database" * 20), "is damaged"),
        (lambda file: file.write_bytes(file.read_bytes()[:5000]), "is damaged"),
        (lambda file: change(file, "PRAGMA application_id = 5"), "not a memory file"),
        (lambda file: change(file, "PRAGMA user_version = 2"), "upgrade slopc"),
    ],
)
def test_a_file_that_cannot_be_used_is_reported_and_left_alone(file, spoil, words):
    outputs('mem_save("b", "k", 1)')
    spoil(file)
    before = file.read_bytes()
    for call in ('mem_load("b", "k")', 'mem_save("b", "k", 2)'):
        with pytest.raises(RunError, match=words):
            outputs(call)
    assert file.read_bytes() == before


def test_a_home_that_is_a_file_is_reported(file):
    file.parent.write_text("")
    with pytest.raises(RunError, match="SLOPC_HOME sets its folder"):
        outputs('mem_save("b", "k", 1)')


def test_a_resumed_run_sees_what_the_first_saw(tmp_path):
    program = build("""
        mem_save("b", "runs", mem_load("b", "runs", 0) + 1)
        emit(now(), uuid(), random_hex(16), crypto_passphrase(), crypto_x25519_keygen())
        checkpoint("drawn")
        pause
        emit(mem_load("b", "runs"))
    """)
    journal = tmp_path / "run.journal"
    first = program.run(journal=journal)
    assert program.resume(journal).outputs == [*first.outputs, 1]


def test_the_bank_of_the_first_release_still_opens(file):
    file.parent.mkdir()
    shutil.copy(FROZEN, file)
    assert (
        outputs("""
        mem_save("notes", "added", true)
        emit(mem_banks(), mem_keys("notes"), mem_info("notes", "theme").description)
        emit(mem_load("notes", "theme"), mem_load("seen", "ids"))
    """)
        == [
            ["notes", "seen"],
            ["added", "theme"],
            "Colour theme",
            {"name": "crépuscule", "contrast": 1.5, "fonts": ["mono", None]},
            {3, 5},
        ]
    )
