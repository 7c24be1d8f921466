"""Finds what is probably wrong with a program that compiles."""

from collections.abc import Iterable, Mapping
from typing import Any

from slopc.analysis.check import (
    arguments,
    decimals,
    division,
    drift,
    enums,
    fields,
    formats,
    holes,
    keys,
    loops,
    lost,
    model_names,
    names,
    operations,
    ordering,
    races,
    services,
    swaps,
    truth,
    unset,
    values,
)
from slopc.analysis.check.host import Describe, Host
from slopc.analysis.check.ignores import without_ignored
from slopc.analysis.check.program import Program
from slopc.facts.analysis import Analysis
from slopc.source.deep_stack import on_deep_stack
from slopc.source.diagnostics import Diagnostic, with_sources

__all__ = ["check", "race_warnings"]

_RULES = (
    loops.findings,
    names.findings,
    unset.findings,
    fields.findings,
    keys.findings,
    enums.findings,
    arguments.findings,
    services.findings,
    operations.findings,
    decimals.findings,
    drift.findings,
    truth.findings,
    division.findings,
    formats.findings,
    holes.findings,
    swaps.findings,
    model_names.findings,
    lost.findings,
    ordering.findings,
    values.findings,
)


def check(
    analysis: Analysis,
    *,
    services: Mapping[str, Any] | None = None,
    mcp_config: Any = None,
    globals: Iterable[str] = (),
    models: Mapping[str, Any] | None = None,
    strict: bool = False,
    describe: Describe | None = None,
) -> list[Diagnostic]:
    """Every finding, in source order. With `strict`, each warning is an error.

    `globals` holds names, or maps them to values, whose signatures are then checked too.
    `models` is the host's table of models. `describe` stands in for starting the servers
    of `mcp_config`. A server that cannot be reached is a `RunError`.
    """
    host = Host(services or {}, globals, analysis.module.declared, models or {})
    host.ask_servers(analysis, mcp_config, describe)

    def work() -> list[Diagnostic]:
        program = Program(analysis, host)
        found = list(names.of_front_end(program, analysis.findings))
        found += races.findings(analysis)
        found += (finding for rule in _RULES for finding in rule(program))
        return analysis.context.errors + analysis.context.without_echoes(found)

    found = _for_reading(on_deep_stack(work), analysis)
    return [each.regraded("warning", "error") for each in found] if strict else found


def race_warnings(analysis: Analysis) -> list[Diagnostic]:
    """The findings that a run would not reveal, since it ends well with a wrong value."""
    return _for_reading(on_deep_stack(lambda: list(races.findings(analysis))), analysis)


def _for_reading(found: list[Diagnostic], analysis: Analysis) -> list[Diagnostic]:
    main = analysis.module.filename
    found.sort(key=lambda f: (f.span.file != main, f.span, f.code))
    # The passes copy some nodes, and one line may hold the same mistake twice.
    firsts: dict[object, Diagnostic] = {}
    for each in found:
        firsts.setdefault((each.span.file, each.line, each.code, each.message), each)
    kept = without_ignored(firsts.values(), analysis.facts.tree)
    return with_sources(kept, analysis.context.sources)
