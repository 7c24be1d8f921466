"""Statements, patterns and the module that holds them."""

from __future__ import annotations

from dataclasses import dataclass

from slopc.ir.expressions import (
    BinaryOperator,
    Expr,
    Field,
    Function,
    Index,
    Keywords,
    Name,
    Node,
    Scalar,
    Var,
)
from slopc.ir.frozen import node
from slopc.ir.shapes import Shape


class Stmt(Node):
    pass


Block = tuple[Stmt, ...]
Target = Name | Field | Index


@node
class Comment(Stmt):
    """The text after the comment marker.

    A trailing comment ends the line of the statement before it or, when it comes first
    in a block, the line that opens the block.
    """

    text: str
    trailing: bool = False


@node
class Blank(Stmt):
    """An empty line that the author left between statements."""


@node
class Evaluate(Stmt):
    value: Expr


@node
class Assign(Stmt):
    """Several targets unpack the value. The value is evaluated first."""

    value: Expr
    targets: tuple[Target, ...]
    updates: bool = False
    """Set by name resolution where it spells out an `Update`, which binds nothing."""


@node
class Update(Stmt):
    """`target += value` and the like. The target is read first."""

    target: Target
    operator: BinaryOperator
    value: Expr


@node
class Def(Stmt):
    var: Var
    function: Function


@node
class Branch(Node):
    test: Expr
    body: Block


@node
class If(Stmt):
    branches: tuple[Branch, ...]
    otherwise: Block = ()


@node
class Modifiers(Node):
    """`rate` is in rounds a second. `timeout` is seconds, or text such as "1m"."""

    limit: Expr | None = None
    rate: Expr | None = None
    timeout: Expr | None = None
    parallel: Expr | None = None


@node
class For(Stmt):
    """The targets are as in `Clause`, and are variables of this loop alone."""

    targets: tuple[Var, ...]
    source: Expr
    modifiers: Modifiers | None
    body: Block
    indexed: bool = False


@node
class While(Stmt):
    test: Expr
    modifiers: Modifiers | None
    body: Block


class Pattern(Node):
    pass


@node
class LiteralPattern(Pattern):
    """Matches any of `values`, each in its own type only."""

    values: tuple[Scalar, ...]


@node
class CapturePattern(Pattern):
    """Matches everything. `var` is a variable of the arm alone."""

    var: Var | None


@node
class ListPattern(Pattern):
    items: tuple[Pattern, ...]


@node
class MapPattern(Pattern):
    entries: tuple[tuple[str, Pattern], ...]


@node
class Arm(Node):
    pattern: Pattern
    guard: Expr | None
    body: Block
    implicit: bool = False
    """Added by lowering, to give none when the author's arms all miss."""


@node
class Match(Stmt):
    subject: Expr
    arms: tuple[Arm, ...]


@node
class Handler(Node):
    """Catches errors named `error_name`, or all. `var` belongs to the handler alone."""

    error_name: str | None
    var: Var | None
    body: Block


@node
class Try(Stmt):
    body: Block
    handlers: tuple[Handler, ...]


@node
class Emit(Stmt):
    args: tuple[Expr, ...]
    kwargs: Keywords = ()


@node
class Return(Stmt):
    value: Expr | None


@node
class Break(Stmt):
    pass


@node
class Continue(Stmt):
    pass


@node
class Stop(Stmt):
    rollback: bool = False


@node
class Splice(Stmt):
    """Several statements in the place of one, until `flatten_splices` has run."""

    body: Block


@dataclass(frozen=True)
class Entry:
    """A way into a module: a script, or one flow of a file.

    `function` has one parameter, the input; the generated one takes the run before it.
    A `Def` at its top level that needs none of its variables moves to module level.
    """

    function: Function
    flow: str | None = None


@dataclass(frozen=True)
class Module:
    """`input_shape` types the input for callers; `checks_input` also enforces it."""

    filename: str
    entries: tuple[Entry, ...]
    header: tuple[Comment | Blank, ...] = ()
    input_shape: Shape | None = None
    checks_input: bool = False
    output_shape: Shape | None = None
