"""What compiled SLANG flows import."""

from slop_runtime.flow.agent import Agent
from slop_runtime.flow.contracts import fields
from slop_runtime.flow.expressions import (
    Repeat,
    both,
    compare,
    contains,
    dot,
    either,
    truthy,
)
from slop_runtime.flow.flow import Flow
from slop_runtime.flow.prompts import named
from slop_runtime.spec.flows import ALL, ANY, HUMAN, OUT

__all__ = [
    "ALL",
    "ANY",
    "HUMAN",
    "OUT",
    "Agent",
    "Flow",
    "Repeat",
    "both",
    "compare",
    "contains",
    "dot",
    "either",
    "fields",
    "named",
    "truthy",
]
