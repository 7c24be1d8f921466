"""What the checker says of declared services, with and without the host at hand."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import pydantic

from tests.analysis.helpers import assert_findings


def test_a_wrong_method_argument_or_field_needs_no_host():
    assert_findings("""
        ===SERVICES===
        Ticket = {id: string, state: enum(open, closed), owner: {name: string}}
        tickets.get(id: string) -> Ticket
        tickets.all() -> list(Ticket, max: 5)
        tickets.put(ticket: Ticket, tags: list(string)?)
        notify(text: string)
        team: {name: string}
        ===MAIN===
        t = tickets.get("a")
        tickets.gett("a")  # K203 did you mean `get`
        emit(["a"] | map(id -> [tickets.gte]))  # K203 did you mean `get`
        llm.call("a", schema: Tiket)  # K201 did you mean `Ticket`
        tickets.get(idd: "a")  # K401 did you mean `id`
        tickets.get()  # K401 needs a value for `id`
        tickets.get(5)  # K402 must be a string
        emit(t.owner.nam)  # K301 did you mean `name`
        emit(team.nam)  # K301 did you mean `name`
        emit(t.state == "opened")  # K302 opened
        for each in tickets.all():
            notify(each.idd)  # K301 did you mean `id`
        notify(txt: "a")  # K401 did you mean `text`
        notfy("a")  # K201 did you mean `notify`
        ticket.get("a")  # K202 did you mean `tickets`
        tickets.put(t, [1])  # K402 an item of `tags`
        tickets.put({id: "a", stat: "open", owner: t.owner})  # K301 did you mean `state`
        tickets.put({id: "a", state: "open"})  # K402 lacks `owner`
        tickets.put({id: "a", state: "open", owner: {name: team.name}}, ["x"])
    """)


class Order(pydantic.BaseModel):
    id: str
    total: Decimal
    shipping: Decimal
    note: str | None = None
    state: Literal["new", "paid", "lost"]


@dataclass
class Place:
    town: str


class Shop:
    def order(self, id: str) -> Order: ...
    def orders(self) -> list[Order]: ...
    def prices(self) -> dict[str, Decimal]: ...
    def refund(self, id: str, amount: Decimal, reason: str = "") -> str: ...
    def ship(self, to: Place) -> None: ...
    def count(self, state: Literal["new"], /) -> int: ...


def test_arithmetic_and_ordering_on_an_undeclared_decimal():
    source = """
        order = shop.order("a")
        shop.refund("a", order.total + order.shipping)  # K404 `+`
        total = order.total
        emit(total > 100)  # K404 `>`
        emit(sum(o.total for o in shop.orders()))  # K404 `sum`
        emit(sorted(shop.orders(), o -> o.total))  # K404 `sorted`
        emit(max(shop.prices().values()))  # K404 `max`
        emit(sorted(shop.orders(), o -> o.id), "$" + total, "{total}", float(total) * 2)
        shop.refund("a", total)
    """
    assert_findings(source, services={"shop": Shop()})


def test_declarations_that_agree_with_the_host():
    source = """
        ===SERVICES===
        shop.order(id: string) -> {total: decimal, shipping: decimal, note: string?}
        shop.refund(amount: decimal, id: string)
        shop.ship(to: {town: string})
        shop.count(state: enum(new)) -> number
        shop.prices() -> any
        ===MAIN===
        order = shop.order("a")
        shop.refund(order.total + order.shipping, "a")
        emit(order.total * 108 / 100, order.total > 1.5)
        emit(order.total * 1.08)  # K403 cannot mix a decimal with a float
        emit((order.total + order.shipping) * 0.5)  # K403 cannot mix
        fee = 5 if order.note else order.shipping
        emit(fee * 15 / 100)  # K405 may be an int
        paid = 0
        for n in range(2): paid += order.total
        emit(paid / 2, min(order.total, 5) / 2)
    """
    assert_findings(source, services={"shop": Shop()})


def test_declarations_that_do_not():
    source = """
        ===SERVICES===
        shop.ordr(id: string)  # K207 did you mean `order`
        shop.order(id: int) -> {totl: any}  # K207 takes a string for `id`; K207 no field `totl`
        shop.orders() -> list({note: string, state: enum(new, paid)})  # K207 `[].note` may be none; K207 `lost`
        shop.prices(page: int) -> map(float)  # K207 no parameter `page`; K207 is a `Decimal`
        shop.refund(id: string?) -> int  # K207 value for `id`; K207 `amount`; K207 is a string
        shop.ship(to: {city: string}) -> bool  # K207 no field `city`; K207 returns nothing
        notify(message: string)  # K207 no parameter `message`
        bank.pay()
        ===MAIN===
        bank.pay()  # K202 does not supply it
    """
    given = {"notify": lambda text: None}
    assert_findings(source, services={"shop": Shop()}, globals=given)
