"""The host's side of a model call. It works from the request alone."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from slop_runtime.base import parts
from slop_runtime.base.errors import InputError, RunError, SchemaError, ScriptError
from slop_runtime.base.requests import Request
from slop_runtime.core.run import Run
from slop_runtime.llm.backends.base import checked_reply
from slop_runtime.llm.exchange import Exchanges, first_ask, require_whole
from slop_runtime.llm.messages import LLMReply, as_text, assistant, user
from slop_runtime.llm.questions import Question, opening, question_for
from slop_runtime.llm.reading import read_value
from slop_runtime.llm.routing import Route, Router
from slop_runtime.schemas.checker import json_checker
from slop_runtime.spec.model_calls import ATTEMPTS, GUARD_RETRIES, REPAIRS, TURNS

if TYPE_CHECKING:
    from slop_runtime.llm.guards import Guard

_VALIDATOR = "slop_runtime.schemas.other_keywords"


class ModelHandler:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._router = Router(run.options)
        self.exchanges = Exchanges(run)

    async def answer(self, request: Request) -> Any:
        try:
            return await self._answer(request)
        except RunError as error:
            parts.streams.retract(request, error.message)
            raise

    async def _answer(self, request: Request) -> Any:
        route = self._route(request.kwargs.get("model"))
        if request.name in TURNS:
            from slop_runtime.llm.turn_handler import answer_turn

            return await answer_turn(
                self.exchanges, request, route, self._most_repairs()
            )
        return await self._settle(request, route, question_for(request))

    def accept(self, request: Request, answer: Any) -> Any:
        """An answer given by hand: the call's result, or else a model's raw reply."""
        received = self._run.host.received
        is_reply = isinstance(answer, LLMReply)
        if is_reply:
            tokens = checked_reply(answer).input_tokens, answer.output_tokens
            self._run.meter.spend(request, *tokens, answer.cost or 0)
        if request.name in TURNS:
            from slop_runtime.llm.turns import turn_answer

            return received(request, turn_answer(answer) if is_reply else answer)
        question = question_for(request)
        if is_reply:
            require_whole(answer)
        elif not isinstance(answer, str) or _is_text(question.schema):
            return received(request, answer)
        reply = answer if is_reply else LLMReply(answer)
        try:
            return self._result(reply, question)
        except ScriptError as misfit:
            raise _never_fitted(misfit, reply, 0) from None

    def _route(self, name: str | None) -> Route:
        return self._router.route(name)

    def _guards(self, request: Request, question: Question) -> list[Guard]:
        from slop_runtime.llm import guards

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

    async def _settle(self, request: Request, route: Route, question: Question) -> Any:
        """Ask one question until its answer fits."""
        active = self._guards(request, question) if "guards" in request.kwargs else []
        messages = [
            *opening(question.prompt, request.kwargs),
            *request.kwargs.get("feedback", ()),
        ]
        ask = first_ask(request, route, messages, question.schema)
        repairs = retries = 0
        while True:
            reply = await self.exchanges.reply(request, route, ask, ATTEMPTS, True)
            require_whole(reply)
            if question.schema is not None and self.exchanges.would_block(_VALIDATOR):
                if json_checker(question.schema).needs_library:
                    await self.exchanges.preload(request, _VALIDATOR)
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
                from slop_runtime.llm import guards

                if retries >= GUARD_RETRIES:
                    raise guards.gave_up(broken, result)
                complaint = guards.instruction(broken, retries)
                retries += 1
            request.details.setdefault("rejected", []).append(
                {"reply": reply.text, "complaint": complaint}
            )
            parts.streams.retract(request, complaint)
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
        return REPAIRS if given is None else given

    async def _passes(self, request: Request, guard: Guard, result: Any) -> bool:
        from slop_runtime.llm.guards import EveryText

        subject = guard.subject(result)
        if isinstance(guard.check, EveryText):
            return guard.check(subject)
        copy = self._run.host.received(request, subject)
        return bool(await self._run.host.invoke(request, guard.check, copy))


def _is_text(schema: dict[str, Any] | None) -> bool:
    return schema is None or schema.get("type") not in ("object", "array")


def _never_fitted(misfit: ScriptError, reply: LLMReply, repairs: int) -> SchemaError:
    after = f" after {repairs} repair{'s' * (repairs > 1)}" if repairs else ""
    return SchemaError(
        f"the reply does not fit the schema{after}: {misfit.message}",
        data={"reply": reply.text},
    )
