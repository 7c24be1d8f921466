"""The host's side of a `listing`: describes service methods and MCP tools to a model."""

import asyncio
from functools import partial
from typing import Any

from slop_runtime.base.errors import ServiceError
from slop_runtime.base.requests import Request
from slop_runtime.core import lookup
from slop_runtime.core.run import Run
from slop_runtime.llm.tool_specs import describe, parameters_schema, undescribed
from slop_runtime.spec.services import spelled_as

Spec = dict[str, Any]


async def list_tools(run: Run, request: Request) -> dict[str, Spec]:
    """Each name that was found, with a spec under the name of its service call."""
    found = {}
    for name in request.args:
        if "." in name:
            found[name] = await _spec(run, name)
        elif run.options.get("dry"):  # It starts no server to ask.
            found[name] = undescribed(name)
        elif whole := await _only_server_with(run, name):
            found[name] = await _spec(run, whole)
    return found


async def _spec(run: Run, name: str) -> Spec:
    service, _, method = name.partition(".")
    services = run.options.get("services") or {}
    declared = run.declared and run.declared.methods.get(name)
    if (tools := await _tools_of(run, service)) is not None:
        tool = spelled_as(method, tools)
        if tool is None:
            raise lookup.unknown("tool", name, tools)
        spec = {
            "name": name,
            "description": tools[tool]["description"] or "",
            "parameters": tools[tool]["input_schema"],
        }
    elif service in services:
        spec = describe(name, lookup.service_method(services, name))
    else:  # A dry run, or a declared method that middleware or a stepping host answers.
        spec = undescribed(name)
    if declared:
        spec["parameters"] = parameters_schema(declared.named_parameters)
    return spec


async def _tools_of(run: Run, service: str) -> dict[str, Spec] | None:
    """What an MCP server, or a stand-in for one, says of its tools."""
    services, mcp = run.options.get("services") or {}, run.host.mcp
    if service in services:
        if not hasattr(type(services[service]), "_describe_tools"):
            return None
        asking = services[service]._describe_tools
    elif mcp is None or service not in mcp.names or run.options.get("dry"):
        return None
    elif run.host.by_hand:  # There is no event loop.
        from slop_runtime.layers.mcp.client import describe_servers

        return describe_servers(run.options.get("mcp_config") or {}, [service])[service]
    else:
        asking = partial(mcp.describe, service)
    await run.host.need_loop()
    tools: dict[str, Spec] = await asking()
    return tools


async def _only_server_with(run: Run, tool: str) -> str | None:
    """A flow may name an MCP tool without its server."""
    servers = sorted(run.host.mcp.names if run.host.mcp else ())

    async def has_it(server: str) -> bool:
        try:
            return spelled_as(tool, await _tools_of(run, server) or ()) is not None
        except ServiceError as failure:
            run.warn(f"`{tool}` was not looked for on one server: {failure.message}")
            return False

    if run.host.by_hand:
        answers = [await has_it(server) for server in servers]
    else:
        await run.host.need_loop()
        answers = await asyncio.gather(*map(has_it, servers))
    found = [f"{server}.{tool}" for server, has in zip(servers, answers) if has]
    if len(found) > 1:
        raise ServiceError(
            f"several MCP servers have a tool `{tool}`: write {' or '.join(found)}"
        )
    return found[0] if found else None
