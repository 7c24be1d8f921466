"""The host's side of the seam: takes a request through the layers to its handler."""

from __future__ import annotations

import sys
import time
from collections.abc import Awaitable, Callable, Generator
from functools import cached_property, partial
from inspect import iscoroutine, iscoroutinefunction
from types import coroutine
from typing import TYPE_CHECKING, Any

from slop_runtime.base import parts, reserve
from slop_runtime.base.errors import (
    InputError,
    ModelError,
    RunError,
    ScriptError,
    ServiceError,
)
from slop_runtime.base.requests import (
    CURRENT_REQUEST,
    OWN,
    WAITS,
    CallNext,
    Middleware,
    Request,
    Unanswered,
)
from slop_runtime.core import lookup
from slop_runtime.values.plain import export, to_plain

if TYPE_CHECKING:
    from slop_runtime.core.run import Run

BEGUN: Any = object()
_NEVER_AWAITED = (dict, list, str)


@coroutine
def _move_to_loop() -> Generator[None, None, None]:
    yield


def as_run_error(request: Request, failure: Exception) -> Exception:
    """What the program sees when the host's code raises."""
    if isinstance(failure, (RunError, Unanswered)):
        return failure
    if isinstance(failure, MemoryError):
        reserve.release()
    kind = ModelError if request.kind == "llm" else ServiceError
    why = str(failure) or type(failure).__name__
    error = kind(f"{request.target.name} failed: {why}")
    error.__cause__ = failure
    return error


def from_host(
    value: Any, complaint: str, max_size: int = sys.maxsize, keep_decimals: bool = False
) -> Any:
    """A plain copy of something that the host supplied, or else an InputError."""
    try:
        return to_plain(value, max_size, keep_decimals)
    except ScriptError as problem:
        raise InputError(f"{complaint}: {problem.message}") from None


