"""The syntax tree of a SLANG file."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Generic, TypeVar

from slop_runtime.spec.flows import HUMAN
from slopc.source.ranges import Comment, Span

ItemT = TypeVar("ItemT", bound="Item", covariant=True)


@dataclass(frozen=True)
class Node:
    span: Span


@dataclass(frozen=True)
class Literal(Node):
    value: bool | int | float | str


@dataclass(frozen=True)
class Name(Node):
    name: str


@dataclass(frozen=True)
class Address(Node):
    """`@name`. The `*` of an await has the name `*`."""

    name: str


@dataclass(frozen=True)
class ListOf(Node):
    items: tuple[Expression, ...]


@dataclass(frozen=True)
class Dotted(Node):
    base: Expression
    fields: tuple[str, ...]


@dataclass(frozen=True)
class Comparison(Node):
    """`contains` is among the operators."""

    left: Expression
    operator: str
    right: Expression


@dataclass(frozen=True)
class Logic(Node):
    operator: str
    operands: tuple[Expression, ...]


Expression = Literal | Name | Address | ListOf | Dotted | Comparison | Logic


@dataclass(frozen=True)
class Argument(Node):
    name: str | None
    value: Expression


@dataclass(frozen=True)
class Call(Node):
    name: str
    arguments: tuple[Argument, ...]


@dataclass(frozen=True)
class Field(Node):
    """A parameter, or a field of a contract."""

    name: str
    type: str


@dataclass(frozen=True)
class Item(Node):
    """Something that comments can stand around. `extent` is in offsets of the text."""

    extent: tuple[int, int]


@dataclass(frozen=True)
class Block(Generic[ItemT]):
    extent: tuple[int, int]
    items: tuple[ItemT, ...]


@dataclass(frozen=True)
class Setting(Item):
    name: str
    values: tuple[str | int | float, ...]


@dataclass(frozen=True)
class Stake(Item):
    call: Call
    recipients: tuple[Address, ...]
    condition: Expression | None
    contract: tuple[Field, ...] | None
    target: str | None = None
    name_span: Span | None = None


@dataclass(frozen=True)
class Assign(Item):
    target: str
    value: Expression
    name_span: Span


@dataclass(frozen=True)
class Await(Item):
    binding: str
    sources: tuple[Address, ...]
    options: tuple[Argument, ...]
    name_span: Span

    @property
    def count(self) -> Expression | None:
        return {option.name: option.value for option in self.options}.get("count")

    @property
    def from_anyone(self) -> bool:
        return any(source.name in ("any", "*") for source in self.sources)

    @property
    def asks_human(self) -> bool:
        return any(source.name == HUMAN for source in self.sources)


@dataclass(frozen=True)
class Commit(Item):
    value: Expression | None
    condition: Expression | None


@dataclass(frozen=True)
class Escalate(Item):
    target: Address
    reason: str | None
    condition: Expression | None


@dataclass(frozen=True)
class When(Item):
    condition: Expression
    body: Block[Item]
    otherwise: Block[Item] | None


@dataclass(frozen=True)
class Repeat(Item):
    until: Expression
    body: Block[Item]


@dataclass(frozen=True)
class Agent(Item):
    name: str
    body: Block[Item]
    name_span: Span


@dataclass(frozen=True)
class Import(Item):
    path: str
    alias: str


@dataclass(frozen=True)
class Converge(Item):
    condition: Expression


@dataclass(frozen=True)
class Budget(Item):
    limits: tuple[Argument, ...]


@dataclass(frozen=True)
class Deliver(Item):
    call: Call


@dataclass(frozen=True)
class Expect(Item):
    condition: Expression
    source: str


@dataclass(frozen=True)
class Flow(Item):
    name: str
    parameters: tuple[Field, ...]
    body: Block[Item]
    name_span: Span

    @property
    def limits(self) -> dict[str, Expression]:
        """Those of its first `budget`, by kind."""
        budgets = own(self, Budget)[:1]
        return {each.name or "": each.value for b in budgets for each in b.limits}


@dataclass(frozen=True)
class File:
    name: str
    text: str
    flows: tuple[Flow, ...]
    comments: tuple[Comment, ...]


def heading(item: Flow | Agent) -> Span:
    """The keyword and the name."""
    return item.span.through(item.name_span)


def blocks_of(item: Item) -> list[Block[Item]]:
    return [part for part in vars(item).values() if isinstance(part, Block)]


def own(parent: Flow | Agent, kind: type[ItemT]) -> list[ItemT]:
    """The items of this kind that stand directly in a flow or an agent."""
    return [item for item in parent.body.items if isinstance(item, kind)]


def within(parent: Item, kind: type[ItemT]) -> Iterator[ItemT]:
    """The items of this kind at any depth, in the order of the text."""
    for block in blocks_of(parent):
        for item in block.items:
            if isinstance(item, kind):
                yield item
            yield from within(item, kind)


def expressions_of(node: Node) -> Iterator[Expression]:
    """The outermost expressions of an item, apart from those in its blocks."""
    for name, part in vars(node).items():
        if name not in ("recipients", "sources", "target"):
            for each in part if isinstance(part, tuple) else (part,):
                if isinstance(each, Expression):
                    yield each
                elif isinstance(each, (Call, Argument)):
                    yield from expressions_of(each)


def parts_of(expression: Expression) -> Iterator[Expression]:
    """An expression and all those inside it."""
    yield expression
    for inner in expressions_of(expression):
        yield from parts_of(inner)


def variables_of(parent: Item) -> dict[str, Span]:
    """The names that a `let` or `set` assigns, and where each is first assigned."""
    items = [i for i in within(parent, Item) if isinstance(i, (Assign, Stake))]
    return {i.target: i.name_span or i.span for i in reversed(items) if i.target}


def bindings_of(parent: Item) -> dict[str, Span]:
    return {i.binding: i.name_span for i in reversed([*within(parent, Await)])}


def questions_of(parent: Item) -> list[Await]:
    return [item for item in within(parent, Await) if item.asks_human]


def as_json(part: Any) -> Any:
    """A part of the tree as maps and lists."""
    if isinstance(part, Block):
        return as_json(part.items)
    if isinstance(part, tuple):
        return [as_json(each) for each in part]
    if not is_dataclass(part):
        return part
    values = {field.name: getattr(part, field.name) for field in fields(part)}
    span = values.pop("span")
    values.pop("extent", None)
    values.pop("name_span", None)
    head = {"node": type(part).__name__, "line": span.line, "column": span.column}
    return head | {name: as_json(value) for name, value in values.items()}
