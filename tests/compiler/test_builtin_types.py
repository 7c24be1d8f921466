"""Inference must see every alias that a builtin makes, and every type that it can give.

Each program calls one builtin, changes its result, and then probes all values with
operations whose native form would give a wrong answer on a wrong type.
"""

import inspect
import os
import random

import pytest

from slop_runtime.spec.builtins import BUILTINS, METHOD_ROWS
from tests.compiler.test_same_results import Host, interpreted
from tests.support import build

CATEGORIES = ("Core", "Lists", "Maps", "Sets", "Pipelines", "Math", "Types", "Strings")
ROWS = {
    name: row
    for name, row in {**BUILTINS, **METHOD_ROWS}.items()
    if row.category in CATEGORIES and not row.impure and name not in ("none", "enum")
}
TRIES = int(os.environ.get("SLOPC_TEST_SEEDS", 1))
OPENING = """\
xs = [3, 1, 2]
m = {a: 1, b: 2}
rows = [{a: 1}, {a: 2}]
grid = [[1], [2, 3]]
s = "ab"
members = {1, 2}
"""
FIRST = "xs xs m rows grid s members [xs] [m] {k:xs} 1".split()
OTHERS = FIRST + '0 1 -1 true "a" 0.5 none [-5] {a:-3} rows[0] grid[0]'.split()
TEXTS = ["s", '"a"', '"a b"']
CALLBACKS = """
    x->x x->true x->[x] x->-1 x->0.5 x->xs x->m (p,q)->p (p,q)->q first append
    (p,q)->p.append(-7) x->x.append(true) x->x.pop("a")""".split()
CHANGES = """
    pass u.append(-3) u[0]=true u.a=-3 u[0].append(-3) u[0].a=-3 u.k.append(0.5) u.pop("a")
    u[0][0].append(-3) u[0].pop("a") u.clear() values(u)[0].append(-3)""".split()
PROBES = """
    xs[0]%2 xs[-1]/2 xs[-1]==1 "{xs[-1]}" m.a%2 "{m.a}" rows[0].a/2 "{rows[-1].a}" grid[0][-1]%2
    "{grid[0][-1]}" u%2 "{u}" u==1 u[0]%2 "{u[0]}" "{u.a}" "{u[0][0]}" u[0].a%2 u+1 u[1:]""".split()


def program(name, chance):
    """None if the call that it chose fails."""
    row = ROWS[name]
    others = CALLBACKS + OTHERS[:8] if row.calls_back else OTHERS
    count = min(
        2,
        len(inspect.signature(row.function).parameters) - (name not in ("min", "max")),
    )
    first = chance.choice(FIRST)
    if row.category == "Strings" and chance.random() < 0.7:
        first, others = chance.choice(TEXTS), [*TEXTS, "1", "xs"]
    rest = [chance.choice(others) for _ in range(chance.randint(0, max(count, 0)))]
    call = f"{name}({', '.join([first, *rest])})"
    if name in METHOD_ROWS and chance.random() < 0.7:
        call = f"({first}).{name}({', '.join(rest)})"
    if not interpreted(f"{OPENING}{call}\nemit(1)", Host())[0]:
        return None
    attempts = [chance.choice(CHANGES), *(f"emit({probe})" for probe in PROBES)]
    guarded = "".join(
        f"try:\n  {line}\ncatch e:\n  emit(e.line)\n" for line in attempts
    )
    return f"{OPENING}u = {call}\n{guarded}"


@pytest.mark.parametrize("name", ROWS)
def test_compiled_code_agrees_with_a_plain_interpreter(name):
    chance, compared = random.Random(name), 0
    for _ in range(300 * TRIES):
        if source := program(name, chance):
            expected = interpreted(source, Host())
            assert Host().observe(build(source).run) == expected, source
            compared += 1
            if compared == TRIES:
                return
    assert compared, f"no generated call of {name} was valid"


@pytest.mark.parametrize("method", ["sort", "reverse"])
def test_an_in_place_method_on_a_map_gives_a_new_list(method):
    source = f"m = {{a: 1}}\nkeys = m.{method}()\nemit(keys[0])"
    assert build(source).run().outputs == ["a"]
