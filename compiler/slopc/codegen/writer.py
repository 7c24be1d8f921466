"""What the printers of expressions, statements and functions share."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import libcst as cst

from slopc import ir
from slopc.codegen import syntax
from slopc.codegen.declarations import Declarations
from slopc.codegen.imports import Imports
from slopc.codegen.layout import Layout, Scope
from slopc.codegen.names import Names
from slopc.codegen.records import Records
from slopc.codegen.syntax import Expression, Statement, Syntax

if TYPE_CHECKING:
    from slopc.facts.analysis import Analysis


@dataclass
class Frame:
    """The Python function that is being printed."""

    scope: Scope
    function: ir.Function
    declared: set[ir.Var] = field(default_factory=set)
    lifted: list[Statement] = field(default_factory=list)
    """Definitions that must come before the statement that is being printed."""
    loops: int = 0


class Writer:
    """The printers call each other through `expression`, `block` and `function_value`."""

    frame: Frame

    def __init__(self, analysis: Analysis) -> None:
        self.module = module = analysis.module
        self.variables = variables = analysis.variables
        self.facts = analysis.facts
        self.effects = effects = analysis.effects
        self.natives = natives = analysis.natives
        self.guards = guards = analysis.guards
        self.layout = Layout(module, variables, effects, guards)
        self.names = Names(module, variables, self.layout)
        self.declarations = Declarations(variables, natives, effects, guards)
        self.build = Syntax()
        self.imports = Imports(self.names)
        self.records = Records(self.build, self.names, self.imports)
        self.moved: set[ir.Stmt] = set()
        """Statements of an entry that are printed at module level instead."""

    def expression(self, node: ir.Expr) -> Expression:
        raise NotImplementedError

    def block(
        self, body: Iterable[ir.Stmt], *, last: bool = False
    ) -> cst.IndentedBlock:
        raise NotImplementedError

    def function_value(
        self, function: ir.Function, name: str = "callback"
    ) -> Expression:
        raise NotImplementedError

    def expressions(self, nodes: Iterable[ir.Expr]) -> list[Expression]:
        return [self.expression(node) for node in nodes]

    def argument(self, node: ir.Expr, role: str) -> Expression:
        """A lambda that has to become a `def` is named for its role."""
        if isinstance(node, ir.Function):
            return self.function_value(node, role)
        return self.expression(node)

    def keywords(self, kwargs: ir.Keywords) -> list[tuple[str, Expression]]:
        return [(name, self.expression(value)) for name, value in kwargs]

    def variable(self, var: ir.Var) -> cst.Name:
        return cst.Name(self.names[var])

    def helper(self, name: str, *args: Expression) -> Expression:
        return self.build.call(self.imports.op(name), args)

    def python(self, name: str, *args: Expression) -> Expression:
        return self.build.call(self.imports.python(name), args)

    def on_run(
        self,
        method: str,
        *args: Expression,
        kwargs: Iterable[tuple[str, Expression]] = (),
    ) -> Expression:
        return self.build.call(syntax.dotted(f"rt.{method}"), args, kwargs)
