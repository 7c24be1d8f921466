"""A host for `refunds.py`."""

from dataclasses import dataclass
from decimal import Decimal

TOTAL = Decimal("12345678901234567.90")
TICKET = {
    "id": "t1",
    "total": TOTAL,
    "state": "open",
    "fees": {"post": Decimal("0.10")},
}
GLOBALS = {"notify": lambda text: True, "cap": Decimal("99999999999999999.99")}


@dataclass
class Place:
    town: str


def host(ticket=TICKET, **more_globals):
    """The options of a run, and the list of the calls that it makes."""
    calls = []

    def get(id):
        calls.append("get")
        return ticket

    def refund(amount: Decimal, to: Place):  # Not in the declared order.
        calls.append((amount, to))
        return "r1"

    desk = {
        "get": get,
        "undo_get": lambda answer, id: calls.append(("undo", id)),
        "refund": refund,
        "close": lambda id: object(),
        "list-all": lambda **named: (len(named["from"]),),
    }
    return {"services": {"help-desk": desk}, "globals": GLOBALS | more_globals}, calls
