"""Checks the message list that a program builds for a model call."""

from typing import Any

from slop_runtime.base.context import active_run
from slop_runtime.base.errors import ScriptError
from slop_runtime.llm import arguments, attachments
from slop_runtime.llm.messages import Message, as_text, user
from slop_runtime.spec.versions import FIRST_RULES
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

    def checked(self, messages: Any, call: str = "models.chat") -> list[Message]:
        given = arguments.as_list(call, "messages", messages)
        if not given:
            raise ScriptError(f"`{call}` needs at least one message")
        checked = []
        for number, message in enumerate(given, 1):
            try:
                checked.append(self._message(message))
            except ScriptError as problem:
                raise ScriptError(
                    f"message {number} of `{call}`: {problem.message}"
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
        if type(content) is list and role == "user":
            content = as_parts(content) or content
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
                    "`content` must be a string, or a list of `text` and `image_url` parts and attachments"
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


def as_parts(content: list[Any]) -> list[Any] | None:
    """A list of parts and attachments as parts alone, or None if it is other data."""
    if not content or not all(_is_part(p) or _is_attachment(p) for p in content):
        return None
    return [part if _is_part(part) else attachments.as_part(part) for part in content]


def prompt_parts(prompt: Any) -> list[Any] | None:
    """The parts of a prompt that is a list of them, or a file with or without texts."""
    listed = prompt if type(prompt) is list else [prompt]
    if any(map(_is_file, listed)):
        prompt = [{"type": "text", "text": p} if type(p) is str else p for p in listed]
    if type(prompt) is not list:
        return None
    if not all(_is_part(part) or _is_attachment(part) for part in prompt):
        return None
    parts = as_parts(arguments.data(prompt))
    _require_remote([user(parts or "")])
    return parts


def with_files_attached(
    args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """A file that a verb is to read goes as an attachment, and not as base64 text."""
    parts = list(kwargs.get("attachments", ()))

    def attached(value: Any) -> Any:
        if not _is_file(value):
            return value
        parts.append(attachments.as_part(value))
        return f"(attachment {len(parts)})"

    args = tuple(map(attached, args))
    kwargs = {name: attached(value) for name, value in kwargs.items()}
    return args, kwargs | ({"attachments": parts} if parts else {})


def history_and_parts(call: str, messages: Any, attached: Any) -> dict[str, Any]:
    """A call's `messages` and `attachments`, without those that are empty."""
    try:
        return _history_and_parts(call, messages, attached)
    except ScriptError as problem:
        if not active_run().options.get("dry"):
            raise
        active_run().warn(f"left out, as it may be a placeholder: {problem.message}")
        return {}


def _history_and_parts(call: str, messages: Any, attached: Any) -> dict[str, Any]:
    history = [] if messages in (None, []) else Conversations().checked(messages, call)
    _require_remote(history)
    listed = (
        [attached] if type(attached) is dict else [] if attached is None else attached
    )
    parts = list(
        map(attachments.as_part, arguments.as_list(call, "attachments", listed))
    )
    found = {"messages": history, "attachments": parts}
    return {name: value for name, value in found.items() if value}


def _require_remote(messages: list[Message]) -> None:
    for part in attachments.parts_in(messages):
        attachments.require_remote(attachments.url_of(part))


def _is_attachment(part: Any) -> bool:
    """A map with other fields too is a program's own record."""
    forms = {"media_type", "data"}, {"media_type", "url"}
    return type(part) is dict and part.keys() in forms


def _is_file(value: Any) -> bool:
    """Whether it is surely an attachment, wherever it stands. It was text at first."""
    kinds = ("image/", attachments.PDF)
    return (
        _is_attachment(value)
        and "data" in value
        and str(value["media_type"]).startswith(kinds)
        and active_run().rules != FIRST_RULES
    )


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
        case {"type": "file", "file": {"file_data": str()}}:
            return True
    return False
