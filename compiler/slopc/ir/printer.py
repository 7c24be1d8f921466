"""The IR as text, for `slopc ir`.

Variables that share a name are numbered (`x`, `x#2`), and an operator inside another
always stands in parentheses. A node's labels, such as its guards, stand before it in `<>`.
"""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import assert_never

from slopc import ir

Labels = Mapping[ir.Node, list[str]]
_Simple = (
    ir.Comment
    | ir.Blank
    | ir.Evaluate
    | ir.Assign
    | ir.Update
    | ir.Emit
    | ir.Return
    | ir.Break
    | ir.Continue
    | ir.Stop
)
_INDENT = "    "
_OPERATORS = (ir.Unary, ir.Binary, ir.Compare, ir.Logical, ir.Conditional, ir.Function)


def print_module(module: ir.Module, labels: Labels | None = None) -> str:
    printer = _Printer(labels or {})
    lines = [f"module {_literal(module.filename)}", *printer.block(module.header, 0)]
    if module.input_shape:
        checked = " checked" if module.checks_input else ""
        lines.append(f"input{checked} {_shape(module.input_shape)}")
    if module.output_shape:
        lines.append(f"output {_shape(module.output_shape)}")
    for name, value in module.declared.values.items():
        lines.append(f"declared {name}: {_shape(value.shape)}")
    for name, call in module.declared.calls.items():
        listed = ", ".join(f"{k}: {_shape(v)}" for k, v in call.parameters.items())
        lines.append(f"declared {name}({listed}) -> {_shape(call.result)}")
    for entry in module.entries:
        title = "entry" if entry.flow is None else f"flow {_literal(entry.flow)}"
        lines += ["", *_wiring(entry.wiring), *printer.function(title, entry.function)]
    return "\n".join(line.rstrip() for line in lines) + "\n"


def _wiring(flow: ir.FlowWiring | None) -> list[str]:
    if flow is None:
        return []
    lines = [f"rounds {'unknown' if flow.rounds is None else flow.rounds}"]
    for agent in flow.agents:
        ways = {
            "<-": agent.awaits,
            "->": agent.sends_to,
            "escalates": agent.escalates_to,
        }
        wires = (f"{way} {', '.join(names)}" for way, names in ways.items() if names)
        lines.append(" ".join(["agent", agent.name, *wires]))
    return lines


def _literal(value: ir.Scalar) -> str:
    return "none" if value is None else json.dumps(value, ensure_ascii=False)


def _shape(shape: ir.Shape) -> str:
    match shape:
        case ir.ScalarShape(kind, bounds):
            return kind + _bounds(bounds)
        case ir.EnumShape(members):
            return f"enum({', '.join(map(_literal, members))})"
        case ir.ListShape(item, bounds):
            return f"[{_shape(item)}]{_bounds(bounds)}"
        case ir.MapShape(value):
            return (
                "object" if value == ir.ScalarShape("any") else f"map({_shape(value)})"
            )
        case ir.OptionalShape(inner):
            return f"{_shape(inner)}?"
        case ir.RecordShape(name, fields):
            return f"{name}{{{', '.join(f'{k}: {_shape(v)}' for k, v in fields)}}}"


def _bounds(bounds: tuple[tuple[str, str | int | float], ...]) -> str:
    listed = ", ".join(f"{name}: {_literal(bound)}" for name, bound in bounds)
    return f"({listed})" if bounds else ""


