"""`slopc plan`."""

import argparse
from contextlib import suppress
from math import inf
from typing import Any, NamedTuple, Self

from slop_runtime.cli import streams
from slop_runtime.cli.command import FAILURE, SUCCESS, add_report_flags
from slop_runtime.cli.flags import whole_number
from slopc.analysis.plan import ASSUMPTIONS, PlanReport, Pricing, plan
from slopc.analysis.policy import Policy, violations
from slopc.cli import problems, projects, sources
from slopc.cli.findings import ProgramChecker, add_checker_flags
from slopc.facts.analysis import Analysis
from slopc.project import find_project
from slopc.source.diagnostics import CompileError, Diagnostic, did_you_mean


def add_arguments(parser: argparse.ArgumentParser) -> None:
    projects.add_paths(parser)
    add_checker_flags(parser)
    add_report_flags(parser)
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
    project = find_project()
    files = projects.files_to_read(args, project)
    is_one = files == args.paths[:1] and len(args.paths) == 1
    analyses: dict[str, Analysis] = {}
    found: list[Diagnostic] = []
    checker = ProgramChecker(args) if args.strict else None
    for file in files:
        try:
            analysis = sources.analyse(file, args)
            if checker:
                checker.warn_or_stop(analysis)
            analyses[file] = analysis
        except CompileError as error:
            if is_one:
                raise
            found += error.diagnostics
    plans = [
        _Planned.of(file, analyses[file], projects.policy_for(file, project), args)
        for file in (files if is_one else projects.without_libraries(analyses))
    ]
    found += (each for planned in plans for each in planned.findings)
    found = list(dict.fromkeys(found + projects.idle_entries(project, analyses, args)))
    _warn_of_mistyped_ceilings(plans, args)
    if args.json:
        _write_json(plans, found, is_one)
    else:
        texts = (p.text if is_one else f"{p.file}\n{p.text}" for p in plans)
        streams.write("\n".join(texts))
        problems.show(found)
        for planned in plans:
            for sentence in planned.over_flags:
                streams.tell(f"{planned.file}: error: {sentence}")
    fails = problems.errors_in(found) or any(each.over_flags for each in plans)
    return FAILURE if fails else SUCCESS


class _Planned(NamedTuple):
    file: str
    report: PlanReport
    over_flags: list[str]
    """The ceilings of the command line that it may pass."""
    findings: list[Diagnostic]

    @classmethod
    def of(
        cls, file: str, analysis: Analysis, policy: Policy, args: argparse.Namespace
    ) -> Self:
        pricing = Pricing(
            args.default_model or policy.pricing.default_model,
            {**policy.pricing.prices, **dict(args.price)},
            {**policy.pricing.assume, **dict(args.assume)},
        )
        report = plan(analysis, pricing)
        over = report.violations(
            args.max_llm_calls, dict(args.max_service_calls), args.max_cost
        )
        return cls(file, report, over, violations(analysis, policy, report))

    @property
    def text(self) -> str:
        return str(self.report).rstrip("\n") + "\n"

    @property
    def sentences(self) -> list[str]:
        placed = (
            f"{f.span.file}:{f.line}: {f.as_json()['message']}" for f in self.findings
        )
        return [*self.over_flags, *placed]

    def as_json(self) -> dict[str, Any]:
        return {**self.report.as_json(), "violations": self.sentences}


def _write_json(plans: list[_Planned], found: list[Diagnostic], is_one: bool) -> None:
    whole = (
        plans[0].as_json()
        if is_one
        else {
            "plans": [{"file": each.file, **each.as_json()} for each in plans],
            "violations": [sentence for each in plans for sentence in each.sentences],
        }
    )
    if found or not is_one:
        whole["diagnostics"] = [each.as_json() for each in found]
    streams.write_json(whole)


def _warn_of_mistyped_ceilings(plans: list[_Planned], args: argparse.Namespace) -> None:
    """One would pass for ever."""
    bounds = [each.report.plan for each in plans]
    called = {name for b in bounds for name in (*b.service_calls, *b.overridable_calls)}
    for name, _ in args.max_service_calls:
        if name not in called and (hint := did_you_mean(name, called)):
            where = "".join(f"{path}: " for path in args.paths[:1])
            streams.tell(f"{where}warning: nothing calls `{name}`; {hint}")
