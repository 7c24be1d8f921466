"""The verbs for Python. Each call is a tiny program, run like a compiled one."""

import inspect
import sys
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack, cast

from slop_runtime.base.errors import (
    OutputGuardError,
    RunError,
    SchemaError,
    ScriptError,
)
from slop_runtime.base.limits import Limits, Plan, Usage
from slop_runtime.core.run import Run
from slop_runtime.drivers import looped
from slop_runtime.llm import guards
from slop_runtime.llm.arguments import F, Options
from slop_runtime.llm.budget import InFlight
from slop_runtime.llm.messages import as_text
from slop_runtime.llm.verbs.rows import DEFAULT_ITERATIONS, VERBS, VerbCalls
from slop_runtime.program import Program
from slop_runtime.schemas.instances import instantiate
from slop_runtime.spec.options import RunOptions, check_options
from slop_runtime.values.plain import to_plain
from slop_runtime.verbs import results

T = TypeVar("T")
P = ParamSpec("P")
Tools = Mapping[str, Callable[..., Any]]

_CLASS_CHECKS = "the checks of the schema's class"
_NO_LIFETIME_LIMITS = Limits(llm_calls=None, service_calls=None)


def _giving(
    method: Callable[Concatenate[Any, P], Any], result: type[T], each: Any = None
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]:
    """A program's verb, whose value comes as a `result`. One request gives an `each`."""
    verb = VERBS[method.__name__]

    @wraps(method)
    async def call(self: "Verbs", /, *args: Any, **options: Any) -> Any:
        named = {n: options.pop(n) for n in verb.signature.parameters if n in options}
        arguments = dict(verb.signature.bind(*args, **named).arguments)
        kind = result if arguments.get("schema") is None else arguments["schema"]
        value = await self._call(verb.name, arguments, options, each or kind)
        return instantiate(value, kind)

    if result is not str:
        shown = inspect.signature(method).replace(return_annotation=result)
        vars(call)["__signature__"] = shown
    return call


def _alike(method: F) -> F:
    """A verb that gives text, or an instance of its `schema`."""
    return cast(F, _giving(method, str))


