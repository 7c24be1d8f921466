"""What a reviewer needs to know of a project at one moment."""

import argparse
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import PurePath
from typing import Any

from slopc.analysis.plan import PlanReport, plan
from slopc.analysis.policy import violations
from slopc.cli import projects, sources
from slopc.facts.analysis import Analysis
from slopc.project import Project
from slopc.source.diagnostics import CompileError, Diagnostic
from slopc.source.files import file_loader

LEAST_LIKENESS = 0.5
"""Of a removed and an added file that count as one, renamed."""
Row = tuple[str, str]
"""What it is about, and for some a name of the user's."""


@dataclass
class Agent:
    text: str
    used: dict[str, str] = field(default_factory=dict)
    """The text of each file that it uses."""
    rows: dict[Row, str | list[str]] = field(default_factory=dict)
    """Empty if it does not compile. A figure, or a list of the user's names."""
    findings: list[Diagnostic] = field(default_factory=list)


@dataclass
class Survey:
    agents: dict[str, Agent]
    settings: dict[str, str | list[str]]
    """Each key of `[tool.slopc]`, by its whole name."""
    findings: list[Diagnostic]
    """About the project's file."""


def survey(project: Project | None, args: argparse.Namespace) -> Survey:
    """Of the current folder. A path that is not there holds no agents."""
    paths = args.paths or (project.sources if project else [os.curdir])
    analyses: dict[str, Analysis] = {}
    agents: dict[str, Agent] = {}
    for file in projects.files_at([path for path in paths if os.path.exists(path)]):
        try:
            analyses[file] = sources.analyse(file, args)
        except CompileError as error:
            agents[_name(file)] = Agent(_text(file), findings=error.diagnostics)
    for file in projects.without_libraries(analyses):
        analysis, policy = analyses[file], projects.policy_for(file, project)
        used = {_name(path): text for path, text in analysis.context.sources.items()}
        report = plan(analysis, policy.pricing)
        rows, found = dict(_rows(report)), violations(analysis, policy, report)
        agents[_name(file)] = Agent(used.pop(_name(file)), used, rows, found)
    settings = dict(_settings(project.table)) if project else {}
    idle = projects.idle_entries(project, analyses, args)
    return Survey(dict(sorted(agents.items())), settings, idle)


def _name(path: str) -> str:
    return PurePath(os.path.normpath(path)).as_posix()


def _text(file: str) -> str:
    try:
        return file_loader(file) or ""
    except CompileError:
        return ""


def _count(number: int | None) -> str:
    return "no bound" if number is None else f"{number:,}"


def _rows(report: PlanReport) -> Iterator[tuple[Row, str | list[str]]]:
    bounds = report.plan
    yield ("Cost", ""), report.shown_cost
    yield ("Model requests", ""), _count(bounds.llm_requests)
    yield ("Input tokens", ""), _count(report.input_tokens)
    yield ("Output tokens", ""), _count(bounds.output_tokens)
    yield ("Questions to a person", ""), _count(bounds.pauses)
    for about, counts in (
        ("Requests to", bounds.models),
        ("Calls of", bounds.service_calls),
        ("Calls, if the host has it, of", bounds.overridable_calls),
    ):
        yield from (((about, name), _count(n)) for name, n in counts.items())
    if bounds.tools:
        yield ("Tools offered to a model", ""), list(bounds.tools)
    yield from ((("Memory bank", bank), use) for bank, use in bounds.memory.items())
    for argument, names in report.data_flows.items():
        yield ("Who writes", argument), names or "the program"


def _settings(
    table: Mapping[str, Any], prefix: str = ""
) -> Iterator[tuple[str, str | list[str]]]:
    for key, value in table.items():
        name = prefix + (key if key.replace("-", "_").isidentifier() else f'"{key}"')
        if isinstance(value, dict) and value:
            yield from _settings(value, f"{name}.")
        elif isinstance(value, list) and value and all(type(v) is str for v in value):
            yield name, sorted(value)
        else:
            yield name, [json.dumps(value, ensure_ascii=False)]


def renames(before: Survey, after: Survey) -> dict[str, str]:
    """The old name of each agent that has a new one."""
    gone = [name for name in before.agents if name not in after.agents]
    new = [name for name in after.agents if name not in before.agents]

    def likeness(old: str, name: str) -> float:
        was, now = before.agents[old].text, after.agents[name].text
        return SequenceMatcher(None, was.split(), now.split()).ratio()

    found: dict[str, str] = {}
    pairs = sorted((-likeness(old, name), old, name) for old in gone for name in new)
    for score, old, name in pairs:
        is_free = name not in found and old not in found.values()
        if is_free and -score >= LEAST_LIKENESS:
            found[name] = old
    return found
