"""Lowers a whole program: its modules, then its script, as one entry function."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from slop_runtime.spec.builtins import BUILTINS
from slopc import ir
from slopc.agents import Agents
from slopc.slop import schemas
from slopc.slop.declarations import Declarations, spell_as_declared
from slopc.slop.modules import Modules
from slopc.slop.scopes import Namespace, Notes, Scope
from slopc.slop.sections import File, Library
from slopc.slop.shapes import fix_schemas
from slopc.slop.statements import (
    Destination,
    Surroundings,
    lower_block,
    lower_comment,
    tidy,
)
from slopc.slop.symbols import Symbols
from slopc.slop.syntax import Source, Syntax
from slopc.source.context import Context
from slopc.source.diagnostics import Diagnostic, fail


def lower(text: str, filename: str, context: Context, agents: Agents) -> ir.Module:
    subtractions: frozenset[ir.Span] = frozenset()
    doubts: list[Diagnostic] = []
    while True:
        notes = Notes()
        modules = Modules(Source(filename, text, subtractions), context)
        program = _Program(modules, notes, agents)
        try:
            module = program.lower()
        finally:
            if context.index and notes.subtractions <= subtractions:
                program.symbols().add_to(context.index)
        doubts += notes.doubts
        # Only scopes can tell that `a-b.f()` subtracts; reading it again applies that.
        if notes.subtractions <= subtractions:
            context.findings += sorted(
                dict.fromkeys(notes.findings + doubts), key=lambda each: each.span
            )
            return replace(module, entries=(agents.linked(module.entries[0]),))
        subtractions |= notes.subtractions


class _Program:
    def __init__(self, modules: Modules, notes: Notes, agents: Agents) -> None:
        self._agents = agents
        self._modules = modules
        self._notes = notes
        self._start = ir.Span(modules.main.name, 1, 1)
        self._input = ir.Var("input", self._start)
        self._namespaces: dict[Library, Namespace] = {}
        for file in modules.files.values():
            notes.enum_words |= schemas.enum_words(file.tree)
        self._declarations = Declarations(modules, notes)
        self._globals = {
            name: ir.Var(name, value.span, ir.HostName(value.span, name))
            for name, value in self._declarations.all.values.items()
        }

    def lower(self) -> ir.Module:
        file, start = self._modules.main, self._start
        blocks = {
            each: self._library(each)
            for each in self._modules.dependencies
            if not self._modules.only_declares(each)
        }
        scope = self._outer_scope(file, file.main, self._modules.visible).child()
        scope.names["input"] = self._input
        scope.declare_assigned(file.main)
        script = lower_block(file.main, Surroundings(scope, result=Destination()))

        body: list[ir.Stmt] = []
        for library, block in blocks.items():
            body += [*block, *self._as_variable(library), ir.Blank(library.span)]
        parameters = (ir.Parameter(start, self._input),)
        last = file.tree.last
        whole = start.through(last.span) if last else start
        body += script
        body[:0] = self._read_globals(body)
        declared = self._declarations.all
        function = ir.Function(whole, "main", parameters, tidy(body))
        function = spell_as_declared(fix_schemas(function, self._notes), declared)
        return ir.Module(
            file.name,
            (ir.Entry(function),),
            header=tuple(map(lower_comment, file.header)),
            input_shape=self._section_shape("INPUT"),
            checks_input="INPUT" in file.schemas,
            output_shape=self._section_shape("OUTPUT"),
            declared=declared,
        )

    def symbols(self) -> Symbols:
        declared = self._declarations.all
        return Symbols(self._modules, self._notes, self._namespaces, declared)

    def _read_globals(self, body: list[ir.Stmt]) -> Iterator[ir.Stmt]:
        """A declared global is a variable, which is set first of all if it is used."""
        used: set[ir.Var] = set()
        for node in ir.walk(*body) if self._globals else ():
            read: ir.Node | None = node
            while isinstance(read, ir.Name):
                used.add(read.var)
                read = read.var.fallback
        for name, var in self._globals.items():
            if var in used:
                value = ir.HostName(var.span, name)
                yield ir.Assign(var.span, value, (ir.Name(var.span, var),))

    def _outer_scope(
        self, file: File, body: Syntax, visible: dict[str, Library]
    ) -> Scope:
        sight = self._declarations.sight(file)
        scope = Scope(self._notes, names={"input": self._input}, sight=sight)
        for name, var in self._globals.items():
            # Only a file that sees the declaration loses a builtin of that name.
            if scope.is_declared(name) or name not in BUILTINS:
                scope.names[name] = var
        for name, library in visible.items():
            if library in self._namespaces:
                scope.names[name] = self._namespaces[library]
        scope.declare_updated(body)
        return scope

    def _library(self, library: Library) -> ir.Block:
        visible = self._modules.dependencies[library]
        file = self._modules.file_at(library.span)
        scope = self._outer_scope(file, library.body, visible).child()
        prefix = re.sub(r"^(?=\d)|\W", "_", library.name) + "_"
        scope.declare_assigned(library.body, prefix)
        members = {k: var for k, var in scope.names.items() if isinstance(var, ir.Var)}
        namespace = self._namespaces[library] = Namespace(library.name, members)
        if library.agent is not None:
            namespace.run = partial(self._run_of, library.agent)
        if library.provides is not None:
            for name in library.provides:
                if name.text not in members:
                    message = f"`{library.name}` defines no `{name.text}` to provide"
                    fail("S304", message, name.span)
            namespace.members = {n.text: members[n.text] for n in library.provides}
        return lower_block(library.body, Surroundings(scope))

    def _run_of(self, path: str, span: ir.Span) -> ir.Expr:
        agent = self._agents.get(path, span, "S303")
        input = ir.Var("input", span, invented=True)
        body = (ir.Return(span, agent.call(span, ir.Name(span, input)), implicit=True),)
        function = ir.Function(span, None, (ir.Parameter(span, input),), body)
        self._notes.agents[function] = agent
        return function

    def _as_variable(self, library: Library) -> ir.Block:
        namespace, span = self._namespaces[library], library.span
        if namespace.as_variable is None:
            return ()
        target = ir.Name(span, namespace.as_variable)
        return (ir.Assign(span, namespace.as_map(span), (target,)),)

    def _section_shape(self, section: str) -> ir.Shape | None:
        written = self._modules.main.schemas.get(section)
        if written is None:
            return None
        sight = self._declarations.sight(self._modules.main)
        return sight.shape(written, section.lower(), section)
