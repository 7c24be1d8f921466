"""`slopc interface`."""

import argparse
import os
from typing import Any

from slop_runtime.base import parts
from slop_runtime.cli import streams
from slop_runtime.cli.command import FAILURE, SUCCESS, CommandError, UsageError
from slop_runtime.cli.flags import add_service_flags
from slopc.analysis.interface import HEADER, interface
from slopc.cli import generated_files
from slopc.cli.findings import described_host
from slopc.source.diagnostics import did_you_mean


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_service_flags(parser)
    parser.add_argument(
        "--only",
        metavar="NAME",
        action="append",
        help="declare this service, server or global (default: all of them)",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE.slop",
        help="the file to write (default: standard output)",
    )
    parser.add_argument(
        "--diff",
        action="store_true",
        help="write nothing; show how the file differs from the host, and exit 1 if it does",
    )
    parser.set_defaults(json=False)


def main(args: argparse.Namespace) -> int:
    out = None if args.output in ("", "-") else args.output
    if not (args.services or args.mcp_config):
        raise UsageError("name the host with --services FILE.py or --mcp-config FILE")
    if args.diff and out is None:
        raise UsageError("--diff needs -o, to have a file to compare with")
    text = _declarations(args)
    if out is None:
        streams.write_file_text(text)
    elif generated_files.is_current(out, text):
        pass
    elif args.diff:
        exists = os.path.isfile(out)
        diff = generated_files.difference(out, text, "the host now") if exists else ""
        state = "stale" if exists else "missing"
        streams.write(f"{out}: {state}: run this again without --diff\n{diff}")
        return FAILURE
    else:
        generated_files.refuse_foreign(out, HEADER)
        generated_files.write(out, text)
    return SUCCESS


def _declarations(args: argparse.Namespace) -> str:
    host = described_host(args)
    services, globals = host.get("services") or {}, host.get("globals") or {}
    servers = parts.servers_for(args.mcp_config).names if args.mcp_config else set()
    known = {*services, *globals, *servers}
    wanted = set(args.only or known)
    for name in sorted(wanted - known):
        hint = did_you_mean(name, known)
        raise UsageError(f"the host has no `{name}`" + (f": {hint}" if hint else ""))
    if not wanted:
        raise CommandError("the host has no services, so there is nothing to declare")

    def chosen(given: Any) -> dict[str, Any]:
        return {name: given[name] for name in given if name in wanted}

    started = wanted.intersection(servers).difference(services)
    tools = parts.describe_servers(args.mcp_config, started) if started else {}
    found = interface(chosen(services), chosen(globals), tools)
    for sentence in found.left_out:
        streams.tell(f"warning: {sentence}")
    return found.text
