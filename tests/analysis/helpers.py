"""Programs that say on each offending line what the checker must find there."""

import re
import textwrap

from slopc.analysis.check import check
from slopc.pipeline import analyse

_EXPECTED = re.compile(r"(?:#|--) ([A-Z]\d{3}.*)")


def analysed(source, suffix=".slop", **settings):
    return analyse(textwrap.dedent(source).lstrip("\n"), f"agent{suffix}", **settings)


def assert_findings(source, suffix=".slop", **host):
    """`# K301 words; K302` expects those codes, and the words in the message or hint."""
    expected = [
        (number, *each.strip().partition(" ")[::2])
        for number, line in enumerate(source.lstrip("\n").split("\n"), 1)
        for found in _EXPECTED.findall(line)
        for each in found.split(";")
    ]
    findings = check(analysed(source, suffix), **host)
    shown = "\n".join(map(str, findings))
    assert [(f.line, f.code) for f in findings] == [e[:2] for e in expected], shown
    for finding, (_, _, words) in zip(findings, expected):
        assert words in f"{finding.message} {finding.hint}", finding
