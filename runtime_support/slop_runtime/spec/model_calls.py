"""The numbers behind every model call. The cost planner relies on them."""

OWN_SERVICES = ("llm", "models", "tools")
"""The services that every program has without its host supplying them."""

ATTEMPTS = 3
"""Tries at one exchange, when the failure is one that may pass."""
REPAIRS = 2
"""Times in one call that a reply which does not fit its schema is sent back."""
GUARD_RETRIES = 2
"""Times in one call that a reply is sent back for breaking guards, however many."""
MAX_TOKENS = 4096
"""The cap on a reply, where the call and the host name none."""

THINKING_LEVELS = ("low", "medium", "high", "xhigh", "max")
THINKING_VALUES = f"a bool or a level ({', '.join(THINKING_LEVELS)})"

DEFAULT_ALIAS = "claude-sonnet"
ALIASES = {
    "claude-sonnet": "claude-sonnet-5-5",
    "claude-opus": "claude-opus-5-5",
    "claude-haiku": "claude-haiku-5-5",
}
"""Pinned to ids that have a known price, so that cost limits work."""

TURNS = ("llm.stake", "llm.complete", "models.chat")
"""Requests that carry a whole conversation. Any other carries one question."""
