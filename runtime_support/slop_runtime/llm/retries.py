"""The only retry layer. It loads when an exchange first fails in a way that may pass."""

from collections.abc import Awaitable, Callable
from typing import cast

import tenacity

from slop_runtime.core.run import Run
from slop_runtime.llm.backends.base import Transient
from slop_runtime.llm.messages import LLMReply

LONGEST_WAIT = 120
"""Seconds. A provider that asks for more gets no retry, and the program hears at once."""

_backoff = tenacity.wait_exponential(multiplier=0.5, max=8) + tenacity.wait_random(
    0, 0.25
)


def _wait(state: tenacity.RetryCallState) -> float:
    assert state.outcome is not None
    asked = cast(Transient, state.outcome.exception()).retry_after
    return _backoff(state) if asked is None else max(asked, 0)


async def retry(
    run: Run,
    attempt: Callable[[], Awaitable[LLMReply]],
    first: Transient,
    attempts: int,
) -> LLMReply:
    """Go on after the `first` failure, up to `attempts` in all."""

    def should_stop(state: tenacity.RetryCallState) -> bool:
        left = run.meter.seconds_left
        longest = LONGEST_WAIT if left is None else min(left, LONGEST_WAIT)
        return state.attempt_number >= attempts or state.upcoming_sleep > longest

    pending = [first]

    async def next_attempt() -> LLMReply:
        if pending:
            raise pending.pop()
        return await attempt()

    retrying = tenacity.AsyncRetrying(
        sleep=run.host.sleep,
        stop=should_stop,
        wait=_wait,
        retry=tenacity.retry_if_exception_type(Transient),
        reraise=True,
    )
    try:
        return await retrying(next_attempt)
    except Transient as last:
        error = last.error
    raise error
