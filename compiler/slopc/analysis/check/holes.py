"""Braces that belong to another language in a string, but are filled as a hole."""

import re
from collections.abc import Iterator

from slopc import ir
from slopc.analysis.check.kinds import name_of, whole_span, words_in
from slopc.analysis.check.program import Program
from slopc.facts.inference import types as t
from slopc.source.diagnostics import Diagnostic, note

_LOOK_BACK = 500
_ESCAPE = re.compile(
    r"(?<![\w:])\\[pPxuNkg]$|\\[pPdswDSW]$"
    r"|\\(begin|end|text[a-z]*|emph|(sub)*section|frac|sqrt|cite|ref|label|math[a-z]+)$"
)
_SELECTION = re.compile(
    r"(\{\s*(\w+(\([^()]*\))?[\s,{}]+)*|\bfragment \w+ on )(?!return\b)\w+(\([^()]*\))?\s*$"
)
_MONEY = {
    *"amount balance budget cents charge cost credit discount dollars due fee income".split(),
    *"limit paid pay payment price profit rate refund revenue salary spend spent".split(),
    *"subtotal sum tax tip total usd value".split(),
}
_NO_MONEY = {*"dir email file home host id name path title topic url user".split()}


def findings(program: Program) -> Iterator[Diagnostic]:
    for template in program.nodes(ir.Template):
        before = ""
        if not program.text_at(template.span).startswith(("'", '"')):
            continue  # It was a call of `format`.
        for part in template.parts:
            if isinstance(part, ir.Const) and part.span == template.span:
                before = (before + str(part.value))[-_LOOK_BACK:]
                continue
            if _is_filled(program, part):
                yield from _of_hole(program, part, before)
            before += "0"


def _is_filled(program: Program, hole: ir.Expr) -> bool:
    stays = isinstance(hole, ir.HostName) and not program.host.supplies(hole.name)
    return bool(name_of(hole)) and not stays


def _of_hole(program: Program, hole: ir.Expr, before: str) -> Iterator[Diagnostic]:
    name, span = name_of(hole), whole_span(hole)
    is_word = isinstance(hole, (ir.Name, ir.HostName))
    keep = f"to keep the braces, write `\\{{{name}\\}}`"
    if before.endswith("$") and _is_no_amount(program, hole):
        message = f"`{{{name}}}` is filled as a hole, and the `$` before it stays"
        yield note("K409", message, span, f"drop the `$`; or, {keep}")
    elif is_word and (escape := _ESCAPE.search(before)):
        message = f"`{{{name}}}` is filled as a hole, so `{escape[0]}` loses its braces"
        yield note("K409", message, span, keep)
    elif is_word and _SELECTION.search(before[-200:]):
        message = f"`{{{name}}}` is filled as a hole, so the query loses this selection"
        yield note(
            "K409", message, span, f"write `{{ {name} }}`, with spaces; or, {keep}"
        )


def _is_no_amount(program: Program, hole: ir.Expr) -> bool:
    """`"${price}"` is how an amount of dollars is written."""
    name, known = name_of(hole), program.type_of(hole).without_none()
    if known.only(t.NUMBER) or words_in(name) & _MONEY:
        return False
    texts = [str(each.value) for each in program.facts.written_texts(hole)]
    if texts:
        return not any(re.match(r"[-\d.]", text) for text in texts)
    return (name.isupper() and len(name) > 1) or bool(words_in(name) & _NO_MONEY)
