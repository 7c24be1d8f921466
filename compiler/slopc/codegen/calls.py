"""Prints calls. Each `await` marks a call that may reach a model or a service."""

from types import NoneType

import libcst as cst

from slop_runtime.spec.builtins import BUILTINS
from slopc import ir
from slopc.codegen import syntax
from slopc.codegen.strings import Strings
from slopc.codegen.syntax import Expression
from slopc.facts.inference import types as t
from slopc.facts.inference.declared import result_hint
from slopc.facts.native_builtins import Spelling, spelling_of
from slopc.passes import signatures
from slopc.passes.purity import row_of

Arguments = tuple[list[Expression], list[tuple[str, Expression]]]


class Calls(Strings):
    def _arguments(self, args: tuple[ir.Expr, ...], kwargs: ir.Keywords) -> Arguments:
        return self.expressions(args), self.keywords(kwargs)

    def _awaiting(self, node: ir.Expr, call: Expression) -> Expression:
        if not self.effects.awaits(node):
            return call
        return self.build.awaited(self.build.at(node.span, call))

    def _dynamic(
        self, node: ir.Expr, how: str, first: list[Expression], arguments: Arguments
    ) -> Expression:
        args, kwargs = arguments
        awaits = self.effects.awaits(node)
        callee = syntax.dotted(f"rt.{how}") if awaits else self.imports.op(how)
        return self._awaiting(node, self.build.call(callee, first + args, kwargs))

    def call(self, node: ir.Call) -> Expression:
        if function := self.effects.direct.get(node):
            return self._awaiting(node, self._direct_call(node, function))
        callee = self.expression(node.callee)
        arguments = self._arguments(node.args, node.kwargs)
        if isinstance(node.callee, ir.HostName) or self._is_plain_call(node):
            return self._awaiting(node, self.build.call(callee, *arguments))
        return self._dynamic(node, "call", [callee], arguments)

    def _is_plain_call(self, node: ir.Call) -> bool:
        """Whether each function that it may call takes these arguments, and awaits alike."""
        targets = self.facts.targets(node)
        functions = [f for f in targets if isinstance(f, ir.Function)]
        return (
            isinstance(node.callee, (ir.Name, ir.Call))
            and self.natives.holds(node.callee, t.FUNCTION)
            and not node.kwargs
            and len(functions) == len(targets)
            and all(
                signatures.bind(f, len(node.args), ()) is not None for f in functions
            )
            and len({f in self.effects.asynchronous for f in functions}) == 1
        )

    def _direct_call(self, node: ir.Call, function: ir.Function) -> Expression:
        assert isinstance(node.callee, ir.Name)
        args, kwargs = self._arguments(node.args, node.kwargs)
        python_names = {p.var.name: self.names[p.var] for p in function.parameters}
        kwargs = [(python_names[name], value) for name, value in kwargs]
        if function in self.guards.passes_depth:
            recurses = node not in self.guards.enters_recursion
            args.insert(
                0, syntax.dotted(self.names.shared("depth") if recurses else "rt.depth")
            )
        if function in self.layout.takes_run:
            args.insert(0, cst.Name("rt"))
        return self.build.call(self.variable(node.callee.var), args, kwargs)

    def method_call(self, node: ir.MethodCall) -> Expression:
        first = [self.expression(node.receiver), syntax.string(node.name)]
        return self._dynamic(
            node, "call_method", first, self._arguments(node.args, node.kwargs)
        )

    def builtin_value(self, node: ir.BuiltinRef) -> Expression:
        return self.imports.slop(BUILTINS[node.name].function.__name__)

    def builtin_call(self, node: ir.BuiltinCall, discarded: bool = False) -> Expression:
        row, spelling = row_of(node), spelling_of(node, self.natives)
        if spelling is not None and (discarded or spelling.form != "statement"):
            return self._natively(node, spelling)
        name = row.function.__name__
        args = [self.argument(arg, f"{name}_callback") for arg in node.args]
        kwargs = [
            (word, self.argument(value, f"{name}_{word}"))
            for word, value in node.kwargs
        ]
        if node in self.facts.dynamic_methods:
            first = [args[0], syntax.string(node.method or name)]
            return self._dynamic(node, "call_method", first, (args[1:], kwargs))
        fits = signatures.fits(row.function, len(args), node.kwargs)
        if not fits or (not discarded and result_hint(row.function) is NoneType):
            return self._dynamic(
                node, "call", [self.imports.slop(name)], (args, kwargs)
            )
        twin = self.effects.awaits(node) and not row.awaited
        callee = self.imports.slop(f"awaiting.{name}" if twin else name)
        return self._awaiting(node, self.build.call(callee, args, kwargs))

    def _natively(self, node: ir.BuiltinCall, spelling: Spelling) -> Expression:
        build, (first, *rest) = self.build, node.args
        if spelling.form == "text":
            return self.as_text(first)
        value = self.expression(first)
        if spelling.form == "keyed":
            items = build.at(node.span, self.on_run("counted", value))
            key = [("key", self.expression(rest[0]))]
            return build.call(self.imports.python(spelling.name), [items], key)
        keyed = (
            bool(rest)
            and self.natives.holds(first, t.MAP)
            and spelling.form != "function"
        )
        others = [self.key(rest[0])] if keyed else []
        others += self.expressions(rest[len(others) :])
        match spelling.form:
            case "function":
                return self.python(spelling.name, value, *others)
            case "math":
                return build.call(self.imports.of("math", spelling.name), [value])
            case "slice":
                start, *stop = (build.operand(end, syntax.OR) for end in others)
                return build.subscript(
                    value, cst.Slice(start, stop[0] if stop else None)
                )
            case "entry":
                return build.subscript(value, others[0])
            case "prefix":
                return build.subscript(
                    value, cst.Slice(None, build.operand(others[0], syntax.OR))
                )
            case "contains":
                return build.compare(others[0], [("in", value)])
            case "is_none":
                return build.compare(value, [("is", cst.Name("None"))])
            case "view":
                view = (
                    build.method(value, "values")
                    if spelling.name == "values"
                    else value
                )
                return self.python("list", view)
        return build.method(value, spelling.name, *others)

    def service_call(self, node: ir.ServiceCall) -> Expression:
        own = signatures.own_method(node)
        if own is not None and signatures.fits(own, len(node.args) + 1, node.kwargs):
            callee = syntax.dotted(f"rt.{node.service}.{node.method}")
        else:
            callee = syntax.dotted("rt.services")
            for name in (node.service, node.method):
                if syntax.is_identifier(name) and not name.startswith("_"):
                    callee = self.build.attribute(callee, name)
                else:
                    callee = self.build.subscript(callee, syntax.string(name))
        return self._awaiting(
            node, self.build.call(callee, *self._arguments(node.args, node.kwargs))
        )

    def runtime_call(self, node: ir.RuntimeCall) -> Expression:
        if isinstance(node.callee, ir.RuntimeName):
            callee = self.imports.runtime(node.callee)
        else:
            callee = self.expression(node.callee)
        return self._awaiting(
            node, self.build.call(callee, *self._arguments(node.args, node.kwargs))
        )

    def pause(self, node: ir.Pause) -> Expression:
        reason = [self.expression(node.reason)] if node.reason else []
        return self._awaiting(node, self.on_run("pause", *reason))
