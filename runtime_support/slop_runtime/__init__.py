"""The runtime of modules compiled by slopc, and what their hosts import."""

from typing import TYPE_CHECKING, Any

from slop_runtime.base import parts
from slop_runtime.base.errors import (
    AnswerError,
    InputError,
    Interrupted,
    JournalError,
    JournalInUse,
    LimitExceeded,
    ModelError,
    OutputGuardError,
    PauseError,
    RateLimitError,
    RefusalError,
    RunError,
    SchemaError,
    ScriptError,
    ServiceError,
    TokenLimitError,
)
from slop_runtime.base.limits import Limits, Plan, Usage
from slop_runtime.base.requests import Request, current_request
from slop_runtime.base.result import Event, Pause, Result
from slop_runtime.core.run import Run
from slop_runtime.program import Program
from slop_runtime.spec.services import host_name

if TYPE_CHECKING:
    from slop_runtime.layers.journal.reading import read_journal
    from slop_runtime.layers.mcp.shared import connect_mcp
    from slop_runtime.llm.attachments import attachment
    from slop_runtime.llm.guards import (
        Guard,
        ascii_only,
        english_only,
        max_length,
        no_emoji,
        no_markdown,
        no_preamble,
    )
    from slop_runtime.llm.messages import LLMReply, LLMRequest
    from slop_runtime.schemas import Constraint
    from slop_runtime.verbs import Verbs

__all__ = [
    "AnswerError",
    "Constraint",
    "Event",
    "Guard",
    "InputError",
    "Interrupted",
    "JournalError",
    "JournalInUse",
    "LLMReply",
    "LLMRequest",
    "LimitExceeded",
    "Limits",
    "ModelError",
    "OutputGuardError",
    "Pause",
    "PauseError",
    "Plan",
    "Program",
    "RateLimitError",
    "RefusalError",
    "Request",
    "Result",
    "Run",
    "RunError",
    "SchemaError",
    "ScriptError",
    "ServiceError",
    "TokenLimitError",
    "Usage",
    "Verbs",
    "ascii_only",
    "attachment",
    "connect_mcp",
    "current_request",
    "english_only",
    "host_name",
    "max_length",
    "no_emoji",
    "no_markdown",
    "no_preamble",
    "read_journal",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__ and name != "testing":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(parts, name)
