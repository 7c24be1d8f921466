"""`models` and `tools`, and the turns of flows."""

import threading

import pytest

from slop_runtime import Limits, LLMReply, ModelError, RunError, ServiceError
from slop_runtime.llm.backends import Mock
from slop_runtime.testing import ScriptedModel, assert_replays
from tests.support import build, outputs

CATALOG = {
    "writer": {"model": "id-1", "description": "Writes", "temperature": 1},
    "judge": "id-2",
}
CHAT_LOOP = """
    models.use("writer")
    messages = [{role: "user", content: "Weather?", secret: 1}]
    for round in range(3):
        turn = models.chat(messages, {tools: ["weather"]})
        if not turn.tool_calls:
            emit(turn.reply, tools.calls)
            stop
        for c in turn.tool_calls:
            messages.append({role: "assistant", content: "", tool_calls: [{id: c.id}]})
            messages.append({role: "tool", tool_call_id: c.id, content: tools.call(c.name, c.arguments)})
"""
TOOLS = {"weather": lambda city: f"rain in {city}", "unused": lambda: None}


def described(request):
    return f"{request.model} {request.temperature} {request.prompt}"


def test_the_endless_loop_runs_until_it_is_cancelled():
    source = """
        models.use('writer')
        while true:
            log(models.infer('Write one sentence about the sea.'))
    """
    cancel, logged = threading.Event(), []

    def listen(event):
        if event.kind == "log":
            logged.append(event.value["message"])
            if len(logged) == 5:
                cancel.set()

    limits = Limits(iterations=None, llm_calls=None)
    result = build(source).run(
        llm=described, limits=limits, cancel=cancel, on_event=listen
    )
    assert result.status == "cancelled"
    assert logged[0] == "writer None Write one sentence about the sea."


def test_use_makes_no_request_and_a_host_can_answer_by_hand():
    handle = build('models.use("writer")\nemit(models.infer("Sea?"))').start()
    assert (handle.request.name, handle.request.args) == ("models.infer", ("Sea?",))
    assert handle.request.kwargs == {"model": "writer"}
    handle.answer("Wet.")
    assert handle.result.outputs == ["Wet."]


def test_the_catalog_gives_handles_and_the_selection_is_the_runs_default():
    source = """
        models.use("writer", {temperature: 0.5})
        emit(models.infer("a"), llm.call("b"), models.infer(models.get("judge"), "c"))
        writer = models.get("writer")
        emit([writer.model_id, writer.description, type(writer.temperature)])
    """
    assert outputs(source, llm=described, models=CATALOG) == [
        *("id-1 0.5 a", "id-1 0.5 b", "id-2 None c"),
        ["id-1", "Writes", "float"],
    ]


@pytest.mark.parametrize(
    "source, words",
    [
        (
            'models.use("wirter")',
            "there is no model `wirter` (available: judge, writer)",
        ),
        ('models.use("writer")\nmodels.use("judge")', "already selected `writer`"),
        ('models.infer("x")', "no model is selected"),
        ("models.chat([])", "at least one message"),
        ('models.chat([{role: "user", content: "a"}, {role: "bot"}])', "message 2 of"),
        ('models.chat([{role: "user", content: []}])', "`content` must be a string"),
        ('models.chat([{role: "tool", content: "a"}])', "needs the `tool_call_id`"),
        (
            'models.chat([{role: "assistant", tool_calls: [{id: "x"}]}])',
            "needs a `name`",
        ),
        ('models.chat([{role: "user", content: "a"}], {tools: ["x"]})', "no tool `x`"),
        (
            'models.chat([{role: "user", content: "a"}], {modle: "x"})',
            "no argument `modle`",
        ),
        ('tools.call("x")', "there is no tool `x` (available: unused, weather)"),
        ('tools.call("weather", ["Oslo"])', "must be a map, not a list"),
    ],
)
def test_a_mistake_is_named_before_any_call(source, words):
    with pytest.raises(RunError) as raised:
        outputs(source, llm="echo", models=CATALOG, tools=TOOLS)
    assert words in raised.value.message
    assert raised.value.result.usage.llm_calls == 0


def test_infer_takes_the_hosts_default_model():
    assert outputs('emit(models.infer("x"))', llm=described, model="m") == ["m None x"]


