"""The most that a statement spends, for each way in which control can leave it."""

from collections.abc import Iterable

from slopc.analysis.plan import amounts
from slopc.analysis.plan.amounts import Amount, Cost
from slopc.ir.control_flow import Way

Exits = dict[Way, Cost]
"""A failure can come anywhere on one of these paths, so it never costs more than they."""


def worst(exits: Exits) -> Cost:
    return amounts.dearest(exits.values())


def after(first: Cost, exits: Exits) -> Exits:
    if not first:
        return exits
    return {way: amounts.together(first, cost) for way, cost in exits.items()}


def either(alternatives: Iterable[Exits]) -> Exits:
    joined: dict[Way, list[Cost]] = {}
    for exits in alternatives:
        for way, cost in exits.items():
            joined.setdefault(way, []).append(cost)
    return {way: amounts.dearest(costs) for way, costs in joined.items()}


def in_turn(statements: Iterable[Exits]) -> Exits:
    spent: Cost = {}
    early: Exits = {}
    for exits in statements:
        leaving: Exits = {way: cost for way, cost in exits.items() if way != "next"}
        if leaving:
            early = either([early, after(spent, leaving)])
        if "next" not in exits:
            return early
        amounts.charge(spent, exits["next"])
    return early | {"next": spent}


def going_on(round: Exits) -> Cost:
    return amounts.dearest(round[way] for way in ("next", "continue") if way in round)


def ending(round: Exits) -> Exits:
    return {way: cost for way, cost in round.items() if way not in ("next", "continue")}


def repeated(round: Exits, count: Amount, whole: Amount, workers: Amount) -> Exits:
    """A loop, `whole` of whose rounds may go on to the next.

    Of the rounds that end it, one can be under way for each worker.
    """
    if count == 0:
        return {"next": {}}
    again, leaving = going_on(round), ending(round)
    but_one = count - 1 if isinstance(count, int) else count
    ends: list[Exits] = [{"next": amounts.times(whole, again)}]
    for way, last in leaving.items():
        if workers != 1:
            last = amounts.times(amounts.smaller(workers, count), worst(leaving))
        total = amounts.together(amounts.times(but_one, again), last)
        if workers != 1:
            total = amounts.capped(total, amounts.times(count, worst(round)))
        ends.append({"next" if way == "break" else way: total})
    return either(ends)
