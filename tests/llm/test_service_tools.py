"""Service methods as a model's tools."""

from dataclasses import dataclass
from decimal import Decimal

import pytest

from slop_runtime import JournalError, LimitExceeded, Limits, ServiceError
from slop_runtime.testing import ScriptedModel, assert_replays, tool_call
from slopc.analysis.check import check
from slopc.pipeline import analyse
from tests.llm.loopback import completion, on
from tests.support import build

COMPLETE = """
    done = llm.complete("x", tools: ["tickets.move"], confirm: false, classifier: false)
    emit(done.history[2].content, tools.calls)
"""
CHAT = """
    turn = models.chat([{role: "user", content: "x"}], tools: ["tickets.move"])
    for asked in turn.tool_calls with limit(2):
        emit(tools.call(asked.name, asked.arguments))
"""
FLOW = 'flow "f" { agent A { tools: [tickets.move] stake work() -> @out commit } }'
PROGRAMS = [(COMPLETE, ".slop"), (CHAT, ".slop"), (FLOW, ".slang")]


@dataclass
class Queue:
    name: str


class Tickets:
    def __init__(self):
        self.moved = []

    def move(self, id: int, to: Queue):
        """Move a ticket."""
        self.moved.append((id, to))
        return "moved"

    def refund(self):
        return "paid"

    def _wipe(self):
        raise AssertionError


def move(id=7):
    return tool_call("tickets.move", id=id, to={"name": "billing"})


@pytest.mark.parametrize("source, suffix", PROGRAMS)
def test_a_method_is_a_tool_under_its_own_name(source, suffix, tmp_path):
    tickets, seen = Tickets(), []

    def watch(request, call_next):
        seen.append((request.kind, request.name))
        return call_next(request)

    model = ScriptedModel([move("seven"), move(), "done"], repeat=True)
    agent = build(source, suffix)
    result = agent.run(
        llm=model,
        services={"tickets": tickets},
        middleware=[watch],
        journal=tmp_path / "journal",
    )
    [tool] = model.requests[0].tools
    assert (tool["name"], tool["description"]) == ("tickets.move", "Move a ticket.")
    assert tool["parameters"]["required"] == ["id", "to"]
    assert tickets.moved == [(7, Queue("billing"))]
    assert [call for call in seen if call[0] != "llm"] == [("service", "tickets.move")]
    assert result.usage.service_calls == 1
    assert_replays(agent, tmp_path / "journal")


@pytest.mark.parametrize("source, suffix", PROGRAMS)
def test_the_limit_on_service_calls_holds(source, suffix):
    with pytest.raises(LimitExceeded):
        build(source, suffix).run(
            llm=ScriptedModel([move()]),
            services={"tickets": Tickets()},
            limits=Limits(service_calls=0),
        )


def test_a_provider_gets_a_name_that_it_takes(server):
    def calls_it():
        name = server.seen[0].body["tools"][0]["function"]["name"]
        assert "." not in name
        return completion(tools=[(name, {"id": 1, "to": {"name": "a"}})])

    server.answers = [calls_it]
    result = build(CHAT).run(llm=on(server, "openai"), services={"tickets": Tickets()})
    assert result.outputs == ["moved"]


def test_only_a_name_that_is_written_or_offered_reaches_a_service():
    services = {"tickets": Tickets()}
    written = build('emit(tools.call("tickets.refund"))')
    assert written.run(services=services).outputs == ["paid"]
    assert written.PLAN.service_calls["tickets.refund"] == 1
    hosts = {"tickets.refund": lambda: "the host's tool"}
    assert written.run(services=services, tools=hosts).outputs == ["the host's tool"]
    with pytest.raises(ServiceError, match="a computed name reaches a service only"):
        build("tools.call(input.name)").run(
            {"name": "tickets.refund"}, services=services
        )
    model = ScriptedModel(["done"], repeat=True)
    build('llm.complete("x", classifier: false)').run(llm=model, services=services)
    assert model.requests[0].tools == []


@pytest.mark.parametrize("name", ["tickets._wipe", "tickets.nope", "ticket.move"])
def test_a_stray_name_fails_before_the_model_is_asked(name):
    with pytest.raises(ServiceError, match=f"there is no (method|tool) `{name}`"):
        build(f'llm.complete("x", tools: ["{name}"])').run(
            llm=ScriptedModel([]), services={"tickets": Tickets()}
        )


def test_a_host_that_steps_sees_the_schema_and_the_call():
    handle = build(CHAT).start(services={"tickets": Tickets()})
    assert handle.request.kwargs["tools"][0]["description"] == "Move a ticket."
    handle.answer(move())
    assert (handle.request.kind, handle.request.name) == ("service", "tickets.move")
    handle.answer("by hand")
    assert handle.result.outputs == ["by hand"]


def test_a_dry_run_needs_no_service():
    agent = build('llm.complete("x", tools: ["tickets.move"], max_iterations: 1)')
    assert agent.run(dry=True).usage.llm_calls >= 1


def test_a_resume_without_the_service_records_no_schema(tmp_path):
    agent, journal = build('\n    pause("go")' + CHAT), tmp_path / "journal"
    given = {"llm": ScriptedModel([move()]), "services": {"tickets": Tickets()}}
    agent.run(journal=journal, **given)
    with pytest.raises(JournalError, match="the service `tickets`"):
        agent.resume(journal, llm=given["llm"])
    assert agent.resume(journal, **given).outputs == ["moved"]


def test_a_chats_calls_are_planned_under_their_own_names():
    assert build(CHAT).PLAN.service_calls["tickets.move"] == 2


def test_the_checker_notes_a_method_that_the_service_lacks():
    source = 'llm.complete("x", tools: ["tickets.mvoe", "tickets.move"])'
    [found] = check(analyse(source, "a.slop"), services={"tickets": Tickets()})
    assert (found.severity, found.code) == ("note", "K203") and "move" in found.hint


DECLARED = """
===SERVICES===
till.pay(amount: decimal, from: enum(card, cash)?) -> {receipt: string}
till.unused()
===MAIN===
done = llm.complete("x", tools: ["till.pay"], confirm: false, classifier: false)
emit([turn.content for turn in done.history if turn.role == "tool"])
"""


def test_a_declaration_is_the_schema_and_holds_both_ways():
    paid, answers = [], [{"receipt": "r"}, {}]

    def pay(amount, force=False, **more):
        """Pay out."""
        paid.append((amount, force, more))
        return answers.pop(0)

    model = ScriptedModel(
        [
            tool_call("till.pay", amount=1, force=True),
            tool_call("till.pay", amount="12.50", **{"from": "card"}),
            tool_call("till.pay", amount=0.1),
            "done",
        ]
    )
    [told] = build(DECLARED).run(llm=model, services={"till": {"pay": pay}}).outputs
    [tool] = model.requests[0].tools
    assert list(tool["parameters"]["properties"]) == ["amount", "from"]
    assert tool["description"] == "Pay out."
    assert paid == [
        (Decimal("12.50"), False, {"from": "card"}),
        (Decimal("0.1"), False, {}),
    ]
    assert "there is no `force`" in told[0] and told[1] == '{"receipt": "r"}'
    assert "does not fit its declaration" in told[2]
