"""Ranking many records that come from a service, beside plain Python."""

from collections import defaultdict

from timing import loaded, race_for_processor, same

DECLARATIONS = """===SERVICES===
Order = {number: int, buyer: string, status: string, cents: int, item: string, notes: list(string)}
shop.orders() -> list(Order)
===MAIN===
"""
RANKING = """
large = shop.orders() | filter(o -> o.status == "paid" and o.cents > 500)
rated = large | map(o -> {buyer: o.buyer, rating: o.cents * 3 + len(o.notes), item: o.item})
buyers = group_by(rated, o -> o.buyer)
report = sorted(rated, o -> o.rating, reverse: true) | map(o -> "{o.buyer} bought {o.item}: {o.rating}")
emit([len(buyers), len("\\n".join(report))])
"""


def make_orders(count):
    return [
        {
            "number": n,
            "buyer": f"buyer{n % 400}",
            "status": "paid" if n % 4 else "void",
            "cents": n * 6151 % 5000,
            "item": f"Item {n}",
            "notes": ["gift", "rush"],
        }
        for n in range(count)
    ]


def by_hand(orders):
    rated = [
        {
            "buyer": o["buyer"],
            "rating": o["cents"] * 3 + len(o["notes"]),
            "item": o["item"],
        }
        for o in orders
        if o["status"] == "paid" and o["cents"] > 500
    ]
    buyers = defaultdict(list)
    for order in rated:
        buyers[order["buyer"]].append(order)
    rated = sorted(rated, key=lambda o: o["rating"], reverse=True)
    report = [f"{o['buyer']} bought {o['item']}: {o['rating']}" for o in rated]
    return [len(buyers), len("\n".join(report))]


def over_plain_python(source, orders):
    agent, services = loaded(source), {"shop": {"orders": lambda: orders}}
    jobs = lambda: agent.run(services=services).outputs[0], lambda: by_hand(orders)
    same(*jobs)
    ours, plain = race_for_processor(*jobs, rounds=5)
    return ours / plain


def rows():
    orders = make_orders(100_000)
    for kind, head in ("undeclared", ""), ("declared", DECLARATIONS):
        ratio = over_plain_python(head + RANKING, orders)
        yield f"ranking 100,000 {kind} records / plain Python", ratio, "<=", 4
