"""A model and services that play replies in order, and record what they were asked."""

import copy
import json
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from slop_runtime.llm.messages import LLMReply, LLMRequest
from slop_runtime.values.plain import to_plain


class _Script:
    def __init__(self, what: str, replies: Iterable[Any], repeat: bool) -> None:
        if isinstance(replies, (str, Mapping)) or not isinstance(replies, Iterable):
            raise TypeError(f"the replies for {what} must be a list, one for each call")
        self._what = what
        self._repeat = repeat
        self._lock = threading.Lock()
        self._played = 0
        self.left = deque(replies)

    def play(self, /, *args: Any, **kwargs: Any) -> Any:
        with self._lock:
            self._played += 1
            if not self.left:
                raise AssertionError(
                    f"the script for {self._what} has no reply for call {self._played}"
                )
            stays = self._repeat and len(self.left) == 1
            reply = self.left[0] if stays else self.left.popleft()
        if isinstance(reply, BaseException):
            raise reply
        return reply(*args, **kwargs) if callable(reply) else reply


class ScriptedModel:
    """For `llm=`. Give a list of replies or, for a flow, such lists by agent.

    A reply is text, an `LLMReply`, an exception to raise, a function of the request, or
    any other value, which is sent as JSON. With `repeat`, the last one never runs out.
    """

    def __init__(
        self,
        replies: Iterable[Any] | Mapping[str, Iterable[Any]],
        *,
        repeat: bool = False,
    ) -> None:
        self._scripts: dict[str | None, _Script] = {}
        if isinstance(replies, Mapping):
            for agent, own in replies.items():
                self._scripts[agent] = _Script(f"agent {agent}", own, repeat)
        else:
            self._scripts[None] = _Script("the model", replies, repeat)
        self.requests: list[LLMRequest] = []

    @property
    def prompts(self) -> list[str]:
        """The last user message of each request."""
        return [request.prompt for request in self.requests]

    def __call__(self, request: LLMRequest) -> LLMReply:
        self.requests.append(request)
        script = self._scripts.get(request.agent) or self._scripts.get(None)
        if script is None:
            raise AssertionError(f"there is no script for agent {request.agent}")
        reply = script.play(request)
        if isinstance(reply, LLMReply):
            return reply
        if isinstance(reply, str):
            return LLMReply(reply)
        return LLMReply(json.dumps(to_plain(reply, sys.maxsize), default=sorted))


def tool_call(name: str, /, **arguments: Any) -> LLMReply:
    """A scripted reply that calls one tool."""
    call = {"name": name, "arguments": arguments}
    return LLMReply(tool_calls=[call], finish_reason="tool_calls")


class Call(NamedTuple):
    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class ScriptedServices(dict[str, dict[str, Callable[..., Any]]]):
    """For `services=`. Give a list of replies for each `"service.method"`.

    A reply is a value, an exception to raise, or a function of the call's arguments.
    """

    def __init__(
        self, replies: Mapping[str, Iterable[Any]], *, repeat: bool = False
    ) -> None:
        self.calls: list[Call] = []
        for name, own in replies.items():
            service, _, method = name.partition(".")
            if not method:
                raise ValueError(f'`{name}` must have the form "service.method"')
            script = _Script(name, own, repeat)
            self.setdefault(service, {})[method] = self._method(name, script)

    def _method(self, name: str, script: _Script) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            self.calls.append(copy.deepcopy(Call(name, args, kwargs)))
            return script.play(*args, **kwargs)

        return call
