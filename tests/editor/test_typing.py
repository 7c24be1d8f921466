"""Each golden file, typed from empty one token at a time."""

import re
from pathlib import Path

import pytest

from slopc.cli.sources import rare_garbage_collection
from slopc.lsp import meanings, project, typing_aids
from slopc.lsp.workspace import Workspace

GOLDENS = sorted((Path(__file__).parents[2] / "golden").glob("*.sl*"))
TOKEN = re.compile(
    r"""(?:#|//|--\s).*|"(?:[^"\\\n]|\\.)*"|===.*|->|<-|[=!<>]=|\w+|\S"""
)


@pytest.mark.parametrize("golden", GOLDENS, ids=lambda path: path.name)
@rare_garbage_collection()
def test_nothing_raises(golden):
    path, text = str(golden), golden.read_text()
    files, checked = Workspace(lambda folder: []), set()
    for number, token in enumerate(TOKEN.finditer(text)):
        files.opened[path] = typed = text[: token.end()]
        place = typed.count("\n") + 1, len(typed.rpartition("\n")[2]) + 1
        reading = files.reading(path)
        assert all(each.line <= place[0] for each in reading.errors)
        meanings.meaning_at(reading, place)
        # While one statement is left out, the checker is given the same program.
        nodes = reading.facts.tree.function_of if reading.facts else ()
        if (program := tuple(map(type, nodes))) not in checked:
            checked.add(program)
            project.findings(files, reading)
        if number % 25 == 24:
            typing_aids.completions(files, path, place)
    assert [e for e in project.findings(files, reading) if e.severity == "error"] == []
