"""Checks the calls that a model makes, and words what it is told of a bad one."""

from contextlib import suppress
from typing import Any

from slop_runtime.base.errors import RunError, ScriptError, ServiceError
from slop_runtime.llm.reading import DECODER
from slop_runtime.schemas.checker import json_checker
from slop_runtime.schemas.reasons import show

Call = dict[str, Any]
_BAD_ARGUMENTS = {"bad_arguments": True}


def arguments_in(written: str) -> Call:
    """A call's `arguments`, with the text as `unreadable` if it is not one map."""
    from slop_runtime.llm.replies.pieces import only_value

    with suppress(ScriptError, ValueError, RecursionError):
        text = written.strip() or "{}"
        found = only_value(DECODER.decode(text) if text[0] == '"' else text, DECODER)
        if type(found) is dict:
            return {"arguments": found}
    return {"arguments": {}, "unreadable": written}


def objection_to(call: Call, tools: list[dict[str, Any]]) -> str | None:
    """Why a call must not run: it is unreadable, or misfits its tool among `tools`."""
    if "unreadable" in call:
        return _try_again(f"{show(call['unreadable'])} is not one whole JSON object")
    for tool in tools:
        if tool["name"] == call["name"]:
            try:
                json_checker(tool["parameters"]).conform(call["arguments"])
            except ScriptError as misfit:
                return _try_again(misfit.message)
    return None


def refusal(why: str) -> ServiceError:
    """For what only the host can find wrong, such as a class's own checks."""
    return ServiceError(_try_again(why), data=dict(_BAD_ARGUMENTS))


def is_refusal(failure: RunError) -> bool:
    return bool(failure.data == _BAD_ARGUMENTS)


def _try_again(why: str) -> str:
    return f"the tool was not run, because of its arguments: {why}. Correct the call."


def tool_message(call: Call, content: str) -> dict[str, Any]:
    return {"role": "tool", "tool_call_id": call["id"], "content": content}
