"""One request in a provider's wire format, and what the formats share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from slop_runtime.llm.backends.assembly import Assembly
from slop_runtime.llm.backends.choices import Choices, Form
from slop_runtime.llm.backends.failures import Failure, inside_a_200
from slop_runtime.llm.messages import LLMReply, LLMRequest, Message
from slop_runtime.spec.model_calls import MAX_TOKENS

Json = dict[str, Any]
CACHE_MARK = {"cache_control": {"type": "ephemeral"}}
CHARACTERS_PER_TOKEN = 4


class BadCount(ValueError):
    """It would give money or tokens back to the run's budget."""


class Wire(ABC):
    """`strict` says that the request's schema is binding."""

    state_name: str
    """The key of this format's own part of a message's `reasoning`."""
    assembly: type[Assembly]

    def __init__(self, ask: LLMRequest, strict: bool, choices: Choices) -> None:
        self.ask = ask
        self.schema = ask.schema if strict else None
        self.max_tokens = ask.max_tokens or MAX_TOKENS
        self.choices = choices
        whole = Form(False, "cannot stream, so its text comes in one piece")
        self.streams = bool(ask.stream and choices.pick("stream", Form(True), whole))

    @abstractmethod
    def call(self, client: Any) -> Callable[..., Any]:
        """The SDK's method, with all of its arguments.

        What a model may not take goes in `extra_body`, which any version passes on.
        """

    @abstractmethod
    def usage(self, response: Json) -> LLMReply:
        """What the response took, which counts even if it failed."""

    @abstractmethod
    def read(self, response: Json, usage: LLMReply) -> LLMReply: ...

    def failure(self, response: Json) -> Failure | None:
        """Gateways report some failures with status 200."""
        return inside_a_200(response["error"]) if response.get("error") else None

    def wants_cache(self) -> bool:
        without = Form(False, "takes no cache marks, so `cache` has no effect")
        return bool(self.ask.cache and self.choices.pick("cache", Form(True), without))

    def states(self) -> list[Any]:
        """For each message, the reasoning state to send back with it, or None."""
        states = [_state_of(message, self.state_name) for message in self.ask.messages]
        # The first state stands for the conversation, so a refusal spoils no other.
        first = next(filter(None, states), None)
        without = Form(None, "refused its earlier reasoning, so that was left out")
        if first and not self.choices.pick("reasoning", Form(first), without):
            return [None] * len(states)
        return states

    def with_reasoning(self, reply: LLMReply, state: Any) -> LLMReply:
        if not state:
            return reply
        return replace(has_thought(reply), reasoning={self.state_name: state})


def _state_of(message: Message, name: str) -> Any:
    return (message.get("reasoning") or {}).get(name)


def has_thought(reply: LLMReply) -> LLMReply:
    """Where a server does not count thinking, it is what the answer did not take."""
    answer = len(reply.text) + sum(len(str(call)) for call in reply.tool_calls)
    guess = max(reply.output_tokens - answer // CHARACTERS_PER_TOKEN, 1)
    return replace(reply, thinking_tokens=reply.thinking_tokens or guess)


def amount(usage: Any, *path: str) -> float:
    """A figure in a response's usage, or 0 if there is none."""
    for name in path:
        usage = (usage or {}).get(name)
    if not 0 <= (figure := float(usage or 0)) < math.inf:
        raise BadCount(f"it gives {usage} for `{path[-1]}`")
    return figure


def count(usage: Any, *path: str) -> int:
    return int(amount(usage, *path))


def thinking_forms(
    wanted: bool | str, off: list[Any], at_level: Callable[[str], Any]
) -> list[Form]:
    """The ways to ask for that much thinking, best first. The last asks for nothing."""
    nothing = Form({}, "does not take this `thinking` setting, so it was left out")
    if wanted is False:
        least = Form(
            at_level("low"), "cannot turn `thinking` off, so it was set to low"
        )
        return [*map(Form, off), least, nothing]
    level = "medium" if wanted is True else wanted
    forms = [Form(at_level(level))]
    if level in ("xhigh", "max"):
        loss = f"has no `thinking` level {level}, so it was set to high"
        forms.append(Form(at_level("high"), loss))
    return [*forms, nothing]
