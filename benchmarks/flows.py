"""How well flows overlap their calls, and how their cost grows with their agents."""

import gc
import time
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

import slopc
from slop_runtime import Limits, LLMRequest
from slopc.pipeline import import_code

TWO_CHAINS = """
flow "chains" {
  agent Slow { stake work() -> @out commit }
  agent Quick { stake one() stake two() stake three() -> @out commit }
  converge when: all_committed
}
"""
SECONDS = {"Slow": 0.3, "Quick": 0.1}
CRITICAL_PATH = 0.3


def seconds_each(
    action: Callable[[], object], times: int, clock: Callable[[], float]
) -> float:
    started = clock()
    for _ in range(times):
        action()
    return (clock() - started) / times


def timed_flow(source: str, calls: int, llm: object) -> Callable[[], None]:
    module = import_code(slopc.compile_source(source, "flow.slang"), "flow")

    def run() -> None:
        result = module.run(llm=llm, limits=Limits(llm_calls=None))
        assert (result.status, result.usage.llm_calls) == ("converged", calls)

    return run


def sleeping_model(request: LLMRequest) -> str:
    time.sleep(SECONDS[request.agent or ""])
    return "done"


async def instant_model(request: LLMRequest) -> str:
    return "done"


def fan_out(agents: int, gather: str) -> str:
    """A hub briefs its workers, and gathers what they send back."""
    names = [f"W{number}" for number in range(agents - 1)]
    sources = gather or ", ".join(f"@{name}" for name in names)
    workers = "\n".join(
        f"agent {name} {{ await job <- @Hub stake work(job) -> @Hub commit }}"
        for name in names
    )
    hub = f"stake brief() -> @all await news <- {sources} stake merge(news) -> @out"
    return f'flow "fan" {{ agent Hub {{ {hub} commit }}\n{workers} }}'


def growth(make_source: Callable[[int], str]) -> float:
    small, large = (
        timed_flow(make_source(agents), agents + 1, instant_model)
        for agents in (100, 1000)
    )
    # The collector stays on, but need not walk what the compiler left in this process.
    gc.collect()
    gc.freeze()
    # Processor time, in samples of equal length, so that other load favours neither.
    ratio = median(
        seconds_each(large, 1, time.process_time)
        / seconds_each(small, 10, time.process_time)
        for _ in range(11)
    )
    gc.unfreeze()
    return ratio


def rows() -> Iterator[tuple[str, float, str, float]]:
    run = timed_flow(TWO_CHAINS, 4, sleeping_model)
    chains = median(seconds_each(run, 1, time.perf_counter) for _ in range(5))
    yield "two chains / critical path", chains / CRITICAL_PATH, "<=", 1.1
    for name, gather in (("no barrier", ""), ("with the barrier", "*")):
        ratio = growth(partial(fan_out, gather=gather))
        yield f"1,000 agents / 100 agents, {name}", ratio, "<=", 12


if __name__ == "__main__":
    for name, value, relation, goal in rows():
        print(f"{name}: {value:.2f} (goal {relation} {goal})")
