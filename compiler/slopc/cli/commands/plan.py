"""`slopc plan`."""

import argparse

from slop_runtime.cli import streams
from slop_runtime.cli.command import FAILURE, SUCCESS
from slop_runtime.cli.flags import whole_number
from slopc.cli.views import add_view_arguments, analysis_to_show
from slopc.source.diagnostics import did_you_mean


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_view_arguments(parser)
    parser.add_argument(
        "--max-llm-calls",
        metavar="N",
        type=whole_number,
        help="exit 1 if the worst case, with retries and repairs, is above N",
    )
    parser.add_argument(
        "--max-service-calls",
        metavar="SERVICE.METHOD=N",
        type=_ceiling,
        action="append",
        default=[],
        help="exit 1 if that method can be called more than N times",
    )


def _ceiling(word: str) -> tuple[str, int]:
    name, _, number = word.rpartition("=")
    if not name.strip():
        raise argparse.ArgumentTypeError(
            f"`{word}` is not of the form SERVICE.METHOD=N"
        )
    return name.strip(), whole_number(number)


def main(args: argparse.Namespace) -> int:
    from slopc.analysis.plan import plan

    report = plan(analysis_to_show(args))
    violations = report.violations(args.max_llm_calls, dict(args.max_service_calls))
    called = {*report.plan.service_calls, *report.plan.overridable_calls}
    for name, _ in args.max_service_calls:
        # A mistyped ceiling would pass for ever.
        if name not in called and (hint := did_you_mean(name, called)):
            streams.tell(f"{args.file}: warning: nothing calls `{name}`; {hint}")
    if args.json:
        streams.write_json({**report.as_json(), "violations": violations})
    else:
        streams.write(str(report).rstrip("\n") + "\n")
        for violation in violations:
            streams.tell(f"{args.file}: error: {violation}")
    return FAILURE if violations else SUCCESS
