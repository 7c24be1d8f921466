"""Prints functions and lambdas, and what each scope must declare first."""

from collections.abc import Iterable, Sequence

import libcst as cst

from slopc import ir
from slopc.codegen import syntax
from slopc.codegen.annotations import ANY, Annotation
from slopc.codegen.assignments import Assignments
from slopc.codegen.comments import prepend
from slopc.codegen.imports import OPS, RUNTIME
from slopc.codegen.layout import Scope
from slopc.codegen.syntax import Expression, Statement
from slopc.codegen.writer import Frame
from slopc.passes.variables import assigned_by

_RUN = ir.RuntimeName(RUNTIME, "Run")


class Functions(Assignments):
    def definition(self, node: ir.Def) -> list[Statement]:
        var, function = node.var, node.function
        kept = {v: self.variable(v) for v in self._kept_per_round(function)}
        if self.variables.definition(var) is function:
            self.frame.declared.add(var)
            return [self.function(function, self.names[var], kept)]
        name = self.names.invent(var.name, self.frame.scope)
        bind: cst.BaseSmallStatement = syntax.assign(self.variable(var), cst.Name(name))
        if self.is_undeclared(var):
            bind = self.declaration(var, cst.Name(name))
        return [self.function(function, name, kept), syntax.line(bind)]

    def function_value(
        self, function: ir.Function, name: str = "callback"
    ) -> Expression:
        if not self._needs_def(function):
            return self._lambda(function)
        kept = self._kept_per_round(function, lifted=True)
        name = self.names.invent(name, self.frame.scope)
        later = {var: cst.Name("None") for var in kept}
        self.frame.lifted.append(self.function(function, name, later))
        if not kept:
            return cst.Name(name)
        values = [(self.names[var], self.variable(var)) for var in kept]
        return self.build.call(self.imports.op("capture"), [cst.Name(name)], values)

    def _needs_def(self, function: ir.Function) -> bool:
        nested = (
            n for n in self.variables.own_nodes[function] if isinstance(n, ir.Function)
        )
        return (
            function in self.effects.asynchronous
            or function in self.guards.tracks_depth
            or any(parameter.default for parameter in function.parameters)
            or len(function.body) != 1
            or any(map(self._needs_def, nested))
        )

    def _kept_per_round(
        self, function: ir.Function, lifted: bool = False
    ) -> list[ir.Var]:
        """The loop variables whose present value the function must keep for later."""
        kept = []
        for var in self.variables.free(function):
            source = self.variables.introduced.get(var)
            if source is None or isinstance(source, ir.Parameter):
                continue
            out_of_sight = lifted and isinstance(source, ir.Clause)
            outlives = function not in self.effects.callbacks
            if out_of_sight or (outlives and not self.variables.assignments[var]):
                kept.append(var)
        return kept

    def _lambda(self, function: ir.Function) -> Expression:
        (result,) = function.body
        assert isinstance(result, ir.Return)
        kept = [
            cst.Param(
                self.variable(var), equal=syntax.TIGHT_EQUAL, default=self.variable(var)
            )
            for var in self._kept_per_round(function)
        ]
        parameters = [cst.Param(self.variable(p.var)) for p in function.parameters]
        body = self.expression(result.value) if result.value else cst.Name("None")
        return cst.Lambda(cst.Parameters(parameters, kwonly_params=kept), body)

    def parameter(
        self, name: str, annotation: Annotation, default: Expression | None = None
    ) -> cst.Param:
        kind = cst.Annotation(self.records.annotation(annotation))
        return cst.Param(cst.Name(name), kind, default=default)

    def function(
        self,
        function: ir.Function,
        name: str,
        kept: dict[ir.Var, cst.Name] | None = None,
        is_entry: bool = False,
    ) -> cst.FunctionDef:
        outer, self.frame = getattr(self, "frame", None), Frame(function, function)
        parameters, opening = self._parameters(function)
        if is_entry or function in self.layout.takes_run:
            parameters.insert(0, self.parameter("rt", _RUN))
        extra = [
            self.parameter(self.names[v], ANY, value)
            for v, value in (kept or {}).items()
        ]
        body = self.scope_body(function, function.body, opening)
        if outer is not None:
            self.frame = outer
        return self.define(
            name,
            cst.Parameters(parameters, kwonly_params=extra),
            body,
            self.declarations.result(function),
            is_entry or function in self.effects.asynchronous,
            self._decorators(function, name),
        )

    def define(
        self,
        name: str,
        parameters: cst.Parameters,
        body: cst.IndentedBlock,
        result: Annotation,
        asynchronous: bool,
        decorators: Sequence[cst.Decorator] = (),
    ) -> cst.FunctionDef:
        return cst.FunctionDef(
            cst.Name(name),
            parameters,
            body,
            decorators,
            cst.Annotation(self.records.annotation(result)),
            cst.Asynchronous() if asynchronous else None,
        )

    def _decorators(self, function: ir.Function, name: str) -> list[cst.Decorator]:
        decorators = []
        printed_as = function.name or "<lambda>"
        if printed_as != name and self.facts.may_be_printed(function):
            if function not in self.effects.callbacks:
                decorators.append(self.helper("named", syntax.string(printed_as)))
        if function in self.guards.tracks_depth:
            decorators.append(self.imports.op("recursive"))
        return [cst.Decorator(decorator) for decorator in decorators]

    def _parameters(
        self, function: ir.Function
    ) -> tuple[list[cst.Param], list[Statement]]:
        """Python evaluates a default once, so one that is not constant moves inside."""
        parameters: list[cst.Param] = []
        opening: list[Statement] = []
        if function in self.guards.passes_depth:
            depth = self.names.shared("depth")
            parameters.append(self.parameter(depth, ir.RuntimeName(OPS, "Depth")))
            # Left out of the source map, so that the error points at the call.
            deeper = syntax.assign(
                cst.Name(depth), self.python("next", cst.Name(depth))
            )
            opening.append(syntax.line(deeper))
        for parameter in function.parameters:
            var, default, given = parameter.var, parameter.default, None
            if isinstance(default, ir.Const):
                given = self.expression(default)
            elif default is not None:
                given = self.imports.op("UNSET")
                fill = ir.Assign(default.span, default, (ir.Name(default.span, var),))
                missing = self.expression(ir.IsUnset(parameter.span, var))
                opening.append(cst.If(missing, self.block([fill])))
            annotation = self.declarations.annotation(var)
            parameters.append(self.parameter(self.names[var], annotation, given))
        return parameters, opening

    def scope_body(
        self, scope: Scope, body: Iterable[ir.Stmt], opening: list[Statement]
    ) -> cst.IndentedBlock:
        changed = (
            var for node in self.layout.nodes_in(scope) for var in assigned_by(node)
        )
        outer = {
            self.names[v]: None for v in changed if self.layout.home[v] is not scope
        }
        first: list[Statement] = []
        if outer:
            first.append(
                syntax.line(cst.Nonlocal([cst.NameItem(cst.Name(n)) for n in outer]))
            )
        first += self._declared_first(scope)
        return prepend(first + opening, self.block(body, last=True))

    def _declared_first(self, scope: Scope) -> list[Statement]:
        statements: list[Statement] = []
        assigned_here = {
            v for node in self.layout.nodes_in(scope) for v in assigned_by(node)
        }
        by_name: dict[str, list[ir.Var]] = {}
        for var in self.names.residents(scope):
            source = self.variables.introduced.get(var)
            if self.variables.from_host(var):
                statements += self._from_host(var)
            elif source is None and var not in assigned_here:
                statements.append(syntax.line(self.declaration(var)))
            elif (
                isinstance(source, (ir.For, ir.CapturePattern)) and source is not scope
            ):
                by_name.setdefault(self.names[var], []).append(var)
        for name, sharing in by_name.items():
            if self._confuses_mypy(sharing):
                anything = cst.Annotation(self.records.annotation(ANY))
                statements.append(syntax.line(cst.AnnAssign(cst.Name(name), anything)))
        return statements

    def _confuses_mypy(self, sharing: list[ir.Var]) -> bool:
        """Whether the type that mypy takes from a name's first use would not fit all."""
        sources = [self.variables.introduced[var] for var in sharing]
        if any(isinstance(source, ir.CapturePattern) for source in sources):
            return True
        first = sources[0]
        counts = isinstance(first, ir.For) and first.targets[:-1] == (sharing[0],)
        return counts and (
            len({self.declarations.annotation(var) for var in sharing}) > 1
            or any(self.variables.assignments[var] for var in sharing)
        )

    def _from_host(self, var: ir.Var) -> list[Statement]:
        """A variable that may be read before it is set starts as the host's global."""
        supplied, name = syntax.dotted("rt.globals"), syntax.string(var.name)
        has_it = self.build.compare(name, [("in", supplied)])
        value = self.build.subscript(supplied.deep_clone(), name.deep_clone())
        start = syntax.line(syntax.assign(self.variable(var), value))
        self.frame.declared.add(var)
        return [cst.If(has_it, cst.IndentedBlock([start]))]
