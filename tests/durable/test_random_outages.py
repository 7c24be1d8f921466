"""Random programs meet random outages, cancels and limits, and are resumed until they end."""

import asyncio
import random
import textwrap
import threading
from collections import Counter

import pytest

from slop_runtime import (
    LimitExceeded,
    Limits,
    ModelError,
    ServiceError,
    current_request,
)
from slop_runtime.testing import assert_replays
from tests.support import build


def block(chance, depth):
    lines = []
    for _ in range(chance.randint(1, 3)):
        form = chance.choice(["call", "call", "caught", "pause", *["loop"] * depth * 2])
        if form == "loop":
            modifiers = chance.choice(
                ["limit(2)", "parallel(2)", "parallel(3)", "parallel(2), rate(900/s)"]
            )
            lines += [
                f"for n in range(3) with {modifiers}, timeout(600s):",
                textwrap.indent(block(chance, depth - 1), "    "),
            ]
        elif form == "caught":
            lines += ["try:", "    web.refuse()", "catch:", "    emit(web.get(-n))"]
        elif form == "pause" and chance.random() < 0.3:
            lines.append("pause")
        else:
            lines.append("emit(web.get(web.get(n, uuid()) + 1))")
    return "\n".join(lines)


def flow(chance):
    agents = [
        f"agent A{n} {{ {f'await x <- @A{chance.randrange(n)}' * (n % 2) if n else ''}"
        f" {'stake step(x) -> @all, @out ' * chance.randint(1, 3)} commit }}"
        for n in range(4)
    ]
    budget = chance.choice(["time(600s)", "tokens(999)", "rounds(20)"])
    return f'flow "f" {{ {" ".join(agents)} budget: {budget} }}'


class Weather:
    """Answers after a random wait, unless it is stormy and its luck is out."""

    def __init__(self, chance, stormy):
        self.chance, self.stormy = chance, stormy
        self.answered, self.cancel = Counter(), threading.Event()

    async def get(self, value, *ignored):
        await asyncio.sleep(self.chance.uniform(0, 0.002))
        luck = self.chance.random() if self.stormy else 1
        if luck < 0.1:
            raise ConnectionError("down")
        if luck < 0.13:
            self.cancel.set()
        self.answered[current_request().id] += 1
        return value

    async def refuse(self):
        raise PermissionError("never")

    def options(self):
        self.cancel.clear()
        return {
            "services": {"web": self},
            "llm": lambda request: self.get(str(len(request.prompt))),
            "cancel": self.cancel,
        }


async def go_on(request, call_next):
    return None if request.kind == "pause" else await call_next(request)


@pytest.mark.parametrize("seed", range(12))
def test_the_end_is_that_of_an_unbroken_run(seed, journal):
    chance = random.Random(seed)
    is_flow = seed % 3 == 0
    source = flow(chance) if is_flow else f"n = 7\n{block(chance, 2)}\n"
    agent = build(source, ".slang" if is_flow else ".slop")
    unbroken = agent.run(middleware=[go_on], **Weather(chance, False).options())
    weather, status = Weather(chance, True), None
    for session in range(1, 300):
        room = session * 9
        options = {"limits": Limits(service_calls=room, llm_calls=room // 3)}
        options |= weather.options()
        try:
            if journal.exists():
                result = agent.resume(journal, **options)
            else:
                result = agent.run(journal=journal, **options)
        except (ServiceError, ModelError, LimitExceeded) as error:
            result = error.result
        if (status := result.status) == unbroken.status:
            break
    assert (status, result.outputs) == (unbroken.status, unbroken.outputs), source
    assert set(weather.answered.values()) <= {1}
    assert_replays(agent, journal)
