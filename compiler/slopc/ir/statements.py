"""Statements, patterns and the module that holds them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from slop_runtime.schemas.shapes import Shape
from slopc.ir.declarations import Declared
from slopc.ir.expressions import (
    BaseNode,
    BinaryOperator,
    Clause,
    Expr,
    Field,
    Function,
    Index,
    Keywords,
    Name,
    Parameter,
    RuntimeName,
    Scalar,
    Var,
)
from slopc.ir.flows import FlowWiring
from slopc.ir.frozen import node


class BaseStmt(BaseNode):
    pass


Target = Name | Field | Index


@node
class Comment(BaseStmt):
    """The text after the comment marker.

    A trailing comment ends the line of the statement before it or, when it comes first
    in a block, the line that opens the block.
    """

    text: str
    trailing: bool = False


@node
class Blank(BaseStmt):
    """An empty line that the author left between statements."""


@node
class Evaluate(BaseStmt):
    value: Expr


@node
class Assign(BaseStmt):
    """Several targets unpack the value. The value is evaluated first."""

    value: Expr
    targets: tuple[Target, ...]
    updates: bool = False
    """Set by name resolution where it spells out an `Update`, which binds nothing."""


@node
class Update(BaseStmt):
    """`target += value` and the like. The target is read first."""

    target: Target
    operator: BinaryOperator
    value: Expr


@node
class Def(BaseStmt):
    var: Var
    function: Function


@node
class Branch(BaseNode):
    test: Expr
    body: Block


@node
class If(BaseStmt):
    branches: tuple[Branch, ...]
    otherwise: Block = ()


@node
class Modifiers(BaseNode):
    """`rate` is in rounds a second. `timeout` is seconds, or text such as "1m"."""

    limit: Expr | None = None
    rate: Expr | None = None
    timeout: Expr | None = None
    parallel: Expr | None = None


@node
class For(BaseStmt):
    """The targets are as in `Clause`, and are variables of this loop alone."""

    targets: tuple[Var, ...]
    source: Expr
    modifiers: Modifiers | None
    body: Block
    indexed: bool = False


@node
class While(BaseStmt):
    test: Expr
    modifiers: Modifiers | None
    body: Block
    until: RuntimeName | None = None
    """A class whose `until` counts the passes and tests what ends them. The test is then
    a `not` that has no effect, and the one modifier is a constant limit."""


class BasePattern(BaseNode):
    pass


@node
class LiteralPattern(BasePattern):
    """Matches any of `values`, each in its own type only."""

    values: tuple[Scalar, ...]


@node
class CapturePattern(BasePattern):
    """Matches everything. `var` is a variable of the arm alone."""

    var: Var | None


@node
class ListPattern(BasePattern):
    items: tuple[Pattern, ...]


@node
class MapPattern(BasePattern):
    entries: tuple[tuple[str, Pattern], ...]


@node
class Arm(BaseNode):
    pattern: Pattern
    guard: Expr | None
    body: Block
    implicit: bool = False
    """Added by lowering, to give none when the author's arms all miss."""


@node
class Match(BaseStmt):
    subject: Expr
    arms: tuple[Arm, ...]


@node
class Handler(BaseNode):
    """Catches errors named `error_name`, or all. `var` belongs to the handler alone."""

    error_name: str | None
    var: Var | None
    body: Block


@node
class Try(BaseStmt):
    body: Block
    handlers: tuple[Handler, ...]


@node
class Emit(BaseStmt):
    args: tuple[Expr, ...]
    kwargs: Keywords = ()


@node
class Return(BaseStmt):
    value: Expr | None
    implicit: bool = False
    """Added by lowering, to give the value that a function ends in."""


@node
class Break(BaseStmt):
    pass


@node
class Continue(BaseStmt):
    pass


@node
class Stop(BaseStmt):
    rollback: bool = False


@node
class Splice(BaseStmt):
    """Several statements in the place of one, until `flatten_splices` has run."""

    body: Block


if TYPE_CHECKING:  # Closed unions, as `Expr` is.
    Stmt = (
        Comment
        | Blank
        | Evaluate
        | Assign
        | Update
        | Def
        | If
        | For
        | While
        | Match
        | Try
        | Emit
        | Return
        | Break
        | Continue
        | Stop
        | Splice
    )
    Pattern = LiteralPattern | CapturePattern | ListPattern | MapPattern
    Part = Clause | Parameter | Branch | Modifiers | Arm | Handler
    Node = Expr | Stmt | Pattern | Part
else:
    Stmt, Pattern, Node = BaseStmt, BasePattern, BaseNode

Block = tuple[Stmt, ...]


@dataclass(frozen=True)
class Entry:
    """A way into a module: a script, or one flow of a file.

    `function` has one parameter, the input; the generated one takes the run before it.
    A `Def` at its top level that needs none of its variables moves to module level.
    """

    function: Function
    wiring: FlowWiring | None = None
    """Its agents, if it is a flow."""
    imported: tuple[FlowWiring, ...] = ()
    """The flows that it runs, at any depth."""

    @property
    def flow(self) -> str | None:
        """The name by which a host chooses it."""
        return self.wiring.name if self.wiring else None


@dataclass(frozen=True)
class Module:
    """`input_shape` types the input for callers; `checks_input` also enforces it."""

    filename: str
    entries: tuple[Entry, ...]
    header: tuple[Comment | Blank, ...] = ()
    input_shape: Shape | None = None
    checks_input: bool = False
    output_shape: Shape | None = None
    declared: Declared = field(default_factory=Declared)
