"""Each kind of `Event`, so that a test of `event.kind` tells a type checker its value.

Only type checkers read this: at run time every event is a plain `Event`.
"""

# pyright: reportIncompatibleVariableOverride=false

from typing import Any, Generic, Literal, TypedDict

from slop_runtime.base.result import Event, Output, Result


class LogLine(TypedDict):
    level: str
    message: str


class AgentMove(TypedDict):
    agent: str
    state: str
    detail: str | None
    round: int


class OfReply(TypedDict):
    run: str
    id: str
    agent: str | None


class Piece(OfReply):
    text: str


class Retraction(OfReply):
    reason: str


class EmitEvent(Event, Generic[Output]):
    kind: Literal["emit"]
    value: Output


class RequestEvent(Event):
    kind: Literal["request"]
    value: dict[str, Any]


class LogEvent(Event):
    kind: Literal["log"]
    value: LogLine


class AgentEvent(Event):
    kind: Literal["agent"]
    value: AgentMove


class TextEvent(Event):
    kind: Literal["text"]
    value: Piece


class RetractEvent(Event):
    kind: Literal["retract"]
    value: Retraction


class ResultEvent(Event, Generic[Output]):
    kind: Literal["result"]
    value: None
    result: Result[Output]


StreamEvent = (
    EmitEvent[Output]
    | RequestEvent
    | LogEvent
    | AgentEvent
    | TextEvent
    | RetractEvent
    | ResultEvent[Output]
)
