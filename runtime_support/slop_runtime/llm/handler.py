"""The host's side of a model call. It works from the request alone."""

from __future__ import annotations

import sys
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from slop_runtime.base.errors import (
    InputError,
    RefusalError,
    SchemaError,
    ScriptError,
    TokenLimitError,
)
from slop_runtime.base.requests import Request
from slop_runtime.llm import defaults, guards, text_tools, turns
from slop_runtime.llm.backends.base import Transient
from slop_runtime.llm.budget import Budget
from slop_runtime.llm.messages import (
    LLMReply,
    LLMRequest,
    Message,
    as_text,
    assistant,
    user,
)
from slop_runtime.llm.questions import Question, question_for
from slop_runtime.llm.reading import fits_for_sure, read_value
from slop_runtime.llm.routing import Route, Router
from slop_runtime.schemas.reasons import show

if TYPE_CHECKING:
    from slop_runtime.core.run import Run

TURNS = ("llm.stake", "llm.complete", "models.chat")
"""Requests that carry a whole conversation. Any other carries one question."""
_VALIDATOR = "slop_runtime.schemas.validation"


class ModelHandler:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._router = Router(run.options)
        self.budget = Budget(run)

    async def answer(self, request: Request) -> Any:
        route = self._route(request.kwargs.get("model"))
        if request.name in TURNS:
            return await self._turn(request, route)
        return await self._settle(request, route, question_for(request))

    def accept(self, request: Request, answer: Any) -> Any:
        """An answer given by hand: the call's result, or else a model's raw reply."""
        received = self._run.host.received
        is_reply = isinstance(answer, LLMReply)
        if is_reply:
            self._run.meter.spend(request, answer.input_tokens, answer.output_tokens, 0)
        if request.name in TURNS:
            return received(request, turns.turn_answer(answer) if is_reply else answer)
        question = question_for(request)
        if is_reply:
            _require_whole(answer)
        elif not isinstance(answer, str) or _is_text(question.schema):
            return received(request, answer)
        reply = answer if is_reply else LLMReply(answer)
        try:
            return self._result(reply, question)
        except ScriptError as misfit:
            raise _never_fitted(misfit, reply, 0) from None

    def _would_block(self, module: str) -> bool:
        """Whether importing this slow module here would stall an event loop."""
        return not self._run.host.inline and module not in sys.modules

    def _route(self, name: str | None) -> Route:
        return self._router.route(name)

    def _guards(self, request: Request, question: Question) -> list[guards.Guard]:
        found = [
            guards.named_guard(spec, self._run.options.get("guards"))
            for spec in request.kwargs.get("guards", ())
        ]
        return [
            (
                replace(guard, field=guard.field or question.prose_field)
                if isinstance(guard.check, guards.EveryText)
                else guard
            )
            for guard in found
        ]

    # One question, asked until its answer fits

    async def _settle(self, request: Request, route: Route, question: Question) -> Any:
        active = self._guards(request, question) if "guards" in request.kwargs else []
        messages = [user(question.prompt), *request.kwargs.get("feedback", ())]
        ask = _ask(request, route, messages, question.schema)
        repairs = retries = 0
        while True:
            reply = await self._exchange(request, route, ask, defaults.ATTEMPTS, True)
            _require_whole(reply)
            if question.schema is not None and self._would_block(_VALIDATOR):
                if not fits_for_sure(reply.text, question.schema):
                    await self._run.host.invoke(request, import_module, _VALIDATOR)
            try:
                result = self._result(reply, question)
            except ScriptError as misfit:
                if repairs >= self._most_repairs():
                    raise _never_fitted(misfit, reply, repairs) from None
                repairs += 1
                complaint = (
                    f"That reply cannot be used: {misfit.message}. Reply again, with only"
                    f" JSON that fits this JSON Schema:\n{as_text(question.schema)}"
                )
            else:
                broken = [
                    g for g in active if not await self._passes(request, g, result)
                ]
                if not broken:
                    return result
                if retries >= defaults.GUARD_RETRIES:
                    raise guards.gave_up(broken, result)
                complaint = guards.instruction(broken, retries)
                retries += 1
            request.details.setdefault("rejected", []).append(
                {"reply": reply.text, "complaint": complaint}
            )
            sent_back = [assistant(reply.text or "(nothing)"), user(complaint)]
            ask = replace(ask, messages=[*ask.messages, *sent_back])

    def _result(self, reply: LLMReply, question: Question) -> Any:
        if question.schema is None:
            return reply.text
        return question.finish(read_value(reply.text, question.schema))

    def _most_repairs(self) -> int:
        given = self._run.options.get("repairs")
        if given is not None and (type(given) is not int or given < 0):
            raise InputError(
                f"repairs must be a whole number, 0 or more; got {given!r}"
            )
        return defaults.REPAIRS if given is None else given

    async def _passes(self, request: Request, guard: guards.Guard, result: Any) -> bool:
        subject = guard.subject(result)
        if isinstance(guard.check, guards.EveryText):
            return guard.check(subject)
        copy = self._run.host.received(request, subject)
        return bool(await self._run.host.invoke(request, guard.check, copy))

    # One turn of a conversation

    async def _turn(self, request: Request, route: Route) -> Any:
        given = request.kwargs
        messages = request.args[0] if request.args else given["messages"]
        ask = _ask(request, route, messages, given.get("schema"))
        by_text = bool(ask.tools) and not route.backend.native_tools
        if by_text:
            ask = text_tools.with_protocol(ask)
        # A flow calls a function no more often than its `retry:` says.
        once = request.name == "llm.stake" and route.backend.provider is None
        attempts = given.get("attempts", 1 if once else defaults.ATTEMPTS)
        reply = await self._exchange(request, route, ask, attempts, False)
        calls = reply.tool_calls
        if by_text and not calls:
            calls = text_tools.written_calls(reply.text, request.id)
        # A chat reports cut-off text by its `finish_reason`; a cut-off call is useless.
        if request.name != "models.chat" or calls or reply.finish_reason != "length":
            _require_whole(reply)
        reply = replace(
            reply,
            tool_calls=turns.offered_calls(calls, request),
            input_tokens=request.usage.input_tokens,
            output_tokens=request.usage.output_tokens,
            model=reply.model or route.model,
        )
        if request.name == "models.chat":
            return turns.chat_answer(reply)
        return turns.turn_answer(reply)

    async def _exchange(
        self,
        request: Request,
        route: Route,
        ask: LLMRequest,
        attempts: int,
        strict: bool,
    ) -> LLMReply:
        attempt = partial(self.budget.exchange, route, ask, request, strict)
        try:
            return await attempt()
        except Transient as failure:
            first = failure
        if self._would_block("tenacity"):
            await self._run.host.invoke(request, import_module, "tenacity")
        from slop_runtime.llm.retries import retry

        return await retry(self._run, attempt, first, attempts)