def test_a_function_backend_calls_tools_by_the_text_protocol(tmp_path):
    model = ScriptedModel(['Looking.\nTOOL_CALL: weather({"city": "Oslo"})', "Wet"])
    agent, journal = build(CHAT_LOOP), tmp_path / "journal"
    result = agent.run(llm=model, tools=TOOLS, models=CATALOG, journal=journal)
    assert result.outputs == ["Wet", {"weather": 1, "unused": 0}]
    assert (
        "TOOL_CALL" in model.requests[0].system
        and "unused" not in model.requests[0].system
    )
    assert model.requests[1].messages == [
        {"role": "user", "content": "Weather?"},
        {"role": "assistant", "content": 'TOOL_CALL: weather({"city": "Oslo"})'},
        {"role": "user", "content": "Result of the tool weather:\nrain in Oslo"},
    ]
    assert assert_replays(agent, journal).outputs == result.outputs


def test_a_host_can_play_both_the_model_and_the_tools():
    handle = build(CHAT_LOOP).start()
    handle.answer(
        {"tool_calls": [{"id": "1", "name": "weather", "arguments": {"city": "Ely"}}]}
    )
    asked = handle.request
    assert (asked.name, asked.args) == ("tools.call", ("weather", {"city": "Ely"}))
    assert (asked.target.name, asked.target.kwargs) == ("weather", {"city": "Ely"})
    handle.answer("fog")
    handle.answer({"reply": "Foggy"})
    assert handle.result.outputs == ["Foggy", {"weather": 1}]


def test_a_chat_reports_cut_off_text():
    source = 'emit(models.chat([{role: "user", content: "x"}]))'
    [turn] = outputs(
        source, llm=lambda request: LLMReply("Onc", 2, 1, finish_reason="length")
    )
    assert (turn["reply"], turn["tool_calls"], turn["finish_reason"]) == (
        "Onc",
        None,
        "length",
    )
    assert turn["metrics"] == {"input_tokens": 2, "output_tokens": 1}


def test_failed_tool_calls_are_catchable_and_counted():
    source = 'try:\n    tools.call("weather")\ncatch ServiceError:\n    emit(tools.calls["weather"])'
    assert outputs(source, tools=TOOLS) == [1]


def test_a_service_of_the_same_name_wins():
    services = {"tools": {"call": lambda *args: list(args)}, "models": {"infer": len}}
    assert outputs('emit(tools.call("a", 1))', services=services) == [["a", 1]]
    with pytest.raises(ServiceError, match="the answer to models.infer does not fit"):
        outputs('models.infer("x")', services=services)


FLOW = """
    flow "f" {
      agent A { stake judge() -> @out output: { ok: "boolean" } commit }
      agent B { stake greet() -> @out commit }
    }
"""


def test_the_offline_backends_meet_a_flows_contract():
    flow = build(FLOW, ".slang")
    judged, greeted = flow.run(llm="echo").outputs
    assert judged.startswith('```json\n{"ok": true}\n```\n[ECHO] Received task: ')
    assert greeted.startswith("[ECHO] Received task: ")
    judged, greeted = flow.run(llm=Mock({"B": "hello"})).outputs
    assert judged.endswith("```\n[MOCK] Default test response\nCONFIDENCE: 0.9")
    assert greeted == "hello"


def test_a_scripted_model_plays_by_agent_and_says_when_it_runs_out():
    model = ScriptedModel({"A": [{"ok": False}], "B": ["hi"]})
    assert build(FLOW, ".slang").run(llm=model).outputs == ['{"ok": false}', "hi"]
    with pytest.raises(ModelError, match="no reply for call 2"):
        outputs('llm.call("a")\nllm.call("b")', llm=ScriptedModel(["one"]))


def test_a_tool_is_undone_and_blamed_by_its_own_name():
    source = (
        'tools.call("book", {city: "Ely"})\n'
        'try:\n    tools.call("pay")\ncatch problem:\n    emit(problem.message)\n'
        "stop with rollback\n"
    )
    undone = []
    result = build(source).run(
        tools={"book": lambda city: 7, "pay": lambda: 1 / 0},
        undo={"book": lambda answer, city: undone.append((answer, city))},
    )
    assert (result.outputs, undone) == (["pay failed: division by zero"], [(7, "Ely")])
