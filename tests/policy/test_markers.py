"""Random programs, with a marker in each source: none turns up where no row says so."""

import random
import re

import pytest

from slopc.analysis.plan import plan
from slopc.analysis.policy import Policy, violations
from slopc.facts.sources import clearing, places, values
from slopc.pipeline import analyse, generate, import_code

POLICY = Policy(trusted=("input", "choice"), protect=("sink.put",))
SOURCES = ["input", "team", "web.get", "crm.get", "llm", "pause"]
TEXTS, LISTS, MAPS = "abc", ["xs", "ys"], ["m", "n"]
START = """\
known = ["ok", input.t]
a, b, c = ["ok", input.t, web.get().p]
xs, ys, m, n = [["x"], [team, "z"], {p: "ok", q: "q", l: ["l"]}, {p: team, q: "q", l: ["l"]}]
def same(v): v
def boxed(v): {p: v, q: "q", l: [v]}
def add(to, v): to.append(v)
def put(to, v): to.p = v
def grow(v): c += v
def twice(f, v): f(f(v))
def fail(v): error("no", {p: v})
def is_known(v): v in known
def ask(v):
    yes = pause({about: v}, schema: bool)
    return yes
"""
FORMS = {
    "T": """ a ; b ; c ; a ; b ; M.p ; M.q ; M.p ; L[0] ; L[-1] ; "ok" ; "ok" ; input.t ; team
        ; web.get().p ; crm.get(T).q ; llm.call(T) ; llm.call(T, schema: {p: string}).p
        ; same(T) ; upper(T) ; (T + T) ; format("{}!", T) ; str(M) ; join(L, ",") ; first(L)
        ; (T if T < T else T) ; (T or T) ; get(M, "p") ; get(M, "z", T) ; twice(v -> v + T, T)
        ; reduce(L, (v, w) -> v + w, T) ; max(L) ; min(T, T) ; store_get("k", "none")
        ; find(L, v -> true) ; zip(L, L)[0][1] ; items(M)[0][1] ; last(keys(M)) ; T[0:99]
        ; L.pop() ; json.stringify(L) ; M[first(keys(M))] ; T.strip() """,
    "L": """ xs ; ys ; xs ; ys ; xs ; ys ; M.l ; [T, T] ; (L + L) ; L[0:2] ; sorted(L) ; copy(L)
        ; map(L, v -> v + T) ; [v for v in L if v != T] ; web.get().l ; split(T, ",") ; take(L, 2)
        ; flatten([L]) ; chunk(L, 1)[0] ; same(L) ; reverse(L) ; flat_map(L, v -> [v, T])
        ; list(set(L)) ; values(group_by(L, v -> 1))[0] ; zip_with(L, L, (v, w) -> w) """,
    "M": """ m ; n ; m ; n ; m ; n ; m ; n ; boxed(T) ; {p: T, q: T, l: L} ; web.get() ; input.m
        ; merge(M, {q: T}) ; copy(M) ; same(M) ; dict(items(M)) ; json_parse(json_stringify(M))
        ; store_get("m", M) ; [M, M][1] """,
}
STATEMENTS = """ A = T ; A = T ; A += T ; X = L ; N = M ; N.p = T ; N.q = T ; N.l = L ; N[T] = T
    ; X.append(T) ; N.l.append(T) ; X.extend(L) ; X.insert(0, T) ; X[0] = T ; X.reverse()
    ; N.update({p: T}) ; N.update(M) ; add(L, T) ; put(M, T) ; grow(T) ; fail(T) ; int(T)
    ; store_set("k", T) ; store_set("m", M) ; a, b = [T, T] ; A = pause("Who?")
    ; SINK(T) ; SINK(L) ; SINK(M) """
SPOILERS = """ put(N, llm.call("x")) ; N.p = web.get().p ; A = team ; add(X, team) ; grow(team) """
PLACES = "A ; A ; N.p ; N.p ; N.q ; N ; X"
TESTS = ["@ in known", '@ == "ok"', "is_known(@)", "ask(@)", "ask(@)", "ask(@)"]


def choose(rng, forms):
    return rng.choice([form.strip() for form in forms.split(";")])


def fill(rng, text, depth=0):
    names = {"A": TEXTS, "X": LISTS, "N": MAPS, "T": TEXTS, "L": LISTS, "M": MAPS}

    def one(found):
        if found[0] in FORMS and rng.random() < 0.8 - 0.3 * depth:
            return fill(rng, choose(rng, FORMS[found[0]]), depth + 1)
        return rng.choice(names[found[0]])

    return re.sub(r"\b[TLMAXN]\b", one, text)


