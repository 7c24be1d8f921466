"""The TextMate grammars, through `vscode-textmate`. Needs `npm install` in the extension."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from slopc import pipeline
from slopc.slang.parser import parse
from slopc.slop.scanner import scan
from slopc.slop.syntax import Source

ROOT = Path(__file__).parents[2]
EXTENSION = ROOT / "editors" / "vscode"
SAMPLES = {
    "slop": 'x = "a {row.if + 1} \\{b} {{c}} {d: 1} # e"\ny = 1m30s # "f\nz = """\n"g"\n"""',
    "slang": 'set x = a.commit -- "b\nstake f("c -- d") -> @out, @Next',
}
pytestmark = pytest.mark.skipif(
    not shutil.which("node") or not (EXTENSION / "node_modules").is_dir(),
    reason="needs Node, and `npm install` in editors/vscode",
)


def texts(language):
    goldens = sorted((ROOT / "golden").glob(f"*.{language}"))
    keywords = "\n".join(pipeline.front_end(f"a.{language}").KEYWORDS)
    keywords = re.sub(r"(?m)^(role|model|tools|retry|output)$", r"\1:", keywords)
    keywords = re.sub(r"(?m)^(def|fn|match)$", r"\1 x", keywords)
    return [SAMPLES[language], keywords, *(path.read_text() for path in goldens)]


@pytest.fixture(scope="module")
def scopes():
    given = json.dumps({language: texts(language) for language in SAMPLES})
    command = ["node", EXTENSION / "test" / "scopes.js"]
    return json.loads(subprocess.check_output(command, input=given.encode()))


def pieces(tokens, *kinds):
    return [piece for piece, scope in tokens if scope.startswith(kinds)]


def test_strings_holes_and_fields(scopes):
    script, flow = scopes["slop"][0], scopes["slang"][0]
    assert pieces(script, "variable") == ["x", "row", "if", "y", "z"]
    assert pieces(script, "constant") == ["1", "\\{", "1m30s"]
    assert pieces(script, "comment") == ['# "f']
    assert '"g"' in pieces(script, "string")
    assert pieces(flow, "keyword.control", "storage") == ["set", "stake"]
    assert pieces(flow, "comment") == ['-- "b']
    assert pieces(flow, "support", "entity") == ["f", "@out", "@Next"]


@pytest.mark.parametrize("language", SAMPLES)
def test_every_keyword_is_coloured(scopes, language):
    found = pieces(scopes[language][1], "keyword", "storage", "constant.language")
    assert found == [*pipeline.front_end(f"a.{language}").KEYWORDS]


@pytest.mark.parametrize("language", SAMPLES)
def test_the_goldens_are_cut_as_the_compiler_cuts_them(scopes, language):
    for text, tokens in [*zip(texts(language), scopes[language])][2:]:
        if language == "slop":
            words, comments = scan(Source("a.slop", text, frozenset()))
            quotes = sum(
                word.text.count('"') for word in words if word.type == "STRING"
            )
        else:
            comments = parse(text, "a.slang").comments
            quotes = re.sub(r"--.*", "", text).count('"')
        written = [each.text.strip() for each in comments if each.text is not None]
        assert [
            each.lstrip("#-/").strip() for each in pieces(tokens, "comment")
        ] == written
        assert "".join(pieces(tokens, "string", "constant.char")).count('"') == quotes
        assert not re.search(r"\w", "".join(pieces(tokens, "source")))
