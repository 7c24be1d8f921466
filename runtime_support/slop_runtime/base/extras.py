"""Imports the libraries that come with an extra, and says how to get a missing one."""

from importlib import import_module
from types import ModuleType

from slop_runtime.base.errors import InputError, RunError

EXTRAS = {
    "anthropic": ("anthropic", "anthropic"),
    "cryptography": ("crypto", "cryptography"),
    "genai_prices": ("prices", "genai-prices"),
    "json5": ("mcp", "mcp json5"),
    "mcp": ("mcp", "mcp json5"),
    "openai": ("openai", "openai"),
    "opentelemetry": ("otel", "opentelemetry-api opentelemetry-sdk"),
    "rich": ("live", "rich"),
    "temporalio": ("temporal", "temporalio"),
}
"""For each optional library, its extra and the packages of that extra."""


def require(module_name: str, error: type[RunError] = InputError) -> ModuleType:
    """Import a module of an optional library, such as `opentelemetry.trace`."""
    try:
        return import_module(module_name)
    except ImportError as missing:
        raise error(f"this needs {how_to_install(module_name)}") from missing


def how_to_install(module_name: str) -> str:
    """The command names the libraries, because our own distributions are on no index."""
    extra, packages = EXTRAS[module_name.partition(".")[0]]
    distribution = "slopc" if has_compiler() else "slop-runtime"
    return f"the extra {distribution}[{extra}]: pip install {packages}"


def has_compiler() -> bool:
    from importlib.util import find_spec

    return find_spec("slopc") is not None
