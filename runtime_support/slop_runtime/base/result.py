"""What a run gives back, at its end and along the way."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, TypedDict, TypeVar

from slop_runtime.base.limits import Usage

if TYPE_CHECKING:
    import typing_extensions

    Output = typing_extensions.TypeVar("Output", default=Any)
else:  # Python 3.11 has no defaults for type variables.
    Output = TypeVar("Output")

Status = Literal[
    "completed",
    "paused",
    "running",
    "cancelled",
    "failed",
    "converged",
    "budget_exceeded",
    "escalated",
    "deadlock",
]


@dataclass
class AgentResult:
    status: Literal["idle", "running", "committed", "escalated"] = "idle"
    output: Any = None
    escalated_to: str | None = None
    reason: str | None = None

    @property
    def committed(self) -> bool:
        return self.status == "committed"


class AgentRun(TypedDict):
    """What a program gets from a script or a flow that it ran."""

    status: str
    outputs: list[Any]
    value: Any


@dataclass
class Expectation:
    text: str
    passed: bool
    line: int | None = None
    column: int | None = None


@dataclass(frozen=True)
class Pause:
    """A question that waits for a person. No other, of any run, has its `id`."""

    id: str
    reason: Any = None
    schema: dict[str, Any] | None = None
    """The JSON Schema that the answer must fit."""


@dataclass
class Result(Generic[Output]):
    """The status is `failed` only on the result that a `RunError` carries.

    `read_journal` may give that too, and only it gives `running`.
    """

    status: Status = "completed"
    reason: str | None = None
    outputs: list[Output] = field(default_factory=list)
    value: Any = None
    usage: Usage = field(default_factory=Usage)
    agents: dict[str, AgentResult] = field(default_factory=dict)
    expectations: list[Expectation] = field(default_factory=list)
    rounds: int = 0
    warnings: list[str] = field(default_factory=list)
    # Two runs that did the same are equal, whatever their ids.
    pause: Pause | None = field(default=None, compare=False)
    run_id: str = field(default="", compare=False, repr=False)


@dataclass(frozen=True)
class Event:
    """Something that just happened in a run.

    `value` is the output of an `emit`, the trace record of a `request`, `{level, message}`
    for a `log`, and `{agent, state, detail, round}` for an `agent` of a flow. A streamed
    reply gives `{text, run, id, agent}` for a `text`, and a `retract` with the `reason`
    when its text so far will not be used.
    """

    kind: Literal["emit", "request", "log", "agent", "text", "retract", "result"]
    value: Any = None
    result: Result | None = None
    replayed: bool = False
    """Whether the run gave this event before it was resumed."""
