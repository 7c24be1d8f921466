"""Random flows give the same calls and results, however their calls are timed."""

import asyncio
import json
import random
from collections import defaultdict

import pytest

from slop_runtime import LLMReply, RunError
from tests.slang.helpers import flow

FLOWS = 60


class RandomFlow:
    """With `observant`, it uses what makes the round barrier visible."""

    def __init__(self, seed, observant):
        self.rng = random.Random(seed)
        self.observant = observant
        self.names = [f"A{n}" for n in range(self.rng.randint(2, 4))]

    def pick(self, plain, observant=()):
        return self.rng.choice([*plain, *(observant if self.observant else ())])

    def agent(self):
        return "@" + self.rng.choice(self.names)

    def condition(self):
        state = ["round > 2", f"{self.agent()}.committed", "tokens_used > 40"]
        return self.pick(["x.ok", "y.n > 4", "x contains 3", "confidence > 0.5"], state)

    def block(self, depth):
        return " ".join(self.operation(depth) for _ in range(self.rng.randint(1, 3)))

    def operation(self, depth):
        kinds = ["stake"] * 5 + ["await"] * 3 + ["end"] + ["when", "repeat"] * depth
        match self.rng.choice(kinds):
            case "stake":
                to = self.pick(["@all", "@all, @out", "@out", f"{self.agent()}, @out"])
                return f"{self.pick(['', 'let y ='])} stake f(x) -> {to}"
            case "await":
                one, two = self.rng.sample(self.names, 2)
                named = [f"@{one}"] * 3 + [f"@{one}, @{two}", f"@{one} (count: 2)"]
                return "await x <- " + self.pick(named, ["*", "@any", "* (count: 2)"])
            case "end":
                endings = ["commit x", f"escalate {self.agent()}"]
                return (
                    f"{self.pick(endings, ['escalate @Human'])} if {self.condition()}"
                )
            case "when":
                then, otherwise = self.block(depth - 1), self.block(depth - 1)
                return f"when {self.condition()} {{ {then} }} else {{ {otherwise} }}"
        return f"repeat until {self.condition()} {{ {self.block(depth - 1)} }}"

    def module(self):
        agents = "\n".join(
            f"agent {name} {{ {self.pick(['stake go() -> @all'] * 2 + [''])}"
            f" {self.block(2)} {self.block(1)} commit }}"
            for name in self.names
        )
        converge = self.pick(["all_committed"], ["committed_count >= 2"])
        budget = f"rounds({self.rng.randint(2, 9)}), tokens(cap)"
        return flow(f"{agents} converge when: {converge} budget: {budget}")


def play(module, timing, *, failure_rate, cap=None, concurrency=None):
    prompts, latencies = defaultdict(list), random.Random(timing)

    async def model(request):
        asked = prompts[request.agent]
        # The parameter that forces the barrier is no part of what is compared.
        asked.append(
            request.messages[0]["content"].replace(f"[cap] {cap}", "[cap] null")
        )
        turn = f"{request.agent}.{len(asked)}"
        for _ in range(latencies.choice([0, 1, 5, 30, 90])):
            await asyncio.sleep(0)
        rng = random.Random(turn + asked[-1])
        if rng.random() < failure_rate:
            raise OSError(turn)
        reply = {"turn": turn, "ok": rng.random() < 0.4, "n": rng.randrange(9)}
        return LLMReply(json.dumps({**reply, "confidence": rng.random()}), 3, 4)

    running = module.arun({"cap": cap}, llm=model, concurrency=concurrency)
    try:
        return asyncio.run(running), prompts
    except RunError as error:
        return error.code, error.line, error.column, error.message


@pytest.mark.parametrize("observant", [False, True])
@pytest.mark.parametrize("seed", range(FLOWS))
def test_latency_and_the_barrier_change_nothing(seed, observant):
    module = RandomFlow(seed, observant).module()
    for rate in (0, 0.15):
        one_at_a_time = play(module, 0, failure_rate=rate, concurrency=1)
        assert play(module, 1, failure_rate=rate) == one_at_a_time
        assert play(module, 2, failure_rate=rate) == one_at_a_time
        assert play(module, 3, failure_rate=rate, cap=10**9) == one_at_a_time
