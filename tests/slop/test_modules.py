"""Modules in the same file, beside it and in include folders."""

import pytest

from slopc import CompileError, compile_source
from slopc.pipeline import import_code


def module(name, code, id=None, header=""):
    id = id or f"kit/{name}@v1"
    return f'===SOURCE: {name}===\nid: "{id}"\n{header}\n---\n{code}\n'


def compiled(source, files=None, **options):
    return compile_source(source, "app/main.slop", loader=(files or {}).get, **options)


def outputs(source, files=None, **options):
    return import_code(compiled(source, files, **options), "main").run().outputs


GEO = module("geo", "unit = 2\ndef area(w): w * unit")


@pytest.mark.parametrize(
    "reference, path",
    [
        ("geo", "app/geo.slop"),
        ("kit/geo", "app/kit/geo.slop"),
        ("kit/geo@v1", "app/geo.slop"),
        ("kit/geo", "app/sources/geo.slop"),
        ("../shared/shapes", "shared/shapes.slop"),
        ("kit/geo", "vendor/kit/geo.slop"),
    ],
)
def test_a_module_is_found_in_another_file(reference, path):
    source = f"===USE: {reference}===\n===MAIN===\nemit(geo.area(3))"
    assert outputs(source, {path: GEO}, include_dirs=["vendor"]) == [6]


def test_a_plain_file_is_a_module_with_its_own_imports():
    files = {"app/big.slop": "===USE: geo===\nsize = geo.area(5)", "app/geo.slop": GEO}
    assert outputs("===USE: big===\nemit(big.size)", files) == [10]


def test_a_dependency_is_met_by_a_file_that_the_script_uses():
    files = {
        "app/x/a.slop": module("top", "n = g.unit", header='uses: {g: "kit/geo@v1"}'),
        "app/y/b.slop": GEO,
    }
    assert outputs("===USE: ./x/a===\n===USE: ./y/b===\nemit(top.n)", files) == [2]


def test_the_script_of_another_file_does_not_run():
    files = {"app/geo.slop": GEO + "===USE: geo===\n===MAIN===\nemit('demo')"}
    assert outputs("===USE: geo===\nemit(geo.unit)", files) == [2]


def test_a_shared_dependency_runs_once_and_first():
    uses = "uses: {base: base}"
    parts = [module(name, f"emit('{name}')", header=uses) for name in "ab"]
    assert outputs("".join([*parts, module("base", "emit(0)")])) == [0, "a", "b"]


def test_versions_and_aliases():
    versions = [module("v", f"n = '{n}'", f"kit/v@v{n}") for n in ("1.9", "1.10", "2")]
    script = "===USE: kit/v@v1 as old===\n===USE: kit/v===\nemit(old.n, v.n)"
    assert outputs("".join(versions) + script) == ["1.10", "2"]


@pytest.mark.parametrize(
    "script, expected",
    [
        ("unit = 9\nemit(3 | geo.area, unit)", [6, 9]),
        ("g = geo\nemit(keys(g), g.area(1))", [["unit", "area"], 2]),
        ("geo = geo.area(4)\nemit(geo)", [8]),
        ("geo_unit = 7\nemit(geo.unit-len([1]), geo_unit)", [1, 7]),
    ],
)
def test_a_module_keeps_its_own_names(script, expected):
    assert outputs(f"{GEO}===MAIN===\n{script}") == expected


def test_comments_in_headers_and_modules_survive():
    source = "===SOURCE: a=== # 1\nuses: { # 2\n} # 3\n--- # 4\nx = 1\n# 5\n===USE: a=== # 6\n"
    code = compiled(source)
    assert all(f"# {n}\n" in code for n in range(1, 7))


def chain(length):
    return "".join(
        module(f"m{n}", "", header=f"uses: {{x: m{n + 1}}}") for n in range(length)
    )


@pytest.mark.parametrize(
    "source, code, words",
    [
        ("===USE: kit/geo===", "S302", "app/kit/geo.slop"),
        (GEO + "===USE: kit/goe===", "S302", "did you mean `kit/geo@v1`"),
        (GEO + "===USE: kit/geo@v2===", "S302", "cannot find"),
        (chain(2) + module("m2", "", header="uses: {x: m1}"), "S303", "m1 -> m2 -> m1"),
        (chain(60) + module("m60", ""), "S107", "at most 50 deep"),
        (GEO + "===MAIN===\ngeo.aria(1)", "S304", "did you mean `area`"),
        (GEO + "===MAIN===\ngeo.unit = 1", "S202", "only a module itself"),
        (GEO + "===MAIN===\ngeo += 1", "S202", "the module `geo`"),
        (
            module("a", "x = 1", header="provides: []") + "===MAIN===\na.x",
            "S304",
            "`x`",
        ),
        (module("a", "", header="provides: [f]"), "S304", "defines no `f`"),
        (module("a", "", header="usses: {}"), "S305", "did you mean `uses`"),
        (module("a", "", header="x = 1"), "S305", "below the `---`"),
        (GEO + GEO, "S305", "defined twice"),
        (GEO + "===USE: geo with {x: y}===", "S305", "does not use `x`"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_module_mistake_is_explained(source, code, words):
    with pytest.raises(CompileError) as caught:
        compiled(source)
    assert caught.value.code == code
    assert words in str(caught.value)


def test_files_that_use_each_other_are_a_circle():
    files = {"app/a.slop": "===USE: b===", "app/b.slop": "===USE: a==="}
    with pytest.raises(CompileError, match="a -> b -> a"):
        compiled("===USE: a===", files)


def test_an_error_in_another_file_quotes_that_file():
    with pytest.raises(CompileError, match=r"app/bad.slop:2:5(?s:.*)y = \*"):
        compiled("===USE: bad===", {"app/bad.slop": "x = 1\ny = *"})


def test_the_opening_comment_of_another_file_comes_with_its_module():
    files = {"app/geo.slop": f"# About shapes\n\n{GEO}"}
    assert "# About shapes\n" in compiled("===USE: geo===\nemit(geo.unit)", files)
