"""The services, functions and values that a module declares, at both ends of a call.

An answer that breaks its declaration crosses the seam as it is, and fails only in the
program. So a journal keeps it, a rollback undoes its call, and nothing tries it again.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from typing import Any

from slop_runtime.base.errors import AnswerError, InputError, ScriptError, ServiceError
from slop_runtime.base.requests import Request
from slop_runtime.core import lookup
from slop_runtime.core.proxies import Method, Service, call_service, host_function
from slop_runtime.core.run import Run
from slop_runtime.llm.tool_calls import refusal
from slop_runtime.schemas import shapes
from slop_runtime.schemas.arguments import HostSignature, parameters_of
from slop_runtime.schemas.checker import Checker, checker_for
from slop_runtime.schemas.hints import evaluated_hints
from slop_runtime.schemas.placeholders import placeholder
from slop_runtime.spec.services import host_names, public_method
from slop_runtime.values.plain import export, to_plain

Arguments = tuple[tuple[Any, ...], dict[str, Any]]


class DeclaredMethod:
    """One method of a `Protocol`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.name, self.keywords = host_names(function)
        written = list(inspect.signature(function).parameters)[1:]
        self.parameters = [self.keywords.get(name, name) for name in written]

    @cached_property
    def result(self) -> Checker:
        return checker_for(evaluated_hints(self._function).get("return", Any))

    @cached_property
    def named_parameters(self) -> dict[str, inspect.Parameter]:
        """By the names that a host and a model know."""
        return dict(zip(self.parameters, parameters_of(self._function)[1:]))

    def caller(self, call: Method) -> Method:
        """`call`, taking the Python names of its arguments."""
        if not self.keywords:
            return call

        async def renaming(*args: Any, **kwargs: Any) -> Any:
            named = {self.keywords.get(name, name): kwargs[name] for name in kwargs}
            return await call(*args, **named)

        return renaming


@lru_cache(maxsize=512)
def _methods_of(protocol: Any) -> dict[str, DeclaredMethod]:
    return {
        name: DeclaredMethod(member)
        for name, member in vars(protocol).items()
        if inspect.iscoroutinefunction(member)
    }


