"""Generated code is what a person would write, and gives the results that it always did."""

import difflib
import textwrap
from decimal import Decimal

import pytest

import slopc
from slop_runtime import LimitExceeded, Limits, ScriptError
from tests.support import build

HOST = """\
===SERVICES===
Row = {id: int, name: string, owner: string?, price: decimal, side: enum(l, r)}
db.rows() -> list(Row)
db.find(id: int) -> Row?
db.put(row: {id: int, note: string?}, side: enum(l, r))
===MAIN===
rows = db.rows()
row = rows[0]
"""
PRICE = Decimal("0.10000000000000000000000000000001")
ROWS = [
    {"id": 2, "name": "b", "owner": "Ida", "price": PRICE, "side": "l"},
    {"id": 1, "name": "a", "price": Decimal("19.99"), "side": "r"},
]
DB = {"rows": lambda: ROWS, "find": lambda id: ROWS[id], "put": lambda row, side: None}


def code_of(source):
    return slopc.compile_source(textwrap.dedent(source)).partition("_SOURCE_MAP")[0]


def run(source, infer=True, **options):
    return build(source, infer=infer).run(services={"db": DB}, **options).outputs


@pytest.mark.parametrize(
    ("source", "printed", "outputs"),
    [
        ("emit('Names:\\n' + join([r.name for r in rows], '\\n'))", '+ "\\n".join(', ["Names:\nb\na"]),
        ("emit(len(rows | filter(r -> r.id > 1)))", "len([r for r in rt.bounded(rows) if", [1]),
        ("seen = set()\nseen.add(row.name)\nemit(len(seen))", "seen: set[str] = set()", [1]),
        ("emit(sort(rows, key: r -> r.id, reverse: true)[0].id)", 'key=lambda r: r["id"], reverse=True)', [2]),
        ("emit(sum(rows, r -> r.id))", 'sum(r["id"] for r in rt.bounded(rows))', [3]),
        ("m = {a: []}\nm[row.name] = []\nm[row.name].append(1)\nemit(m.b)", 'm[row["name"]].append(1)', [[1]]),
        ("out = []\nout.append({n: row.id, why: row.name})\nemit(out[0].n)", "class OutItem(TypedDict):\n    n: int", [2]),
        ("if row.owner:\n    emit(upper(row.owner))", 'if owner := row.get("owner"):', ["IDA"]),
        ("found = db.find(0)\nif found:\n    emit(found.id + 1)", 'found["id"] + 1', [3]),
        ("def pick(xs):\n    for x in xs:\n        if x.id == 1: return x\nemit(pick(rows) != none)", "xs: list[Row]) -> Row | None:", [True]),
        ("tools = {shout: s -> upper(s)}\nemit(tools.shout(row.name))", "def shout(s: str) -> str:", ["B"]),
        ("try:\n    error('no')\ncatch e:\n    emit('{e} {e.message}')", 'f"{e} {e.message}"', ["Error: no no"]),
        ("side = 'l' if row.id else 'r'\nnew = {id: row.id}\ndb.put(new, side)", "await db.put(new, side)", []),
        ("got = [row.id]\nif not row.id: got = 'no'\nemit({got: got})", "got: list[int] | str", [{"got": [2]}]),
        ("notes = [{got: row.id}, {got: row.name}]\nemit(notes[0])", "got: str | int", [{"got": 2}]),
        ("emit(any(r.id > 1 for r in rows), all(r.id > 1 for r in rows))", 'any(r["id"] > 1 for r in rt.charged(rows))', [True, False]),
        ("emit(row.price > 0, fixed(row.price, 1) + '!')", 'row["price"] > 0', [True, "0.1!"]),
    ],
)  # fmt: skip
def test_typed_code_is_plain_python(source, printed, outputs):
    assert printed in code_of(HOST + source)
    assert run(HOST + source) == run(HOST + source, infer=False) == outputs


@pytest.mark.parametrize(
    ("source", "outputs"),
    [
        ("emit(str((row.price - 0) * 3))", ["0.30000000000000000000000000000003"]),
        ("emit(rows[1].price - 0 == 19.99, sum(rows, r -> r.price) > 20.09)", [True, True]),
        ("emit(str(min(rows[1].price, 5) / 2), str(max(50, row.price) / 4))", ["2.5", "12.5"]),
        ("n = row.price * 0\nmatch n:\n    false -> emit(1)\n    0 -> emit(str(n + 1 > 0))\n    _ -> emit(2)", ["true"]),
        ("match rows[1].price:\n    19 -> emit(1)\n    19.99 -> emit(2)", [2]),
        ("kept = merge(row, {})\nemit(str(-(kept.price - 0) + 0))", [f"-{PRICE}"]),
        ("emit(avg([rows[1].price]) == 19.99, round(rows[1].price, 2) <= 19.99)", [True, True]),
        ("if row.owner:\n    other = row\n    other.owner = none\n    emit('{row.owner}')", ["none"]),
        ("if row.owner:\n    for n in [1, 2]:\n        emit('{row.owner}')\n        row = rows[1]", ["Ida", "none"]),
        ("emit(rows | filter(r -> r.owner and len(r.owner) > 1) | map(r -> r.id) | sum)", [2]),
    ],
)  # fmt: skip
def test_decimals_and_tested_entries_keep_their_meaning(source, outputs):
    assert run(HOST + source) == outputs


