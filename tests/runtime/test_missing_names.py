"""What the host left out is named before anything is paid for."""

import asyncio

import pytest

from slop_runtime import RunError
from tests.support import build

SOURCE = 'reply = llm.call("x")\nif input.go: web.search(notify(reply, team))\nemit(1)'
WEB = {"web": {"search": str}}
GLOBALS = {"team": "a", "notify": print}


def named(result):
    return [warning.split("`")[1] for warning in result.warnings]


@pytest.mark.parametrize("how", ["run", "arun"])
def test_the_warnings_come_before_the_first_call(how):
    seen = []

    def model(request):
        seen.append("call")
        return "x"

    options = {"llm": model, "on_event": lambda event: seen.append(event.kind)}
    with pytest.raises(RunError) as failed:
        asyncio.run(getattr(build(SOURCE), how)({"go": True}, **options))
    assert seen[:4] == ["log", "log", "log", "call"]
    assert named(failed.value.result) == ["notify", "team", "web"]


@pytest.mark.parametrize(
    "options, missing",
    [
        ({"services": WEB}, ["notify", "team"]),
        ({"globals": GLOBALS}, ["web"]),
        ({"globals": GLOBALS, "services": WEB}, []),
        ({"globals": {**GLOBALS, "web": {}}}, []),
        ({"dry": True}, []),
        ({"middleware": [lambda request, call_next: call_next(request)]}, []),
    ],
)
def test_only_what_is_missing_from_a_live_run_is_named(options, missing):
    assert named(build(SOURCE).run(llm="echo", **options)) == missing


def test_what_the_runtime_supplies_is_not_named():
    source = 'log.info(json.stringify(llm.call("{hole}")))\nif false: tools.call("t")'
    assert build(source).run(llm="echo").warnings == []


def test_stepping_and_resuming_name_nothing_and_lose_no_log(tmp_path, capsys):
    handle = build(SOURCE).start()
    handle.answer("x")
    assert handle.result.warnings == []
    agent = build(f'pause\nprint("after")\n{SOURCE}')
    agent.run(journal=tmp_path / "j", llm="echo")
    capsys.readouterr()
    assert agent.resume(tmp_path / "j").warnings == []
    assert capsys.readouterr().err == "after\n"
