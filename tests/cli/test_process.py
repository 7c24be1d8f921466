"""What needs a real process: signals, pipes, locales, terminals and imports."""

import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest

PIPE = subprocess.PIPE


@pytest.fixture
def module(slopc, write):
    def build(source, name="a.slop"):
        write(name, source)
        assert slopc(name, "-o", "a.py").code == 0

    return build


@contextmanager
def started(*words, **streams):
    process = subprocess.Popen(
        [sys.executable, "a.py", *words],
        **{"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, **streams},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with process:
        try:
            yield process
        finally:
            process.kill()


def test_a_module_runs_as_a_script_without_the_compiler(python, module):
    module("emit(llm.call(prompt: input.q))\n")
    done = python("-X", "importtime", "a.py", "--llm", "echo", "--param", "q=tides")
    assert done.code == 0 and "tides" in done.out
    imported = {line.split("|")[-1].strip() for line in done.err.splitlines()}
    assert "slop_runtime" in imported
    assert not imported & {"slopc", "lark", "rich", "dotenv", "anthropic"}


@pytest.mark.parametrize("words", [["--help"], ["check", "a.slop"]])
def test_help_and_check_load_no_code_generator(python, write, words):
    write("a.slop", "emit(1)\n")
    done = python("-X", "importtime", "-m", "slopc", *words)
    imported = {line.split("|")[-1].strip() for line in done.err.splitlines()}
    assert done.code == 0 and "slopc" in imported and not imported & {"libcst", "black"}


def test_a_child_process_of_a_service_cannot_corrupt_json(python, module, write):
    module("emit(shell.run())\n")
    write(
        "host.py",
        "import os\nservices = {'shell': {'run': lambda: os.system('echo hi')}}\n",
    )
    done = python("a.py", "--services", "host.py", "--json")
    assert (done.json["outputs"], done.err) == ([0], "hi\n")


def test_a_locale_that_lacks_the_characters(python, module, slopc):
    module('emit("李🙂")\n')
    narrow = {"PYTHONIOENCODING": "ascii"}
    assert python("a.py", **narrow).out == "\\u674e\\U0001f642\n"
    assert python("a.py", "--json", **narrow).json["outputs"] == ["李🙂"]
    assert python("-m", "slopc", "a.slop", **narrow).out == slopc("a.slop").out


def test_with_no_locale_arguments_and_outputs_are_utf8(python, module):
    module("emit(input.a, input.b, len(input.a + input.b))\n")
    bare = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": ""}
    done = python("a.py", "--input", '{"a": "é"}', "--param", "b=李", **bare)
    assert done.out == "é\n李\n2\n"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_cancels_the_run_and_keeps_its_outputs(module, stop):
    module(
        'emit(1)\nprint("ready")\nwhile true:\n    try:\n        x = 1\n    catch:\n        x = 2\n'
    )
    with started("--max-iterations", "none", "--json") as process:
        assert process.stderr.readline() == b"ready\n"
        process.send_signal(stop)
        out, err = process.communicate(timeout=60)
    assert (process.returncode, err) == (3, b"")
    assert (json.loads(out)["status"], json.loads(out)["outputs"]) == ("cancelled", [1])


def test_a_closed_pipe_stops_an_endless_run_quietly(module):
    module('while true:\n    try:\n        emit("y")\n    catch:\n        x = 1\n')
    with started("--max-iterations", "none") as process:
        assert process.stdout.readline() == b"y\n"
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (1, b"")


def test_outputs_print_before_the_run_ends(module, write):
    module('emit("first")\nemit(user.ask())\n')
    write("host.py", "services = {'user': {'ask': lambda: input()}}\n")
    with started("--services", "host.py") as process:
        assert process.stdout.readline() == b"first\n"
        assert process.communicate(b"second\n", timeout=60)[0] == b"second\n"


def test_spans_go_to_standard_error_when_nothing_else_takes_them(python, module):
    module('llm.call(prompt: "hi")\n')
    done = python("a.py", "--llm", "echo", "--otel", "--json")
    assert done.json["status"] == "completed" and "gen_ai." in done.err


def test_a_terminal_gets_a_live_board(module, flow, monkeypatch):
    module(flow.read_text(), "a.slang")
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    with started("--llm", "echo", stderr=terminal) as process:
        os.close(terminal)
        drawn = b""
        with suppress(OSError):  # Linux reports the end of a terminal as an error.
            while chunk := os.read(screen, 4096):
                drawn += chunk
        out = process.stdout.read()
    os.close(screen)
    hide_cursor, show_cursor = b"\x1b[?25l", b"\x1b[?25h"
    board = drawn[drawn.index(hide_cursor) : drawn.rindex(show_cursor)]
    assert b"Writer" in board and b"Critic" in board and b"[round" not in drawn
    assert out.startswith(b"[ECHO]") and b"\x1b" not in out
