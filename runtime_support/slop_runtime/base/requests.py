"""The seam: every effect of a program is a `Request` that it awaits."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Generator
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, get_args

from slop_runtime.base import parts
from slop_runtime.base.limits import Usage

if TYPE_CHECKING:
    from slop_runtime.base.positions import Position

Own = Literal["timer", "listing"]
"""No host answers or sees these. They watch a deadline, and read tools' schemas."""
Kind = Literal[
    "llm", "service", "function", "tool", "deliver", "undo", "sleep", "pause", Own
]
OWN = get_args(Own)
WAITS = ("sleep", "timer")
SERVICE_KINDS = frozenset({"service", "function", "tool", "deliver"})
"""The requests that count as service calls. No limit may refuse an `undo`."""


@dataclass(eq=False)
class Request:
    """One effect. The arguments and the answer are plain values."""

    name: str
    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = field(default_factory=dict)
    kind: Kind = "service"
    id: str = ""
    """The branch path and the request's number there: the same in every replay."""
    agent: str | None = None
    status: str | None = None
    """For a deliverer, the status that the flow ended with."""
    position: Position | None = field(default=None, repr=False)
    run: parts.Run | None = field(default=None, repr=False)
    by_model: bool = field(default=False, repr=False)
    """For a tool, whether a model wrote the arguments, which then get their classes."""
    answer_fits = False
    """Whether the host's end has found the answer to fit the call's declaration."""

    @cached_property
    def usage(self) -> Usage:
        return Usage()

    @cached_property
    def details(self) -> dict[str, Any]:
        """What the handler adds for traces, such as the prompt and model that it used."""
        return {}

    @property
    def idempotency_key(self) -> str:
        """Unique to this request of this run, and unchanged when the run is resumed."""
        return f"{self.run.id}:{self.id}" if self.run else self.id

    @property
    def line(self) -> int | None:
        if self.run is not None:
            self.position = self.run.position_of(self)
        return self.position.line if self.position else None

    @property
    def target(self) -> Request:
        """The call that the host's function gets: for `tools.call`, that of the tool."""
        match self.kind, self.name, self.args:
            case "tool", "tools.call", (str(alias), dict(arguments)):
                return replace(self, name=alias, args=(), kwargs=arguments)
        return self

    def replace(self, **changes: Any) -> Request:
        """A changed copy, for middleware to pass on."""
        return replace(self, **changes)

    def stand_in_for(self, original: Request) -> None:
        """Keep the identity and the accounts of the request that this one replaces."""
        self.id, self.run, self.position = original.id, original.run, original.position
        self.usage, self.details = original.usage, original.details

    def __await__(self) -> Generator[Request, Any, Any]:
        return (yield self)


CallNext = Callable[[Request], Awaitable[Any]]
Middleware = Callable[[Request, CallNext], Awaitable[Any]]

CURRENT_REQUEST: ContextVar[Request] = ContextVar("current_request")


def current_request() -> Request:
    """The request that the calling service, tool, deliverer or model is answering."""
    try:
        return CURRENT_REQUEST.get()
    except LookupError:
        raise RuntimeError("current_request() works only inside a handler") from None


class Unanswered(Exception):
    """Raised for a question that nobody can answer now. The run ends as paused."""
