"""How long the compiler takes to start, and how its time grows with a program."""

import sys
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

from libcst.metadata import MetadataWrapper, PositionProvider
from timing import process, race

import slopc
from slopc.pipeline import analyse

FOUR_LINES = """\
hits{0} = index.query("term {0}", top: {0})
for hit in hits{0} with limit(3):
    if hit.rank > {0}:
        emit(title: hit.title)
"""


def script(lines):
    return "".join(FOUR_LINES.format(number) for number in range(lines // 4))


def dispatch_table(size):
    """Each function may call any other through the table."""
    body = "    return table[job.kind](job.next) if job.next else {0}\n"
    functions = "".join(f"def f{n}(job):\n{body.format(n)}" for n in range(size))
    entries = ", ".join(f"k{n}: f{n}" for n in range(size))
    return f"{functions}table = {{{entries}}}\nemit(table[input.kind](input))\n"


def render_publicly(tree, spans, opening):
    """What `codegen.rendering` does, with nothing private of libcst's."""
    found = MetadataWrapper(tree, unsafe_skip_copy=True).resolve(PositionProvider)
    above = opening.count("\n")
    places = {
        (
            at.start.line + above,
            at.start.column,
            at.end.line + above,
            at.end.column,
        ): span
        for node, span in spans.items()
        if (at := found.get(node))
    }
    return opening + tree.code, places


def compile_publicly(text):
    with patch("slopc.codegen.module.render", render_publicly):
        slopc.compile_source(text)


def rows():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "agent.slop").write_text(script(100))
        ours, floor = race(
            process(
                sys.executable,
                "-m",
                "slopc",
                "agent.slop",
                "-o",
                "agent.py",
                "--no-cache",
                cwd=folder,
            ),
            process(sys.executable, "-c", "import lark, libcst, black"),
        )
    yield "slopc on 100 lines / importing lark, libcst and black", ours / floor, "<=", 1.6
    small, large = race(
        *(partial(slopc.compile_source, script(n)) for n in (500, 5000)), rounds=3
    )
    yield "compiling 5,000 lines / 500 lines", large / small, "<=", 15
    small, large = race(
        *(partial(analyse, dispatch_table(n), "main.slop") for n in (60, 600)), rounds=3
    )
    yield "analysing a dispatch table of 600 functions / of 60", large / small, "<=", 15
    hooked, public = race(
        *(partial(job, script(100)) for job in (slopc.compile_source, compile_publicly))
    )
    yield "compiling with libcst's public positions / with ours", public / hooked, ">=", 1.2
