"""The command line stops a program that only computes, whatever its iteration count."""

import pytest

from slop_runtime.cli import watchdog
from slopc.cli import main

SLOW = "emit(1)\nfor n in range({}):\n    try:\n        sum(range(300000))\n    catch:\n        pass\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(watchdog, "BUSY_SECONDS", 0.04)
    monkeypatch.setattr(watchdog, "TICK_SECONDS", 0.01)

    def run(source, *flags):
        (tmp_path / "slow.slop").write_text(source)
        return main(["run", str(tmp_path / "slow.slop"), "--llm", "echo", *flags])

    return run


def test_slow_rounds_are_stopped_with_their_line_and_earlier_outputs(run, capsys):
    assert run(SLOW.format(1_000_000)) == 1
    printed = capsys.readouterr()
    assert printed.out == "1\n"
    assert "slow.slop:" in printed.err and "--max-seconds" in printed.err


@pytest.mark.parametrize("flag", ["--max-seconds=600", "--max-iterations=none"])
def test_a_limit_of_the_users_own_takes_its_place(run, flag):
    assert run(SLOW.format(40), flag) == 0


def test_each_call_starts_the_count_again(run, monkeypatch):
    monkeypatch.setattr(watchdog, "BUSY_SECONDS", 0.6)
    assert run(SLOW.format(200) + "    llm.call('still here')\n") == 0


@pytest.mark.parametrize(
    "body", ["xs += [1]", "if xs: xs += [1]", "n = n * 2", "sleep(0)"]
)
def test_the_error_points_into_the_loop(run, capsys, body):
    assert run(f"xs = [0]\nn = 1\nwhile true {{ {body} }}\n") == 1
    assert "slow.slop:3:" in capsys.readouterr().err
