"""What a person waits for: the editor's check, and `--diff` before a commit."""

import os
import sys
import tempfile
from itertools import count
from pathlib import Path
from unittest.mock import patch

import black
from timing import process, race_for_processor

import slopc
from slopc.analysis.check import check
from slopc.pipeline import analyse

TEN_LINES = """\
found@ = []
for turn@ in range(8):
    choice@ = llm.call(prompt: "Part @ of {input.goal}: {found@}", schema: {kind: enum(look, finish), terms@: string})
    if choice@.kind == "finish":
        emit(verdict: choice@.terms@)
        break
    books@ = library.find(choice@.terms@, most: 3)
    titles@ = books@ | filter(b -> b.year > @) | map(b -> b.title)
    found@.append(titles@)
emit(turns: len(found@))
"""
_serials = count()


def new_script(lines):
    return "".join(
        TEN_LINES.replace("@", str(next(_serials))) for _ in range(lines // 10)
    )


def rows():
    module = slopc.compile_source(new_script(300))
    ours, theirs = race_for_processor(
        lambda: check(analyse(new_script(300), "agent.slop")),
        lambda: black.format_str(module, mode=black.Mode()),
    )
    yield "checking 300 lines / black on their module", ours / theirs, "<=", 0.5
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, SLOPC_HOME=folder),
    ):
        for number in range(100):
            Path(folder, f"agent{number}.slop").write_text(new_script(50))
        build = (sys.executable, "-m", "slopc", ".", "-o", "out")
        (first,) = race_for_processor(process(*build, cwd=folder), rounds=1)
        (again,) = race_for_processor(process(*build, "--diff", cwd=folder), rounds=3)
    yield "--diff on 100 unchanged files / their first build", again / first, "<=", 0.05