def _ask(
    request: Request,
    route: Route,
    messages: list[Message],
    schema: dict[str, Any] | None,
) -> LLMRequest:
    given = request.kwargs
    ask = LLMRequest(
        # Copies, because a model function may edit what it is given.
        [dict(message) for message in messages],
        given.get("system"),
        route.model,
        schema,
        request.agent,
        given.get("tools") or [],
        given.get("temperature", route.temperature),
        given.get("max_tokens", route.max_tokens),
    )
    request.details.update(
        provider=route.backend.provider,
        model=ask.model,
        system=ask.system,
        prompt=ask.prompt,
        messages=messages,
        schema=schema,
    )
    return ask


def _is_text(schema: dict[str, Any] | None) -> bool:
    return schema is None or schema.get("type") not in ("object", "array")


def _require_whole(reply: LLMReply) -> None:
    if reply.finish_reason == "length":
        raise TokenLimitError(
            "the reply was cut off at its token limit; raise max_tokens or ask for less",
            data={"reply": reply.text},
        )
    if reply.finish_reason == "refusal":
        said = f": {show(reply.text)}" if reply.text else ""
        raise RefusalError(f"the model refused{said}", data={"reply": reply.text})


def _never_fitted(misfit: ScriptError, reply: LLMReply, repairs: int) -> SchemaError:
    after = f" after {repairs} repair{'s' * (repairs > 1)}" if repairs else ""
    return SchemaError(
        f"the reply does not fit the schema{after}: {misfit.message}",
        data={"reply": reply.text},
    )
