"""`slopc plan`."""

import argparse
from contextlib import suppress
from math import inf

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
    parser.add_argument(
        "--max-cost",
        metavar="DOLLARS",
        type=_dollars,
        help="exit 1 if the worst case is above that, or is unknown",
    )
    parser.add_argument(
        "--default-model",
        metavar="NAME",
        help="the model to price where the source names none",
    )
    parser.add_argument(
        "--price",
        metavar="MODEL=IN,OUT",
        type=_price,
        action="append",
        default=[],
        help="dollars per million tokens, in place of the list's",
    )
    parser.add_argument(
        "--assume",
        metavar="WHAT=N",
        type=_assumption,
        action="append",
        default=[],
        help="a size that no source states: input=BYTES, tool=BYTES or attachment=TOKENS",
    )


def _dollars(word: str) -> float:
    with suppress(ValueError):
        if 0 <= (number := float(word.strip().removeprefix("$"))) < inf:
            return number
    raise argparse.ArgumentTypeError(f"`{word}` is not an amount of dollars")


def _price(word: str) -> tuple[str, tuple[float, float]]:
    name, _, numbers = word.rpartition("=")
    if not name.strip() or numbers.count(",") != 1:
        raise argparse.ArgumentTypeError(f"`{word}` is not of the form MODEL=IN,OUT")
    given, got = map(_dollars, numbers.split(","))
    return name.strip(), (given, got)


def _assumption(word: str) -> tuple[str, int]:
    from slopc.analysis.plan import ASSUMPTIONS

    name, _, number = word.partition("=")
    if name.strip() not in ASSUMPTIONS:
        forms = ", ".join(f"{each}=N" for each in ASSUMPTIONS)
        raise argparse.ArgumentTypeError(f"`{word}` is none of {forms}")
    return name.strip(), whole_number(number)


def _ceiling(word: str) -> tuple[str, int]:
    name, _, number = word.rpartition("=")
    if not name.strip():
        raise argparse.ArgumentTypeError(
            f"`{word}` is not of the form SERVICE.METHOD=N"
        )
    return name.strip(), whole_number(number)


def main(args: argparse.Namespace) -> int:
    from slopc.analysis.plan import Pricing, plan

    pricing = Pricing(args.default_model, dict(args.price), dict(args.assume))
    report = plan(analysis_to_show(args), pricing)
    violations = report.violations(
        args.max_llm_calls, dict(args.max_service_calls), args.max_cost
    )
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
