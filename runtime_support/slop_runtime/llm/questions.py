"""What a request for one answer asks of the model."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from slop_runtime.base.errors import ModelError
from slop_runtime.base.requests import Request
from slop_runtime.llm.messages import Message, as_text, user


class Question(NamedTuple):
    prompt: Any
    """Text, a list of parts, or None if the earlier messages end in the question."""
    schema: dict[str, Any] | None = None
    finish: Callable[[Any], Any] = lambda value: value
    """Turns a value that fits the schema into the result."""
    prose_field: str | None = None
    """The field for text guards, where the others only repeat the caller's own words."""


def opening(prompt: Any, given: Mapping[str, Any]) -> list[Message]:
    """The earlier `messages`, then the prompt with its `attachments`."""
    messages = [*given.get("messages", ()), *([] if prompt is None else [user(prompt)])]
    if parts := given.get("attachments"):
        from slop_runtime.llm.attachments import with_parts

        messages[-1] = user(with_parts(messages[-1]["content"], parts))
    return messages


def question_for(request: Request) -> Question:
    if request.name in ("llm.call", "models.infer"):
        prompt = request.args[0] if request.args else request.kwargs.get("prompt")
        prompt = prompt if prompt is None or type(prompt) is list else as_text(prompt)
        return Question(prompt, request.kwargs.get("schema"))
    from slop_runtime.llm.verbs.prompts import QUESTIONS

    build = QUESTIONS.get(request.name.removeprefix("llm."))
    if build is None:
        raise ModelError(f"there is no model call `{request.name}`")
    return build(*request.args, **request.kwargs)
