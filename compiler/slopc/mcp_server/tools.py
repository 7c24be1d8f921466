"""The tools that the assistant sees. Their docstrings are written for it."""

from inspect import getdoc
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import CallToolResult, InputRequiredResult, TextContent
from pydantic import BeforeValidator

from slop_runtime.base.errors import InputError, RunError
from slop_runtime.layers.mcp.client import McpServers
from slop_runtime.values import json_text
from slopc.mcp_server import recipes, wire
from slopc.mcp_server.sampling import SampledRuns
from slopc.mcp_server.session import Session
from slopc.mcp_server.settings import ADAPTERS, Settings
from slopc.mcp_server.wire import Message

Adapter = Literal[ADAPTERS]  # type: ignore[valid-type]
Outcome = CallToolResult | InputRequiredResult
OptionalText = Annotated[
    str, BeforeValidator(lambda text: "" if text is None else text)
]
"""Takes null too. As `str | None`, the SDK would decode a script that looks like JSON."""


def _text(text: str, is_error: bool = False) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=text)], is_error=is_error)


def _result(report: Message) -> CallToolResult:
    return _text(json_text.dumps(report), is_error="error" in report)


def _refusal(error: RunError) -> CallToolResult:
    return _result({"error": wire.error_report(error)})


class Tools:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._runs = SampledRuns()

    async def run_slop(
        self,
        context: Context[Any, Any],
        script: OptionalText = "",
        recipe: OptionalText = "",
        input: dict[str, Any] | None = None,
    ) -> Outcome:
        """Run a SLOP script, and get back only what it emits.

        SLOP reads like Python, with `name: value` for named arguments and `|` for pipes:

            issues = github.list_issues(repo: "org/app")
            for issue in issues | filter(i -> "bug" in i.labels) | take(5):
                emit(title: issue.title, link: "#{issue.number}")

        `server.tool(...)` calls a tool that `list_services` shows. `store_set` and
        `store_get` keep values between calls; `mem_save` and `mem_load` keep them on disk.
        `slop_search("word")` finds builtins. The script reads `input` as a map. It can reach
        no file or network but through tools. recipe="list" describes ready-made scripts;
        a recipe runs after `script`, which sets it up. Errors give line, column and source.
        """
        if recipe == "list":
            return _result({"recipes": recipes.listing()})
        if not (script.strip() or recipe):
            return _refusal(InputError("give a `script`, a `recipe`, or both"))
        try:
            source = recipes.with_recipe(script, recipe) if recipe else script
        except InputError as error:
            return _refusal(error)
        return await self._run(context, "run_slop", source, input=input)

    async def check_slop(self, script: str) -> CallToolResult:
        """Find the mistakes in a SLOP script without running it.

        Gives `ok`, `diagnostics`, and the `plan`: the most iterations, model calls and calls
        to each tool that the script can make, or null where it has no bound.
        """
        return _result(await self._session.perform("check_slop", script))

    async def list_services(self, server: OptionalText = "") -> CallToolResult:
        """Name the servers that scripts can call. With `server`, describe its tools."""
        servers = self._session.servers
        if not server:
            return _result({"servers": sorted(servers.names)})
        try:
            return _result({"tools": await servers.describe(server)})
        except RunError as error:
            return _refusal(error)

    async def run_flow(
        self,
        context: Context[Any, Any],
        source: str,
        adapter: Adapter | None = None,
        api_key: OptionalText = "",
        model: OptionalText = "",
        base_url: OptionalText = "",
        input: dict[str, Any] | None = None,
        flow: OptionalText = "",
    ) -> Outcome:
        """Run a SLANG flow of several agents, and get its status, outputs and log.

        `get_zero_setup_prompt` explains the language. `adapter` chooses who answers: unless
        the operator chose another, `sampling`, which is this client's own model, or failing
        that a provider whose key the server has. A `base_url` is sent only the `api_key` given here. `input` holds the flow's parameters, and
        `flow` names one of several flows in the source. An agent's `tools: ["server.tool"]`
        may name what `list_services` shows.
        """
        chosen = {
            "llm": adapter,
            "model": model,
            "base_url": base_url,
            "api_key": api_key,
        }
        return await self._run(
            context, "run_flow", source, input=input, flow=flow or None, model=chosen
        )

    async def parse_flow(self, source: str) -> CallToolResult:
        """Give the syntax tree of a SLANG source as JSON."""
        return _result(await self._session.perform("parse_flow", source))

    async def check_flow(self, source: str) -> CallToolResult:
        """Find deadlocks and other mistakes in a SLANG flow without running it."""
        return _result(await self._session.perform("check_flow", source))

    def get_zero_setup_prompt(self) -> CallToolResult:
        """Give a prompt that explains SLANG, and lets a chat model run flows by itself."""
        from slopc.slang import zero_setup_prompt

        return _text(zero_setup_prompt())

    async def _run(
        self, context: Context[Any, Any], task: str, source: str, **details: Any
    ) -> Outcome:
        outcome = await self._runs.advance(
            context,
            lambda sampler: self._session.perform(task, source, sampler, **details),
        )
        return _result(outcome) if isinstance(outcome, dict) else outcome


def build_server(settings: Settings, servers: McpServers) -> MCPServer[Any]:
    session = Session(settings, servers)
    names = ", ".join(sorted(servers.names)) or "none"
    server: MCPServer[Any] = MCPServer(
        "slopc",
        instructions="Runs SLOP scripts, which chain tool calls and return only the result,"
        f" and SLANG flows of several agents. Servers that scripts can call: {names}.",
        lifespan=session.lifespan,
        log_level="WARNING",
    )
    tools = Tools(session)
    for name in vars(Tools):
        if not name.startswith("_"):
            tool = getattr(tools, name)
            server.add_tool(tool, description=getdoc(tool), structured_output=False)
    return server
