"""Where a builtin reaches the host: a service by a computed name, or a namesake."""

from collections.abc import Callable
from typing import Any

from slop_runtime.base.context import ACTIVE_RUN, active_run
from slop_runtime.base.errors import ScriptError
from slop_runtime.builtins.checks import need_map, need_string
from slop_runtime.spec.builtins import builtin
from slop_runtime.values.plain import export, to_plain

_NAME = "__mcp_call__"


@builtin(
    "Services", f'{_NAME}("wiki", "read", {{page: "Tea"}})', name=_NAME, awaited=True
)
async def mcp_call(server: Any, tool: Any, arguments: Any = None) -> Any:
    """Call `server.tool` with the entries of a map as its named arguments."""
    from slop_runtime.core.proxies import make_request  # It imports this package.

    name = f"{need_string(_NAME, server)}.{need_string(_NAME, tool)}"
    named = {} if arguments is None else dict(need_map(_NAME, arguments))
    return await make_request(active_run(), "service", name, (), named)


def hosts_function(name: str) -> Callable[..., Any] | None:
    """The function that the host passed as a global of this name.

    A program with declarations is newer than the builtin, and would have declared it.
    """
    run = ACTIVE_RUN.get(None)
    if run is None or run.declared:
        return None
    given = (run.options.get("globals") or {}).get(name)
    return given if callable(given) else None


def ask_host(name: str, function: Callable[..., Any], *args: Any) -> Any:
    """Call it in a builtin's place, where the program cannot await. A replay skips it."""
    run = active_run()
    copies = export(list(args), run.max_size)

    def call() -> Any:
        try:
            answer = function(*copies)
            if hasattr(answer, "__await__"):
                answer = _waited_for(answer)
        except Exception as failure:
            error = ScriptError(f"{name} failed: {failure}")
            error.aliases = ("ServiceError", type(failure).__name__)
            raise error from failure
        return to_plain(answer, run.max_size)

    return run.observe(name, call)


def _waited_for(answer: Any) -> Any:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:  # This thread may be running a loop already.
        return pool.submit(asyncio.run, asyncio.wait_for(answer, None)).result()
