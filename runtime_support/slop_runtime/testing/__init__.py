"""Stand-ins for a model and for services, for the tests of your own agents."""

from slop_runtime.testing.replay import assert_replays
from slop_runtime.testing.scripted import (
    Call,
    ScriptedModel,
    ScriptedServices,
    tool_call,
)

__all__ = ["Call", "ScriptedModel", "ScriptedServices", "assert_replays", "tool_call"]
