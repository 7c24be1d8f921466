"""What a request for one answer asks of the model."""

from collections.abc import Callable
from typing import Any, NamedTuple

from slop_runtime.base.errors import ModelError
from slop_runtime.base.requests import Request
from slop_runtime.llm.messages import as_text


class Question(NamedTuple):
    prompt: str
    schema: dict[str, Any] | None = None
    finish: Callable[[Any], Any] = lambda value: value
    """Turns a value that fits the schema into the result."""
    prose_field: str | None = None
    """The field for text guards, where the others only repeat the caller's own words."""


def question_for(request: Request) -> Question:
    if request.name in ("llm.call", "models.infer"):
        prompt = request.args[0] if request.args else request.kwargs["prompt"]
        return Question(as_text(prompt), request.kwargs.get("schema"))
    from slop_runtime.llm.verbs.prompts import QUESTIONS

    build = QUESTIONS.get(request.name.removeprefix("llm."))
    if build is None:
        raise ModelError(f"there is no model call `{request.name}`")
    return build(*request.args, **request.kwargs)
