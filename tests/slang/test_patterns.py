"""The six usual shapes of a flow do what their authors mean."""

import json
from pathlib import Path

import pytest

import slopc
from slopc.slang import starter_files, zero_setup_prompt
from tests.slang.helpers import Model, flow
from tests.support import build

GOLDEN = Path(__file__).parents[2] / "golden"


def verdict(approved, notes="fine"):
    return json.dumps({"approved": approved, "notes": notes})


def test_a_pipeline_hands_each_reply_on():
    model = Model(Miller=["flour"], Baker=["bread"])
    result = flow("""
        agent Baker { await sack <- @Miller  stake bake(sack) -> @out  commit }
        agent Miller { stake grind("rye") -> @Baker  commit }
    """).run(llm=model)
    assert (result.status, result.outputs, result.rounds) == ("converged", ["bread"], 2)
    assert "flour" in model.prompts("Baker")[0]


def test_a_review_loop_revises_until_it_is_accepted():
    model = Model(
        Author=["draft-1", "draft-2", "draft-3"],
        Editor=[verdict(False, "shorter"), verdict(False, "warmer"), verdict(True)],
    )
    result = slopc.load(GOLDEN / "flow_review.slang").run({"change": "x"}, llm=model)
    assert (result.status, result.value["Author"]) == ("converged", "draft-3")
    assert "shorter" in model.prompts("Author")[1]
    assert "warmer" in model.prompts("Author")[2]
    assert "draft-3" in model.prompts("Editor")[2]


def test_a_review_loop_that_never_agrees_stops_at_its_budget():
    model = Model(Editor=[verdict(False)])
    result = slopc.load(GOLDEN / "flow_review.slang").run(llm=model)
    assert (result.status, model.calls) == (
        "budget_exceeded",
        {"Author": 4, "Editor": 4},
    )
    assert "rounds(8)" in result.reason


def test_a_fan_out_gathers_every_worker():
    model = Model(Database=["locks-1"], Network=["dns-2"], Releases=["deploy-3"])
    result = slopc.load(GOLDEN / "flow_fan_out.slang").run(llm=model)
    assert (result.status, result.rounds) == ("converged", 3)
    assert all(x in model.prompts("Lead")[1] for x in ("locks-1", "dns-2", "deploy-3"))


def test_a_local_chain_feeds_itself():
    model = Model(Potter=["clay", "pot", "glazed"])
    result = flow("""agent Potter {
        let lump = stake dig()  let shaped = stake throw(lump)
        stake glaze(shaped) -> @out  commit
    }""").run(llm=model)
    assert result.outputs == ["glazed"]
    assert "[argument 1] pot" in model.prompts("Potter")[2]


@pytest.mark.parametrize(("language", "reply"), [("Dutch", "hallo"), ("", "hello")])
def test_parameters_steer_a_flow(language, reply):
    model = Model(
        Triager=['{"topic": "billing", "urgent": true}'], Responder=["hello", "hallo"]
    )
    posted = []
    slopc.load(GOLDEN / "flow_pipeline.slang").run(
        {"ticket": "charged twice", "language": language},
        llm=model,
        tools={"search_manual": lambda query: []},
        deliverers={"post_reply": lambda *given: posted.append(given)},
    )
    [(result, args)] = posted
    assert (result["Responder"], args) == (reply, {"queue": "support", "urgent": True})
    assert model.requests["Triager"][0].model == "claude-haiku"
    assert "charged twice" in model.prompts("Triager")[0]


def test_an_import_feeds_its_parent():
    model = Model(Lead=["briefing", "postmortem-7"], Spokesperson=["sorry"])
    result = slopc.load(GOLDEN / "flow_import.slang").run(llm=model)
    assert (result.status, result.outputs, result.rounds) == ("converged", ["sorry"], 1)
    assert "postmortem-7" in model.prompts("Spokesperson")[0]
    assert list(result.agents) == ["review", "Spokesperson"]


@pytest.mark.parametrize("name", ["hello.slang", "research.slang"])
def test_the_starter_flows_converge_offline(name):
    files, tools = starter_files(), {"__file__": __file__}
    exec(files["tools.py"], tools)
    module = build(files[name], ".slang")
    result = module.run(llm="echo", tools={"search_notes": tools["search_notes"]})
    assert (result.status, len(result.outputs), result.warnings) == ("converged", 1, [])
    assert slopc.pipeline.analyse(files[name], name).findings == []


def test_the_example_in_the_zero_setup_prompt_is_a_flow():
    example = zero_setup_prompt().split("```")[1]
    other = {"other.slang": 'flow "o" { agent O { commit } }'}
    module = build(example, ".slang", loader=other.get)
    assert module.run(llm="echo").status == "converged"