class Verbs:
    """`await Verbs("anthropic").verify(code, "handles null")`.

    It takes the options of `run`. Limits on calls, tokens and cost hold over all the
    calls of one `Verbs`, whose `usage` adds them up; `seconds` holds for each call.
    """

    def __init__(self, backend: Any = None, /, **options: Unpack[RunOptions]) -> None:
        check_options(options)
        if options.get("journal"):
            raise TypeError(
                "Verbs takes no journal: only a compiled program can resume"
            )
        limits = options.get("limits") or _NO_LIFETIME_LIMITS
        self._options: RunOptions = {"llm": backend, **options, "limits": limits}
        self._in_flight = InFlight()
        self.usage = Usage()

    async def _call(
        self,
        verb: str,
        arguments: dict[str, Any],
        options: Mapping[str, Any],
        result: Any = str,
        tools: Tools | None = None,
    ) -> Any:
        """`result` is the type of what one request gives."""
        named, hosts = _named_guards(options.get("guards"), result)
        given: dict[str, Any] = {**options, "guards": named}
        if "schema" in arguments:
            given["schema"] = arguments.pop("schema")
            if result is not str:
                named.insert(0, _class_checks(result))
        answers = []

        async def main(run: Run, _: Any) -> None:
            plain = to_plain(arguments, run.max_size)
            content = {n: given[n] for n in ("messages", "attachments") if n in given}
            plain |= given | to_plain(content, run.max_size)
            answers.append(await getattr(run.llm, verb)(**plain))

        settings: RunOptions = {
            **self._options,
            "guards": {**(self._options.get("guards") or {}), **hosts},
            "tools": self._options.get("tools") if tools is None else tools,
        }
        run = Program[Any](main, Plan(), contract=1).open(None, settings)
        run.meter.usage = run.result.usage = self.usage
        run.host.models.exchanges.spending.in_flight = self._in_flight
        try:
            await looped.drive(run, True)
        except OutputGuardError as error:
            if _CLASS_CHECKS in error.data["guards"]:
                failure = SchemaError(
                    f"the reply does not fit the schema: {_misfit(error.data['reply'], result)}",
                    data={"reply": error.data["reply"]},
                )
                failure.result = error.result
                raise failure from None
            raise
        if not answers:
            cancelled = RunError(f"`{verb}` was cancelled")
            cancelled.result = run.result
            raise cancelled
        return answers[0]

    ask = _alike(VerbCalls.ask)
    instruct = _alike(VerbCalls.instruct)
    refine = _alike(VerbCalls.refine)
    constrain = _alike(VerbCalls.constrain)
    extract = _alike(VerbCalls.extract)
    synthesize = _alike(VerbCalls.synthesize)
    verify = _giving(VerbCalls.verify, results.Verdict)
    critique = _giving(VerbCalls.critique, results.Critique)
    classify = _giving(VerbCalls.classify, results.Classification)
    find = _giving(VerbCalls.find, results.Found)
    decompose = _giving(VerbCalls.decompose, list[str])
    ground = _giving(VerbCalls.ground, list[results.Evidence], results.Evidence)

    async def choose(
        self,
        options: Iterable[T],
        context: Any = None,
        criteria: Any = None,
        **settings: Unpack[Options],
    ) -> results.Choice[T]:
        """Pick the best option. `choice` is the very object that was passed in."""
        listed: Any = options if isinstance(options, str) else list(options)
        arguments = {"options": listed, "context": context, "criteria": criteria}
        picked = await self._call("choose", arguments, settings, results.Choice)
        shown = as_text(picked["choice"])
        original = next(o for o in listed if as_text(to_plain(o, sys.maxsize)) == shown)
        return results.Choice(original, picked["reason"])

    async def complete(
        self,
        task: Any,
        tools: Tools | Sequence[str] | None = None,
        max_iterations: int = DEFAULT_ITERATIONS,
        confirm: bool = True,
        classifier: bool = True,
        finish: str | None = None,
        **options: Unpack[Options],
    ) -> results.Completion:
        """Work on a task in a bounded loop. `tools` are functions by name, or names."""
        functions = tools if isinstance(tools, Mapping) else None
        arguments = {
            "task": task,
            "tools": None if tools is None else list(tools),
            "max_iterations": max_iterations,
            "confirm": confirm,
            "classifier": classifier,
            "finish": finish,
        }
        ended = await self._call("complete", arguments, options, str, functions)
        return results.Completion(**ended)


def _named_guards(given: Any, result: Any) -> tuple[list[Any], dict[str, guards.Guard]]:
    """The guards as a program would name them, and the host's table for those names."""
    named: list[Any] = []
    hosts: dict[str, guards.Guard] = {}
    for spec in given if isinstance(given, (list, tuple)) else [given] if given else []:
        if isinstance(spec, Mapping) and "check" in spec:
            spec = guards.Guard(**spec)
        if isinstance(spec, (str, Mapping)):
            named.append(spec)
            continue
        guard = guards.host_guard(spec)
        name = (
            guard.name if guard.name not in hosts else f"{guard.name} {len(hosts) + 1}"
        )
        hosts[name] = _on_instances(guard, result)
        named.append(name)
    return named, hosts


def _on_instances(guard: guards.Guard, result: Any) -> guards.Guard:
    """A custom check gets what the verb would return, not the plain map."""
    if guard.field is not None or isinstance(guard.check, guards.EveryText):
        return guard

    def check(value: Any) -> Any:
        # A value that the class refuses is sent back by `_class_checks`.
        return bool(_misfit(value, result)) or guard.check(instantiate(value, result))

    return guard if result is str else replace(guard, check=check)


def _misfit(value: Any, schema: Any) -> str | None:
    try:
        instantiate(value, schema)
    except ScriptError as problem:
        return problem.message
    return None


def _class_checks(schema: Any) -> dict[str, Any]:
    """Validators and `__post_init__` can refuse what JSON Schema lets through."""
    return {
        "name": _CLASS_CHECKS,
        "check": lambda value: _misfit(value, schema) is None,
        "retry": lambda value: f"It cannot be used: {_misfit(value, schema)}.",
    }
