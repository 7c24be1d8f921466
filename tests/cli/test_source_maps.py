"""The map beside a module, and what a module does without it."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from slop_runtime import RunError
from slop_runtime.cli.host_files import import_file
from slopc import compile_file

SOURCE = """\
# Shares a bill.
def share(total, people):
    return total / people

emit("start")
emit({
    each: share(input.total, input.people),
    tip: input.total * input.rate
})
"""
BY_ZERO = {"total": 1, "people": 0}
NO_RATE = {"total": 1, "people": 1}
MODULE, MAP = Path("a.py"), Path("a.py.map")


@pytest.fixture
def build(slopc, write):
    def build(source=SOURCE):
        write("a.slop", source)
        assert slopc("a.slop", "-o", "a.py").code == 0

    return build


def failure(input, module=None):
    with pytest.raises(RunError) as raised:
        (module or import_file("a.py")).run(input)
    error = raised.value
    return error.file, error.line, error.column, error.source


def python_line(part):
    lines = MODULE.read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if part in line)


def test_errors_name_the_source_which_need_not_be_there(build):
    build()
    os.remove("a.slop")
    assert "_SOURCE_MAP" not in MODULE.read_text()
    assert failure(BY_ZERO) == ("a.slop", 3, 18, "    return total / people")
    assert failure(NO_RATE) == ("a.slop", 8, 22, "    tip: input.total * input.rate")


def test_errors_name_an_imported_file(build, write):
    write("lib/sums.slop", "\ndef half(n):\n    return 1 / n\n")
    build("===USE: ./lib/sums===\n===MAIN===\nemit(sums.half(input.n))\n")
    assert failure({"n": 0})[:2] == ("lib/sums.slop", 3)


@pytest.mark.parametrize(
    "source",
    [
        "n = 1\nemit(1 / n)\nn = input.n\nemit(1 / n)\nemit(1 / n)\n",
        "n = input.n\nemit(1 / n)\nemit(1 /\n     n)\n",
        "n = input.n\nemit([1]\n  | map(x -> 1 / n)\n  | map(x -> 1 / n))\n",
        "n = input.n\nemit([1 / n\n  for x in [1]\n  if 1 / n])\n",
        "def down(n):\n    return down(n + 1)\nemit(down(0))\n",
        'n = input.n\nemit("ü | é", 1 / n)\n',
    ],
)
def test_a_map_file_gives_the_places_that_an_inline_map_gives(build, write, source):
    build(source)
    write("inline.py", compile_file("a.slop"))
    assert failure({"n": 0}) == failure({"n": 0}, import_file("inline.py"))


def test_the_map_outlives_another_layout(build):
    build()
    command = [sys.executable, "-m", "black", "-q", "--line-length", "30", "a.py"]
    subprocess.run(command, check=True)
    assert failure(NO_RATE)[:3] == ("a.slop", 8, 22)


@pytest.mark.parametrize("saved", [{"newline": "\r\n"}, {"encoding": "utf-8-sig"}])
def test_files_as_windows_saves_them(build, saved):
    build()
    for file in (MODULE, MAP):
        file.write_text(file.read_text(), **saved)
    assert failure(NO_RATE) == ("a.slop", 8, 22, "    tip: input.total * input.rate")


@pytest.mark.parametrize(
    "damage",
    [
        None,
        lambda data: b"",
        lambda data: b"\xff\xfe\x00",
        lambda data: data.replace(b"|\n", b"<<<<<<< HEAD\n|\n=======\n>>>>>>> b\n", 1),
    ],
)
def test_with_no_usable_map_errors_name_the_python(build, damage):
    build()
    MAP.write_bytes(damage(MAP.read_bytes())) if damage else MAP.unlink()
    file, line, column, source = failure(BY_ZERO)
    assert (file, line) == ("a.py", python_line("ops.divide"))
    assert source[column - 1 :] == "ops.divide(total, people)"


def test_a_row_that_matches_nothing_is_not_used(build):
    build()
    old = MAP.read_bytes()
    build(SOURCE.replace("    return total", "    total = 2\n    return 3 * total"))
    MAP.write_bytes(old)
    assert failure(BY_ZERO)[:2] == ("a.py", python_line("ops.divide"))
    assert failure(NO_RATE)[:2] == ("a.slop", 8)


def test_a_statement_added_by_hand_takes_no_other_line(build):
    build()
    start = '    rt.emit("start")\n'
    MODULE.write_text(MODULE.read_text().replace(start, f'{start}    input["x"]\n'))
    assert failure({})[:2] == ("a.py", python_line('input["x"]'))


def test_a_running_process_keeps_the_map_that_it_was_imported_with(build):
    build()
    module = import_file("a.py")
    build("\n\n" + SOURCE.replace('"start"', '"a"\n, "b"'))
    assert failure(NO_RATE, module)[:2] == ("a.slop", 8)


def test_a_map_in_a_zip(build, python):
    build()
    with zipfile.ZipFile("agents.whl", "w") as wheel:
        wheel.write(MODULE, "packed.py")
        wheel.write(MAP, "packed.py.map")
    done = python(
        "-m", "packed", "--input", json.dumps(BY_ZERO), PYTHONPATH="agents.whl"
    )
    assert done.code == 1 and "a.slop:3:18" in done.err


CALLS = """\
for order in shop.orders() with limit(2):
    emit(order.customer.name, order.total * 2, shop.tags(order.id) | map(t -> t.word))
