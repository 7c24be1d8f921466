"""`slopc mcp`."""

import argparse
import os

from slop_runtime.base.limits import Limits
from slop_runtime.cli.command import SUCCESS, CommandError, UsageError
from slop_runtime.cli.flags import (
    add_limit_flags,
    add_model_flags,
    limits_given,
    whole_number,
)
from slop_runtime.cli.model_choice import load_env_file
from slopc.mcp_server import Caps, ModelChoice, serve
from slopc.mcp_server.settings import ADAPTERS, FLOW_SECONDS, SAMPLING, SCRIPT_SECONDS

_CAP_FLAGS = {
    "memory_mb": ("--max-memory", 128, "megabytes for one call"),
    "output_characters": ("--max-output", 1000, "characters in one result"),
    "workers": ("--workers", 1, "calls that run at once"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--mcp-config", metavar="FILE", help="the MCP servers that scripts may call"
    )
    parser.add_argument(
        "--import-dir", metavar="DIR", help="allow imports, from this folder only"
    )
    parser.add_argument("--debug", action="store_true", help="show Python tracebacks")

    add_model_flags(
        parser,
        ADAPTERS,
        "default: the client's own model, else a provider whose key is set",
    )
    group = parser.add_argument_group(
        "caps",
        f"without --max-seconds, a script has {SCRIPT_SECONDS} seconds and a flow"
        f" {FLOW_SECONDS}",
    )
    for name, (flag, _, purpose) in _CAP_FLAGS.items():
        default = getattr(Caps, name)
        group.add_argument(
            flag,
            dest=name,
            metavar="N",
            type=whole_number,
            default=default,
            help=f"{purpose} (default: {default:,})",
        )
    add_limit_flags(parser)


def main(args: argparse.Namespace) -> int:
    for name, (flag, least, _) in _CAP_FLAGS.items():
        if getattr(args, name) < least:
            raise UsageError(f"{flag} must be at least {least:,}")
    limits = limits_given(args)
    if limits.get("seconds", 0) is None:
        raise UsageError("--max-seconds cannot be `none` here: give a large number")
    load_env_file()
    serve(
        mcp_config=args.mcp_config,
        import_dir=args.import_dir,
        model=_model_choice(args),
        caps=Caps(
            limits=Limits(**limits),
            **{name: getattr(args, name) for name in _CAP_FLAGS},
        ),
    )
    return SUCCESS


def _model_choice(args: argparse.Namespace) -> ModelChoice:
    llm = args.llm or os.environ.get("SLANG_ADAPTER", "").strip().lower() or None
    if llm and llm not in ADAPTERS:
        choices = ", ".join(ADAPTERS)
        raise CommandError(f"SLANG_ADAPTER is `{llm}`, which is not one of {choices}")
    if llm in (None, SAMPLING) and (args.api_key or args.base_url):
        raise UsageError("--api-key and --base-url need --llm, to name the provider")
    return ModelChoice(llm, args.model, args.base_url, args.api_key)
