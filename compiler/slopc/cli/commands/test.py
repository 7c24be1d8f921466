"""`slopc test`."""

import argparse
import re
from typing import Any

from slop_runtime.base.errors import RunError
from slop_runtime.base.requests import CallNext, Request
from slop_runtime.base.result import Expectation, Result
from slop_runtime.cli import flags, streams
from slop_runtime.cli.command import FAILURE, SUCCESS, UsageError
from slop_runtime.cli.host_options import host_options
from slop_runtime.cli.inputs import json_or_text, read_input
from slop_runtime.cli.reporting import Reporter
from slop_runtime.cli.running import run_options
from slop_runtime.cli.summary import result_json
from slop_runtime.llm.backends import Mock
from slop_runtime.spec.flows import HUMAN
from slop_runtime.spec.options import RunOptions
from slopc import ir
from slopc.cli import sources
from slopc.cli.programs import program_of
from slopc.facts.analysis import Analysis
from slopc.source.diagnostics import Diagnostic, did_you_mean, error, with_sources
from slopc.source.ranges import Span


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources.add_source_file(parser)
    parser.add_argument(
        "--mock",
        metavar='"A=reply,B=reply"',
        action="append",
        default=[],
        help="what each agent's model replies; the others get a stock reply. Human answers each pause",
    )
    flags.add_input_flags(parser)
    flags.add_host_flags(parser)
    flags.add_limit_flags(parser)
    flags.add_progress_flags(parser)


def main(args: argparse.Namespace) -> int:
    analysis = sources.analyse(args.file, args)
    flows = (flow for e in analysis.module.entries for flow in (e.wiring, *e.imported))
    agents = {agent.name for flow in flows if flow for agent in flow.agents}
    if analysis.facts.tree.nodes(ir.Pause):
        agents.add(HUMAN)
    replies = dict(pair for given in args.mock for pair in _replies(given, agents))
    if args.llm and replies.keys() - {HUMAN}:
        raise UsageError("--mock and --llm both choose the model: give one")
    program = program_of(analysis, args.file)

    async def person(request: Request, call_next: CallNext) -> Any:
        if request.kind == "pause":
            return json_or_text(replies[HUMAN])
        return await call_next(request)

    def start(reporting: RunOptions) -> Result:
        # Only a flag can make a test spend money, never the environment.
        options = host_options(args, None if args.llm else Mock(replies))
        if HUMAN in replies:
            options["middleware"] = [person]
        return program.run(read_input(args), **options | run_options(args) | reporting)

    args.quiet = args.quiet or not (args.debug or args.llm)
    reporter = Reporter(args, prints_outputs=False)
    try:
        result = reporter.follow(start)
    except UsageError:
        raise
    except RunError as failure:
        return reporter.failed(failure, passed=False)
    return _report(result, analysis, args)


def _replies(given: str, agents: set[str]) -> list[tuple[str, str]]:
    """A reply may hold commas. One ends it only before `Agent:`, or any `name=`."""
    names = "".join(f"{re.escape(name)}\\s*:|" for name in agents)
    pairs = []
    for entry in re.split(rf",(?=\s*(?:{names}\w+\s*=))", given):
        found = re.fullmatch(r"\s*(\w+)\s*[=:](.*)", entry, re.DOTALL)
        if found is None:
            raise UsageError(f"--mock: `{entry}` is not of the form Agent=reply")
        name, reply = found.groups()
        hint = did_you_mean(name, agents)
        if name in agents:
            pairs.append((name, reply))
        elif pairs and not hint:
            agent, begun = pairs.pop()
            pairs.append((agent, f"{begun},{entry}"))
        else:
            known = hint or f"the agents are: {', '.join(sorted(agents)) or 'none'}"
            raise UsageError(f"--mock: there is no agent `{name}`; {known}")
    return [(name, reply.strip()) for name, reply in pairs]


def _failure(expectation: Expectation, file: str) -> Diagnostic:
    span = Span(file, expectation.line or 1, expectation.column or 1)
    return error("E407", f"this expectation failed: {expectation.text}", span)


def _report(result: Result, analysis: Analysis, args: argparse.Namespace) -> int:
    failed = [_failure(e, args.file) for e in result.expectations if not e.passed]
    failed = with_sources(failed, analysis.context.sources)
    passed = not failed and result.status not in ("cancelled", "paused")
    if args.json:
        diagnostics = [each.as_json() for each in failed]
        streams.write_json(
            {**result_json(result), "passed": passed, "diagnostics": diagnostics}
        )
    else:
        for expectation in result.expectations:
            mark = "pass" if expectation.passed else "FAIL"
            streams.write(f"{mark}  expect {expectation.text}\n")
        for diagnostic in failed:
            streams.tell(str(diagnostic))
        good = len(result.expectations) - len(failed)
        streams.write(f"{good} passed, {len(failed)} failed ({result.status})\n")
    return SUCCESS if passed else FAILURE