class Host:
    inline = False
    """Whether the driver is performing a request on its own stack, with no event loop."""
    direct = False
    """Set by the blocking driver when no layer, deadline or record needs to see a call."""
    owns_loop = False
    """Whether the event loop, if there is one, ends with the run."""
    by_hand = False
    """Whether requests come back out of the layers, for the driver's caller to answer."""
    call_blocking: Callable[[Callable[[], Any]], Awaitable[Any]]
    """Set by the driver: runs a blocking function without stalling the event loop."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._services = run.options.get("services") or {}
        self.service_names = set(self._services)
        self.on_close: list[Callable[[], Awaitable[Any] | None]] = []
        """Called when the run ends, newest first; on its event loop if it has one."""
        self.handle: CallNext = self._dispatch
        self._methods: dict[str, Callable[..., Any]] = {}
        self._begun: Awaitable[Any] | None = None
        self.watched = False
        """Whether there are layers, which will want each request's source line."""
        self.mcp: parts.McpServers | None = None

    def use_mcp(self, servers: parts.McpServers) -> None:
        self.mcp = servers
        self.service_names.update(servers.names)

    def wrap(self, layer: Middleware, sees_all: bool = False) -> None:
        """Put a layer around those that are already there."""
        inner = self.handle

        def handle(request: Request) -> Awaitable[Any]:
            hidden = request.kind in OWN and not sees_all
            return inner(request) if hidden else layer(request, inner)

        self.handle, self.watched = handle, True

    @cached_property
    def models(self) -> parts.ModelHandler:
        return parts.ModelHandler(self._run)

    async def perform(self, request: Request) -> tuple[Any, Exception | None]:
        """The answer to a request, or the error that the program should get."""
        try:
            return await self.handle(request), None
        except Exception as failure:
            return None, as_run_error(request, failure)

    def call_directly(self, request: Request) -> Any:
        """Perform a lone service call without suspending the program. See `direct`.

        It gives `BEGUN` for an async service, whose request must then be awaited.
        """
        run = self._run
        root = run.scheduler.root
        root.count += 1
        request.id, request.run = str(root.count), run
        function = self._methods.get(request.name)
        if function is None:
            function = self._methods[request.name] = self._handler_for(request)
        args, kwargs = request.args, request.kwargs
        if run.declared:
            args, kwargs = run.declared.arguments(request, function, (args, kwargs))
        usage = run.result.usage
        if usage.service_calls == run.limits.service_calls:
            run.meter.exceed("service_calls")
        usage.service_calls += 1
        token = CURRENT_REQUEST.set(request)
        try:
            answer = function(*args, **kwargs)
        except RunError:
            raise
        except Exception as failure:
            raise as_run_error(request, failure) from failure
        finally:
            CURRENT_REQUEST.reset(token)
        if type(answer) in _NEVER_AWAITED or not hasattr(answer, "__await__"):
            return self.received(request, answer)
        root.count -= 1
        self._begun = answer
        return BEGUN

    def close_now(self) -> None:
        """Release what a run with no event loop has opened."""
        while self.on_close:
            if iscoroutine(closing := self.on_close.pop()()):
                closing.close()

    async def need_loop(self) -> None:
        """Await this before anything that uses asyncio."""
        if self.inline:
            await _move_to_loop()

    async def sleep(self, seconds: float) -> None:
        if self.inline:
            if seconds > 0:  # Even a sleep of zero waits for the system's timer.
                time.sleep(seconds)
        else:
            import asyncio

            await asyncio.sleep(seconds)

    async def invoke(
        self,
        request: Request,
        function: Callable[..., Any],
        /,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        """Call a function of the host's, blocking or async, on behalf of a request."""
        token = CURRENT_REQUEST.set(request)
        try:
            if self.inline or iscoroutinefunction(function):
                result = function(*args, **kwargs)
            else:
                result = await self.call_blocking(partial(function, *args, **kwargs))
        finally:
            CURRENT_REQUEST.reset(token)
        if not hasattr(result, "__await__"):
            return result
        return await self._awaited(request, result)

    async def _awaited(self, request: Request, result: Awaitable[Any]) -> Any:
        await self.need_loop()
        CURRENT_REQUEST.set(request)  # The task is this request's own.
        return await result

    def received(self, request: Request, answer: Any) -> Any:
        """The program's own, plain copy of an answer."""
        declared = self._run.declared
        if declared and (method := declared.method_for(request)):
            return declared.received(request, method, answer)
        try:
            plain = to_plain(answer, self._run.max_size, request.kind == "pause")
        except ScriptError as problem:
            kind = ModelError if request.kind == "llm" else ServiceError
            name = request.target.name
            raise kind(f"the answer to {name}: {problem.message}") from None
        if request.kind == "pause":
            parts.approvals.check_answer(request, plain)
        return plain

    async def _dispatch(self, request: Request) -> Any:
        kind = request.kind
        if self._begun is not None:
            begun, self._begun = self._begun, None
            return self.received(request, await self._awaited(request, begun))
        if kind == "listing":
            return await parts.list_tools(self._run, request)
        if self.by_hand:
            self._run.meter.reserve(request)
            return await request
        if kind == "llm":
            return await self.models.answer(request)
        if kind in WAITS:
            return await self.sleep(request.args[0])
        if kind == "pause":
            raise Unanswered
        target = request.target if kind == "tool" else request
        function = self._handler_for(target)
        self._run.meter.reserve(request)
        args, kwargs = target.args, target.kwargs
        if self.watched or self._run.undoable is not None:
            # Layers record the request afterwards, so the handler must not change it.
            args, kwargs = export([args, kwargs], self._run.max_size)
        declared = self._run.declared
        if request.by_model:
            method = declared.method_for(request) if declared else None
            kwargs = parts.typed_arguments(function, kwargs, method)
        if declared:
            args, kwargs = declared.arguments(request, function, (args, kwargs))
        answer = await self.invoke(request, function, *args, **kwargs)
        return None if kind in ("deliver", "undo") else self.received(request, answer)

    def _handler_for(self, request: Request) -> Callable[..., Any]:
        if request.kind != "service":
            return lookup.handler(self._run.options, request)
        service, _, method = request.name.partition(".")
        if service in self._services:
            return lookup.service_method(self._services, request.name)
        if self.mcp is not None and service in self.mcp.names:
            return partial(self.mcp.call, service, method)
        from slop_runtime.core.proxies import built_in_methods

        if known := built_in_methods(self._run, service):
            raise lookup.unknown("method", request.name, known)
        raise lookup.unknown("service", service, self.service_names)
