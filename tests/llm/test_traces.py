import asyncio
import json
import stat
from pathlib import Path

import pytest

from slop_runtime import InputError, LLMReply, ServiceError, Verbs
from slop_runtime.testing import ScriptedModel, ScriptedServices
from tests.support import build

FROZEN = Path(__file__).parents[1] / "fixtures" / "release_1" / "trace.jsonl"
SOURCE = """\
code = repo.read("a.py")
verdict = llm.verify(code, "handles null", model: "m")
repo.comment(verdict.reason)
"""


def record_run(**options):
    model = ScriptedModel(
        [LLMReply("yes", 5, 1), LLMReply('{"passed": true, "reason": "ok"}', 9, 4)]
    )
    services = ScriptedServices(
        {"repo.read": ["x = ü"], "repo.comment": [OSError("down")]}
    )
    with pytest.raises(ServiceError):
        build(SOURCE).run(
            llm=model, services=services, prices={"m": (1e6, 2e6)}, **options
        )


def records(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def test_each_request_is_one_record_fit_for_training(tmp_path):
    record_run(trace=tmp_path / "trace")
    read, verify, comment = records(tmp_path / "trace")
    assert (read["verb"], read["args"], read["decision"]) == (None, ["a.py"], "x = ü")
    assert (verify["verb"], verify["line"], verify["model"]) == ("verify", 2, "m")
    assert "x = ü" in verify["prompt"] and "handles null" in verify["prompt"]
    assert verify["decision"] == {"passed": True, "reason": "ok"}
    assert (verify["tokens"], verify["attempts"], verify["cost"]) == (19, 2, 24)
    assert verify["rejected"][0]["reply"] == "yes" and verify["latency"] > 0
    assert comment["error"]["message"] == "repo.comment failed: down"


def test_a_trace_is_appended_to_and_private(tmp_path):
    path = tmp_path / "trace"
    path.touch(0o644)
    record_run(trace=path)
    record_run(trace=path)
    assert len(records(path)) == 6 and len({each["run"] for each in records(path)}) == 2
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_record_is_on_disk_and_an_event_before_the_program_goes_on(tmp_path):
    path, seen = tmp_path / "trace", []
    record_run(
        trace=path, on_event=lambda event: seen.append((event.value, records(path)[-1]))
    )
    assert len(seen) == 3 and all(event == written for event, written in seen)


def test_a_trace_that_cannot_be_written_fails_before_any_call(tmp_path):
    with pytest.raises(InputError, match="cannot write the trace") as raised:
        build('llm.call("x")').run(llm="echo", trace=tmp_path / "missing" / "trace")
    assert raised.value.result.usage.llm_calls == 0


def test_verbs_write_traces_too(tmp_path):
    asyncio.run(Verbs("echo", trace=tmp_path / "trace").decompose("Ship it"))
    [record] = records(tmp_path / "trace")
    assert (record["verb"], record["decision"]) == ("decompose", ["echo"])


def test_records_keep_the_fields_of_the_first_release(tmp_path):
    record_run(trace=tmp_path / "trace")
    for now, then in zip(records(tmp_path / "trace"), records(FROZEN), strict=True):
        assert {name: type(now[name]) for name in then} == {
            name: type(then[name]) for name in then
        }
        stable = then.keys() - {
            "time",
            "run",
            "latency",
            "prompt",
            "messages",
            "rejected",
        }
        assert {name: now[name] for name in stable} == {
            name: then[name] for name in stable
        }


def test_a_record_that_was_cut_short_does_not_spoil_the_next(tmp_path):
    path, agent = tmp_path / "trace.jsonl", build('llm.call("a")\nllm.call("b")')
    agent.run(llm="echo", trace=path)
    path.write_bytes(path.read_bytes()[:-40])
    agent.run(llm="echo", trace=path)
    first, _, *rest = path.read_text().splitlines()
    assert [json.loads(line)["prompt"] for line in (first, *rest)] == ["a", "a", "b"]
