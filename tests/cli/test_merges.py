"""Branches whose sources merge cleanly have modules and maps that do too.

docs/projects.md lists the exceptions, such as edits on the two sides of a `def`.
"""

import random
import re
import subprocess
from os.path import commonprefix
from pathlib import Path
from types import CodeType

import pytest

from slop_runtime.cli.host_files import import_file
from slopc import CompileError, pipeline

GOLDEN = Path(__file__).parents[2] / "golden"
NEW_LINES = {
    ".slop": [
        "# note {n}",
        "",
        "emit({n})",
        'emit("step")',
        "extra{n} = input.extra + {n}",
        'emit("got {{input.name}} {n}")',
        "emit(upper(input.name), {n})",
        "emit(sqrt({n}))",
        "input.seen[input.key] = len(input.rows) + {n}",
        "audit.note({n})",
        'emit(llm.call(prompt: "again {n}"))',
        "emit([1, {n}] | map(n -> n * 2))",
    ],
    ".slang": [
        "-- note {n}",
        "",
        "stake extra{n}() -> @out",
        'commit if "a{n}" contains "b"',
        "let extra{n} = {n}",
    ],
}


def edited(text, suffix, chance):
    lines = text.splitlines(keepends=True)
    at, n = chance.randrange(len(lines)), chance.randrange(1000)
    line, kind = lines[at], chance.random()
    if kind < 0.6:
        indent = re.match(" *", line)[0]
        lines.insert(at, indent + chance.choice(NEW_LINES[suffix]).format(n=n) + "\n")
    elif kind < 0.9:
        lines[at] = re.sub(r'"(\w+ )', rf'"\g<1>{n} ', line, count=1)
    else:
        del lines[at]
    return "".join(lines)


def files_of(source, text):
    code, source_map = pipeline.generate_with_map(pipeline.analyse(text, str(source)))
    return {"source": text, "agent.py": code, "agent.py.map": source_map}


def branch_of(source, chance):
    base = source.read_text()
    while True:
        try:
            if (text := edited(base, source.suffix, chance)) != base:
                return files_of(source, text)
        except CompileError:
            pass


class Repository:
    def __init__(self, folder):
        self.folder = folder
        self.git("init", "-q", "-b", "base")

    def git(self, *arguments):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        command = ["git", *who, "-c", "commit.gpgsign=false", *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)

    def commit(self, branch, files):
        self.git("checkout", "-qf", "-B", branch, *["base"] * (branch != "base"))
        for name, text in files.items():
            (self.folder / name).write_text(text)
        self.git("add", ".")
        assert self.git("commit", "-qm", branch).returncode == 0

    def conflicts(self, ours, theirs):
        self.commit("theirs", theirs)
        self.commit("ours", ours)
        self.git("merge", "theirs")
        return self.git("diff", "--name-only", "--diff-filter=U").stdout.split()

    def read(self, name):
        return (self.folder / name).read_text()


def positions(path):
    """The place of every instruction of a module."""
    source_map = import_file(str(path)).program.source_map
    codes = [compile(path.read_text(), "agent.py", "exec")]
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
    return [
        source_map.at((line, column), (end_line, end_column))
        for code in codes[1:]
        for line, end_line, column, end_column in code.co_positions()
        if line and column is not None
    ]


def around_what_moves(base, *edits):
    """Edits on both sides of a section or a function are neighbours in `main`."""
    first, last = sorted(len(commonprefix([base, edit])) for edit in edits)
    section, function = r"(===SERVICES===(?s:.*))?===MAIN===", r"fn .*\n( .*\n)*}"
    return re.fullmatch(rf"(\s*({section}|{function}))+\s*", base[first:last])


def only_in_the_plan(code):
    return "<<<<<<<" not in re.sub(r"(?ms)^PLAN = .*?^\)$", "", code)


@pytest.mark.parametrize(
    "name", ["write_and_review.slop", "orchestrate.slop", "flow_review.slang"]
)
def test_random_edits_merge_and_keep_their_positions(tmp_path, name):
    source, chance, merged = GOLDEN / name, random.Random(name), 0
    repository = Repository(tmp_path)
    repository.commit("base", files_of(source, source.read_text()))
    for _ in range(12):
        ours, theirs = branch_of(source, chance), branch_of(source, chance)
        conflicts = repository.conflicts(ours, theirs)
        if "source" in conflicts:
            continue
        assert "agent.py.map" not in conflicts
        if not around_what_moves(source.read_text(), ours["source"], theirs["source"]):
            assert only_in_the_plan(repository.read("agent.py"))
        if not conflicts:
            merged += 1
            fresh = pipeline.analyse(repository.read("source"), str(source))
            (tmp_path / ".git/fresh.py").write_text(pipeline.generate(fresh))
            expected = positions(tmp_path / ".git/fresh.py")
            assert positions(tmp_path / "agent.py") == expected
    assert merged >= 6


def merges_as_a_fresh_build(tmp_path, base, ours, theirs):
    source, repository = Path("agent.slop"), Repository(tmp_path)
    repository.commit("base", files_of(source, base))
    branches = (files_of(source, base.replace(*edit)) for edit in (ours, theirs))
    assert repository.conflicts(*branches) == []
    fresh = files_of(source, repository.read("source"))
    assert {name: repository.read(name) for name in fresh} == fresh


BASE = """\
total = 0
emit("one")
emit("two")
for n in [1, 2]:
    emit(n)
emit("three")
reply = llm.call(
    system: "Be brief, and answer in the language of the question.",
    max_tokens: 100,
    prompt: "What is the capital of {input.country}?"
)
emit("four")
"""


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (('"one"', "input.a + 1"), ('"four"', "input.b * 2")),
        (('"one"', "upper(input)"), ('"four"', "sqrt(2), input.b[0]")),
        (("[1, 2]", "[1, 2, 3]"), ('"four"', 'llm.call("more")')),
        (("Be brief", "Be kind"), ("capital", "flag")),
        (('"three"', '"3"'), ("capital", "flag")),
        (("total = 0", "# First.\ntotal = 0"), ('"one"', '"1"')),
        (('"one"', '"four"'), ('emit("three")', 'emit("three")\nemit("four")')),
    ],
)
def test_edits_that_need_the_same_parts_of_a_module_merge(tmp_path, ours, theirs):
    merges_as_a_fresh_build(tmp_path, BASE, ours, theirs)


DECLARED = """\
# Answer tickets.

===SERVICES===
Ticket = {id: string, tier: enum(free, pro), owner: string?}
desk.open() -> list(Ticket, max: 20)
audit.note()
desk.close(id: string)
shop.total(id: string) -> int
web.get() -> int(min: 0)
===MAIN===
emit("one")
emit("two")
for ticket in desk.open():
    emit(shop.total(ticket.id))
emit("three")
emit("four")
"""


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (('emit("two")', "audit.note()"), ('"three"', "web.get()")),
        (('"one"', '"1"'), ('"three"', "web.get()")),
        (("Answer", "Close"), ('"three"', "web.get()")),
        (('emit("two")', "low = 1\nemit(low)"), ('"three")', "3)\nhigh = 2")),
        (("===MAIN", "===OUTPUT===\nschema: any\n===MAIN"), ('"three"', "web.get()")),
        (('emit("two")', "def quit(): stop\nif input.x: quit()"), (", max: 20", "")),
    ],
)
def test_edits_of_a_program_with_declarations_merge(tmp_path, ours, theirs):
    merges_as_a_fresh_build(tmp_path, DECLARED, ours, theirs)