"""


def test_a_dry_run_guesses_as_well_with_no_map(build, slopc):
    build(CALLS)
    with_map = slopc("run", "a.py", "--dry", "--json").json["outputs"]
    MAP.unlink()
    assert slopc("run", "a.py", "--dry", "--json").json["outputs"] == with_map
    assert with_map == ["dry", 2, ["dry"]]


def test_traces_and_journals_name_the_python_with_no_map(build):
    build('emit(web.get("x"))\n')
    MAP.unlink()
    services = {"web": {"get": str}}
    import_file("a.py").run(services=services, trace="t.jsonl", journal="j")
    line = python_line("rt.services.web")
    for file in ("t.jsonl", "j"):
        data = Path(file).read_bytes().replace(b" ", b"")
        assert b'"line":%d' % line in data and b'"a.py"' in data


@pytest.mark.parametrize("has_map_first", [True, False])
def test_a_journal_resumes_whether_or_not_the_map_is_there(build, has_map_first):
    build("""\
try:
    emit(1 / input.n)
catch error:
    emit(desk.report("failed on line {error.line}"))
answer = pause "Go on?"
emit(answer)
""")
    with_map = import_file("a.py")
    MAP.unlink()
    first, second = [with_map, import_file("a.py")][:: 1 if has_map_first else -1]
    reports = []
    services = {"desk": {"report": lambda text: reports.append(text) or text}}
    assert first.run({"n": 0}, services=services, journal="j").status == "paused"
    result = second.resume("j", answer="yes", services=services)
    assert result.outputs == [*reports, "yes"]
    line = 2 if has_map_first else python_line("ops.divide")
    assert reports == [f"failed on line {line}"]


def states(done):
    return {file["output"]: file["state"] for file in done.json["files"]}


def test_diff_names_a_missing_a_stale_and_an_orphaned_map(build, slopc, write):
    def diff():
        done = slopc(".", "--diff", "--json")
        assert done.code == 1
        return states(done)

    build()
    MAP.unlink()
    assert diff() == {"a.py.map": "missing"}
    build()
    write("a.slop", "\n" + SOURCE)
    assert diff() == {"a.py.map": "stale"}
    os.remove("a.slop")
    assert diff() == {"a.py": "orphaned"}
    assert "delete it and a.py.map" in slopc(".", "--diff").out
    MODULE.unlink()
    write("other.py.map", "{}")
    assert diff() == {"a.py.map": "orphaned"}


def test_an_inline_map_leaves_the_file_an_orphan(build, slopc):
    build()
    words = "a.slop", "-o", "a.py", "--source-map", "inline"
    assert "a.py.map: orphaned" in slopc(*words).err
    assert MODULE.read_text() == compile_file("a.slop")
    assert slopc(*words, "--diff").code == 1
    MAP.unlink()
    assert slopc(*words, "--diff").code == 0


def test_a_map_needs_a_module_and_overwrites_nothing_foreign(slopc, write):
    write("a.slop", SOURCE)
    assert slopc("a.slop", "--source-map", "file").code == 2
    assert slopc("a.slop", "-o", os.devnull).code == 0
    assert not os.path.exists(os.devnull + ".map")
    write(MAP, "mine")
    done = slopc("a.slop", "-o", "a.py")
    assert done.code == 1 and "a.py.map" in done.err
    assert MAP.read_text() == "mine" and not MODULE.exists()


@pytest.mark.parametrize("before", [None, "*.png binary", "*.png binary\r\n"])
def test_init_marks_maps_as_generated_once(slopc, write, before):
    if before is not None:
        write(".gitattributes", before)
    for _ in range(2):
        assert slopc("init").code == 0
    rules = Path(".gitattributes").read_text().splitlines()
    assert rules == ["*.png binary"] * bool(before) + [
        "*.py.map linguist-generated=true"
    ]


def test_a_loaded_program_makes_its_map_for_the_first_error(write, monkeypatch):
    from slopc import compile_file, load, pipeline
    from slopc.codegen import formatting, module

    source = write("a.slop", 'rows = db.all("x")\nemit(rows[input.n] + " of many")\n')
    printed = pipeline.import_code(compile_file(source), "a")
    maps, make = [], module._maps
    monkeypatch.setattr(module, "_maps", lambda *a: maps.append(a) or make(*a))
    monkeypatch.setattr(formatting, "format_module", None)
    loaded, services = load(source), {"db": {"all": lambda key: ["one", 2]}}
    assert loaded.PLAN == printed.PLAN and loaded.PLAN.service_calls == {"db.all": 1}
    assert loaded.run({"n": 0}, services=services).outputs == ["one of many"]
    assert not maps
    errors = []
    for agent in loaded, printed:
        with pytest.raises(Exception, match="a.slop:2:") as failure:
            agent.run({"n": 7}, services=services)
        errors.append(str(failure.value))
    assert errors[0] == errors[1] and "rows[input.n]" in errors[0]
