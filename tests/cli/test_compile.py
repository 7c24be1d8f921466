import base64
import os
import re
import zlib
from pathlib import Path

import pytest

from slopc import compile_file

INLINE = ("--source-map", "inline")


@pytest.fixture
def built(slopc, write):
    write("src/a.slop", "for n in range(10):\n    emit(web.get(n))\n")
    write("src/deep/b.slop", 'emit("é")\n')
    assert slopc("src", "-o", "out").code == 0


def test_standard_output_is_exactly_the_module(slopc, write):
    path = write("a.slop", 'emit("é")\n')
    assert slopc("a.slop") == (0, compile_file(path), "")


def test_a_folder_keeps_its_shape_and_skips_what_is_not_the_project(slopc, write):
    for name in ("a.slop", "x/B.SLOP", ".git/c.slop", "env/d.slop", "env/pyvenv.cfg"):
        write(f"src/{name}", "emit(1)\n")
    assert slopc("src", "-o", "out").code == 0
    assert sorted(map(str, Path("out").rglob("*.py"))) == ["out/a.py", "out/x/B.py"]


def test_helpers_and_declarations_give_no_module(slopc, write):
    write("src/host.slop", "===SERVICES===\nweb.get(n: int) -> int\n")
    write("src/host.py", "services = {}\n")
    write("src/sizes.slop", "MOST = max(1, 2)\n")
    write("src/lib.slop", "===USE: ./host===\ndef get(n):\n    emit(web.get(n))\n")
    write(
        "src/a.slop", "===USE: ./lib===\n===USE: ./sizes===\nx = lib.get(sizes.MOST)\n"
    )
    assert slopc("src", "-o", "src").code == 0
    assert sorted(path.name for path in Path("src").glob("*.py")) == ["a.py", "host.py"]
    assert slopc("src", "--diff").code == slopc("src/host.slop", "--diff").code == 0
    assert slopc("src/lib.slop", "-o", "src/lib.py").code == 0
    code, printed, _ = slopc("src", "--diff")
    assert code == 1 and "lib.slop holds only helpers" in printed


def test_a_file_can_go_into_a_folder(slopc, write):
    write("src/a.slop", "emit(1)\n")
    assert slopc("-o", "out/", "src/a.slop", *INLINE).code == 0
    assert Path("out/a.py").read_text() == compile_file("src/a.slop")


def test_a_failed_compile_leaves_the_old_output_and_the_rest_go_on(slopc, write, built):
    before = Path("out/a.py").read_bytes()
    write("src/a.slop", "x = 1\nemit(]\n")
    write("src/deep/b.slop", 'emit("new")\n')
    done = slopc("src", "-o", "out")
    assert done.code == 1 and done.err.startswith("src/a.slop:2:")
    assert Path("out/a.py").read_bytes() == before
    assert '"new"' in Path("out/deep/b.py").read_text()


def test_a_failed_write_leaves_the_old_output_and_no_litter(
    slopc, write, built, monkeypatch
):
    def full(*_):
        raise OSError(28, "No space left on device")

    before = Path("out/a.py").read_bytes()
    write("src/a.slop", "emit(2)\n")
    monkeypatch.setattr(os, "replace", full)
    done = slopc("src", "-o", "out")
    assert done.code == 1 and "out/a.py" in done.err and "no space" in done.err
    assert Path("out/a.py").read_bytes() == before
    assert sorted(os.listdir("out")) == ["a.py", "a.py.map", "deep"]


@pytest.mark.parametrize(
    "output", ["a.slop", "other.slang", "mine.py", "link.py", "notes"]
)
def test_only_generated_files_are_overwritten(slopc, write, output):
    for name in ("a.slop", "other.slang", "mine.py", "notes"):
        write(name, "emit(1)\n")
    os.symlink("a.slop", "link.py")
    assert slopc("a.slop", "-o", output).code == 1
    assert Path(output).read_text() == "emit(1)\n"


def test_replacing_keeps_the_mode_and_follows_a_link(slopc, write):
    write("a.slop", "emit(1)\n")
    write("real.py", "").chmod(0o750)
    os.symlink("real.py", "link.py")
    assert slopc("a.slop", "-o", "link.py", *INLINE).code == 0
    assert Path("link.py").is_symlink()
    assert Path("real.py").read_text() == compile_file("a.slop")
    assert Path("real.py").stat().st_mode & 0o777 == 0o750


def test_a_current_module_is_not_touched(slopc, built):
    os.utime("out/a.py", (1, 1))
    assert slopc("src", "-o", "out").code == 0
    assert os.path.getmtime("out/a.py") == 1


def test_two_sources_cannot_share_an_output(slopc, write, flow):
    write("review.slop", "emit(1)\n")
    done = slopc(".", "-o", "out")
    assert done.code == 1 and "review.slang and review.slop" in done.err
    assert not os.path.exists("out")


def test_include_folders_are_searched(slopc, write):
    write(
        "lib/maths.slop",
        '===SOURCE: maths===\nid: "maths"\n---\ndef twice(n):\n    return n * 2\n',
    )
    write("app/a.slop", "===USE: maths===\n===MAIN===\nemit(maths.twice(4))\n")
    assert slopc("app/a.slop").code == 1
    assert slopc("run", "app/a.slop", "-I", "lib").out == "8\n"


