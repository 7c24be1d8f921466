"""Each golden file, typed from empty one token at a time."""

import re
from itertools import cycle
from pathlib import Path

import pytest

from slopc.lsp import meanings, project, typing_aids
from slopc.lsp.workspace import Workspace

GOLDENS = sorted((Path(__file__).parents[2] / "golden").glob("*.sl*"))
TOKEN = re.compile(r"""(?:#|--\s).*|"(?:[^"\\\n]|\\.)*"|===.*|->|<-|[=!<>]=|\w+|\S""")


@pytest.mark.parametrize("golden", GOLDENS, ids=lambda path: path.name)
def test_nothing_raises(golden):
    path, text = str(golden), golden.read_text()
    files = Workspace(lambda folder: [])
    # Completion reads the file again, so it is asked for at one token in seven.
    for token, turn in zip(TOKEN.finditer(text), cycle(range(7))):
        files.opened[path] = typed = text[: token.end()]
        place = typed.count("\n") + 1, len(typed.rpartition("\n")[2]) + 1
        reading = files.reading(path)
        assert all(each.line <= place[0] + 1 for each in reading.errors)
        found = project.findings(files, reading)
        meanings.meaning_at(reading, place)
        if turn == 0:
            typing_aids.completions(files, path, place)
    assert not reading.errors and all(each.severity != "error" for each in found)
