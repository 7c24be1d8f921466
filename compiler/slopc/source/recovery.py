"""Reading on past errors: each faulty statement is replaced, and the file is read again.

So a clean file pays nothing, and one way serves every stage of a front end.
"""

from collections.abc import Callable
from typing import TypeVar

from slopc.source.context import Context
from slopc.source.diagnostics import CompileError, Diagnostic, with_sources
from slopc.source.repairs import Repair

T = TypeVar("T")
Repairer = Callable[[str, Diagnostic], Repair | None]
MAX_REPAIRS = 50
MAX_CHARACTERS_REREAD = 300_000
"""Beyond one more reading, which a file of any size gets."""
_FINAL = ("C1", "F1", "S107", "L103")
"""Codes of files that cannot be read or are past the size limits."""


def read_past_errors(
    lower: Callable[[str], T], filename: str, context: Context, repairer: Repairer
) -> T:
    """What `lower` makes of the file's text. The errors go to `context.errors`.

    They are raised only if no repair gets that far.
    """
    written: dict[str, str] = {}
    repaired: dict[str, str] = {}
    load, sources = context.loader, context.sources

    def mend(error: Diagnostic) -> Repair | None:
        file = error.span.file
        if len(context.repairs) >= MAX_REPAIRS or error.code.startswith(_FINAL):
            return None
        repair = repairer(repaired.get(file, sources.get(file, "")), error)
        if repair is not None:
            written[file], repaired[file] = sources[file], repair.text
            context.repairs.append(repair)
        return repair

    context.loader = lambda path: repaired[path] if path in repaired else load(path)
    allowance = MAX_CHARACTERS_REREAD
    try:
        while True:
            try:
                return lower(repaired.get(filename, sources[filename]))
            except CompileError as failure:
                sources.update(written)
                errors = with_sources(dict.fromkeys(failure.diagnostics), sources)
            real = set(context.without_echoes(errors)).difference(context.errors)
            repairs = [mend(each) for each in errors]
            found = (r and r.cause or e for e, r in zip(errors, repairs) if e in real)
            context.errors += with_sources(found, sources)
            context.errors.sort(
                key=lambda each: (each.span.file != filename, each.span)
            )
            if not any(repairs) or allowance < 0:
                raise CompileError(context.errors)
            allowance -= sum(map(len, sources.values()))
            context.findings.clear()
    finally:
        context.loader = load
        sources.update(written)
