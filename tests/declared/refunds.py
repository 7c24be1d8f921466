"""A module with declared services, written by hand."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any, Literal, NotRequired, Protocol, TypedDict

from slop_runtime import Constraint, Plan, Program, Run, ServiceError, host_name


class Ticket(TypedDict):
    id: str
    total: Decimal
    state: Literal["open", "closed"]
    note: NotRequired[str | None]
    fees: dict[str, Decimal]


class Address(TypedDict):
    town: str


class Tickets(Protocol):
    async def get(self, id: str) -> Ticket: ...
    async def refund(self, to: Address, amount: Decimal) -> str: ...
    async def close(self, id: str) -> None: ...

    @host_name("list-all", from_="from")
    async def list_all(self, from_: str) -> Annotated[list[int], Constraint(max=2)]: ...


class Notify(Protocol):
    async def __call__(self, text: str) -> bool: ...


class Input(TypedDict):
    tip: NotRequired[Decimal | None]


async def main(rt: Run, input: Input) -> None:
    tickets = rt.service("help-desk", Tickets)
    notify = rt.function("notify", Notify)
    cap = rt.value("cap", Decimal)
    team: str | None = rt.value("team", str | None)
    try:
        ticket = await tickets.get("t1")
    except ServiceError as error:
        if team == "careful":
            rt.emit(error.message)
            rt.stop(rollback=True)
        raise
    amount = min(ticket["total"] + (input.get("tip") or 0), cap)
    rt.emit(ticket, amount, await tickets.refund({"town": "Ely"}, amount))
    if team == "asking":
        await rt.pause()
    await tickets.close(ticket["id"])
    rt.emit(await tickets.list_all(from_="May"), await notify("done"))


DECLARED: Mapping[str, Any] = {
    "help-desk": Tickets,
    "notify": Notify,
    "cap": Decimal,
    "team": str | None,
}
program = Program[Input, Any](
    main, Plan(), contract=1, input=Input, rolls_back=True, declared=DECLARED
)
direct = Program[Input, Any](main, Plan(), contract=1, input=Input, declared=DECLARED)
"""With no rollback, a blocking run calls its services by a shorter way."""
