"""What names and operators mean, and what a prompt is told."""

import keyword

import pytest

from slop_runtime import InputError, LimitExceeded, Limits, RunError
from tests.slang.helpers import Model, flow, value_of

AWKWARD = [
    *(word for word in keyword.kwlist if word not in "as await else if import".split()),
    *"me rt input flow_ main program PLAN Flow Agent A Any dot truthy OUT run".split(),
    *"_ __ _x x_ x__ x_2 _2 class_ me_ rounds rounds_2 match str range __debug__".split(),
    *"__name__ _0 _0_ var_ Review partial depth parent loop passes equal".split(),
]


def context_after(operations, reply="."):
    module = flow(f"""
        agent A {{ {operations} escalate @B }}
        agent B {{ await note <- @A  commit note.context }}
        agent C {{ stake f() -> @A  commit }}
    """)
    return module.run(llm=lambda request: reply).agents["B"].output


def test_variables_keep_their_names_whatever_python_makes_of_them():
    lets = " ".join(f'let {name} = "{name}"' for name in AWKWARD)
    loop = (
        "repeat until _x.y == x_2.y { repeat until me.y { } stake review() output: {} }"
    )
    assert context_after(lets + loop) == {name: name for name in AWKWARD}


def test_deep_loops_hide_no_variable_and_add_none():
    opening = "let outer = 1 " + "repeat until done { " * 45
    inner = "let inner = 2  let done = true "
    for ending in ("", "escalate @B"):
        operations = opening + inner + ending + "}" * 45
        assert context_after(operations) == {"outer": 1, "inner": 2, "done": True}


def test_a_variable_that_was_never_assigned_is_not_in_the_context():
    assert context_after("when false { let a = 1 } let b = ghost") == {"b": None}


@pytest.mark.parametrize(
    ("operations", "context"),
    [
        ("await x <- @C  when false { let x = 1 }", {"x": "."}),
        ("await x <- @C  let y = x  let x = 1  let z = x", {"x": 1, "y": ".", "z": 1}),
        ("when true { let x = 1 }  await x <- @C  let y = x", {"x": 1, "y": 1}),
    ],
)
def test_a_variable_hides_a_binding_only_once_it_is_assigned(operations, context):
    assert context_after(operations) == context


def test_a_parameter_shows_through_until_a_variable_is_assigned():
    operations = """
        let first = n
        repeat until second { let second = third  let third = n  set n = "mine" }
        commit [first, second, third]
    """
    assert value_of(operations, {"n": "given"}) == ["given", "given", "mine"]


def test_a_skipped_stake_assigns_nothing():
    assert value_of("let n = stake f() if false  commit n", {"n": 7}) == 7


def test_confidence_is_unbound_until_there_is_an_output():
    operations = "let a = confidence  stake f()  commit [a, confidence]"
    assert value_of(operations, reply="CONFIDENCE: .25") == [None, 0.25]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("[[] || 1, 0 || [] || 2, [] && 0 && 1, 1 == 2 || []]", [[], [], 0, []]),
        ('[" 7\\n" > 6, "-2.5" < 0, true > 0, ghost <= 0]', [True, True, False, False]),
        ('["1.0" contains 1.0, 12 contains 2, [[true]] contains "ru"]', [True] * 3),
        ('["abc".length, [1, 2].length, 3.length]', [None, 2, None]),
        ('"a\\tb\\q\\"\n{c}"', 'a\tbq"\n{c}'),
        ("@A", {"output": None, "committed": False, "status": "idle"}),
    ],
)
def test_expressions(expression, value):
    assert repr(value_of(f"commit {expression}")) == repr(value)


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ('{"n": 0} ```json\n{"n": "```py"}\n```', "```py"),
        ('[{"n": 1}]', None),
        ('{"n": NaN}', None),
        ('{"n": 2.0}', 2),
        ('{"n": 12345678901234567890}', 12345678901234567890),
        pytest.param('{"n": ' + "[" * 100_000, None, id="deep"),
    ],
)
def test_payloads(reply, value):
    assert repr(value_of("let r = stake f()  commit r.n", reply=reply)) == repr(value)


def test_soft_keywords_are_names_everywhere_else():
    operations = """
        let role = 1  let output = 2  let time = 3  let s = 4  let reason = 5
        stake tools(model: role, retry: s) output: { output: "x" role: "y" }
        when false { commit output }
        commit [role, output, time, s, reason] role: "late"
    """
    assert value_of(operations, reply='{"output": 1, "role": 2}') == [1, 2, 3, 4, 5]


def test_a_prompt_carries_everything_and_no_history():
    model = Model(A=["first-reply", '{"tags": 1}'])
    flow("""agent A {
        stake warm_up()
        let mood = [1.0, "é"]
        stake send(to: "bob", @A, output: a.b, x: 1, x: [plain], self: 2)
          output: { tags: "string[]" }
        role: "Courier"
        commit
    }""").run({"city": "Oslo"}, llm=model)
    first, second = model.prompts("A")
    assert "Courier" in first and "mood" not in first and "first-reply" not in second
    assert (
        '[to] bob\n[argument 2] @A\n[output] a.b\n[x] 1\n[x] ["plain"]\n[self] 2'
        in second
    )
    for part in ('"t"', "[city] Oslo", '[mood] [1,"é"]', "<string[]>", "CONFIDENCE:"):
        assert part in second


def test_a_long_text_is_paid_for_once():
    model = Model(A=["word " * 100])
    flow("agent A { let draft = stake f()  stake g(draft)  commit }").run(llm=model)
    assert model.prompts("A")[1].count("word " * 100) == 1


@pytest.mark.parametrize("count", [0, 1.5, "2", True, None])
def test_a_bad_count_fails_at_its_await(count):
    module = flow("agent A {\n await x <- @A (count: n) }")
    with pytest.raises(RunError) as caught:
        module.run({"n": count})
    assert (caught.value.code, caught.value.line) == ("E408", 2)


def test_the_input_is_a_map():
    with pytest.raises(InputError, match="map of parameters"):
        flow("agent A { commit }").run(["topic"])


@pytest.mark.parametrize("use", ["commit x", "stake f()", 'commit "" contains x'])
def test_a_value_that_doubles_meets_the_size_limit(use):
    doubling = 'let x = "ab" repeat until x contains "z" { set x = [x, x] }'
    with pytest.raises(LimitExceeded):
        flow(f"agent A {{ {doubling} {use} }}").run(llm="echo")


def test_nested_loops_meet_the_iteration_limit():
    loops = "repeat until false { " * 5 + "}" * 5
    with pytest.raises(LimitExceeded, match="iterations"):
        flow(f"agent A {{ {loops} }}").run(limits=Limits(iterations=10_000))


def test_a_loop_stops_after_100_passes_each_time_it_is_entered():
    result = flow("""
        agent A {
          repeat until second {
            repeat until false { stake f() }
            let second = first  let first = true
          }
        }
        budget: rounds(500)
    """).run(llm="echo")
    assert (result.status, result.usage.llm_calls) == ("converged", 200)
