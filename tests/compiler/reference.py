"""Runs the front end's IR as it stands, to check every pass and codegen against.

It covers what `programs.py` generates, and knows nothing of types or effects.
"""

import operator
from collections import ChainMap
from dataclasses import replace
from itertools import islice

from slop_runtime import ScriptError, ops
from slop_runtime.spec.builtins import BUILTINS
from slop_runtime.values.sets import set_of
from slopc import ir
from slopc.passes.variables import assigned_in
from slopc.pipeline import lower
from slopc.source.context import Context

ARITHMETIC = {
    "+": ops.add,
    "-": ops.subtract,
    "*": ops.multiply,
    "/": ops.divide,
    "%": ops.remainder,
    "**": ops.power,
}
COMPARISONS = {
    "==": ops.equal,
    "!=": lambda a, b: not ops.equal(a, b),
    "<": ops.less,
    "<=": ops.less_equal,
    ">": ops.greater,
    ">=": ops.greater_equal,
    "in": ops.is_in,
    "not in": lambda a, b: not ops.is_in(a, b),
}
UNARY = {"-": ops.negate, "+": ops.positive, "not": operator.not_}


class Leave(BaseException):
    def __init__(self, way, value=None):
        self.way, self.value = way, value


class Interpreter:
    def __init__(self, rt, call_service):
        self.rt, self.call_service = rt, call_service

    def run(self, source):
        module = lower(source, "agent.slop", Context(lambda path: None))
        self.function(module.entries[0].function, ChainMap())({})

    def function(self, node, outer):
        def call(*args, **kwargs):
            env = outer.new_child(dict.fromkeys(assigned_in(node.body), ops.UNSET))
            given = dict(zip((p.var.name for p in node.parameters), args)) | kwargs
            for p in node.parameters:
                name = p.var.name
                env[p.var] = (
                    given[name] if name in given else self.value(p.default, env)
                )
            try:
                self.block(node.body, env)
            except Leave as leave:
                return leave.value

        # Builtins and `call` look at the real signature.
        names = [p.var.name for p in node.parameters]
        signature = ", ".join(
            p.var.name + "=UNSET" * bool(p.default) for p in node.parameters
        )
        given = (
            f"{{k: v for k, v in zip({names}, [{', '.join(names)}]) if v is not UNSET}}"
        )
        made = eval(
            f"lambda {signature}: call(**{given})", {"call": call, "UNSET": ops.UNSET}
        )
        return ops.named(node.name or "<lambda>")(made)

    def store(self, target, value, env):
        match target:
            case ir.Name(var=var):
                next(scope for scope in env.maps if var in scope)[var] = value
            case ir.Field():
                ops.set_field(self.value(target.base, env), target.name, value)
            case ir.Index():
                ops.set_index(
                    self.value(target.base, env), self.value(target.index, env), value
                )

    def rounds(self, loop, env):
        items = ops.snapshot(self.value(loop.source, env))
        for item in enumerate(items) if loop.indexed else items:
            row = (
                ops.unpack(item, len(loop.targets)) if len(loop.targets) > 1 else [item]
            )
            yield env.new_child(dict(zip(loop.targets, row)))

    def matches(self, pattern, value, env):
        match pattern:
            case ir.LiteralPattern():
                return any(ops.same(value, option) for option in pattern.values)
            case ir.ListPattern(items=items):
                fits = type(value) is list and len(value) == len(items)
                return fits and all(
                    self.matches(p, v, env) for p, v in zip(items, value)
                )
            case ir.MapPattern(entries=entries):
                fits = type(value) is dict and all(key in value for key, _ in entries)
                return fits and all(self.matches(p, value[k], env) for k, p in entries)
        env[pattern.var] = value
        return True

    def block(self, body, env):
        for statement in body:
            try:
                self.statement(statement, env)
            except ScriptError as error:
                error.line = error.line or statement.span.line
                raise

    def loop(self, node, rounds):
        limit = node.modifiers.limit.value if node.modifiers else None
        for inner in islice(rounds, limit):
            try:
                self.block(node.body, inner)
            except Leave as leave:
                if leave.way is ir.Return:
                    raise
                if leave.way is ir.Break:
                    break

    def update(self, node, env):
        target, change = node.target, ARITHMETIC[node.operator]
        if isinstance(target, ir.Name):
            value = change(self.value(target, env), self.value(node.value, env))
            while env[target.var] is ops.UNSET and isinstance(
                target.var.fallback, ir.Name
            ):
                target = target.var.fallback
            return self.store(target, value, env)
        base = self.value(target.base, env)
        if isinstance(target, ir.Field):
            value = change(ops.field(base, target.name), self.value(node.value, env))
            return ops.set_field(base, target.name, value)
        key = self.value(target.index, env)
        ops.set_index(
            base, key, change(ops.index(base, key), self.value(node.value, env))
        )

    def statement(self, node, env):
        match node:
            case ir.Evaluate():
                self.value(node.value, env)
            case ir.Assign(targets=targets):
                value = self.value(node.value, env)
                values = (
                    ops.unpack(value, len(targets)) if len(targets) > 1 else [value]
                )
                for target, value in zip(targets, values):
                    self.store(target, value, env)
            case ir.Update():
                self.update(node, env)
            case ir.Def():
                self.store(
                    ir.Name(node.span, node.var), self.function(node.function, env), env
                )
            case ir.Emit():
                args, kwargs = self.arguments(node, env)
                self.rt.emit(*args, *[kwargs] * bool(kwargs))
            case ir.If():
                taken = (b.body for b in node.branches if self.value(b.test, env))
                self.block(next(taken, node.otherwise), env)
            case ir.For():
                self.loop(node, self.rounds(node, env))
            case ir.While():
                self.loop(
                    node,
                    iter(lambda: env if self.value(node.test, env) else None, None),
                )
            case ir.Match():
                subject = self.value(node.subject, env)
                for arm in node.arms:
                    inner = env.new_child()
                    if self.matches(arm.pattern, subject, inner):
                        if arm.guard is None or self.value(arm.guard, inner):
                            return self.block(arm.body, inner)
            case ir.Try(handlers=[handler]):
                try:
                    self.block(node.body, env)
                except ScriptError as error:
                    self.block(
                        handler.body, env.new_child({handler.var: {"line": error.line}})
                    )
            case ir.Return() | ir.Break() | ir.Continue():
                value = getattr(node, "value", None)
                raise Leave(type(node), value and self.value(value, env))

    def arguments(self, node, env):
        args = [self.value(arg, env) for arg in node.args]
        return args, {name: self.value(value, env) for name, value in node.kwargs}

    def value(self, node, env):
        try:
            return self.compute(
                node, lambda child: child and self.value(child, env), env
            )
        except ScriptError as error:
            error.line = error.line or node.span.line
            raise

    def compute(self, node, of, env):
        match node:
            case ir.Const():
                return node.value
            case ir.Name(var=var):
                return (
                    of(replace(var.fallback, span=node.span))
                    if env[var] is ops.UNSET
                    else env[var]
                )
            case ir.BuiltinRef():
                return BUILTINS[node.name].function
            case ir.HostName(default=str(default)):
                return default
            case ir.HostName():
                raise ScriptError("not defined")
            case ir.Function():
                return self.function(node, env)
            case ir.Template():
                return "".join([ops.text(of(part)) for part in node.parts])
            case ir.ListLiteral():
                return [of(item) for item in node.items]
            case ir.SetLiteral():
                return ops.set_of([of(item) for item in node.items])
            case ir.MapLiteral():
                return {ops.key(of(key)): of(value) for key, value in node.entries}
            case ir.Unary():
                return UNARY[node.operator](of(node.operand))
            case ir.Binary():
                return ARITHMETIC[node.operator](of(node.left), of(node.right))
            case ir.Compare():
                left = of(node.first)
                for name, operand in node.links:
                    if not COMPARISONS[name](left, left := of(operand)):
                        return False
                return True
            case ir.Logical():
                for operand in node.operands:
                    if bool(value := of(operand)) == (node.operator == "or"):
                        break
                return value
            case ir.Conditional():
                return of(node.then) if of(node.test) else of(node.otherwise)
            case ir.Field():
                return ops.field(of(node.base), node.name)
            case ir.Index():
                return ops.index(of(node.base), of(node.index))
            case ir.Slice():
                return ops.sliced(
                    *map(of, (node.base, node.start, node.stop, node.step))
                )
            case ir.Comprehension(clauses=[clause]):
                kept = (
                    inner
                    for inner in self.rounds(clause, env)
                    if all(self.value(test, inner) for test in clause.conditions)
                )
                if node.kind == "list":
                    return [self.value(node.element, inner) for inner in kept]
                if node.kind == "set":
                    return set_of([self.value(node.element, inner) for inner in kept])
                return {
                    ops.key(self.value(node.key, e)): self.value(node.element, e)
                    for e in kept
                }
            case ir.MethodCall(receiver=ir.HostName(name=service)):
                return self.call_service(service, node.name, *self.arguments(node, env))
            case ir.MethodCall():
                receiver, (args, kwargs) = of(node.receiver), self.arguments(node, env)
                return ops.call_method(receiver, node.name, *args, **kwargs)
            case ir.Call():
                callee, (args, kwargs) = of(node.callee), self.arguments(node, env)
                return ops.call(callee, *args, **kwargs)
            case ir.SchemaRef():
                return None
        raise NotImplementedError(node)
