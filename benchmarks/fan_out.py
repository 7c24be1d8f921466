"""A flow in which one agent hands a task to a hundred, beside `asyncio.gather`."""

import asyncio

from timing import loaded, race_for_processor, same

HANDS = 100
HAND = "agent Hand{} {{ await job <- @Lead stake solve(job) -> @Lead commit }}\n"
FLOW = f"""flow "crowd" {{
agent Lead {{ stake brief() -> @all await answers <- * (count: {HANDS}) commit }}
{"".join(map(HAND.format, range(HANDS)))}
converge when: all_committed
}}"""


async def model(prompt):
    return "ok"


async def by_hand():
    job = await model("brief")
    asked = (model(f"Hand{n}: solve({job})") for n in range(HANDS))
    return 1 + len(await asyncio.gather(*asked))


def rows():
    flow = loaded(FLOW, ".slang")
    with asyncio.Runner() as runner:
        run = runner.get_loop().run_until_complete
        jobs = (
            lambda: run(flow.arun(llm=model)).usage.llm_calls,
            lambda: flow.run(llm=lambda request: "ok").usage.llm_calls,
            lambda: run(by_hand()),
        )
        same(*jobs)
        awaited, blocking, plain = race_for_processor(*jobs, rounds=20)
    label = "a 100-agent flow, {} model / asyncio.gather"
    yield label.format("async"), awaited / plain, "<=", 10
    yield label.format("blocking"), blocking / plain, "<=", 25
