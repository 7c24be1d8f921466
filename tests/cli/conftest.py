import io
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest

from slopc.cli import main


class Done(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def _judged(done):
    assert "fault of its own" not in done.out + done.err
    assert "Exception ignored" not in done.err
    return done


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """An empty working folder, and an environment with no keys that `.env` may change."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    settings = ("SLANG_", "ANTHROPIC_", "OPENAI_", "OPENROUTER_")
    kept = {k: v for k, v in os.environ.items() if not k.startswith(settings)}
    with mock.patch.dict(
        os.environ, kept, clear=True, SLOPC_HOME=str(tmp_path / ".home")
    ):
        yield tmp_path


@pytest.fixture
def write():
    def write(name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def slopc(capsys, monkeypatch):
    """The command, in this process."""

    def run(*words, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        done = Done(main(list(map(str, words))), *capsys.readouterr())
        assert "--debug" in words or "Traceback" not in done.err
        return _judged(done)

    return run


@pytest.fixture
def python():
    """A new interpreter, for what only a real process shows."""

    def run(*words, **environment):
        done = subprocess.run(
            [sys.executable, *words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=120,
            env={**os.environ, **environment},
        )
        assert b"Traceback" not in done.stderr
        return _judged(
            Done(done.returncode, done.stdout.decode(), done.stderr.decode())
        )

    return run


@pytest.fixture
def flow(write):
    """A two-agent flow whose critic must approve."""
    return write(
        "review.slang",
        """\
flow "review" {
  agent Writer {
    stake write(topic: "tides") -> @Critic
    commit
  }
  agent Critic {
    await draft <- @Writer
    let verdict = stake judge(draft) -> @out
    commit verdict if verdict.approved
  }
  converge when: all_committed
  budget: rounds(4)
  expect @Critic.committed
}
""",
    )
