"""What `===SERVICES===` says of the host. Calls keep their nodes, and are looked up here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from slop_runtime.schemas.shapes import NONE, Shape, is_optional
from slopc.ir.expressions import Call, Expr, HostName, ServiceCall
from slopc.source.ranges import Span


@dataclass(frozen=True)
class Signature:
    """A method of a service, or with no `method` a global function."""

    owner: str
    method: str | None
    parameters: Mapping[str, Shape]
    result: Shape
    span: Span = field(compare=False)
    comments: tuple[str, ...] = field(default=(), compare=False)

    @property
    def name(self) -> str:
        """As requests and the plan have it."""
        return self.owner if self.method is None else f"{self.owner}.{self.method}"

    @property
    def required(self) -> list[str]:
        return [name for name, each in self.parameters.items() if not is_optional(each)]

    @property
    def answers(self) -> bool:
        return self.result != NONE

    def bind(self, call: Call | ServiceCall) -> dict[str, Expr] | None:
        """The argument of each parameter that gets one, or None if the call misfits."""
        bound = dict(zip(self.parameters, call.args)) | dict(call.kwargs)
        fits = len(bound) == len(call.args) + len(call.kwargs)
        fits = fits and set(self.required) <= bound.keys() <= self.parameters.keys()
        return bound if fits else None


class Named(NamedTuple):
    """A type, or a global of that type."""

    name: str
    shape: Shape
    span: Span
    comments: tuple[str, ...] = ()


@dataclass(frozen=True)
class Declared:
    """Those of a whole program, since all its files have one host."""

    calls: Mapping[str, Signature] = field(default_factory=dict)
    values: Mapping[str, Named] = field(default_factory=dict)
    types: tuple[Named, ...] = ()
    """Two files may give one name to different types."""

    def of_call(self, node: object) -> Signature | None:
        match node:
            case ServiceCall():
                return self.calls.get(node.full_name)
            case Call(callee=HostName(name=name, default=None)):
                return self.calls.get(name)
        return None

    def is_used_by(self, node: object) -> bool:
        is_value = isinstance(node, HostName) and node.name in self.values
        return is_value or self.of_call(node) is not None

    def methods(self, service: str) -> dict[str, Signature]:
        return {
            each.method: each
            for each in self.calls.values()
            if each.owner == service and each.method is not None
        }

    @property
    def names(self) -> set[str]:
        """The services, functions and globals."""
        return {each.owner for each in self.calls.values()}.union(self.values)
