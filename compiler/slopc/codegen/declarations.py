"""Decides where the facts' types must be written out, as mypy would not see them."""

from collections.abc import Mapping
from types import NoneType
from typing import NoReturn

from slop_runtime.schemas.shapes import options_of
from slopc import ir
from slopc.codegen import annotations
from slopc.codegen.annotations import ANY, NO_RETURN, Annotation
from slopc.codegen.inferred import Inferred
from slopc.codegen.names import Names
from slopc.codegen.unions import follows_reads, is_only_passed_on, takes_none
from slopc.codegen.view import View
from slopc.facts.analysis import Analysis
from slopc.facts.inference import types as t
from slopc.facts.inference.declared import result_hint
from slopc.passes.purity import constant_key, row_of
from slopc.passes.variables import assigned_by


def gives_nothing(node: ir.Expr, declared: ir.Declared) -> bool:
    """Whether mypy knows that the call has no result to use."""
    if signature := declared.of_call(node):
        return not signature.answers
    if isinstance(node, ir.RuntimeCall):
        return node.returns == "none"
    if not isinstance(node, ir.BuiltinCall) or node.method is not None:
        return False
    return result_hint(row_of(node).function) in (NoneType, NoReturn)


def _written(node: ir.Expr | None) -> list[str | None]:
    """The texts that it chooses among, with None for one that is worked out."""
    if isinstance(node, ir.Conditional):
        return [*_written(node.then), *_written(node.otherwise)]
    return [constant_key(node) if node else None]


