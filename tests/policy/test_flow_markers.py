"""Random flows, run by a script, with a marker in each source: every arrival has its row."""

import json
import random
import re

import pytest

from slopc.analysis.plan import plan
from slopc.facts.sources import flows
from slopc.pipeline import analyse, generate, import_code

AGENTS = "ABC"
VALUES = """ x ; y ; x ; y ; x.t ; y.t ; x.ok ; x.output ; x.context ; x.A ; topic ; "ok" ; [x, y]
    ; x || y ; x && y ; @WHO.output ; @WHO.output.t ; @WHO ; step ; step.seen """
STEPS = """ let x = stake work(VALUE) -> @WHO ; let y = stake work() -> @all ; stake work(VALUE) -> @out
    ; let y = stake work() -> @WHO output: { t: "string", ok: "boolean" } ; stake work() -> @WHO
    ; set x = VALUE ; set y = VALUE ; when x { set y = VALUE } else { set x = VALUE }
    ; await x <- @any ; await y <- @any (count: 1) ; await x <- @WHO ; await y <- @Human
    ; await x <- @Human stake work() -> @out """
ENDS = """ commit ; commit VALUE ; commit VALUE ; commit VALUE ; escalate @WHO reason: "why" """
DELIVERED = """ @WHO.output ; @WHO.output.t ; @WHO.output.ok ; WHO ; WHO.t ; topic ; topic || "" ; missing
    ; step.said ; step.seen """
STEP = "emit(said: input.topic, seen: web.get())"
CALLER = """\
===USE: ./inner===
===MAIN===
ran = inner.run({topic: crm.get()})
sink.put(outputs: ran.outputs, value: ran.value, status: ran.status)
"""


def pick(rng, forms):
    text = rng.choice([form.strip() for form in forms.split(";")])
    text = re.sub("VALUE", lambda _: pick(rng, VALUES), text)
    return re.sub("WHO", lambda _: rng.choice(AGENTS), text)


def flow(seed):
    rng, lines = random.Random(seed), ['import "step.slop" as step']
    for name in AGENTS:
        steps = [pick(rng, STEPS) for _ in range(rng.randrange(1, 4))]
        tools = f"tools: [tool{name}]" * (rng.random() < 0.7)
        start = f'agent {name} {{ {tools} let x = "" let y = ""'
        lines += [start, *steps, pick(rng, ENDS), "}"]
    given = ", ".join(f"n{n}: {pick(rng, DELIVERED)}" for n in range(6))
    lines += ["converge when: round >= 5", f"deliver: send({given})"]
    return 'flow "f" (topic: "string") {\n' + "\n".join(lines) + "\n}"


def leaks(source):
    """What reached an argument against its row, and a count of all arrivals."""
    files = {"inner.slang": source, "step.slop": STEP}
    analysis = analyse(CALLER, "agent.slop", loader=files.get)
    rows, arrived, used = plan(analysis).data_flows, set(), set()

    def markers_in(value):
        return sorted(set(re.findall(r"<<([\w.]+)>>", str(value))))

    def note(name, given):
        for key, value in given.items():
            arrived.update((f"{name}.{key}", each) for each in markers_in(value))

    def model(request):
        text = "".join(f"<<{each}>>" for each in ["llm", *markers_in(request)])
        for tool in set(re.findall(r"tool[ABC]", str(request))) - used:
            used.add(tool)
            return f"TOOL_CALL: {tool}({json.dumps({'q': text})})"
        return json.dumps({"t": text, "ok": True, "output": text})

    def tool(name):
        def run(q):
            note(name, {"*": q})
            return f"<<{name}>>"

        return run

    async def person(request, call_next):
        return "<<pause>>" if request.kind == "pause" else await call_next(request)

    result = import_code(generate(analysis, formatted=False), "agent").run(
        llm=model,
        middleware=[person],
        tools={f"tool{each}": tool(f"tool{each}") for each in AGENTS},
        deliverers={"send": lambda end, given: note("send", {"result": end, **given})},
        services={
            "web": {"get": lambda: "<<web.get>>"},
            "crm": {"get": lambda: "<<crm.get>>"},
            "sink": {"put": lambda **given: note("sink.put", given)},
        },
    )
    assert result.status == "completed"
    return [(row, name) for row, name in arrived if name not in rows[row]], arrived


def test_no_marker_goes_unseen():
    seen = set()
    for seed in range(8):
        wrong, arrived = leaks(flow(seed))
        assert not wrong, f"seed {seed}:\n{flow(seed)}"
        seen |= arrived
    assert {row.split(".")[0] for row, _ in seen} >= {"send", "sink", "toolA"}
    assert {name for _, name in seen} >= {"llm", "pause", "web.get", "crm.get", "toolB"}


@pytest.mark.parametrize("rule", ["_send", "_set_output"])
def test_a_broken_rule_is_noticed(monkeypatch, rule):
    monkeypatch.setattr(flows._Member, rule, lambda *_: None)
    assert any(leaks(flow(seed))[0] for seed in range(8))