class Declarations:
    def __init__(self, run: Run, declared: Mapping[str, Any]) -> None:
        self._run = run
        self._services: dict[str, Service] = {}
        self.names = frozenset(declared)
        self.methods: dict[str, DeclaredMethod] = {}
        """By the name of their requests."""
        self._values: dict[str, Checker] = {}
        self._signatures: dict[str, HostSignature] = {}
        for name, kind in declared.items():
            self._add(name, kind)

    def _add(self, name: str, kind: Any) -> None:
        if not (isinstance(kind, type) and getattr(kind, "_is_protocol", False)):
            self._values[name] = checker_for(kind)
            return
        for attribute, method in _methods_of(kind).items():
            is_function = attribute == "__call__"
            self.methods[name if is_function else f"{name}.{method.name}"] = method

    # What `rt.service`, `rt.function` and `rt.value` give

    def service(self, name: str, protocol: Any) -> Service:
        if name not in self._services:
            service = self._services[name] = Service(name)
            for attribute, method in _methods_of(protocol).items():
                call = partial(call_service, name, method.name)
                setattr(service, attribute, method.caller(call))
        return self._services[name]

    def function(self, name: str, protocol: Any) -> Method:
        return _methods_of(protocol)["__call__"].caller(host_function(name))

    def value(self, name: str) -> Any:
        run, checker = self._run, self._values[name]
        if name not in run.globals:
            if run.options.get("dry"):
                run.globals[name] = self.given(
                    name, placeholder(checker.json_schema(), "dry")
                )
            elif shapes.is_optional(checker.shape):
                return None
            else:
                raise _not_supplied(f"the global `{name}`", "--global or globals=")
        return run.globals[name]

    # Before the run

    def is_value(self, name: str) -> bool:
        return name in self._values

    def given(self, name: str, value: Any) -> Any:
        """The run's own copy of a declared global."""
        try:
            return self._values[name].intake.conform(value, self._run.max_size)
        except ScriptError as misfit:
            message = f"the global `{name}` does not fit its declaration"
            raise InputError(f"{message}: {misfit.message}") from None

    def require_all(self, options: Mapping[str, Any]) -> None:
        """Fail a new run that lacks something. Middleware may answer any call itself."""
        for name in self._values:
            self.value(name)
        if options.get("dry") or options.get("middleware"):
            return
        services = options.get("services") or {}
        for call in self.methods:
            name, dot, method = call.partition(".")
            if not dot:
                if not callable((options.get("globals") or {}).get(name)):
                    raise _not_supplied(f"the function `{name}`", "globals=")
            elif name not in self._run.host.service_names:
                how = "--services, --mcp-config or services="
                raise _not_supplied(f"the service `{name}`", how)
            elif name in services and public_method(services[name], method) is None:
                raise _not_supplied(f"`{call}`", f"a public method `{method}`")

    # The host's end of a call

    def method_for(self, request: Request) -> DeclaredMethod | None:
        is_call = request.kind in ("service", "function")
        return self.methods.get(request.name) if is_call else None

    def form_of(self, request: Request) -> str | None:
        """The word for its declared answer, if that is a list or a scalar."""
        method = self.method_for(request)
        shape = shapes.options_of(method.result.shape)[0] if method else None
        return (
            "list" if type(shape) is shapes.ListShape else getattr(shape, "kind", None)
        )

    def arguments(
        self, request: Request, function: Callable[..., Any], given: Arguments
    ) -> Arguments:
        """As the host's function wants them. Those of an undeclared call stay plain."""
        is_undo = request.kind == "undo"
        method = self.method_for(request)
        if is_undo and request.name.removeprefix(lookup.UNDO_PREFIX) in self.methods:
            return HostSignature(function, insists=False).convert(*given)
        if method is None:
            return given
        args, kwargs = given
        services = self._run.options.get("services") or {}
        service = services.get(request.name.partition(".")[0])
        is_mcp = request.kind == "service" and (
            service is None or hasattr(type(service), "_describe_tools")
        )
        signature = self._signatures.get(request.name) or HostSignature(function)
        self._signatures[request.name] = signature
        # The host may list its parameters in another order than the declaration.
        names = method.parameters[: len(args)]
        if len(names) == len(args) and kwargs.keys().isdisjoint(names):
            if is_mcp or signature.wants_by_name(names):
                args, kwargs = (), dict(zip(names, args)) | kwargs
        try:
            return signature.convert(args, kwargs)
        except ScriptError as misfit:
            if request.by_model:
                raise refusal(misfit.message) from None
            message = f"{request.name} was not called, because of {misfit.message}"
            raise ServiceError(message) from None

    def received(self, request: Request, method: DeclaredMethod, answer: Any) -> Any:
        size = self._run.max_size
        if method.result.shape == shapes.NONE:  # Only an undo handler gets to see it.
            with suppress(ScriptError):
                return to_plain(answer, size)
            return None
        try:
            copy, request.answer_fits = method.result.intake.copy(answer, size)
        except ScriptError as problem:
            raise _broken(request, problem) from None
        return copy

    # The program's end

    def checked(self, request: Request, answer: Any) -> Any:
        """An answer that did not come straight from `received` is checked here."""
        method = self.method_for(request)
        if method is None or request.answer_fits:
            return answer
        if method.result.shape == shapes.NONE:
            return None
        try:
            return method.result.intake.conform(answer, self._run.max_size)
        except ScriptError as misfit:
            error = _broken(request, misfit)
            error.data = export(answer, self._run.max_size)
            raise error from None


def _broken(request: Request, misfit: ScriptError) -> AnswerError:
    message = f"the answer to {request.name} does not fit its declaration"
    return AnswerError(f"{message}: {misfit.message}")


def _not_supplied(what: str, how: str) -> InputError:
    return InputError(
        f"the program declares {what}, which the host lacks: supply {how}"
    )
