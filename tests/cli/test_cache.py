"""The cache and the cores save time, and never change what a build says or writes."""

import os
import shutil
from pathlib import Path

import pytest

from slopc.cli import building
from slopc.cli.building import cache, pool

BUILD = ("src", "-o", "out", "-I", "shared")
ENTRIES = Path(".home/build-cache")


@pytest.fixture
def compiled(monkeypatch):
    """The sources that this process has compiled."""
    sources, build = [], building.build_here

    def noting(order):
        sources.append(Path(order.source).name)
        return build(order)

    monkeypatch.setattr(building, "build_here", noting)
    return sources


@pytest.fixture
def built(slopc, write, compiled):
    write("src/a.slop", "===USE: lib===\n===MAIN===\nemit(lib.twice(2))\n")
    write("src/b.slop", "while input.on:\n    web.get(1)\n")
    write("shared/lib.slop", "def twice(n):\n    return n * 2\n")
    assert slopc(*BUILD).code == 0
    compiled.clear()


@pytest.mark.parametrize("flags", [(), ("--diff",), ("--diff", "--json")])
def test_a_hit_says_the_same_and_compiles_nothing(slopc, built, compiled, flags):
    hit = slopc(*BUILD, *flags)
    assert not compiled and "K101" in hit.out + hit.err
    assert hit == slopc(*BUILD, *flags, "--no-cache")
    assert compiled == ["a.slop", "b.slop"]


def test_a_hit_loads_no_compiler(python, built):
    done = python("-X", "importtime", "-m", "slopc", *BUILD, "--diff")
    assert done.code == 0 and "slopc.cli.building" in done.err
    assert not any(name in done.err for name in ("lark", "libcst", "black", ".facts"))


@pytest.mark.parametrize(
    ("file", "old", "new", "again"),
    [
        ("src/a.slop", "(2)", "(3)", ["a.slop"]),
        ("shared/lib.slop", "* 2", "* 3", ["a.slop"]),
        ("out/a.py", "* 2", "* 3", []),
        ("out/a.py.map", "* 2", "* 3", []),
    ],
)
def test_an_edit_that_keeps_size_and_time(
    slopc, built, compiled, file, old, new, again
):
    before = os.stat(file)
    Path(file).write_text(Path(file).read_text().replace(old, new))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    done = slopc(*BUILD, "--diff")
    assert (done.code, compiled) == (1, again) and "stale" in done.out


def test_a_file_that_now_shadows_an_import(slopc, built, write):
    write("src/lib.slop", "def twice(n):\n    return n + n\n")
    assert "out/a.py: stale" in slopc(*BUILD, "--diff").out.replace(os.sep, "/")


def test_a_deleted_import(slopc, built):
    os.remove("shared/lib.slop")
    assert slopc(*BUILD, "--diff").code == 1


@pytest.mark.parametrize("flag", ["--strict", "--no-infer", "--source-map=inline"])
def test_flags_count(slopc, built, flag):
    assert slopc(*BUILD, "--diff", flag).code == 1


def test_the_tools_count(slopc, built, compiled, monkeypatch, tmp_path):
    grammars = shutil.copytree(cache.grammar_folder(), tmp_path / "grammars")
    monkeypatch.setattr(cache, "grammar_folder", lambda: grammars)
    monkeypatch.setattr(cache, "toolchain", cache.toolchain.__wrapped__)
    seen = {cache.toolchain()}
    (grammars / "slop.lark").write_text("// edited")
    seen.add(cache.toolchain())
    monkeypatch.setattr(cache.metadata, "version", lambda name: "99")
    assert len(seen | {cache.toolchain()}) == 3
    assert slopc(*BUILD, "--diff").code == 0 and len(compiled) == 2


def test_the_host_is_asked_each_time(slopc, write, compiled):
    write("a.slop", "emit(web.get(1))\n")
    host = "def get(n): ...\nservices = {{'web': {{'{}': get}}}}\n"
    words = ("a.slop", "-o", "a.py", "--strict", "--services")
    assert slopc(*words, write("old.py", host.format("get"))).code == 0
    assert slopc(*words, write("new.py", host.format("fetch"))).code == 1
    assert compiled == ["a.slop"]


@pytest.mark.parametrize(
    "damage", [lambda d: b"", lambda d: d[:-9], lambda d: b"\xff", bytes.swapcase]
)
def test_a_damaged_entry_is_replaced(slopc, built, compiled, damage):
    for entry in ENTRIES.iterdir():
        entry.write_bytes(damage(entry.read_bytes()))
    assert slopc(*BUILD, "--diff").code == slopc(*BUILD, "--diff").code == 0
    assert compiled == ["a.slop", "b.slop"]


def test_a_cache_that_cannot_be_written(slopc, built, write):
    expected = slopc(*BUILD)
    shutil.rmtree(ENTRIES)
    write(ENTRIES, "a file where the folder should be")
    assert slopc(*BUILD) == expected


def test_no_cache_is_read_from_a_repository(slopc, built, compiled, monkeypatch):
    monkeypatch.setattr(cache.platformdirs, "user_cache_path", lambda *a, **k: Path())
    os.mkdir(".git")
    assert slopc(*BUILD, "--diff").code == 0
    assert len(compiled) == 2 and not os.path.exists("builds")


def test_the_least_used_entries_go(slopc, built, write, compiled, monkeypatch):
    monkeypatch.setattr(cache, "MOST_ENTRIES", 2)
    for entry in ENTRIES.iterdir():
        os.utime(entry, (0, entry.stat().st_mtime - 60))
    again = ("src/a.slop", write("c.slop", "emit(1)\n"), *BUILD[1:])
    slopc(*again)
    slopc(*again)
    assert compiled == ["c.slop"] and len(os.listdir(ENTRIES)) == 2


@pytest.mark.parametrize("helpers_work", [True, False])
def test_many_processes_build_as_one(slopc, write, compiled, monkeypatch, helpers_work):
    for number in range(6):
        write(f"src/a{number}.slop", f'while input.on:\n    web.get("é{number}")\n')
    write("src/a3_broken.slop", "emit(1 +)\n")
    write("src/a4_helpers.slop", "def f():\n    return 1\n")

    def outcome(jobs):
        done = slopc("src", "-o", "out", "--no-cache", "-j", jobs)
        files = {file.name: file.read_bytes() for file in Path("out").iterdir()}
        shutil.rmtree("out")
        return done, files

    alone = outcome(1)
    assert alone[0].code == 1 and len(alone[1]) == 12
    compiled.clear()
    if not helpers_work:
        dying = f"print({cache.toolchain()!r}); input()"
        monkeypatch.setattr(pool, "_COMMAND", (pool._COMMAND[0], "-c", dying))
    assert outcome(2) == alone
    assert len(compiled) == (0 if helpers_work else 8)
