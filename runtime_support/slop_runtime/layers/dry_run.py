"""A run that lists the calls it would make, and makes none."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from slop_runtime.base.errors import RunError, ScriptError
from slop_runtime.base.requests import CallNext, Middleware, Request
from slop_runtime.core import lookup
from slop_runtime.core.run import Recorder, Run
from slop_runtime.layers.dry_guesses import Guesser
from slop_runtime.llm.backends import Echo
from slop_runtime.llm.guards import Guard
from slop_runtime.llm.handler import ModelHandler
from slop_runtime.llm.routing import Route
from slop_runtime.schemas import conform, json_schema
from slop_runtime.schemas.placeholders import placeholder
from slop_runtime.schemas.reasons import show

_TOO_LONG_TO_LIST = ("schema", "messages", "tools", "attempts")


class _DryModels(ModelHandler):
    def _route(self, name: str | None) -> Route:
        return Route(Echo(), name, name or self._run.options.get("model"))

    async def _passes(self, request: Request, guard: Guard, result: Any) -> bool:
        return True


class _KeepsNothing(Recorder):
    """In the journal's place, so that placeholders never replace what memory holds."""

    def observe(self, name: str, read: Callable[[], Any]) -> Any:
        return [] if name in ("mem_save", "mem_delete") else read()


def dry_layer(run: Run) -> Middleware:
    run.recorder, run.store = _KeepsNothing(), dict(run.store)
    models = _DryModels(run)
    guesser = Guesser(run.source_map)

    async def dry(request: Request, call_next: CallNext) -> Any:
        if request.kind == "sleep":
            return None
        if request.kind == "llm":
            answer = await models.answer(request)
        else:
            run.meter.reserve(request)
            answer = _stand_in(run, request, guesser)
        run.log("dry", _listed(request, run.source_map.file))
        return answer

    return dry


def _listed(request: Request, main_file: str | None) -> str:
    kwargs = request.kwargs
    if request.kind == "llm":
        kwargs = {
            name: kwargs[name] for name in kwargs if name not in _TOO_LONG_TO_LIST
        }
        if "messages" in request.kwargs:
            kwargs = {"prompt": request.details["prompt"], **kwargs}
    given = [*map(show, request.args), *(f"{k}: {show(v)}" for k, v in kwargs.items())]
    where = f"line {request.line}: " if request.line else ""
    if request.position and request.position.file != main_file:
        where = f"{request.position.file}, {where}"
    who = f"{request.agent}: " if request.agent else ""
    return f"{where}{who}{request.name}({', '.join(given)})"


def _stand_in(run: Run, request: Request, guesser: Guesser) -> Any:
    if request.kind in ("deliver", "undo"):
        return None
    if request.kind == "pause":
        schema = request.kwargs.get("schema")
        # A yes, so that the calls behind an approval are listed too.
        return placeholder(schema) if schema else True
    guess = guesser.result_of("tools.call" if request.kind == "tool" else request.name)
    if run.declared and (method := run.declared.method_for(request)):
        declared = placeholder(method.result.json_schema(), "dry")
        with suppress(ScriptError):
            return method.result.conform(_combined(declared, guess))
        return declared
    try:
        function = lookup.handler(run.options, request.target)
        declared = inspect.signature(function, eval_str=True).return_annotation
        return _combined(
            conform(placeholder(json_schema(declared), "dry"), declared), guess
        )
    except (RunError, ValueError, TypeError, NameError, AttributeError):
        return guess


def _combined(declared: Any, guess: Any) -> Any:
    """The declared shape, with the guess wherever that says only "a map" or "anything"."""
    if type(declared) is type(guess) is list and declared and guess:
        return [_combined(item, guess[0]) for item in declared]
    if type(declared) is type(guess) is dict:
        fields = {name: _combined(declared[name], guess.get(name)) for name in declared}
        return fields or guess
    return guess if declared == "dry" and type(guess) in (list, dict) else declared
