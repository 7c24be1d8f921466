"""The backends: what `llm=` and the `models=` table accept. Each loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from slop_runtime.base.errors import InputError
from slop_runtime.llm.backends.base import Backend, FunctionBackend
from slop_runtime.spec.backends import BACKENDS, PROVIDERS

if TYPE_CHECKING:
    from slop_runtime.llm.backends.anthropic import Anthropic
    from slop_runtime.llm.backends.offline import Echo, Mock
    from slop_runtime.llm.backends.openai import OpenAI, OpenRouter

__all__ = [
    "NAMES",
    "Anthropic",
    "Backend",
    "Echo",
    "Mock",
    "OpenAI",
    "OpenRouter",
    "resolve",
]

NAMES = tuple(BACKENDS)


def __getattr__(name: str) -> Any:
    for location in ("offline:Mock", *(row.location for row in BACKENDS.values())):
        if location.endswith(f":{name}"):
            return _class_at(location)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _class_at(location: str) -> type[Backend]:
    module, _, name = location.partition(":")
    found: type[Backend] = getattr(import_module(f"{__name__}.{module}"), name)
    return found


def _sdk_of(client: Any) -> str | None:
    """The provider whose SDK this is a client of. An SDK has its provider's name."""
    packages = (kind.__module__.partition(".")[0] for kind in type(client).__mro__)
    maker = next(filter(PROVIDERS.__contains__, packages), None)
    return maker if hasattr(client, "with_options") else None


def resolve(
    name: Any,
    *,
    model: str | None = None,
    base_url: str | None = None,
    api_key: str | None = None,
) -> Backend:
    """The backend for a name, a function or a client of a provider's SDK.

    With no `api_key`, the provider's own variable is read; `api_key=""` sends no key.
    """
    if isinstance(name, Backend):
        return name
    if maker := _sdk_of(name):
        if base_url is not None or api_key is not None:
            raise InputError("an SDK's client has its own `base_url` and `api_key`")
        on_client: Any = _class_at(BACKENDS[maker].location)
        backend: Backend = on_client(model=model, client=name)
        return backend
    if callable(name):
        return FunctionBackend(name, model)
    if name not in NAMES:
        shown = f"`{name}`" if isinstance(name, str) else "of that kind"
        raise InputError(
            f"there is no backend {shown} (choices: {', '.join(NAMES)}, a function or an SDK's client)"
        )
    server = {"base_url": base_url, "api_key": api_key} if name in PROVIDERS else {}
    return _class_at(BACKENDS[name].location)(model=model, **server)
