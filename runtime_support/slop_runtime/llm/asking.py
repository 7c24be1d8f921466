"""The program's side of one question to a model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, Any

from slop_runtime.base import parts
from slop_runtime.base.errors import SchemaError, ScriptError
from slop_runtime.base.requests import Request
from slop_runtime.llm import arguments
from slop_runtime.llm.messages import as_text, assistant, user
from slop_runtime.schemas.checker import Checker, checker_for
from slop_runtime.spec.model_calls import GUARD_RETRIES
from slop_runtime.values.plain import export
from slop_runtime.values.printing import text

if TYPE_CHECKING:
    from slop_runtime.core.run import Run
    from slop_runtime.llm.guards import Guard

_IGNORED = ("stop", "timeout")
"""Upstream programs pass these, and its interpreter does nothing with them either."""


class Asker:
    def __init__(self, run: Run) -> None:
        self.run = run

    @property
    def selected(self) -> dict[str, Any]:
        """What `models.use` chose. An agent that has not chosen has its caller's."""
        script = self.run.scheduler.current.script
        while not script.model and script.caller:
            script = script.caller
        return script.model

    def settings(self, call: str, options: Mapping[str, Any]) -> dict[str, Any]:
        for name in _IGNORED:
            if options.get(name) is not None:
                self.run.warn(f"`{name}` of `{call}` has no effect")
        known = {name: options[name] for name in options if name not in _IGNORED}
        given = arguments.settings(call, known)
        if given.get("model") in (None, self.selected.get("model")):
            return self.selected | given
        return given

    async def ask(
        self,
        call: str,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        options: Mapping[str, Any],
        result: Checker | None = None,
    ) -> Any:
        """One request, and one more each time a guard of the program's own fails.

        `args` and `kwargs` are copies already. With no `result`, the answer is text.
        """
        kwargs = {name: value for name, value in kwargs.items() if value is not None}
        kwargs |= self.settings(call, options) | content_of(call, options)
        if any(
            type(v) is dict and "media_type" in v for v in (*args, *kwargs.values())
        ):
            from slop_runtime.llm.conversation import with_files_attached

            args, kwargs = with_files_attached(args, kwargs)
        named, own = split_guards(call, options.get("guards"))
        if named:
            kwargs["guards"] = named
        if not own:
            return _fitted(call, await Request(call, args, kwargs, "llm"), result)
        from slop_runtime.llm import guards

        for retries in count():
            copies = export([args, kwargs], self.run.max_size)
            request = Request(call, tuple(copies[0]), copies[1], "llm")
            answer = _fitted(call, await request, result)
            broken = await self.broken_guards(own, answer)
            if not broken:
                return answer
            names = ", ".join(guard.name for guard in broken)
            parts.streams.retract(request, f"the reply broke a guard: {names}")
            if retries >= GUARD_RETRIES:
                raise guards.gave_up(broken, answer)
            kwargs["feedback"] = [
                *kwargs.get("feedback", ()),
                assistant(as_text(answer) or "(nothing)"),
                user(guards.instruction(broken, retries)),
            ]

    async def broken_guards(
        self, own: list[dict[str, Any]], answer: Any
    ) -> list[Guard]:
        from slop_runtime.llm import guards

        if self.run.options.get("dry"):  # A placeholder cannot be expected to pass.
            return []
        broken = []
        for written in own:
            guard = guards.Guard(
                written["check"],
                name=text(written.get("name") or "custom"),
                field=written.get("field"),
            )
            if not await self._call_back(guard.check, guard.subject(answer)):
                retry = written.get("retry") or guard.retry
                if callable(retry):
                    retry = await self._call_back(retry, guard.subject(answer))
                broken.append(replace(guard, retry=text(retry)))
        return broken

    async def _call_back(self, function: Any, subject: Any) -> Any:
        # A copy, because the program's code trusts the type of the answer.
        return await self.run.call(function, export(subject, self.run.max_size))


def content_of(call: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The `messages` and `attachments` that were given, as a request holds them."""
    if options.get("messages") is None and options.get("attachments") is None:
        return {}
    from slop_runtime.llm.conversation import history_and_parts

    return history_and_parts(call, options.get("messages"), options.get("attachments"))


def split_guards(call: str, given: Any) -> tuple[list[Any], list[dict[str, Any]]]:
    """The guards that the host can check, and those that are the program's functions."""
    named, own = [], []
    for spec in () if given is None else given if type(given) is list else [given]:
        if callable(spec):
            own.append({"check": spec})
        elif type(spec) is dict and (
            "check" in spec or any(map(callable, spec.values()))
        ):
            if unknown := spec.keys() - {"check", "retry", "name", "field"}:
                raise ScriptError(
                    f"a guard has no `{min(unknown)}` (it has check, retry, name, field)"
                )
            if not callable(check := spec.get("check")):
                raise arguments.wrong(call, "check", "a function", check)
            own.append(dict(spec))
        else:
            named.append(arguments.data(spec))
    return named, own


def _fitted(call: str, answer: Any, result: Checker | None) -> Any:
    """Middleware and hosts that answer by hand can give anything."""
    if result is None and type(answer) is str:
        return answer
    try:
        return (result or checker_for(str)).conform(answer)
    except ScriptError as misfit:
        raise SchemaError(
            f"the answer to {call} does not fit: {misfit.message}"
        ) from None
