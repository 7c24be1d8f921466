"""Runs the checker with what the flags say about the host."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from slop_runtime.cli import streams
from slop_runtime.cli.flags import add_service_flags
from slop_runtime.spec.options import RunOptions
from slopc.cli.problems import errors_in
from slopc.source.diagnostics import CompileError, Diagnostic

if TYPE_CHECKING:  # A build from the cache loads none of the compiler.
    from slopc.facts.analysis import Analysis


def add_checker_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("checking")
    add_strict_flag(group)
    add_service_flags(group)
    add_global_flag(group)


def add_global_flag(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--global",
        dest="globals",
        metavar="NAME",
        type=lambda word: word.partition("=")[::2],
        action="append",
        help="a name that the host supplies",
    )


def add_strict_flag(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--strict",
        action="store_true",
        help="make warnings and unproven termination errors",
    )


def described_host(args: argparse.Namespace) -> RunOptions:
    """What `--services` defines. An MCP config may need the variables of `.env` too."""
    if not (args.services or args.mcp_config):
        return {}
    from slop_runtime.cli.host_options import services_options
    from slop_runtime.cli.model_choice import load_env_file

    load_env_file()
    with streams.stdout_reserved(True):
        return services_options(args.services)


class ProgramChecker:
    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._host = described_host(args)

    def check(self, analysis: Analysis) -> list[Diagnostic]:
        from slopc.analysis.check import check

        named = {name: None for name, _ in self._args.globals or ()}
        return check(
            analysis,
            services=self._host.get("services"),
            mcp_config=self._args.mcp_config,
            globals={**(self._host.get("globals") or {}), **named},
            models=self._host.get("models"),
            strict=self._args.strict,
        )

    def for_a_build(self, analysis: Analysis) -> list[Diagnostic]:
        """The errors that stop it, which takes `--strict`, or else what to warn of."""
        found = self.check(analysis)
        if self._args.strict and (errors := errors_in(found)):
            return errors
        return [each.regraded("error", "warning") for each in found]

    def warn_or_stop(self, analysis: Analysis) -> list[Diagnostic]:
        found = self.for_a_build(analysis)
        if errors_in(found):
            raise CompileError(found)
        return found
