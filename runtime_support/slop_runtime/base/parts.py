"""The only way down the list of folders: parts that load when first used.

Write `parts.Name` where it is used, since `from ... import Name` would load it at once.
A new part needs a row in `HOMES`, and an import that gives its type.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from slop_runtime.builtins import callbacks as callbacks
    from slop_runtime.builtins import groups as groups
    from slop_runtime.cli import run_as_script as run_as_script
    from slop_runtime.core import approvals as approvals
    from slop_runtime.core.run import Run as Run
    from slop_runtime.layers.declared import Declarations as Declarations
    from slop_runtime.layers.mcp.client import McpServers as McpServers
    from slop_runtime.layers.mcp.client import describe_servers as describe_servers
    from slop_runtime.layers.mcp.client import servers_for as servers_for
    from slop_runtime.layers.tool_listing import list_tools as list_tools
    from slop_runtime.llm import streams as streams
    from slop_runtime.llm.agent_loop import Models as Models
    from slop_runtime.llm.agent_loop import Tools as Tools
    from slop_runtime.llm.calls import ModelCalls as ModelCalls
    from slop_runtime.llm.handler import ModelHandler as ModelHandler
    from slop_runtime.llm.tool_specs import typed_arguments as typed_arguments
    from slop_runtime.program import Program as Program
    from slop_runtime.schemas.checker import Checker as Checker
    from slop_runtime.schemas.checker import checker_for as checker_for
    from slop_runtime.schemas.checker import json_checker as json_checker
    from slop_runtime.temporal.commands import run_remote as run_remote

HOMES = {
    "Run": "core.run",
    "approvals": "core.approvals",
    "Checker": "schemas.checker",
    "checker_for": "schemas.checker",
    "json_checker": "schemas.checker",
    "groups": "builtins.groups",
    "callbacks": "builtins.callbacks",
    "streams": "llm.streams",
    "ModelCalls": "llm.calls",
    "Models": "llm.agent_loop",
    "Tools": "llm.agent_loop",
    "list_tools": "layers.tool_listing",
    "typed_arguments": "llm.tool_specs",
    "ModelHandler": "llm.handler",
    "Declarations": "layers.declared",
    "McpServers": "layers.mcp.client",
    "describe_servers": "layers.mcp.client",
    "servers_for": "layers.mcp.client",
    "Program": "program",
    "run_as_script": "cli",
    "run_remote": "temporal.commands",
    # These are `slop_runtime`'s own names, and have their types there.
    "Constraint": "schemas",
    "read_journal": "layers.journal.reading",
    "Guard": "llm.guards",
    "ascii_only": "llm.guards",
    "english_only": "llm.guards",
    "max_length": "llm.guards",
    "no_emoji": "llm.guards",
    "no_markdown": "llm.guards",
    "no_preamble": "llm.guards",
    "connect_mcp": "layers.mcp.shared",
    "attachment": "llm.attachments",
    "LLMReply": "llm.messages",
    "LLMRequest": "llm.messages",
    "Verbs": "verbs",
    "testing": "testing",
}
"""The module that holds each part. A part with its module's name is that module."""

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = import_module(f"slop_runtime.{HOMES[name]}")
        is_module = home.__name__.endswith(f".{name}")
        part = globals()[name] = home if is_module else getattr(home, name)
        return part
