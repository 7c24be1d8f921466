import asyncio
import enum
import inspect
from dataclasses import dataclass, field
from datetime import date
from typing import TypedDict

import pytest
from pydantic import BaseModel, Field, field_validator

from slop_runtime import OutputGuardError, SchemaError, ScriptError, Verbs
from slop_runtime.llm.verbs import shapes
from slop_runtime.llm.verbs.table import VERBS
from slop_runtime.schemas import conform
from slop_runtime.testing import ScriptedModel, ScriptedServices
from slop_runtime.verbs import Guard, max_length, no_emoji, results
from tests.support import build, outputs

PASSED = {"passed": True, "reason": "fine"}


def call(replies, verb, *args, **kwargs):
    return asyncio.run(getattr(Verbs(ScriptedModel(replies)), verb)(*args, **kwargs))


@pytest.mark.parametrize("verb", VERBS.values(), ids=list(VERBS))
def test_each_verb_runs_on_echo_and_gives_its_declared_type(verb):
    [result] = outputs(f"emit({verb.example})", llm="echo")
    assert result and conform(result, verb.signature.return_annotation) == result


@pytest.mark.parametrize("verb", VERBS.values(), ids=list(VERBS))
def test_python_takes_the_same_arguments(verb):
    names = list(verb.signature.parameters)
    taken = list(inspect.signature(getattr(Verbs, verb.name)).parameters)
    assert taken[1 : len(names) + 1] == names


@pytest.mark.parametrize(
    "name", "Verdict Critique Classification Choice Found Evidence Completion".split()
)
def test_python_gets_the_same_fields(name):
    assert list(getattr(results, name).__annotations__) == list(
        getattr(shapes, name).__annotations__
    )


def test_each_verb_has_a_prompt_of_its_own():
    events = []
    source = "\n".join(verb.example for verb in VERBS.values())
    build(source).run(llm="echo", on_event=events.append)
    openings = {
        e.value["verb"]: e.value["prompt"][:30] for e in events if e.kind == "request"
    }
    assert len(set(openings.values())) == len(VERBS) == 14


def test_a_verb_works_in_a_pipe_and_in_a_callback():
    model = ScriptedModel([PASSED], repeat=True)
    source = """
        emit(("x = 1" | llm.verify("handles null")).passed)
        emit(["a", "b"] | filter(s -> llm.verify(s).passed))
    """
    assert outputs(source, llm=model) == [True, ["a", "b"]]
    assert "x = 1" in model.prompts[0] and "handles null" in model.prompts[0]
    assert "factually accurate" in model.prompts[1]


@pytest.mark.parametrize(
    "verb, args, bad",
    [
        ("verify", ["x"], {"passed": "perhaps", "reason": ""}),
        (
            "classify",
            ["x", ["a", "b"]],
            {"category": "c", "confidence": 1, "reason": ""},
        ),
        (
            "classify",
            ["x", ["a", "b"]],
            {"category": "a", "confidence": 7, "reason": ""},
        ),
        ("choose", [["a", "b"]], {"choice": "c", "reason": ""}),
        (
            "critique",
            ["x"],
            {"counter_argument": "", "weaknesses": "one", "strength": 1},
        ),
        ("decompose", ["x"], [1]),
    ],
)
def test_a_result_is_really_validated(verb, args, bad):
    with pytest.raises(SchemaError):
        call([bad] * 3, verb, *args)


def test_a_category_outside_the_list_is_repaired():
    replies = [
        {"category": each, "confidence": 1, "reason": "r"} for each in ("z", "b")
    ]
    found = call(replies, "classify", "x", {"a": "first", "b": "second"})
    assert found == results.Classification("b", 1.0, "r")
    assert type(found.confidence) is float


def test_choose_gives_the_option_itself():
    options = [date(2020, 1, 1), date(2021, 1, 1)]
    assert (
        call([{"choice": "2021-01-01", "reason": ""}], "choose", options).choice
        is options[1]
    )
    model = ScriptedModel([{"choice": '{"n": 2}', "reason": ""}])
    assert outputs("emit(llm.choose([{n: 1}, {n: 2}]).choice.n)", llm=model) == [2]


def test_find_sorts_and_drops():
    found = call(
        [{"indices": [2, 0, 2, 9, -1], "reason": ""}], "find", list("abc"), "x"
    )
    assert found.indices == [0, 2]


def test_nothing_to_do_makes_no_call():
    assert call([], "find", [], "x").indices == []
    assert call([], "constrain", "as it is", []) == "as it is"
    assert call([], "ground", "claim", []) == []


def test_ground_asks_once_for_each_source():
    def reply(request):
        source = "one" if "first" in request.prompt else "two"
        return {
            "content": "c",
            "source": source,
            "direction": "supports",
            "strength": 1,
        }

    found = call([reply, reply], "ground", "claim", ["first", "second"])
    assert [evidence.source for evidence in found] == ["one", "two"]


