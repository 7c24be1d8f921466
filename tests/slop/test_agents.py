"""Scripts and flows that run each other."""

import asyncio
import textwrap

import pytest

import slopc
from slop_runtime import AnswerError, LimitExceeded, Limits, ScriptError
from slopc import ir
from slopc.analysis.check import check
from slopc.ir.validator import validate
from slopc.pipeline import analyse, import_code

BILLING = """
    ===INPUT===
    schema: {amount: int}
    ===OUTPUT===
    schema: {paid: int}
    ===MAIN===
    paid = 0
    def pay(amount):
        paid += amount
    pay(input.amount)
    llm.call("check {paid}")
    if paid > 100:
        ok = pause({amount: paid}, schema: bool)
        if not ok:
            stop
    emit(paid: paid)
    "done"
"""
REVIEW = """
    flow "review" (text: "string") {
      agent Critic { stake judge(text) -> @out  escalate @Human if text == "bad"  commit }
    }
"""
USE = "===USE: ./billing===\n===MAIN===\n"


def loader_of(files):
    named = {name.replace("_", "."): text for name, text in files.items()}
    return lambda path: named.get(path) and textwrap.dedent(named[path]).lstrip("\n")


def build(source, name="desk.slop", **files):
    text, loader = textwrap.dedent(source), loader_of(files)
    for entry in analyse(text, name, loader=loader).module.entries:
        validate(entry.function, resolved=True)
    return import_code(slopc.compile_source(text, name, loader=loader), "desk")


def desk(script, billing=BILLING, **files):
    return build(USE + textwrap.dedent(script), billing_slop=billing, **files)


def fine(request):
    return "fine"


def ran(outputs, value=None, status="completed"):
    return {"status": status, "outputs": outputs, "value": value}


@pytest.mark.parametrize(
    "call",
    [
        "billing.run({amount: 5})",
        "billing.run(amount: 5)",
        "{amount: 5} | billing.run",
        "map([{amount: 5}], billing.run)[0]",
        "(m -> m.run({amount: 5}))(billing) if true else billing.run",
    ],
)
def test_a_call_gives_the_status_the_outputs_and_the_value(call):
    result = desk(f"answer = {call}\nemit(answer)").run(llm=fine)
    assert result.outputs == [ran([{"paid": 5}], "done")]
    assert result.usage.llm_calls == 1


def test_the_result_may_take_the_name_of_the_agent():
    script = """
        for n in [5, 6]:
            billing = billing.run(amount: n)
            emit(billing.outputs[0].paid)
    """
    assert desk(script).run(llm=fine).outputs == [5, 6]
    script = 'emit("it {billing.run(amount: 5).status}")'
    assert desk(script).run(llm=fine).outputs == ["it completed"]


def test_calls_at_the_same_time_keep_their_own_variables_and_outputs():
    module = desk("""
        for amount in [1, 2, 3] with parallel(3):
            emit(billing.run({amount: amount}).outputs)
    """)
    answered = []

    async def last_first(request):
        number = int(request.prompt[-1])
        while len(answered) < 3 - number:
            await asyncio.sleep(0.001)
        answered.append(number)
        return "fine"

    assert module.run(llm=last_first).outputs == [[{"paid": n}] for n in (1, 2, 3)]
    assert answered == [3, 2, 1]


def test_a_host_s_global_and_a_module_s_state_start_afresh_in_each_call():
    child = """
        ===SOURCE: seen===
        items = []
        ===MAIN===
        seen.items.append(1)
        total += 1
        input.list.append(0)
        emit([len(seen.items), total])
    """
    script = (
        "given = {list: []}\nfor n in [1, 2]:\n  emit(billing.run(given).outputs[0])"
    )
    result = desk(script + "\nemit(given)", child).run(globals={"total": 10})
    assert result.outputs == [[1, 11], [1, 11], {"list": []}]


def test_the_limits_and_the_plan_are_the_whole_run_s():
    module = desk("for n in [1, 2, 3]:\n  billing.run(amount: n)")
    assert (module.PLAN.llm_calls, module.PLAN.pauses) == (3, 3)
    with pytest.raises(LimitExceeded):
        module.run(llm=fine, limits=Limits(llm_calls=1))
    child = (
        "xs = []\nfor n in [1, 2]:\n  xs.append(n)\nfor x in xs:\n  llm.call(x)\nstop"
    )
    assert desk("billing.run()\nbilling.run()", child).PLAN.llm_calls == 4


def test_a_pause_is_the_parent_s_and_a_stop_is_not(tmp_path):
    module = desk("emit(billing.run(amount: 500))\nemit(billing.run(amount: 600))")
    journal = tmp_path / "run.jsonl"
    assert module.run(llm=fine, journal=journal).pause.reason == {"amount": 500}
    assert module.resume(journal, answer=False, llm=fine).status == "paused"
    result = module.resume(journal, answer=True, llm=fine)
    assert result.outputs == [ran([]), ran([{"paid": 600}], "done")]
    assert result.usage.llm_calls == 2


def test_a_rollback_undoes_the_calls_of_its_own_agent_and_of_those_below():
    child = """
        for n in [input] with parallel(2):
            bank.pay(n)
        if input == 2:
            stop with rollback
    """
    module = desk(
        """
        bank.pay(0)
        for n in [1, 2, 3] with parallel(3):
            billing.run(n)
        billing.run(2)
        bank.pay(4)
        stop with rollback
        """,
        child,
    )
    undone = []
    module.run(
        services={"bank": {"pay": lambda n: n}},
        undo={"bank.pay": lambda answer, n: undone.append(n)},
    )
    assert undone[:3] == [2, 2, 4] and sorted(undone[3:]) == [0, 1, 3]


