"""All that the compiler knows of `llm`, `models` and `tools`: rows, methods, bounds."""

from collections.abc import Callable
from typing import Any, NamedTuple

from slop_runtime.llm.agent_loop import Models, Tools
from slop_runtime.llm.calls import ModelCalls
from slop_runtime.llm.verbs.rows import DEFAULT_ITERATIONS as DEFAULT_ITERATIONS
from slop_runtime.llm.verbs.rows import TOOL_CALLS_PER_ROUND, VerbCalls
from slop_runtime.llm.verbs.rows import VERBS as VERBS
from slop_runtime.spec.model_calls import ATTEMPTS, GUARD_RETRIES, MAX_TOKENS, REPAIRS

DEFAULT_MAX_TOKENS = MAX_TOKENS
"""Output tokens in one request, where the call, its model's entry and `models.use` name no cap."""
METHODS: dict[str, dict[str, Callable[..., Any]]] = {
    "llm": {"call": ModelCalls.call}
    | {name: getattr(VerbCalls, name) for name in VERBS},
    "models": {name: getattr(Models, name) for name in Models.METHODS},
    "tools": {name: getattr(Tools, name) for name in Tools.METHODS},
}


def worst_requests(
    *, schema: bool = False, guards: bool = False, custom_guards: bool = False
) -> int:
    """The most requests that one call sends, with the default number of repairs.

    `custom_guards` says that a guard may be a function of the program's own.
    """
    exchanges = 1 + REPAIRS * schema + GUARD_RETRIES * (guards or custom_guards)
    return ATTEMPTS * exchanges * (1 + GUARD_RETRIES * custom_guards)


class CompleteBounds(NamedTuple):
    calls: int
    """Model calls, before retries and repairs."""
    requests: int
    tool_calls: int


def complete_bounds(
    max_iterations: int = DEFAULT_ITERATIONS, classifier: bool = True
) -> CompleteBounds:
    """Confirmations, nudges and guards use up rounds, so they add nothing."""
    rounds = max(max_iterations, 0)
    requests = worst_requests() + worst_requests(schema=True) * classifier
    return CompleteBounds(
        rounds * (1 + classifier), rounds * requests, rounds * TOOL_CALLS_PER_ROUND
    )
