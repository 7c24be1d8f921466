"""Where a finding's suggestion applies."""

import re

from slopc.source.diagnostics import Diagnostic
from slopc.source.ranges import SourceText, Span


def place_to_fix(finding: Diagnostic, source: SourceText) -> Span | None:
    """The wrong text within the finding or, as an argument's name is, just before it."""
    if finding.suggestion is None or finding.span.file != source.file:
        return None
    span, wrong = finding.span, re.escape(finding.suggestion.wrong)
    start, end = source.offset(span), source.offset(Span(span.file, *span[3:]))
    line_start = source.text.rfind("\n", 0, start) + 1
    word = re.compile(rf"(?:(?<!\w)|(?=\W)){wrong}(?:(?!\w)|(?<=\W))", re.IGNORECASE)
    near = [*word.finditer(source.text, line_start, end)]
    before = [each for each in near if each.start() < start]
    is_label = before and source.text[before[-1].end() : start].strip() in (":", ".")
    found = before[-1:] if is_label else near[len(before) :] or before[-1:]
    return source.span(*found[0].span()) if found else None
