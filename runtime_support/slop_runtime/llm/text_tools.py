"""The `TOOL_CALL:` protocol, for backends that have no tool calls of their own."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from slop_runtime.llm.messages import (
    LLMRequest,
    Message,
    as_text,
    assistant,
    joined,
    text_of,
    user,
)
from slop_runtime.llm.replies.reasoning import without_reasoning
from slop_runtime.llm.tool_calls import arguments_in
from slop_runtime.spec.versions import FIRST_RULES, RULES

ID_PREFIX = "text_"

_START = re.compile(r"TOOL_CALL:\s*([\w.-]+)\(")
_END = re.compile(r"\)[^\S\n]*$", re.MULTILINE)
_INSTRUCTIONS = """\
To use a tool, end your reply with one line of this form, then wait for its result:
TOOL_CALL: name({"argument": "value"})
Tools:"""


def with_protocol(ask: LLMRequest) -> LLMRequest:
    """The request with its tools explained, and earlier text calls as plain turns."""
    lines = [
        f"- {tool['name']}: {tool['description']} Arguments: {as_text(tool['parameters'])}"
        for tool in ask.tools
    ]
    system = joined(ask.system, "\n".join([_INSTRUCTIONS, *lines]))
    return replace(ask, system=system, messages=_as_plain_turns(ask.messages))


def _as_plain_turns(messages: list[Message]) -> list[Message]:
    names = {}
    turns = []
    for message in messages:
        calls = message.get("tool_calls")
        if calls and calls[0]["id"].startswith(ID_PREFIX):
            call = calls[0]
            names[call["id"]] = call["name"]
            line = f"TOOL_CALL: {call['name']}({as_text(call['arguments'])})"
            said = text_of(message)
            message = assistant(said if _START.search(said) else joined(said, line))
        elif name := names.get(message.get("tool_call_id")):
            message = user(f"Result of the tool {name}:\n{text_of(message)}")
        turns.append(message)
    return turns


def written_calls(
    reply: str, request_id: str, rules: int = RULES
) -> list[dict[str, Any]]:
    """The first call written in a reply, as a list of one or none."""
    if rules != FIRST_RULES and "TOOL_CALL:" in reply:
        reply = without_reasoning(reply)
    start = _START.search(reply)
    if not start:
        return []
    end = _END.search(reply, start.end())
    written = reply[start.end() : end.start() if end else None]
    is_cut_off = rules != FIRST_RULES and written[:1] == "{" and ")" not in written
    if not (end or is_cut_off):
        return []
    given = _first_arguments(written) if rules == FIRST_RULES else arguments_in(written)
    return [{"id": ID_PREFIX + request_id.replace(".", "_"), "name": start[1], **given}]


def _first_arguments(written: str) -> dict[str, Any]:
    """By the first rules, anything but a JSON object of finite numbers gives none."""
    with suppress(ValueError, RecursionError):
        arguments = json.loads(written, strict=False)
        json.dumps(arguments, allow_nan=False)
        if isinstance(arguments, dict):
            return {"arguments": arguments}
    return {"arguments": {}}