def test_each_side_is_held_to_its_own_contract():
    source = "===OUTPUT===\nschema: string\n" + USE + "emit(billing.run(input).status)"
    module = build(source, billing_slop=BILLING)
    assert module.run({"amount": 1}, llm=fine).outputs == ["completed"]
    with pytest.raises(ScriptError, match="input of `billing` does not fit") as failure:
        module.run({"amount": "x"})
    assert "desk.slop:5" in str(failure.value)

    broken = BILLING.replace("paid: paid", "owed: paid")
    with pytest.raises(ScriptError, match="output does not fit") as failure:
        desk("billing.run(amount: 1)", broken).run(llm=fine)
    assert "billing.slop:15" in str(failure.value)
    found = check(
        analyse(source, "desk.slop", loader=loader_of({"billing_slop": broken}))
    )
    assert [(f.span.file, f.line) for f in found if f.code == "K305"] == [
        ("billing.slop", 15)
    ]


def test_the_caller_can_catch_an_error_and_go_on_emitting():
    script = "try:\n  billing.run()\ncatch e:\n  emit(e.message)"
    assert desk(script, 'emit(1)\nerror("no funds")').run().outputs == ["no funds"]


def test_a_flow_s_status_is_its_own():
    source = "===USE: ./review===\n===MAIN===\nemit(review.run(input))"
    module = build(source, review_slang=REVIEW)
    assert module.PLAN.llm_calls == 1
    for text, status in ("good", "converged"), ("bad", "escalated"):
        result = module.run({"text": text}, llm=fine)
        assert (result.status, result.agents) == ("completed", {})
        assert result.outputs == [ran(["fine"], "fine", status)]


def test_a_flow_imports_a_script_which_gets_its_parameters():
    source = """
        flow "%s" (amount: "number") {
          import "billing.slop" as bill
          agent A { await b <- @bill  commit [b.paid, bill.paid] }
        }
    """
    module = build(source % "a" + source % "b", "f.slang", billing_slop=BILLING)
    assert module.PLAN.llm_calls == 1
    result = module.run({"amount": 7}, llm=fine, flow="b")
    assert (result.status, result.value, result.outputs) == ("converged", [7, 7], [])


def test_an_agent_that_two_others_run_is_written_once():
    source = (
        "===USE: ./a===\n" + USE + "emit(a.run().value, billing.run(amount: 1).value)"
    )
    files = {"a_slop": USE + "billing.run(amount: 2).outputs", "billing_slop": BILLING}
    assert build(source, **files).run(llm=fine).outputs == [[{"paid": 2}], "done"]
    functions = analyse(source, "desk.slop", loader=loader_of(files)).facts.tree.nodes(
        ir.Function
    )
    assert [each.name for each in functions if each.agent] == ["billing", "a"]


def test_what_an_agent_declares_holds_for_the_whole_module():
    services = "===SERVICES===\nbank.pay(n: int) -> {id: %s}\nteam: string\n"
    child = services % "string" + '===MAIN===\nemit("{team} {bank.pay(input).id}")'
    module = desk("emit(billing.run(1).outputs, team, bank.pay(2).id)", child)
    host = {"services": {"bank": {"pay": lambda n: {"id": f"r{n}"}}}}
    result = module.run(globals={"team": "A"}, **host)
    assert result.outputs == [["A r1"], "A", "r2"]
    with pytest.raises(AnswerError):
        module.run(globals={"team": "A"}, services={"bank": {"pay": lambda n: {}}})
    with pytest.raises(slopc.CompileError, match="differently at billing.slop:2"):
        build(services % "int" + USE + "billing.run(1)", billing_slop=child)


def test_an_agent_s_choice_of_model_ends_with_its_call():
    child = 'if input:\n  models.use(input)\nllm.call("x")'
    calls = 'billing.run("a").value, billing.run("b").value, billing.run("").value'
    module = desk(f'models.use("main")\nemit({calls}, llm.call("x"))', child)
    result = module.run(llm=lambda request: request.model)
    assert result.outputs == ["a", "b", "main", "main"]


def test_a_module_is_still_a_module():
    own = 'def run(x): x + 1\nemit("loaded")'
    assert desk("emit(billing.run(1))", own).run().outputs == ["loaded", 2]
    plain = 'rate = 2\nemit("loaded")'
    script = "# billing.run\nemit(billing.rate)"
    assert desk(script, plain).run().outputs == ["loaded", 2]
    with pytest.raises(slopc.CompileError, match="===SOURCE==="):
        desk("billing.run(billing.rate)", plain)
    for name in ("billing", "rates"):
        both = f"===SOURCE: {name}===\nrate = 2\n===MAIN===\ninput * {name}.rate"
        assert desk(f"billing.run({name}.rate).value", both).run().value == 4


@pytest.mark.parametrize(
    "billing, circle",
    [
        (USE + "billing.run()", "billing.slop -> billing.slop"),
        (
            "===USE: ./f===\n===MAIN===\nf.run()",
            "billing.slop -> f.slang -> billing.slop",
        ),
    ],
)
def test_a_circle_does_not_compile(billing, circle):
    with pytest.raises(slopc.CompileError, match=circle):
        desk("billing.run()", billing, f_slang='flow "f" { import "billing" as b }')