def test_inference_can_be_turned_off(slopc, write):
    path = write(
        "a.slop", "total = 0\nfor n in range(9):\n    total += n % 2\nemit(total)\n"
    )
    assert slopc("a.slop", "--no-infer").out == compile_file(path, infer=False)
    assert slopc("a.slop", "--no-infer").out != slopc("a.slop").out


def test_warnings_stop_a_compile_only_when_strict(slopc, write):
    write("a.slang", 'flow "f" {\n  agent A {\n    commit "x"\n  }\n}\n')
    strict = slopc("a.slang", "-o", "a.py", "--strict")
    assert (
        strict.code == 1 and "error[R304]" in strict.err and not os.path.exists("a.py")
    )
    lenient = slopc("a.slang", "-o", "a.py")
    assert lenient.code == 0 and "warning[R304]" in lenient.err and lenient.out == ""


def test_a_compile_error_as_json(slopc, write):
    write("a.slop", "x = 1\nemit(])\n")
    done = slopc("a.slop", "--json")
    error = done.json["error"]
    assert (done.code, error["line"], error["column"], error["source"]) == (
        1,
        2,
        6,
        "emit(])",
    )


def test_diff_accepts_crlf_and_another_zlib(slopc, built):
    def recompressed(found):
        plain = zlib.decompress(base64.b85decode(found[2]))
        return found[1] + base64.b85encode(zlib.compress(plain, 0)).decode()

    assert slopc("src", "-o", "inline", *INLINE).code == 0
    module = Path("inline/a.py")
    text, count = re.subn(
        r'(_SOURCE_MAP = "b85 )([^" ]+)', recompressed, module.read_text()
    )
    module.write_text(text, newline="\r\n")
    assert count == 1
    assert slopc("src", "-o", "inline", "--diff", *INLINE)[:2] == (0, "")
    for file in (Path("out/a.py"), Path("out/a.py.map")):
        file.write_text(file.read_text(), newline="\r\n")
    assert slopc("src", "-o", "out", "--diff")[:2] == (0, "")


def test_diff_shows_the_change_without_the_map_and_writes_nothing(slopc, write, built):
    before = Path("out/a.py").read_bytes()
    write("src/a.slop", "for n in range(30):\n    emit(web.get(n))\n")
    done = slopc("src/a.slop", "-o", "out/a.py", "--diff")
    changed = [line for line in done.out.splitlines() if line[0] in "+-"]
    assert done.code == 1 and "out/a.py: stale" in done.out
    assert "+    iterations=30," in changed
    assert not any("|" in line for line in changed)
    assert Path("out/a.py").read_bytes() == before


@pytest.mark.parametrize("change", ["moved line", "damaged map"])
def test_diff_notices_a_map_that_alone_is_stale(slopc, write, built, change):
    if change == "moved line":
        write("src/deep/b.slop", '\nemit("é")\n')
    else:
        module = Path("out/deep/b.py.map")
        module.write_text(module.read_text().replace("main:", "main:x"))
    done = slopc("src", "-o", "out", "--diff")
    assert done.code == 1 and "only its source map" in done.out


def test_diff_names_missing_and_orphaned_modules(slopc, write, built):
    os.rename("src/a.slop", "src/c.slop")
    write("out/mine.py", "print(1)\n")
    done = slopc("src", "-o", "out", "--diff", "--json")
    assert done.code == 1
    assert {file["output"]: file["state"] for file in done.json["files"]} == {
        "out/a.py": "orphaned",
        "out/c.py": "missing",
        "out/deep/b.py": "current",
    }
    compiled = slopc("src", "-o", "out")
    assert compiled.code == 0 and "out/a.py: orphaned" in compiled.err
    assert os.path.exists("out/a.py")


def test_diff_looks_beside_the_sources_by_default(slopc, write):
    write("a.slop", "emit(1)\n")
    assert "a.py: missing" in slopc("compile", "--diff", ".").out
    slopc(".", "-o", ".")
    assert slopc("compile", "--diff", ".").code == 0
    os.remove("a.slop")
    assert "a.py: orphaned" in slopc("compile", "--diff", ".").out


def test_the_pre_commit_hooks_are_commands_that_work(slopc, write):
    hooks = (Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text()
    diff, check = (entry.split() for entry in re.findall(r"entry: slopc (.*)", hooks))
    write("a.slop", "emit(1)\n")
    assert (slopc(*diff, ".").code, slopc(*check, ".").code) == (1, 0)
    # pre-commit installs no extra, and without prices `max-cost` refuses every agent.
    assert "[genai-prices]" in hooks.partition("id: slopc-check")[2]


@pytest.mark.parametrize("name", ["interface", "show", "review", "lsp"])
def test_a_folder_with_the_name_of_a_later_command_still_compiles(slopc, write, name):
    write(f"{name}/agent.slop", "emit(1)\n")
    assert slopc(name, "-o", name).code == 0
    assert Path(name, "agent.py").is_file()
    assert slopc(name, "--diff").code == 0