class _Printer:
    def __init__(self, labels: Labels) -> None:
        self._labels = labels
        self._names: dict[ir.Var, str] = {}
        self._counts: Counter[str] = Counter()

    def var(self, var: ir.Var) -> str:
        if var not in self._names:
            self._counts[var.name] += 1
            count = self._counts[var.name]
            self._names[var] = var.name if count == 1 else f"{var.name}#{count}"
        return self._names[var]

    def _label(self, node: ir.Node) -> str:
        return f"<{', '.join(self._labels[node])}> " if node in self._labels else ""

    # Statements

    def block(self, body: Iterable[ir.Stmt], depth: int = 1) -> list[str]:
        lines = [line for each in body for line in self._statement(each)]
        if depth and not lines:
            lines = ["pass"]
        return [_INDENT * depth + line for line in lines]

    def _suite(self, header: str, body: ir.Block) -> list[str]:
        return [*f"{header}:".split("\n"), *self.block(body)]

    def function(self, title: str, function: ir.Function) -> list[str]:
        return self._suite(f"{title}({self._parameters(function)})", function.body)

    def _parameters(self, function: ir.Function) -> str:
        return ", ".join(
            self.var(each.var) + self._optional(" = ", each.default)
            for each in function.parameters
        )

    def _statement(self, node: ir.Stmt) -> list[str]:
        lines: list[str] = []
        match node:
            case ir.Def():
                return self.function(
                    f"{self._label(node.function)}def {self.var(node.var)}",
                    node.function,
                )
            case ir.If():
                for branch in node.branches:
                    test = self.expr(branch.test)
                    lines += self._suite(f"{'el' * bool(lines)}if {test}", branch.body)
                if node.otherwise:
                    lines += self._suite("else", node.otherwise)
            case ir.For():
                header = self._label(node) + self._iteration(node)
                return self._suite(header + self._modifiers(node.modifiers), node.body)
            case ir.While():
                header = f"{self._label(node)}while {self.expr(node.test)}"
                return self._suite(header + self._modifiers(node.modifiers), node.body)
            case ir.Match():
                lines = [f"match {self.expr(node.subject)}:"]
                lines += [_INDENT + line for a in node.arms for line in self._arm(a)]
            case ir.Try():
                lines = self._suite("try", node.body)
                for handler in node.handlers:
                    header = f"catch {handler.error_name or 'Error'}"
                    bound = f" as {self.var(handler.var)}" if handler.var else ""
                    lines += self._suite(header + bound, handler.body)
            case ir.Splice():
                return self.block(node.body, 0)
            case _:
                return (self._label(node) + self._simple_statement(node)).split("\n")
        return lines

    def _simple_statement(self, node: _Simple) -> str:
        match node:
            case ir.Comment():
                return f"{'^' * node.trailing}#{node.text}"
            case ir.Blank():
                return ""
            case ir.Evaluate():
                return self.expr(node.value)
            case ir.Assign():
                return f"{self._list(node.targets)} = {self.expr(node.value)}"
            case ir.Update():
                target = self.expr(node.target)
                return f"{target} {node.operator}= {self.expr(node.value)}"
            case ir.Emit():
                return f"emit{self._arguments(node.args, node.kwargs)}"
            case ir.Return():
                return "return" + self._optional(" ", node.value)
            case ir.Break():
                return "break"
            case ir.Continue():
                return "continue"
            case ir.Stop():
                return "stop with rollback" if node.rollback else "stop"
        assert_never(node)

    def _iteration(self, loop: ir.For | ir.Clause) -> str:
        targets = ", ".join(map(self.var, loop.targets))
        return f"for {targets} in {'indexed ' * loop.indexed}{self._inner(loop.source)}"

    def _modifiers(self, modifiers: ir.Modifiers | None) -> str:
        given = [
            f"{name}({self.expr(value)})"
            for name, value in (vars(modifiers) if modifiers else {}).items()
            if isinstance(value, ir.Expr)
        ]
        return f" with {', '.join(given)}" if given else ""

    def _arm(self, arm: ir.Arm) -> list[str]:
        header = f"{'implicit ' * arm.implicit}case {self._pattern(arm.pattern)}"
        return self._suite(header + self._optional(" if ", arm.guard), arm.body)

    def _pattern(self, node: ir.Pattern) -> str:
        match node:
            case ir.LiteralPattern():
                return " | ".join(map(_literal, node.values))
            case ir.CapturePattern():
                return self.var(node.var) if node.var else "_"
            case ir.ListPattern():
                return f"[{', '.join(map(self._pattern, node.items))}]"
            case ir.MapPattern():
                pairs = (f"{_literal(k)}: {self._pattern(v)}" for k, v in node.entries)
                return f"{{{', '.join(pairs)}}}"
        assert_never(node)

    # Expressions

    def expr(self, node: ir.Expr) -> str:
        label, text = self._label(node), self._unlabelled(node)
        return f"({label}{text})" if label else text

    def _unlabelled(self, node: ir.Expr) -> str:
        inner = self._inner
        match node:
            case ir.Const():
                return _literal(node.value)
            case ir.Name():
                return self.var(node.var) + "?" * node.maybe_unset
            case ir.BuiltinRef(unless_global=True):
                return f"(host.{node.name} else builtin.{node.name})"
            case ir.BuiltinRef():
                return f"builtin.{node.name}"
            case ir.HostName(default=None):
                return f"host.{node.name}"
            case ir.HostName():
                return f"(host.{node.name} else {_literal(node.default)})"
            case ir.Template():
                return f"text({self._list(node.parts)})"
            case ir.ListLiteral():
                return f"[{self._list(node.items)}]"
            case ir.SetLiteral():
                return f"{{{self._list(node.items)}}}"
            case ir.MapLiteral():
                pairs = (f"{self.expr(k)}: {self.expr(v)}" for k, v in node.entries)
                return f"{{{', '.join(pairs)}}}"
            case ir.SchemaRef():
                return f"schema {_shape(node.shape)}"
            case ir.Comprehension():
                return self._comprehension(node)
            case ir.Function(name=None, body=[ir.Return(value=result)]) if result:
                return f"({self._parameters(node)}) -> {self.expr(result)}"
            case ir.Function():
                return "\n".join([*self.function(f"def {node.name}", node), ""])
            case ir.Pause():
                schema = self._optional(", schema: ", node.schema)
                return f"pause({self._optional('', node.reason)}{schema})"
            case ir.IsUnset():
                return f"unset({self.var(node.var)})"
            case ir.Steps():
                steps = [f"{self.var(var)} = {self.expr(v)}" for var, v in node.steps]
                return f"({'; '.join([*steps, self.expr(node.result)])})"
            case ir.RuntimeValue():
                return f"runtime.{node.name.name}"
            case ir.RunRef():
                return "run"
            case ir.Unary():
                return node.operator.replace("not", "not ") + inner(node.operand)
            case ir.Binary():
                return f"{inner(node.left)} {node.operator} {inner(node.right)}"
            case ir.Compare():
                first = inner(node.first)
                return first + "".join(f" {op} {inner(v)}" for op, v in node.links)
            case ir.Logical():
                return f" {node.operator} ".join(map(inner, node.operands))
            case ir.Truthy():
                return f"runtime.{node.test.name}({self.expr(node.value)})"
            case ir.Conditional():
                then, test = inner(node.then), inner(node.test)
                return f"{then} if {test} else {inner(node.otherwise)}"
            case ir.Field():
                return f"{inner(node.base)}{'?' * node.optional}.{node.name}"
            case ir.RuntimeAttribute():
                return f"{inner(node.base)}::{node.name}"
            case ir.Index():
                base = inner(node.base) + "?" * node.optional
                return f"{base}[{self.expr(node.index)}]"
            case ir.Slice():
                base, bounds = inner(node.base), (node.start, node.stop, node.step)
                return f"{base}[{':'.join(self._optional('', b) for b in bounds)}]"
            case ir.Call():
                callee = inner(node.callee)
            case ir.MethodCall():
                callee = f"{inner(node.receiver)}{'?' * node.optional}.{node.name}"
            case ir.BuiltinCall():
                callee = (
                    f"method.{node.method}" if node.method else f"builtin.{node.name}"
                )
            case ir.ServiceCall():
                callee = f"service.{node.full_name}"
            case ir.RuntimeCall(callee=ir.RuntimeAttribute() as attribute):
                callee = "await " * node.awaited + self.expr(attribute)
            case ir.RuntimeCall():
                callee = f"{'await ' * node.awaited}runtime.{node.callee.name}"
            case _:
                assert_never(node)
        return callee + self._arguments(node.args, node.kwargs)

    def _comprehension(self, node: ir.Comprehension) -> str:
        key = f"{self.expr(node.key)}: " if node.key else ""
        words = [key + self.expr(node.element)]
        for clause in node.clauses:
            words.append(self._iteration(clause))
            words += [f"if {self._inner(test)}" for test in clause.conditions]
        return f"{node.kind}({' '.join(words)})"

    def _inner(self, node: ir.Expr) -> str:
        text = self.expr(node)
        return (
            f"({text})"
            if isinstance(node, _OPERATORS) and node not in self._labels
            else text
        )

    def _optional(self, lead: str, node: ir.Expr | None) -> str:
        return lead + self.expr(node) if node else ""

    def _list(self, nodes: Iterable[ir.Expr]) -> str:
        return ", ".join(map(self.expr, nodes))

    def _arguments(self, args: tuple[ir.Expr, ...], kwargs: ir.Keywords) -> str:
        listed = list(map(self.expr, args))
        listed += [f"{name}: {self.expr(value)}" for name, value in kwargs]
        return f"({', '.join(listed)})"
