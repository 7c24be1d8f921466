"""Shows the compiler's diagnostics."""

from collections.abc import Iterable

from slop_runtime.cli import streams
from slopc.source.diagnostics import CompileError, Diagnostic


def show(diagnostics: Iterable[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        streams.tell(str(diagnostic))


def errors_in(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return [found for found in diagnostics if found.severity == "error"]


def diagnostics_json(diagnostics: list[Diagnostic]) -> dict[str, object]:
    """All of them, and the first error, if any, where every command puts its error."""
    errors = errors_in(diagnostics)
    first = {"error": errors[0].as_json()} if errors else {}
    return {**first, "diagnostics": [found.as_json() for found in diagnostics]}


def show_compile_error(error: CompileError, as_json: bool) -> None:
    if as_json:
        streams.write_json(diagnostics_json(error.diagnostics))
    else:
        show(error.diagnostics)
