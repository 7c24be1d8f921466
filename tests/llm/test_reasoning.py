"""A model's reasoning goes back to its provider, and is no part of its text."""

import json

import pytest

from slop_runtime import TokenLimitError
from tests.llm.loopback import REPLIES, completion, failure, message, on, response
from tests.llm.provider_rules import deepseek, enforce, gemini, maps_in, openai
from tests.support import build, outputs

CALL = 'emit(llm.call("x"))'
WORK = [("work", {})]
BLOCKS = [
    {"type": "thinking", "thinking": "", "signature": "SIGNED"},
    {"type": "redacted_thinking", "data": "HIDDEN"},
]
ITEM = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "SEALED"}
DETAILS = {"reasoning_details": [{"type": "reasoning.encrypted", "data": "SEALED"}]}
SIGNED = {"extra_content": {"google": {"thought_signature": "SIGNED"}}}
PROGRAMS = {
    "complete": 'emit(llm.complete("Go", confirm: false, classifier: false).output)',
    "flow": 'flow "f" { agent A { tools: [work] stake go() -> @out commit } }',
    "chat": """
        messages = [{role: "user", content: "Go"}]
        asked = models.chat(messages, {tools: ["work"]}).tool_calls[0]
        messages.append({role: "assistant", tool_calls: [{id: asked.id}]})
        messages.append({role: "tool", tool_call_id: asked.id, content: tools.call("work")})
        emit(models.chat(messages, {tools: ["work"]}).reply)
    """,
}
TOOLS = {"work": lambda: "worked"}


def signed_call():
    answer = completion(tools=WORK)
    answer.body["choices"][0]["message"]["tool_calls"][0].update(SIGNED)
    return answer


STATES = [
    ("anthropic", message(tools=WORK, thinking=BLOCKS), BLOCKS),
    ("azure", response(tools=WORK, thinking=[ITEM]), [ITEM]),
    ("openrouter", completion(tools=WORK, **DETAILS), [DETAILS]),
    (
        "openai",
        completion(tools=WORK, reasoning_content="Hm"),
        [{"reasoning_content": "Hm"}],
    ),
    ("openai", signed_call(), [SIGNED]),
]


def holds(body, part):
    return any(part.items() <= found.items() for found in maps_in(body))


@pytest.mark.parametrize("kind", PROGRAMS)
@pytest.mark.parametrize("name, first, state", STATES)
def test_state_goes_back_also_after_a_resume(
    server, tmp_path, kind, name, first, state
):
    server.answers = [first, failure(401), REPLIES[name]("done")]
    agent = build(PROGRAMS[kind], ".slang" if kind == "flow" else ".slop")
    journal = tmp_path / "journal"
    with pytest.raises(Exception, match="401"):
        agent.run(llm=on(server, name), tools=TOOLS, journal=journal)
    assert agent.resume(journal, llm=on(server, name), tools=TOOLS).outputs == ["done"]
    _, before, after = server.seen
    assert before.body == after.body and all(holds(after.body, part) for part in state)


def test_a_history_that_a_host_stored_carries_the_state(server):
    server.answers = [message(tools=WORK, thinking=BLOCKS), message("done")]
    source = 'emit(models.chat(input.messages, {tools: ["work"]}))'
    messages = [{"role": "user", "content": "Go"}]
    [turn] = outputs(source, {"messages": messages}, llm=on(server), tools=TOOLS)
    messages.append({"role": "assistant", "tool_calls": turn["tool_calls"]})
    messages.append({"role": "tool", "tool_call_id": "toolu_0", "content": "1"})
    stored = json.loads(json.dumps({"messages": messages}))
    outputs(source, stored, llm=on(server), tools=TOOLS)
    assert server.seen[1].body["messages"][1]["content"][:2] == BLOCKS

    server.answers = [completion("done")]
    outputs(source, stored, llm=on(server, "openai"), tools=TOOLS)
    assert "SIGNED" not in str(server.seen[2].body)


def test_interleaved_thinking_keeps_its_order(server):
    first = message("Working.", tools=WORK * 2, thinking=BLOCKS[:1])
    first.body["content"].insert(3, BLOCKS[1])
    server.answers = [first, message("done")]
    outputs(PROGRAMS["complete"], llm=on(server), tools=TOOLS)
    assert server.seen[1].body["messages"][1]["content"] == first.body["content"]


def test_reasoning_that_was_not_stored_is_not_referred_to(server):
    bare = {"type": "reasoning", "id": "rs_1", "summary": []}
    server.rules = enforce(openai)
    server.answers = [response(tools=WORK, thinking=[bare]), response("done")]
    assert outputs(PROGRAMS["chat"], llm=on(server, "azure"), tools=TOOLS) == ["done"]
    assert len(server.seen) == 2


@pytest.mark.parametrize("rule", [gemini, deepseek])
def test_a_history_with_no_state_gets_the_providers_stand_in(server, rule):
    server.rules = enforce(rule)
    server.answers = [completion(tools=WORK), completion("done")]
    assert outputs(PROGRAMS["chat"], llm=on(server, "openai"), tools=TOOLS) == ["done"]


def test_state_that_is_refused_is_left_out(server):
    refusal = failure(
        400, "messages.1.content.0: Invalid `signature` in `thinking` block"
    )
    server.answers = [message(tools=WORK, thinking=BLOCKS), refusal, message("done")]
    result = build(PROGRAMS["chat"]).run(llm=on(server), tools=TOOLS)
    assert result.outputs == ["done"] and "reasoning" in result.warnings[0]
    assert "SIGNED" not in str(server.seen[2].body)


@pytest.mark.parametrize(
    "written",
    [
        "<think>No?</think>\n\nYes",
        "\n<think>\n\n</think><think>No</think>Yes",
        "No? Hm.\n</think>\n\nYes",
        "No?</think>\nYes",
        "<thought>No?</thought>Yes",
        "[THINK]No?[/THINK]Yes",
        [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Yes"}],
    ],
)
def test_reasoning_is_no_part_of_the_text(server, written):
    server.answers = [completion(written)]
    assert outputs(CALL, llm=on(server, "openai")) == ["Yes"]


@pytest.mark.parametrize(
    "written",
    [
        "Models write <think>like this</think>\nand then answer.",
        "It ends with `</think>` as a rule.",
        "Like so:\n```\n</think>\n```",
        '{"tag": "a\n</think>\n"}',
        "  Indented",
    ],
)
def test_text_about_reasoning_is_kept(server, written):
    server.answers = [completion(written)]
    assert outputs(CALL, llm=on(server, "openai")) == [written]


CUT_OFF = {
    "status": "incomplete",
    "incomplete_details": {"reason": "max_output_tokens"},
}
THOUGHT = {"output_tokens_details": {"reasoning_tokens": 5}}


@pytest.mark.parametrize(
    "name, answer, by_thinking",
    [
        ("anthropic", message("", "max_tokens", thinking=BLOCKS), True),
        ("anthropic", message("Once upon", "max_tokens"), False),
        ("azure", response(usage=THOUGHT, **CUT_OFF), True),
        ("azure", response("Once upon", **CUT_OFF), False),
        ("openai", completion("", "length", reasoning_content="Hm"), True),
        ("openai", completion("", "length", usage={"total_tokens": 900}), True),
        ("openai", completion("<think>Hm", "stop"), True),
    ],
)
def test_a_cut_off_says_when_thinking_caused_it(server, name, answer, by_thinking):
    server.answers = [answer]
    with pytest.raises(TokenLimitError) as raised:
        outputs(CALL, llm=on(server, name))
    assert ("thinking" in raised.value.message) is by_thinking
