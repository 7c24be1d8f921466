import asyncio
from dataclasses import dataclass
from decimal import Decimal
from typing import Protocol

import pydantic
import pytest

from slop_runtime import AnswerError, InputError, Plan, Program, ServiceError
from tests.declared import refunds
from tests.declared.desk import GLOBALS, TICKET, TOTAL, Place, host
from tests.declared.refunds import direct, program
from tests.mcp_protocol.helpers import own_server

OUTPUTS = repr([TICKET, TOTAL, "r1", [3], True])


async def passing(request, call_next):
    return await call_next(request)


WAYS = {
    "direct": lambda **options: direct.run(**options),
    "blocking": lambda **options: program.run(**options),
    "async": lambda **options: asyncio.run(program.arun(**options)),
    "middleware": lambda **options: program.run(middleware=[passing], **options),
}
each_way = pytest.mark.parametrize("run", WAYS.values(), ids=WAYS)


@each_way
def test_answers_and_arguments_get_their_types(run):
    options, calls = host()
    assert repr(run(**options).outputs) == OUTPUTS
    assert repr(calls) == repr(["get", (TOTAL, Place("Ely"))])


@dataclass
class Row:
    id: str
    total: Decimal
    state: str
    fees: dict


class Model(pydantic.BaseModel):
    id: str
    total: Decimal
    state: str
    fees: dict[str, Decimal]


@pytest.mark.parametrize("kind", [Row, Model])
def test_a_decimal_in_a_hosts_class_stays_exact(kind):
    assert repr(program.run(**host(kind(**TICKET))[0]).outputs) == OUTPUTS


def test_extra_fields_are_kept_as_undeclared_values():
    extra = {"tags": ("a",), "weight": Decimal("1.5")}
    ticket = program.run(**host(TICKET | extra)[0]).outputs[0]
    assert repr(ticket) == repr(TICKET | {"tags": ["a"], "weight": 1.5})


@each_way
@pytest.mark.parametrize(
    "change, reason",
    [
        ({"total": "lots"}, '`total` must be a decimal, got "lots"'),
        ({"total": Decimal("NaN")}, "`total` must be a decimal"),
        ({"fees": {"post": True}}, "`fees.post` must be a decimal, got true"),
        ({"state": "gone"}, "`state` must be one of"),
        ({"id": b"t1"}, "`id`: a value of type `bytes`"),
    ],
)
def test_a_broken_answer_names_its_field_and_is_undone(run, change, reason):
    options, calls = host(TICKET | change)
    with pytest.raises(AnswerError, match="help-desk.get") as raised:
        run(**options)
    assert reason in raised.value.message and calls == ["get"]
    options, calls = host(TICKET | change, team="careful")
    assert reason in program.run(**options).outputs[0]
    assert calls == ["get", ("undo", "t1")]


@pytest.mark.parametrize("ticket", [{}, TICKET | {"id": b""}])
def test_a_resume_does_not_repeat_a_call_whose_answer_was_broken(tmp_path, ticket):
    with pytest.raises(AnswerError):
        program.run(journal=tmp_path / "j", **host(ticket)[0])
    options, calls = host()
    with pytest.raises(AnswerError):
        program.resume(tmp_path / "j", **options)
    assert calls == []


def test_middleware_sees_no_failure_to_retry_and_its_own_answer_is_checked():
    async def retrying(request, call_next):
        try:
            return await call_next(request)
        except ServiceError:
            return await call_next(request)

    async def answering(request, call_next):
        return {**await call_next(request), "id": 7}

    for layer, ticket in ((retrying, {}), (answering, TICKET)):
        options, calls = host(ticket)
        with pytest.raises(AnswerError, match="`id`"):
            program.run(middleware=[layer], **options)
        assert calls == ["get"]


def test_decimals_stay_exact_through_a_journal(tmp_path):
    options, _ = host(team="asking")
    tip = {"tip": Decimal("0.010")}
    assert program.run(tip, journal=tmp_path / "j", **options).status == "paused"
    options, calls = host()
    result = program.resume(tmp_path / "j", answer=True, **options)
    assert repr(result.outputs[:2]) == repr([TICKET, Decimal("12345678901234567.910")])
    assert calls == []


def test_an_answer_by_hand_is_checked():
    handle = program.start(globals={"cap": 5})
    handle.answer(TICKET | {"total": "2.50"})
    assert repr(handle.request.args[1]) == "Decimal('2.50')"
    with pytest.raises(AnswerError, match="must be a string, got 1"):
        handle.answer(1)


@pytest.mark.parametrize(
    "spoil, reason",
    [
        (lambda o: o["services"].clear(), "the service `help-desk`"),
        (lambda o: o["services"]["help-desk"].pop("list-all"), "`help-desk.list-all`"),
        (lambda o: o["globals"].pop("notify"), "the function `notify`"),
        (lambda o: o["globals"].pop("cap"), "the global `cap`"),
        (lambda o: o["globals"].update(team=3), "`team` does not fit"),
    ],
)
def test_a_new_run_fails_before_its_first_call(tmp_path, spoil, reason):
    options, calls = host()
    spoil(options)
    with pytest.raises(InputError, match=reason):
        program.run(journal=tmp_path / "j", **options)
    assert calls == [] and not (tmp_path / "j").exists()


def test_a_dry_run_answers_from_the_declarations():
    one = Decimal(1)
    ticket = {"id": "dry", "total": one, "state": "open", "note": "dry"}
    result = program.run(dry=True, on_event=lambda event: None)
    assert result.outputs == [ticket | {"fees": {"dry": one}}, one, "dry", [1], True]


def test_an_argument_that_cannot_become_its_class_makes_no_call():
    class Street(pydantic.BaseModel):
        street: str

    def refund(to: Street, amount: float):
        raise AssertionError

    options, _ = host()
    options["services"]["help-desk"]["refund"] = refund
    with pytest.raises(ServiceError, match="not called.*`to`.*street"):
        program.run(**options)


def test_an_undeclared_service_gets_plain_values():
    def visit(to: Place):
        return type(to).__name__

    async def main(rt, input):
        rt.emit(await rt.services.map.visit({"town": "Ely"}))

    agent = Program(main, Plan(), contract=1, declared={"notify": refunds.Notify})
    result = agent.run(services={"map": {"visit": visit}}, globals=GLOBALS)
    assert result.outputs == ["dict"]


def test_a_tool_of_an_mcp_server_is_checked():
    pytest.importorskip("mcp", reason="the mcp extra is not installed")

    class Kitchen(Protocol):
        async def get_sum(self, b: int, a: int) -> Decimal: ...
        async def judge(self) -> list[str]: ...
        async def blocks(self, texts: list[str]) -> list[str]: ...

    async def main(rt, input):
        kitchen = rt.service("kitchen", Kitchen)
        rt.emit(await kitchen.get_sum(1, 2))
        rt.emit(await kitchen.blocks(["a"]), await kitchen.blocks([]))
        await kitchen.judge()

    agent = Program(main, Plan(), contract=1, declared={"kitchen": Kitchen})
    with pytest.raises(AnswerError, match="kitchen.judge.*must be a list") as raised:
        agent.run(mcp_config={"mcpServers": {"kitchen": own_server("kitchen")}})
    assert repr(raised.value.result.outputs) == "[Decimal('3'), ['a'], []]"
