"""Lowers a whole program: its modules, then its script, as one entry function."""

import re

from slopc import ir
from slopc.slop import schemas
from slopc.slop.modules import Modules
from slopc.slop.scopes import Namespace, Notes, Scope
from slopc.slop.sections import Library
from slopc.slop.shapes import NotFixed, ShapeReader, fix_schemas
from slopc.slop.statements import Place, Result, lower_block, lower_comment, tidy
from slopc.slop.syntax import Source, Syntax
from slopc.source.context import Context
from slopc.source.diagnostics import Diagnostic, fail


def lower(text: str, filename: str, context: Context) -> ir.Module:
    subtractions: frozenset[ir.Span] = frozenset()
    doubts: list[Diagnostic] = []
    while True:
        notes = Notes()
        modules = Modules(Source(filename, text, subtractions), context)
        module = _Program(modules, notes).lower()
        doubts += notes.doubts
        # Only scopes can tell that `a-b.f()` subtracts; reading it again applies that.
        if notes.subtractions <= subtractions:
            context.findings += sorted(
                dict.fromkeys(notes.findings + doubts), key=lambda each: each.span
            )
            return module
        subtractions |= notes.subtractions


class _Program:
    def __init__(self, modules: Modules, notes: Notes) -> None:
        self._modules = modules
        self._notes = notes
        self._start = ir.Span(modules.main.name, 1, 1)
        self._input = ir.Var("input", self._start)
        self._namespaces: dict[Library, Namespace] = {}
        for file in modules.files.values():
            notes.enum_words |= schemas.enum_words(file.tree)

    def lower(self) -> ir.Module:
        file, start = self._modules.main, self._start
        blocks = {each: self._library(each) for each in self._modules.dependencies}
        scope = self._outer_scope(file.main, self._modules.visible).child()
        scope.names["input"] = self._input
        scope.declare_assigned(file.main)
        script = lower_block(file.main, Place(scope, result=Result()))

        body: list[ir.Stmt] = []
        for library, block in blocks.items():
            body += [*block, *self._as_variable(library), ir.Blank(library.span)]
        parameters = (ir.Parameter(start, self._input),)
        last = file.tree.last
        whole = start.through(last.span) if last else start
        function = ir.Function(whole, "main", parameters, tidy([*body, *script]))
        return ir.Module(
            file.name,
            (ir.Entry(fix_schemas(function, self._notes.schema_arguments)),),
            header=tuple(map(lower_comment, file.header)),
            input_shape=self._section_shape("INPUT"),
            checks_input="INPUT" in file.schemas,
            output_shape=self._section_shape("OUTPUT"),
        )

    def _outer_scope(self, body: Syntax, visible: dict[str, Library]) -> Scope:
        scope = Scope(self._notes, names={"input": self._input})
        scope.names |= {name: self._namespaces[each] for name, each in visible.items()}
        scope.declare_updated(body)
        return scope

    def _library(self, library: Library) -> ir.Block:
        visible = self._modules.dependencies[library]
        scope = self._outer_scope(library.body, visible).child()
        prefix = re.sub(r"^(?=\d)|\W", "_", library.name) + "_"
        scope.declare_assigned(library.body, prefix)
        members = {k: var for k, var in scope.names.items() if isinstance(var, ir.Var)}
        namespace = self._namespaces[library] = Namespace(library.name, members)
        if library.provides is not None:
            for name in library.provides:
                if name.text not in members:
                    message = f"`{library.name}` defines no `{name.text}` to provide"
                    fail("S304", message, name.span)
            namespace.members = {n.text: members[n.text] for n in library.provides}
        return lower_block(library.body, Place(scope))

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
        schema = schemas.lower(written, Scope(self._notes))
        try:
            return ShapeReader({}).shape(schema, section.lower())
        except NotFixed as problem:
            span = problem.span
        hint = (
            "write a type such as string, int, list(string), enum(a, b) or {name: int}"
        )
        fail("S306", f"this is not a type that ==={section}=== can use", span, hint)
