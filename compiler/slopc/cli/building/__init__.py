"""Compiles many files: from the cache where it can, and else on every core."""

import os

from slopc.cli.building.cache import Cache
from slopc.cli.building.orders import Built, Order

FILES_FOR_A_PROCESS = 4
"""With fewer, another process would spend most of its time starting."""


def build_all(orders: list[Order], cache: Cache, jobs: int | None) -> list[Built]:
    """The results, in the order of `orders`, whoever made them."""
    done = {order: cache.get(order) for order in orders}
    missing = [order for order in done if done[order] is None]

    def keep(order: Order, built: Built) -> Built:
        done[order] = built
        cache.put(order, built)
        return built

    processes = min(jobs or _cores(), len(missing) // FILES_FOR_A_PROCESS)
    if processes > 1:
        from slopc.cli.building.pool import share_out

        share_out(missing, processes, keep)
    results = [done[order] or keep(order, build_here(order)) for order in orders]
    if missing:
        cache.prune()
    return results


def build_here(order: Order) -> Built:
    from slopc.cli.building.builder import build

    return build(order)


def _cores() -> int:
    usable = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1
