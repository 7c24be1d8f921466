"""The one state that each printing function is given, as `w`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import libcst as cst

from slopc import ir
from slopc.codegen import syntax
from slopc.codegen.declarations import VariableAnnotations
from slopc.codegen.entry_names import entry_names
from slopc.codegen.imports import Imports
from slopc.codegen.names import Names
from slopc.codegen.protocols import Protocols
from slopc.codegen.records import Records
from slopc.codegen.scopes import Scope, Scopes
from slopc.codegen.syntax import Expression, Statement, Syntax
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


class Printers(NamedTuple):
    """The three printers that all others call back, as code nests."""

    expression: Callable[[Writer, ir.Expr], Expression]
    block: Callable[[Writer, Iterable[ir.Stmt], bool], cst.IndentedBlock]
    function_value: Callable[[Writer, ir.Function, str], Expression]


class Writer:
    """The finished facts, and what has been decided and printed so far."""

    def __init__(self, analysis: Analysis, printers: Printers) -> None:
        self._printers = printers
        self.module = analysis.module
        self.variables = analysis.variables
        self.facts = analysis.facts
        self.effects = analysis.effects
        self.natives = analysis.natives
        self.guards = analysis.guards
        self.yes_or_no = analysis.yes_or_no
        self.scopes = Scopes(analysis)
        self.names = Names(self.module, self.variables, self.scopes)
        self.entry_names = entry_names(analysis, self.names)
        self.declarations = VariableAnnotations(analysis, self.names, self.entry_names)
        self.build = Syntax()
        self.imports = Imports(self.names)
        self.records = Records(self.module, self.build, self.names, self.imports)
        self.protocols = Protocols(
            self.facts, self.build, self.names, self.imports, self.records
        )
        first = self.module.entries[0].function
        self.frame = Frame(first, first)
        self.moved: set[ir.Stmt] = set()
        """Statements of an entry that are printed at module level instead."""

    def expression(self, node: ir.Expr) -> Expression:
        return self._printers.expression(self, node)

    def block(self, body: Iterable[ir.Stmt], last: bool = False) -> cst.IndentedBlock:
        """`last` says that the function ends when this block does."""
        return self._printers.block(self, body, last)

    def line(self, node: ir.Node, statement: cst.BaseSmallStatement) -> Statement:
        return syntax.line(self.build.at(node.span, statement))

    def expressions(self, nodes: Iterable[ir.Expr]) -> list[Expression]:
        return [self.expression(node) for node in nodes]

    def argument(self, node: ir.Expr, role: str) -> Expression:
        """A lambda that has to become a `def` is named for its role."""
        if isinstance(node, ir.Function):
            return self._printers.function_value(self, node, role)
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