@pytest.mark.parametrize(
    "verb, args, words",
    [
        ("find", [list(range(101)), "x"], "at most 100 items"),
        ("classify", ["x", []], "at least one category"),
        ("choose", ["ab"], "must be a list, not a string"),
        ("synthesize", [["a"]], "either `schema` or `goal`"),
        ("synthesize", [["a"], {"n": "int"}, "goal"], "either `schema` or `goal`"),
        ("verify", [object()], "object"),
    ],
)
def test_a_bad_argument_is_refused(verb, args, words):
    with pytest.raises(ScriptError, match=words):
        call([], verb, *args)


class Size(enum.Enum):
    SMALL = "small"


@dataclass
class Pet:
    name: str
    born: date
    size: Size
    weight: float
    owner: str | None
    tricks: list[str] = field(default_factory=list)


@dataclass
class Home:
    pets: list[Pet]


class Person(BaseModel):
    name: str
    age: int = Field(ge=0)
    children: list["Person"] = []

    @field_validator("name")
    @classmethod
    def capitalised(cls, name):
        if not name.istitle():
            raise ValueError("start it with a capital")
        return name


def test_extract_builds_nested_dataclasses():
    pet = {
        "name": "Rex",
        "born": "2020-02-03",
        "size": "small",
        "weight": 4,
        "tricks": None,
        "x": 1,
    }
    home = call([{"pets": [pet]}], "extract", "text", Home)
    assert home == Home([Pet("Rex", date(2020, 2, 3), Size.SMALL, 4.0, None)])


def test_a_pydantic_models_own_checks_lead_to_a_repair():
    child = {"name": "Bo", "age": 1}
    model = ScriptedModel(
        [
            {"name": "Ada", "age": -1},
            {"name": "ada", "age": 36},
            {"name": "Ada", "age": 36, "children": [child]},
        ]
    )
    person = asyncio.run(Verbs(model).synthesize(["a", "b"], Person))
    assert person == Person(name="Ada", age=36, children=[child])
    assert "at least 0" in model.prompts[1] and "with a capital" in model.prompts[2]
    with pytest.raises(SchemaError, match="with a capital"):
        call([{"name": "ada", "age": 36}] * 3, "extract", "text", Person)


def test_guards_from_python():
    model = ScriptedModel([{**PASSED, "reason": each} for each in ("🎉", "ok", "Yes")])

    async def capitalised(verdict):
        return verdict.reason.istitle()

    guards = [
        no_emoji,
        max_length(9),
        "no_preamble",
        Guard(capitalised, "Use a capital."),
    ]
    assert asyncio.run(Verbs(model).verify("x", guards=guards)).reason == "Yes"
    assert "Use a capital." in model.prompts[2]
    with pytest.raises(OutputGuardError, match="max_length"):
        call(["long"] * 3, "instruct", "x", guards=[max_length(9), max_length(2)])


def test_text_guards_leave_the_callers_own_categories_alone():
    reply = {"category": "👍", "confidence": 1, "reason": "good"}
    assert (
        call([reply], "classify", "x", ["👍", "👎"], guards=[no_emoji]).category == "👍"
    )


def test_one_verbs_result_can_be_anothers_artifact():
    model = ScriptedModel(
        [{"counter_argument": "slow", "weaknesses": ["w"], "strength": 0.5}, "better"]
    )

    async def improve(verbs):
        return await verbs.refine("draft", await verbs.critique("draft"))

    assert asyncio.run(improve(Verbs(llm=model))) == "better"
    assert '"counter_argument": "slow"' in model.prompts[1]


def test_an_agent_and_a_verb_inside_langgraph_nodes():
    graph = pytest.importorskip("langgraph.graph", reason="langgraph is not installed")
    agent = build('emit(llm.instruct("Summarise", web.search(input.topic, limit: 1)))')
    model = ScriptedModel(["a summary", PASSED])
    services = ScriptedServices({"web.search": [["a page"]]})

    class State(TypedDict, total=False):
        topic: str
        draft: str
        passed: bool

    def write(state):
        return {"draft": agent.run(state, llm=model, services=services).outputs[0]}

    async def review(state):
        return {
            "passed": (await Verbs(model).verify(state["draft"], "is short")).passed
        }

    builder = graph.StateGraph(State).add_sequence([write, review])
    app = builder.add_edge(graph.START, "write").compile()
    ended = asyncio.run(app.ainvoke({"topic": "tea"}))
    assert ended == {"topic": "tea", "draft": "a summary", "passed": True}
    assert services.calls == [("web.search", ("tea",), {"limit": 1})]
    assert "a page" in model.prompts[0] and "a summary" in model.prompts[1]
