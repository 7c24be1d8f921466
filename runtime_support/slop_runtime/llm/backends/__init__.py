"""The backends: what `llm=` and the `models=` table accept."""

from typing import Any

from slop_runtime.base.errors import InputError
from slop_runtime.llm.backends.anthropic import Anthropic
from slop_runtime.llm.backends.base import Backend, FunctionBackend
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

_PROVIDERS: dict[str, type[Anthropic | OpenAI]] = {
    "anthropic": Anthropic,
    "openai": OpenAI,
    "openrouter": OpenRouter,
}
NAMES = (*_PROVIDERS, "echo")


def resolve(
    name: Any,
    *,
    model: str | None = None,
    base_url: str | None = None,
    api_key: str | None = None,
) -> Backend:
    """The backend for a name or a function.

    With no `api_key`, the provider's own variable is read; `api_key=""` sends no key.
    """
    if isinstance(name, Backend):
        return name
    if callable(name):
        return FunctionBackend(name, model)
    if name not in NAMES:
        shown = f"`{name}`" if isinstance(name, str) else "of that kind"
        raise InputError(
            f"there is no backend {shown} (choices: {', '.join(NAMES)}, or a function)"
        )
    if name == "echo":
        return Echo(model)
    return _PROVIDERS[name](model=model, base_url=base_url, api_key=api_key)
