"""Checks the message list that a program builds for `models.chat`."""

from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.llm import arguments
from slop_runtime.llm.messages import Message, as_text
from slop_runtime.values.printing import shown

ROLES = ("system", "user", "assistant", "tool")
REMEMBERED_CALLS = 1024
"""Bounded, so that an endless loop runs in flat memory."""


class Conversations:
    """A program may repeat a tool call by its id alone, so recent calls are kept."""

    def __init__(self) -> None:
        self._calls: dict[str, dict[str, Any]] = {}

    def remember(self, calls: list[dict[str, Any]]) -> None:
        for call in arguments.data(calls):
            self._calls[call["id"]] = call
            if len(self._calls) > REMEMBERED_CALLS:
                del self._calls[next(iter(self._calls))]

    def has_call(self, name: str, given: dict[str, Any]) -> bool:
        """Whether a model asked for this very call."""
        recent = reversed(self._calls.values())
        return any(c["name"] == name and c["arguments"] == given for c in recent)

    def checked(self, messages: Any) -> list[Message]:
        given = arguments.as_list("models.chat", "messages", messages)
        if not given:
            raise ScriptError("`models.chat` needs at least one message")
        checked = []
        for number, message in enumerate(given, 1):
            try:
                checked.append(self._message(message))
            except ScriptError as problem:
                raise ScriptError(
                    f"message {number} of `models.chat`: {problem.message}"
                ) from None
        return checked

    def _message(self, given: Any) -> Message:
        if type(given) is not dict:
            raise ScriptError("it must be a map with `role` and `content`")
        role, content = given.get("role"), given.get("content")
        if role not in ROLES:
            raise ScriptError(
                f"`role` must be one of {', '.join(ROLES)}, not {shown(role)}"
            )
        message = {"role": role, "content": content}
        if role == "assistant" and (calls := given.get("tool_calls")):
            if type(calls) is not list:
                raise ScriptError("`tool_calls` must be a list")
            message["tool_calls"] = list(map(self._call, calls))
            for call in message["tool_calls"]:
                if type(reasoning := call.pop("reasoning", None)) is dict:
                    message.setdefault("reasoning", reasoning)
            message["content"] = "" if content is None else content
        if role == "tool":
            if type(given.get("tool_call_id")) is not str:
                raise ScriptError(
                    "a tool's message needs the `tool_call_id` that it answers"
                )
            message["tool_call_id"] = given["tool_call_id"]
        if not _is_content(message["content"]):
            if role != "tool":
                raise ScriptError(
                    "`content` must be a string, or a list of `text` and `image_url` parts"
                )
            message["content"] = as_text(content)
        return message

    def _call(self, given: Any) -> dict[str, Any]:
        if type(given) is not dict or type(given.get("id")) is not str:
            raise ScriptError("each of `tool_calls` needs an `id`")
        call = {"arguments": {}, **self._calls.get(given["id"], {}), **given}
        if type(call.get("name")) is not str or type(call["arguments"]) is not dict:
            raise ScriptError(
                f"the tool call `{call['id']}` needs a `name` and a map of `arguments`"
            )
        return {key: call.get(key) for key in ("id", "name", "arguments", "reasoning")}


def _is_content(content: Any) -> bool:
    if type(content) is list:
        return bool(content) and all(map(_is_part, content))
    return type(content) is str


def _is_part(part: Any) -> bool:
    match part:
        case {"type": "text", "text": str()}:
            return True
        case {"type": "image_url", "image_url": {"url": str()}}:
            return True
    return False
