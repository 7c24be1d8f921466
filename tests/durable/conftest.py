import pytest

from slop_runtime import current_request


class Crash(BaseException):
    """Ends a run in mid-call."""


class Web:
    """Echoes its argument. `down` maps an argument to what its call raises."""

    def __init__(self):
        self.calls, self.keys, self.down = [], [], {}

    def get(self, value):
        self.calls.append(value)
        self.keys.append(current_request().idempotency_key)
        if failure := self.down.get(str(value)):
            raise failure
        return value

    def crash_at(self, value):
        self.down = {str(value): Crash()}
        return pytest.raises(Crash)

    def recover(self):
        self.calls, self.down = [], {}


@pytest.fixture
def web():
    return Web()


@pytest.fixture
def journal(tmp_path, monkeypatch):
    monkeypatch.setenv("SLOPC_HOME", str(tmp_path / "home"))
    return tmp_path / "run.journal"
