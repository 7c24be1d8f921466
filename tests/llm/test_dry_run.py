from typing import TypedDict

import pytest

from slop_runtime import LimitExceeded, Limits
from tests.support import build


def never(*args, **kwargs):
    raise AssertionError("a dry run made a call")


def dry(source, suffix=".slop", **options):
    events = []
    result = build(source, suffix).run(dry=True, on_event=events.append, **options)
    listed = [event.value for event in events if event.kind == "log"]
    return result, [entry["message"] for entry in listed if entry["level"] == "dry"]


def test_calls_are_listed_counted_and_not_made():
    source = """\
        plan = llm.call("Plan", {steps: list(string)}, guards: [{max_length: 1}, r -> false])
        sleep(3600)
        for step in plan.steps:
            mail.send(step, to: "ada")
    """
    result, listed = dry(source, llm=never, services={"mail": {"send": never}})
    assert listed[0].startswith('line 1: llm.call(prompt: "Plan"')
    assert listed[1:] == ['line 4: mail.send("echo", to: "ada")']
    assert (result.usage.llm_calls, result.usage.service_calls, result.usage.cost) == (
        1,
        1,
        0,
    )


def test_limits_hold_and_no_backend_or_price_is_needed():
    with pytest.raises(LimitExceeded, match="3 model calls"):
        dry('while true:\n    llm.call("x")', limits=Limits(llm_calls=3, cost=1))


@pytest.mark.parametrize(
    "source, last",
    [
        ('for hit in web.search("q"):\n    out.put(hit.url.upper())', '"DRY"'),
        (
            'r = web.get(\n    "q"\n)\nfor i, row in enumerate(r.data.rows):\n    out.put(row.n * 2)',
            "2",
        ),
        ('r = web.get("q")\nif not r.error:\n    out.put(r["body"] + "!")', '"dry!"'),
        ('hits = web.search("q")\nout.put(hits | filter(h -> h.score > 0) | len)', "1"),
        ('hits = web.search("q")\nout.put(hits[0].title)', '"dry"'),
        ('total = 0\nr = tools.call("pay")\ntotal += r.cost\nout.put(total)', "1"),
        ('ok = pause "Send?"\nif ok:\n    out.put(0)', "0"),
    ],
)
def test_a_result_has_the_shape_that_the_script_reads(source, last):
    assert dry(source)[1][-1].endswith(f"out.put({last})")


def test_a_services_return_type_gives_the_shape():
    class Hit(TypedDict):
        score: float
        tags: list[str]

    def search(query) -> list[Hit]:
        never()

    result, _ = dry('emit(web.search("q"))', services={"web": {"search": search}})
    assert result.outputs == [[{"score": 1.0, "tags": ["dry"]}]]


def test_a_flow_runs_dry():
    source = 'flow "f" {\n agent A { stake go() -> @out commit }\n deliver: save()\n}'
    result, listed = dry(source, ".slang", llm=never, deliverers={"save": never})
    assert result.status == "converged"
    assert listed[0].startswith("line 2: A: llm.stake(") and "save(" in listed[1]


def test_a_guess_that_breaks_the_output_schema_does_not_cut_the_list_short():
    result, calls = dry(
        "===OUTPUT===\nschema: {number: int}\n===MAIN===\n"
        "emit(number: tracker.newest().number)\n"
        "tracker.close_all()\n"
    )
    assert calls == ["line 4: tracker.newest()", "line 5: tracker.close_all()"]
    assert "`number` must be an int" in result.warnings[0]


def test_memory_and_the_hosts_store_are_left_as_they_were(tmp_path, monkeypatch):
    monkeypatch.setenv("SLOPC_HOME", str(tmp_path))
    build('mem_save("b", "x", 1)\nmem_save("b", "y", 2)').run()
    source = (
        'mem_save("b", "x", web.get())\nmem_delete("b", "y")\n'
        'store_set("k", 2)\nemit(mem_load("b", "x"), store_get("k"))\n'
    )
    store = {"k": 1}
    assert dry(source, store=store)[0].outputs == [1, 2]
    after = build('emit(mem_load("b", "x"), mem_load("b", "y"))').run()
    assert (after.outputs, store) == ([1, 2], {"k": 1})
