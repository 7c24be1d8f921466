"""Runs every fenced example in the manual, and checks its relative links.

The blocks of a page run in order, in one folder. After the language, a fence may say:

    compile-only   it needs a service, server or key, so it is compiled and not run
    file=NAME      write it to that file first; a program is also compiled to its .py

A `console` block runs its `$ slopc`, `$ git` and `$ python FILE.py` lines. Each must exit
with 0, or with N if the line ends in `# exit N`. The lines shown under a command must
appear in what it prints, in order; `...` stands for anything. A pause's id, which is
random, stands for the one that was printed last.
"""

import ast
import asyncio
import inspect
import os
import re
import shlex
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from types import ModuleType
from unittest import mock
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

import slopc
from slop_runtime import Result
from slopc.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
PAUSE_ID = re.compile(r"\b[0-9a-f]{24}(?=:\d)")


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


class Reader:
    """Works through one page, as its reader would."""

    def __init__(self):
        self.module = ModuleType("manual_page")
        self.run_id = ""

    def follow(self, info, text):
        language, *marks = info.split() or [""]
        name = next(
            (m.removeprefix("file=") for m in marks if m.startswith("file=")), None
        )
        assert all(m == "compile-only" or m.startswith("file=") for m in marks), marks
        runs = "compile-only" not in marks
        if name:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")
        if language in ("slop", "slang"):
            self.program(text, language, name, runs)
        elif language == "python":
            self.python(text, runs and not name)
        elif language == "console" and runs:
            self.console(text)

    def program(self, text, language, name, runs):
        source = name or f"example.{language}"
        code = slopc.compile_source(text, filename=source)
        if name:
            Path(name).with_suffix(".py").write_text(code, encoding="utf-8")
            sys.modules.pop(Path(name).stem, None)
        if runs:
            program = slopc.pipeline.import_code(code, "example").program
            for flow in program.flows or [None]:
                assert isinstance(program.run(llm="echo", flow=flow), Result)

    def python(self, text, runs):
        code = compile(text, "<example>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if runs:
            sys.modules[self.module.__name__] = self.module
            sys.path_importer_cache.pop(os.getcwd(), None)
            outcome = eval(code, vars(self.module))
            if inspect.iscoroutine(outcome):
                asyncio.run(outcome)

    def console(self, text):
        for step in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            line, _, shown = step.partition("\n")
            if not re.match(r"(slopc|git)\b|python \S+\.py\b", line):
                continue
            code, printed = self.command(PAUSE_ID.sub(self.run_id, line))
            self.run_id = [self.run_id, *PAUSE_ID.findall(printed)][-1]
            shown = PAUSE_ID.sub(self.run_id, shown)
            stated = re.search(r"# exits? (\d+)", line)
            assert code == (int(stated[1]) if stated else 0), f"{line}\n{printed}"
            rest = " ".join(printed.split())
            for piece in re.split(r"\n|\.\.\.", shown):
                piece = " ".join(piece.split())
                assert piece in rest, f"{line}\ndid not print: {piece}\nbut:\n{printed}"
                rest = rest[rest.index(piece) + len(piece) :]

    def command(self, line):
        words = shlex.split(line, comments=True)
        if words[0] == "slopc" and not {"|", ">", "<", "&&"} & set(words):
            with redirect_stdout(StringIO()) as printed, redirect_stderr(printed):
                return main(words[1:]), printed.getvalue()
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
        done = subprocess.run(
            line,
            shell=True,
            env={**os.environ, "PATH": path},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=120,
        )
        return done.returncode, done.stdout


@pytest.fixture
def reader(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    settings = ("SLANG_", "ANTHROPIC_", "OPENAI_", "OPENROUTER_")
    kept = {k: v for k, v in os.environ.items() if not k.startswith(settings)}
    kept |= {"GIT_CONFIG_GLOBAL": os.devnull, "EMAIL": "reader@example.com"}
    kept |= dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "Reader")
    with mock.patch.dict(
        os.environ, kept, clear=True, SLOPC_HOME=str(tmp_path / ".home")
    ):
        yield Reader()
    for file in tmp_path.glob("*.py"):
        sys.modules.pop(file.stem, None)


@each_page
def test_the_examples_work(page, reader):
    problems = []
    for token in tokens_of(page):
        if token.type == "fence":
            try:
                reader.follow(token.info, token.content)
            except Exception as problem:
                place = f"{page.name}:{token.map[0] + 1}"
                problems.append(f"{place}: {type(problem).__name__}: {problem}")
    assert not problems, "\n\n".join(problems)


@pytest.mark.parametrize(
    "info, text",
    [
        ("slop", "emit(nothing)"),
        ("slop compile-only", "emit("),
        ("slop compile-onyl", "emit(1)"),
        ("python", "assert 1 == 2"),
        ("console", "$ slopc gone.slop\n"),
        ("console", "$ slopc --version\nanother program\n"),
    ],
)
def test_a_wrong_example_is_noticed(reader, info, text):
    with pytest.raises(Exception, match=r"nothing|example.slop|onyl|slopc|^$"):
        reader.follow(info, text)


def anchors_of(page):
    tokens = tokens_of(page)
    headings = (
        title.content
        for mark, title in zip(tokens, tokens[1:])
        if mark.type == "heading_open"
    )
    return {
        re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in headings
    }


@each_page
def test_relative_links_lead_somewhere(page):
    broken = []
    for token in tokens_of(page):
        for child in token.children or ():
            link = child.attrGet("href") or child.attrGet("src")
            if not link or (parts := urlsplit(link)).scheme:
                continue
            target = page.parent / unquote(parts.path) if parts.path else page
            if not target.exists():
                broken.append(link)
            elif parts.fragment and target.suffix == ".md":
                if unquote(parts.fragment) not in anchors_of(target):
                    broken.append(link)
    assert not broken