@pytest.mark.parametrize(
    "choice",
    [
        "try:\n    lines = db.find(0).id\ncatch:\n    error('no')",
        "def quit():\n    stop\nif row.id:\n    lines = 2\nelse:\n    quit()",
        "match row.side:\n    'l' -> lines = 2\n    'r' -> lines = 3",
        "if row.side == 'l':\n    lines = 2\nelif row.side == 'r':\n    lines = 3",
        "for n in range(1, 3):\n    lines = n",
    ],
)
@pytest.mark.parametrize("name", ["receipt", "lines"])
def test_a_variable_that_is_always_set_has_no_fallback(choice, name):
    source = f"{HOST}{choice}\nemit(lines + 1)".replace("lines", name)
    code = code_of(source)
    assert "rt.globals" not in code and "slop.lines" not in code
    assert f"rt.emit({name} + 1)" in code and run(source) == [3]


@pytest.mark.parametrize(
    "choice",
    [
        "if rows[1].side == 'l':\n    late = 2\nelif row.side == 'r':\n    late = 3",
        "xs = [1]\nxs.clear()\nfor n in xs:\n    late = n",
    ],
)
def test_one_that_may_not_be_set_still_reads_the_global(choice):
    assert run(f"{HOST}{choice}\nemit(late)", globals={"late": 9}) == [9]


def test_constants_stand_at_module_level_and_what_a_run_changes_does_not():
    source = """\
        # The most.
        LIMIT = 2 * 3  # six
        WORDS = ["a", "{LIMIT}"]
        log_lines = {all: []}
        kept = [1]
        log_lines.all.append(1)
        store_set("kept", kept)
        emit(WORDS, log_lines, kept)
    """
    top, _, main = code_of(source).partition("async def main")
    assert '# The most.\nLIMIT = 2 * 3  # six\nWORDS = ["a", str(LIMIT)]\n' in top
    assert "    log_lines" in main
    module = build(textwrap.dedent(source))
    store = {}
    module.run(store=store).outputs[0].append("by the host")
    store["kept"].append("by the host")
    assert module.run().outputs == [["a", "6"], {"all": [1]}, [1]]


def test_a_plain_variable_amid_the_script_stays_where_it_is():
    source = "emit(0)\nlow = 1\nstep = 2\nHIGH = step + 1\ntop = 4\ndef f(): top\nemit(low, HIGH, f())"
    above, _, main = code_of(source).partition("async def main")
    assert "step = 2\nHIGH = step + 1\ntop = 4" in above and "low = 1" in main
    assert run(source) == [0, 1, 3, 4]


def test_a_bare_comprehension_in_any_is_still_charged_in_full():
    source = "xs = [1, 2, 3]\nemit(any(x > 0 for x in xs))"
    assert build(source).run().usage.iterations == 3
    with pytest.raises(LimitExceeded):
        build(source).run(limits=Limits(iterations=2))


def test_the_opening_comment_stands_above_the_imports():
    assert code_of("# About.\n\nemit(1)").split("\n\n")[1] == "# About."


PROGRAM = HOST + """\
LIMIT = 5
emit(row)
def label(r):
    return "{r.name}: {len(r.name) / 2.0} {floor(r.id / 2.0)}"
for r in rows:
    emit(label(r), sum([r.id, 1]), str(r.id), sorted([r.id]))
"""


def changed_lines(before, after):
    lines = difflib.ndiff(code_of(before).splitlines(), code_of(after).splitlines())
    return [line for line in lines if line[0] in "+-"]


@pytest.mark.parametrize(
    "name", "text ops slop math rt Plan Any TypedDict int list".split()
)
def test_a_new_variable_changes_no_other_line(name):
    edited = PROGRAM.replace("for r in", f"{name} = row.id\nemit({name})\nfor r in")
    assert [line[0] for line in changed_lines(PROGRAM, edited)] == ["+", "+"]


def test_a_variable_named_len_does_not_touch_a_use_of_pythons():
    before = HOST + "emit(row, rows.len())\n"
    edited = before + "len = row.id\nemit(len)\n"
    assert changed_lines(before, edited) == [
        '+     len_ = row["id"]',
        "+     rt.emit(len_)",
    ]


def test_a_helper_that_starts_to_read_a_constant_stays_where_it_is():
    edited = PROGRAM.replace("{r.name}:", "{LIMIT}:")
    assert len(changed_lines(PROGRAM, edited)) == 2


@pytest.mark.parametrize(
    "source",
    [
        "s = 'x'\nwhile true:\n    s = join([s, s], '')",
        "s = join(['0123456789'] * 1000, '')",
        "s = join([repeat('x', 2000) for n in range(3)], '')",
    ],
)
def test_a_join_that_can_outgrow_its_parts_is_checked(source):
    with pytest.raises(LimitExceeded, match="value_size|size"):
        build(source + "\nemit(len(s))").run(limits=Limits(value_size=5000))


def test_appending_to_a_missing_entry_fails_on_its_line():
    with pytest.raises(ScriptError) as failure:
        run(HOST + "m = {a: [1]}\nm[row.name].append(2)")
    assert failure.value.line == 10
