"""The flags of a run, in groups that the commands pick from."""

import argparse
import math
from collections.abc import Collection
from dataclasses import fields
from typing import Any

from slop_runtime.base.limits import Limits
from slop_runtime.cli.command import add_report_flags
from slop_runtime.spec.backends import BACKENDS
from slop_runtime.spec.options import RunOptions

_LIMIT_HELP = {
    "iterations": "loop rounds, callbacks and recursive calls",
    "llm_calls": "model calls, retries and repairs included",
    "service_calls": "calls to services and tools",
    "tokens": "tokens, in and out",
    "cost": "model cost in US dollars",
    "seconds": "time for the whole run",
    "depth": "recursion depth",
    "value_size": "characters or elements in one value",
}


def whole_number(word: str) -> int:
    try:
        number = int(word)
    except ValueError:
        number = -1
    if number < 0:
        raise argparse.ArgumentTypeError(f"`{word}` is not a whole number, 0 or more")
    return number


def name_and_value(word: str) -> tuple[str, str]:
    name, equals, value = word.partition("=")
    if not (equals and name.strip()):
        raise argparse.ArgumentTypeError(f"`{word}` is not of the form NAME=VALUE")
    return name.strip(), value


def above_zero(word: str) -> int:
    if number := whole_number(word):
        return number
    raise argparse.ArgumentTypeError("it must be at least 1")


def _count_limit(word: str) -> int | None:
    return None if word.lower() == "none" else whole_number(word)


def _amount_limit(word: str) -> float | None:
    if word.lower() == "none":
        return None
    try:
        if 0 <= (amount := float(word)) < math.inf:
            return amount
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"`{word}` is not a number, 0 or more")


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    add_input_flags(parser)
    add_host_flags(parser)
    add_limit_flags(parser)
    group = parser.add_argument_group("running")
    group.add_argument(
        "--dry", action="store_true", help="list the calls that would be made"
    )
    group.add_argument(
        "--journal", metavar="FILE", help="record the run, to resume or replay it"
    )
    add_temporal_flag(group, "run on a Temporal worker, and wait")
    add_progress_flags(parser)


def add_temporal_flag(
    group: argparse._ActionsContainer, purpose: str, required: bool = False
) -> None:
    group.add_argument("--temporal", metavar="ADDRESS", help=purpose, required=required)


def add_reworded_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reworded",
        action="store_true",
        help="keep the replies to model calls whose wording, model or settings changed",
    )


def add_progress_flags(parser: argparse.ArgumentParser) -> None:
    group = add_report_flags(parser)
    group.add_argument(
        "-q", "--quiet", action="store_true", help="show no progress and no summary"
    )


def add_input_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("input")
    group.add_argument(
        "--input",
        metavar="JSON|@FILE|-",
        help="the input: JSON, a file of JSON, or - for standard input",
    )
    group.add_argument(
        "--param",
        metavar="NAME=VALUE",
        type=name_and_value,
        action="append",
        help="one field of the input, such as a flow's parameter: JSON, else text",
    )
    group.add_argument("--flow", metavar="NAME", help="which of a file's flows to run")


def add_model_flags(
    parser: argparse.ArgumentParser,
    backends: Collection[str] = BACKENDS,
    about_them: str = "offline",
) -> None:
    group = parser.add_argument_group("model")
    group.add_argument(
        "--llm",
        "--adapter",
        metavar="NAME",
        type=str.lower,
        choices=backends,
        help=f"{', '.join(backends)} ({about_them})",
    )
    group.add_argument("--model", metavar="NAME", help="for calls that name no model")
    group.add_argument("--base-url", metavar="URL", help="another server of that kind")
    group.add_argument(
        "--api-key", metavar="KEY", help="better kept in the environment or ./.env"
    )


def add_host_flags(parser: argparse.ArgumentParser) -> None:
    add_model_flags(parser)
    group = parser.add_argument_group("host")
    add_service_flags(group)
    for flag, users in (("--tools", "tools"), ("--deliverers", "`deliver` handlers")):
        group.add_argument(
            flag, metavar="FILE.py", help=f"its public functions are the {users}"
        )
    group.add_argument(
        "--global",
        dest="globals",
        metavar="NAME=VALUE",
        type=name_and_value,
        action="append",
        help="a value for a name that the program leaves unbound: JSON, else text",
    )
    group.add_argument(
        "--concurrency",
        metavar="N",
        type=above_zero,
        help="the most requests in flight at once",
    )
    group.add_argument(
        "--trace", metavar="FILE", help="write a line of JSON for each request"
    )
    group.add_argument("--otel", action="store_true", help="make OpenTelemetry spans")


def add_service_flags(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--services", metavar="FILE.py", help="a file that defines a `services` mapping"
    )
    group.add_argument(
        "--mcp-config", metavar="FILE", help="MCP servers, as an `mcpServers` file"
    )


def add_limit_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("limits", "`none` lifts one")
    for limit in fields(Limits):
        whole = limit.name not in ("cost", "seconds")
        default = "none" if limit.default is None else f"{limit.default:,}"
        group.add_argument(
            "--max-" + limit.name.replace("_", "-"),
            metavar="N",
            type=_count_limit if whole else _amount_limit,
            default=argparse.SUPPRESS,
            help=f"{_LIMIT_HELP[limit.name]} (default: {default})",
        )


def limits_given(args: argparse.Namespace) -> dict[str, Any]:
    """The `--max-*` flags that were typed, by the names of `Limits`."""
    flags = {limit.name: f"max_{limit.name}" for limit in fields(Limits)}
    return {name: getattr(args, flag) for name, flag in flags.items() if flag in args}


def limit_options(args: argparse.Namespace) -> RunOptions:
    """What the `--max-*` flags and `--concurrency` ask of a run."""
    options: RunOptions = {}
    if limits := limits_given(args):
        options["limits"] = Limits(**limits)
    if args.concurrency:
        options["concurrency"] = args.concurrency
    return options