def block(rng, count, depth=0):
    lines = []
    for _ in range(count):
        kind = rng.random() if depth < 2 else 1
        inner = block(rng, rng.randrange(3), depth + 1) if kind < 0.3 else []
        if kind < 0.2:
            place = fill(rng, choose(rng, PLACES))
            if rng.random() < 0.5:
                inner.append(fill(rng, choose(rng, SPOILERS)))
            passed = re.sub(r"^(\w)\.", r"same(\1).", place) if inner else place
            lines += [f"if {rng.choice(TESTS).replace('@', place)}:"]
            lines += [f"    {line}" for line in [*inner, f"SINK({passed})"]]
        elif kind < 0.3:
            lines += [fill(rng, "for each in X with limit(2):")]
            lines += [f"    {line}" for line in [*inner, fill(rng, "A = each")]]
        else:
            handler = fill(rng, "A = e.message + str(e.data)") if kind < 0.5 else "pass"
            lines += [
                f"try: {fill(rng, choose(rng, STATEMENTS))}",
                f"catch e: {handler}",
            ]
        lines.append(fill(rng, f"SINK({choose(rng, PLACES)})"))
    return lines


def program(seed):
    """Each sink has an argument, and so a row, of its own."""
    numbers = iter(range(1000))
    text = START + "\n".join(block(random.Random(seed), 16))
    return re.sub(r"SINK\(", lambda _: f"sink.put(n{next(numbers)}: ", text)


def markers_in(value):
    return set(re.findall(r"<(\d)#(\d+)>", str(value)))


def leaks(source):
    """What reached an argument against its row, or against the policy; and a count of all."""
    analysis = analyse(source, "agent.slop")
    rows = plan(analysis).data_flows
    refused = "".join(each.message for each in violations(analysis, POLICY))
    serials, approved, wrong, seen = iter(range(10**6)), set(), [], []

    def mark(name):
        return f"<{SOURCES.index(name)}#{next(serials)}>"

    def record(name, more=""):
        return {"p": mark(name), "q": mark(name) + more, "l": [mark(name)]}

    def model(request):
        text = mark("llm") + "".join(
            f"<{s}#{n}>" for s, n in sorted(markers_in(request))
        )
        return f'{{"p": "{text}"}}' if request.schema else text

    async def person(request, call_next):
        if request.kind != "pause":
            return await call_next(request)
        if request.args[0] == "Who?":
            return mark("pause")
        approved.update(markers_in(request.args))
        return True

    def put(**given):
        ((name, value),) = given.items()
        for marker in markers_in(value):
            row, origin = f"sink.put.{name}", SOURCES[int(marker[0])]
            seen.append(row)
            if origin not in rows[row]:
                wrong.append(f"{origin} is not in the row of {row}")
            is_cleared = origin == "input" or marker in approved
            if not is_cleared and f"`{row}`" not in refused:
                wrong.append(f"{origin} reached {row}, which the policy accepted")

    result = import_code(generate(analysis, formatted=False), "agent").run(
        {"t": mark("input"), "m": record("input")},
        llm=model,
        middleware=[person],
        globals={"team": mark("team")},
        services={
            "web": {"get": lambda: record("web.get")},
            "crm": {"get": lambda key: record("crm.get", str(key))},
            "sink": {"put": put},
        },
    )
    assert result.status == "completed"
    return wrong, len(seen)


@pytest.mark.parametrize("first", [0, 6])
def test_no_marker_goes_unseen(first):
    seen = 0
    for seed in range(first, first + 6):
        wrong, count = leaks(program(seed))
        assert not wrong, f"seed {seed}:\n{program(seed)}"
        seen += count
    assert seen > 30


FIELD = "if m.p in known:\n    put(m, team)\n    sink.put(n0: m.p)"
VARIABLE = "if a in known:\n    a, b = [team, b]\n    sink.put(n0: a)"


@pytest.mark.parametrize(
    "owner, name, source, complaint",
    [
        (values.Heap, "change", program(1), "not in the row"),
        (places.Places, "may_replace", START + FIELD, "policy accepted"),
        (clearing._Walk, "bind", START + VARIABLE, "policy accepted"),
    ],
    ids=["a write", "a changed field", "a changed variable"],
)
def test_a_broken_rule_is_noticed(monkeypatch, owner, name, source, complaint):
    assert leaks(source)[0] == []
    monkeypatch.setattr(owner, name, lambda *_: None)
    assert complaint in "".join(leaks(source)[0])