class VariableAnnotations:
    def __init__(
        self, analysis: Analysis, names: Names, entry_names: Mapping[ir.Expr, str]
    ) -> None:
        self._analysis = analysis
        self._names = names
        self._variables = variables = analysis.variables
        self._facts = facts = analysis.facts
        self._declared = analysis.module.declared
        self._effects = analysis.effects
        self.inferred = Inferred(facts)
        self._view = View(analysis, self.inferred, self, entry_names)
        self.seen, self.is_typed = self._view.seen, self._view.is_typed
        self._first_values: dict[ir.Var, ir.Expr | None] = {}
        self._later_values: dict[ir.Var, list[ir.Expr | None]] = {}
        """None stands for a value that is unpacked."""
        self._annotations: dict[ir.Var, Annotation | None] = {}
        self._known: dict[ir.Var, Annotation | None] = {}
        self._results: dict[ir.Function, Annotation] = {}
        self.unused_results = self._find_unused_results() | facts.exits.never_returning
        for function, nodes in variables.own_nodes.items():
            self._note_assignments(function, nodes)

    def _find_unused_results(self) -> set[ir.Function]:
        variables, direct = self._variables, self._effects.direct
        ignored = {
            node.value
            for nodes in variables.own_nodes.values()
            for node in nodes
            if isinstance(node, ir.Evaluate)
        }
        used = {function for call, function in direct.items() if call not in ignored}
        return {
            function
            for var in variables.assignments
            if variables.reads[var] and self._effects.only_called(var)
            if (function := variables.definition(var)) and function not in used
        }

    def _note_assignments(self, function: ir.Function, nodes: list[ir.Node]) -> None:
        variables = self._variables
        for node in nodes:
            for var in assigned_by(node) if isinstance(node, ir.Assign) else ():
                assert isinstance(node, ir.Assign)
                is_whole = len(node.targets) == 1
                is_first = not (
                    var in self._first_values or var in variables.introduced
                )
                if is_first and variables.owner[var] is function:
                    self._first_values[var] = node.value if is_whole else None
                    if is_whole:
                        continue
                self._later_values.setdefault(var, []).append(
                    node.value if is_whole else None
                )
            if isinstance(node, ir.Def):
                self._first_values.setdefault(node.var, None)

    def result(self, function: ir.Function) -> Annotation:
        if function not in self._results:
            self._results[function] = self._result(function)
        return self._results[function]

    def _result(self, function: ir.Function) -> Annotation:
        if function in self.unused_results:
            return (
                NO_RETURN if function in self._facts.exits.never_returning else "None"
            )
        nodes = self._variables.own_nodes[function]
        values = [n.value for n in nodes if isinstance(n, ir.Return) and n.value]
        calls = self._facts.tree.direct_calls.get(function, ())
        if not calls and all(gives_nothing(each, self._declared) for each in values):
            return "None"
        known = self._facts.result_of(function)
        is_used_as_number = known.kinds & t.NONE and not all(
            takes_none(self._analysis, call) for call in calls
        )
        if is_used_as_number or not self._analysis.guards.concurrent.isdisjoint(nodes):
            return ANY
        return self.inferred.loosely(known)

    def annotation(self, var: ir.Var) -> Annotation:
        if var not in self._annotations:
            self._annotations[var] = None
            self._annotations[var] = self._annotation(var)
        return self._annotations[var]

    def _annotation(self, var: ir.Var) -> Annotation:
        if var.declared is not None:
            imported = isinstance(var.declared, ir.RuntimeName)
            return var.declared if imported else annotations.of_shape(var.declared)  # type: ignore[arg-type]
        if self._variables.from_host(var):
            return ANY
        if enum := self._enum_sent(var):
            return enum

        def narrows(value: ir.Expr) -> bool:
            """To mypy, the assignment that holds the annotation does not."""
            return value is not self._first_values.get(var) and self.is_typed(value)

        known = self._facts.type_of_var(var)
        plain, loose = self.inferred.of(known), self.inferred.loosely(known)
        if loose != plain and follows_reads(self._analysis, var, narrows):
            return loose
        if loose == ANY and is_only_passed_on(self._analysis, var):
            return self.inferred.united(known)
        return plain

    def _enum_sent(self, var: ir.Var) -> ir.EnumShape | None:
        """The enum that a service takes, for a variable that is set to its members."""
        values = (self._first_values.get(var), *self._later_values.get(var, ()))
        if var in self._variables.introduced or not self._declared.calls:
            return None
        words, found = {word for value in values for word in _written(value)}, None
        for read in self._variables.reads.get(var, ()):
            match user := self._facts.tree.parent[read]:
                case ir.Call() | ir.ServiceCall() if said := self._declared.of_call(
                    user
                ):
                    given = (said.bind(user) or {}).items()
                    for shape in (said.parameters[k] for k, v in given if v is read):
                        enum = options_of(shape)[0]
                        if isinstance(enum, ir.EnumShape) and words <= {*enum.members}:
                            found = enum
                case (
                    ir.Compare() | ir.Match()
                ):  # mypy would rule some of the tests out.
                    return None
        return found

    def needs_annotation(self, var: ir.Var, first_value: ir.Expr) -> bool:
        seen, wanted = self.seen(first_value), self.annotation(var)
        once = self._variables.assignments[var] == 1
        # Only helpers touch an unknown value, and they take any type.
        unknown = self._facts.type_of_var(var).kinds & t.UNKNOWN and not var.declared
        parents = (
            self._facts.tree.parent[r] for r in self._variables.reads.get(var, ())
        )
        is_result = wanted != ANY and any(isinstance(p, ir.Return) for p in parents)
        return seen != wanted and not (
            once and not is_result and (seen == ANY or unknown)
        )

    def narrows_wrongly(self, var: ir.Var, value: ir.Expr) -> bool:
        """Whether mypy would hold a `list[Any]` to content that the program adds to."""
        seen, held = self.seen(value), self.annotation(var)
        if type(held) is not tuple or held[-1] != ANY or type(seen) is not tuple:
            return False
        return seen[-1] != ANY and any(
            c.mutated for c in self._facts.type_of(value).cells
        )

    def ahead_of_blocks(self, sharing: list[ir.Var]) -> Annotation | None:
        """What to declare, if the type of a name's first use might not fit the others."""
        sources = [self._variables.introduced[var] for var in sharing]
        if any(isinstance(source, ir.CapturePattern) for source in sources):
            return ANY
        if len(sharing) == 1 and not self._variables.assignments[sharing[0]]:
            return None
        given = [self._given_by_block(var) for var in sharing]
        wanted = {self.inferred.of(self._facts.type_of_var(var)) for var in sharing}
        if given[0] == ANY or wanted == set(given) - {ANY}:
            return None
        return wanted.pop() if len(wanted) == 1 else ANY

    def _given_by_block(self, var: ir.Var) -> Annotation | None:
        source = self._variables.introduced[var]
        is_loop = isinstance(source, (ir.For, ir.Clause))
        return self._view.of_target(source, var) if is_loop else ANY  # type: ignore[arg-type]

    def of_variable(self, var: ir.Var) -> Annotation | None:
        """The type that a checker holds the variable to. None means unsure."""
        if self._annotations.get(var, ANY) is None:  # It is being worked out.
            return None
        if var not in self._known:
            self._known[var] = None
            held = self._known[var] = self._of_variable(var)
            # After it is given `Any`, mypy takes it for `Any` whatever was declared.
            later = self._later_values.get(var, ())
            if held != ANY and not all(each and self.is_typed(each) for each in later):
                self._known[var] = None
        return self._known[var]

    def _of_variable(self, var: ir.Var) -> Annotation | None:
        source, value = self._variables.introduced.get(var), self._first_values.get(var)
        if isinstance(source, ir.Parameter):
            return self.annotation(var)
        if source in self._analysis.guards.concurrent:
            assert isinstance(source, ir.For)
            return self.annotation(var) if len(source.targets) == 1 else ANY
        if isinstance(source, ir.Clause):
            return self._given_by_block(var)
        if isinstance(source, ir.CapturePattern):
            return None
        if source is not None:
            sharing = self._names.sharing(var)
            return self.ahead_of_blocks(sharing) or self._given_by_block(sharing[0])
        if var not in self._first_values or self._variables.definition(var):
            return None
        if value is not None and not self.needs_annotation(var, value):
            return self.seen(value)
        return self.annotation(var)
