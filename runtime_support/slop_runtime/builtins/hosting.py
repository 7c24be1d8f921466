"""Calls to a service whose name the program works out as it runs."""

from typing import Any

from slop_runtime.base.context import active_run
from slop_runtime.builtins.checks import need_map, need_string
from slop_runtime.spec.builtins import builtin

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
