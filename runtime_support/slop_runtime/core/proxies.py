"""The program's side of services and globals: calls become requests."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from slop_runtime.base.context import active_run
from slop_runtime.base.errors import ScriptError
from slop_runtime.base.requests import Kind, Request
from slop_runtime.core.host import BEGUN, from_host
from slop_runtime.spec.model_calls import OWN_SERVICES
from slop_runtime.values.kinds import Service as ServiceValue
from slop_runtime.values.plain import export

if TYPE_CHECKING:
    from slop_runtime.core.run import Run

Method = Callable[..., Awaitable[Any]]


def make_request(
    run: Run, kind: Kind, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Request:
    """A request that holds its own copy of the arguments."""
    size = run.max_size
    for arg in args:
        if type(arg) is not int and (type(arg) is not str or len(arg) > size):
            args = tuple([export(each, size) for each in args])
            break
    return Request(name, args, export(kwargs, size) if kwargs else kwargs, kind)


async def call_service(service: str, method: str, /, *args: Any, **kwargs: Any) -> Any:
    run = active_run()
    host = run.host
    name, declared = f"{service}.{method}", run.declared
    if service not in host.service_names and not (
        declared and name in declared.methods
    ):
        from slop_runtime.spec.builtins import dotted_row
        from slop_runtime.values.calls import await_call, await_method

        if service in run.globals:
            return await await_method(run.globals[service], method, *args, **kwargs)
        if row := dotted_row(service, method):
            return await await_call(row.function, *args, **kwargs)
        if service in OWN_SERVICES and method in getattr(run, service).METHODS:
            own = getattr(getattr(run, service), method)
            return await await_call(own, *args, **kwargs)
    request = make_request(run, "service", name, args, kwargs)
    is_direct = host.direct and run.scheduler.current is run.scheduler.root
    if not is_direct or (answer := host.call_directly(request)) is BEGUN:
        answer = await request
    return declared.checked(request, answer) if declared else answer


def built_in_methods(run: Run, service: str) -> list[str]:
    """What a name such as `llm` or `json` offers when the host has no such service."""
    if service in OWN_SERVICES:
        return list(getattr(run, service).METHODS)
    from slop_runtime.spec.builtins import namespace_rows

    return list(namespace_rows(service))


class Service(ServiceValue):
    """`service.method` or `service["method"]`. It holds no state of any run."""

    def __getitem__(self, method: str) -> Method:
        return partial(call_service, self._name, method)

    def __getattr__(self, method: str) -> Method:
        if method.startswith("_"):
            raise AttributeError(method)
        bound = self.__dict__[method] = self[method]
        return bound


class ServiceDirectory:
    """`rt.services.web`, or `rt.services["task-board"]`."""

    def __getitem__(self, name: str) -> Service:
        return Service(name)

    def __getattr__(self, name: str) -> Service:
        if name.startswith("_"):
            raise AttributeError(name)
        service = self.__dict__[name] = Service(name)
        return service


def host_function(name: str) -> Method:
    async def call(*args: Any, **kwargs: Any) -> Any:
        run = active_run()
        request = make_request(run, "function", name, args, kwargs)
        answer = await request
        return run.declared.checked(request, answer) if run.declared else answer

    call.__name__ = name
    return call


class Globals(dict[str, Any]):
    """The run's own copy of the host's `globals`."""

    def __init__(self, run: Run) -> None:
        self._services = run.host.service_names
        for name, value in (run.options.get("globals") or {}).items():
            if run.declared and run.declared.is_value(name):
                self[name] = run.declared.given(name, value)
            elif callable(value):
                self[name] = host_function(name)
            else:
                self[name] = from_host(value, f"global `{name}`", run.max_size)

    def or_builtin(self, name: str) -> Any:
        """A builtin's name, read as a value. A function could only be called, so it loses."""
        from slop_runtime.spec.builtins import BUILTINS

        is_data = name in self and not callable(self[name])
        return self[name] if is_data else BUILTINS[name].function

    def __missing__(self, name: str) -> Any:
        if name in self._services or name in OWN_SERVICES:
            return Service(name)
        from slop_runtime.spec.builtins import BUILTINS

        if (row := BUILTINS.get(name)) and row.yields:
            return row.function
        raise ScriptError(
            f"`{name}` is not defined: the program does not set it,"
            " and the host supplies no global or service of that name"
        )
