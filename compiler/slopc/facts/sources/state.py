"""What the parts of a trace share: its heap, whom it trusts, and the calls found so far."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from slopc import ir
from slopc.facts.program import Facts
from slopc.facts.sources.values import (
    CHOICE,
    NOTHING,
    Container,
    Heap,
    Slot,
    Source,
    Step,
    Value,
    passing,
    union,
)

ANY_ARGUMENT = "*"
MAX_WORK, WORK_PER_NODE = 5_000_000, 100
"""A count and not a time, so that every machine gives the same rows."""


class Trust(NamedTuple):
    """Each is a test of a name."""

    trusted: Callable[[str], bool]
    clears: Callable[[str], bool]


class Frame(NamedTuple):
    """A function, as it runs below the last few calls that led to it."""

    function: ir.Function
    callers: tuple[ir.Node, ...] = ()


class At(NamedTuple):
    """One expression, in one frame."""

    node: ir.Expr
    frame: Frame


class Arguments(NamedTuple):
    by_place: list[Value]
    by_name: dict[str, Value]

    @property
    def all(self) -> list[Value]:
        return [*self.by_place, *self.by_name.values()]


@dataclass(eq=False)
class Outgoing:
    """A call of a service, a tool or another function of the host's."""

    node: ir.Expr
    name: str
    """A `*` in it stands for what only the run can tell."""
    by_model: bool = False
    overridable: bool = False
    """It is a builtin such as `log.info`, unless the host has that service."""
    any_service: bool = False
    """A bare name that also finds a tool of that name on any MCP server."""
    arguments: dict[str, dict[Source, Step]] = field(default_factory=dict)
    """By name, place or `ANY_ARGUMENT`: each source, and one path that it takes."""
    frames: dict[Frame, None] = field(default_factory=dict)
    is_traced: bool = True
    """If not, the program was too tangled, and its arguments were given every source."""
    confirmed: bool = False
    """Every path to it passes a person's yes. Only a trace with a `Trust` finds that."""


class State(ABC):
    def __init__(self, facts: Facts, trust: Trust | None) -> None:
        self.facts = facts
        self.trust = trust
        self.heap = Heap(MAX_WORK + WORK_PER_NODE * len(facts.tree.function_of))
        self.outgoing: dict[tuple[ir.Expr, str], Outgoing] = {}

    @abstractmethod
    def evaluate(self, node: ir.Expr, frame: Frame) -> Value: ...

    @abstractmethod
    def call_back(self, at: At, callee: Value, value: Value, count: int = 1) -> Value:
        """Call whatever `callee` may be, with the value as each of `count` arguments."""

    @abstractmethod
    def frame_for(self, at: At, function: ir.Function) -> Frame: ...

    @abstractmethod
    def put(self, at: At, target: Value, key: str | None, value: Value) -> None:
        """Store a value in the containers that `target` may be."""

    @abstractmethod
    def may_raise(self, value: Value) -> None:
        """Note that an error here may hold the value, or quote it."""

    def source(self, name: str, span: ir.Span, given: bool = False) -> Value:
        """With a `Trust`, only the sources that it does not trust are followed."""
        if self.trust and self.trust.trusted(name):
            return NOTHING
        return {Source(name, given and not self.trust): Step(span, None)}

    def picked(self, *deciders: Value) -> Value:
        """What a value gains when these decide which one it is."""
        for part, step in self.heap.text(*deciders).items():
            if isinstance(part, Source) and not part.given and step:
                return dict.fromkeys(self.source(CHOICE, step.span), step)
        return NOTHING

    def made(self, at: At, part: Hashable = None) -> Container:
        return self.heap.container((at, part), at.node)

    def list_of(self, at: At, items: Value, part: Hashable = "list") -> Value:
        held = self.made(at, part)
        self.heap.fill(held, None, items)
        return {held: None}

    def map_of(self, at: At, fields: dict[str, Value], part: Hashable = "map") -> Value:
        held = self.made(at, part)
        held.is_map = True
        for key, value in fields.items():
            self.heap.fill(held, key, value)
        return {held: None}

    def opaque(self, at: At, sources: Value, part: Hashable = "opaque") -> Value:
        """New data of any form, all of which has these sources."""
        return union(sources, {self.heap.container((at, part), at.node, 0): None})

    def blend(self, at: At, *values: Value) -> Value:
        return self.heap.blend(self.made(at, "blend"), values)

    def from_agent(self, what: str, node: ir.Node, frame: Frame) -> Slot:
        """What the script or flow around a node gives to an agent that runs it."""
        script = self.facts.tree.script_of(node)
        return self.heap.slot(what, frame if frame.function is script else script)

    def note_call(self, at: At, name: str, arguments: dict[str, Value]) -> Outgoing:
        call = self.outgoing.setdefault((at.node, name), Outgoing(at.node, name))
        call.frames[at.frame] = None
        for argument, value in arguments.items():
            sources = call.arguments.setdefault(argument, {})
            for part, step in self.heap.text(value).items():
                if isinstance(part, Source):
                    sources.setdefault(part, passing(at.node.span, step))
        return call


def data_flows(calls: Sequence[Outgoing], with_given: bool) -> dict[str, list[str]]:
    """Each argument's sources. `with_given` adds the rows that have only `given` ones."""
    rows: dict[str, set[Source]] = {}
    for call in calls:
        for argument, sources in () if call.overridable else call.arguments.items():
            rows.setdefault(f"{call.name}.{argument}", set()).update(sources)
    return {
        row: sorted({each.name for each in sources})
        for row, sources in sorted(rows.items())
        if with_given or not all(each.given for each in sources)
    }
