"""Lowers statements and blocks."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from slopc import ir
from slopc.ir.control_flow import can_end, matches_everything
from slopc.slop import calls, expressions
from slopc.slop.patterns import lower_arm_pattern
from slopc.slop.roles import RATE_UNITS
from slopc.slop.scopes import Namespace, Scope, assigned_targets, caught_names
from slopc.slop.syntax import Syntax
from slopc.source.diagnostics import did_you_mean, fail
from slopc.source.ranges import Comment

_MODIFIERS = ("limit", "rate", "timeout", "parallel")


class Destination(NamedTuple):
    """Where the value of a block's last statement goes: to `var`, or else to the caller."""

    var: ir.Var | None = None
    always: bool = False
    """A block without a value must give none; it cannot just run off the end."""

    def give(self, value: ir.Expr, span: ir.Span) -> ir.Stmt:
        if self.var is None:
            return ir.Return(span, value, implicit=True)
        return ir.Assign(span, value, (ir.Name(span, self.var),))

    def give_none(self, span: ir.Span) -> ir.Block:
        return (self.give(ir.Const(span, None), span),) if self.always else ()


class Surroundings(NamedTuple):
    """Where a statement stands."""

    scope: Scope
    in_loop: bool = False
    result: Destination | None = None

    def inner(self) -> "Surroundings":
        return self._replace(scope=self.scope.child())


def lower_block(block: Syntax, place: Surroundings) -> ir.Block:
    statements = block.parts
    lowered: list[ir.Stmt] = []
    ordinary = place._replace(result=None)
    for item in block.children:
        if isinstance(item, Comment):
            lowered.append(lower_comment(item))
        elif item is not statements[-1] or place.result is None:
            lowered += _RULES[item.kind](item, ordinary)
        elif item.kind in ("evaluate", "if", "match", "try"):
            lowered += _RULES[item.kind](item, place)
        else:
            last = _RULES[item.kind](item, ordinary)
            lowered += (
                last + place.result.give_none(item.span) if can_end(last) else last
            )
    return tidy(lowered)


def lower_comment(comment: Comment) -> ir.Comment | ir.Blank:
    if comment.text is None:
        return ir.Blank(comment.span)
    return ir.Comment(comment.span, comment.text, comment.trailing)


def tidy(statements: Iterable[ir.Stmt]) -> ir.Block:
    """The statements, with single empty lines and only between them."""
    kept: list[ir.Stmt] = []
    for each in statements:
        if (
            not isinstance(each, ir.Blank)
            or kept
            and not isinstance(kept[-1], ir.Blank)
        ):
            kept.append(each)
    return tuple(kept[:-1] if kept and isinstance(kept[-1], ir.Blank) else kept)


# Simple statements


def _evaluate(node: Syntax, place: Surroundings) -> ir.Block:
    value = _right_side(node.children[0], place.scope)
    if place.result is None:
        return (ir.Evaluate(node.span, value),)
    if isinstance(value, ir.Pause) and value.schema is None:
        return (ir.Evaluate(node.span, value), *place.result.give_none(node.span))
    return (place.result.give(value, node.span),)


def _right_side(node: Syntax, scope: Scope) -> ir.Expr:
    """An expression, or `pause` without parentheses."""
    parts = node.parts
    if node.token.text != "pause" or node.kind != "pause" and scope.find("pause"):
        return expressions.lower(node, scope)
    if node.kind not in ("pause", "name"):
        return expressions.lower(node, scope)
    return ir.Pause(node.span, expressions.lower(parts[0], scope) if parts else None)


def _assign(node: Syntax, place: Surroundings) -> ir.Block:
    left, right, span = node.children[0], node.children[-1], node.span
    if node.kind == "declare":
        left = Syntax("name", [left])
    targets = tuple(_target(each, place.scope) for each in assigned_targets(left))
    if right.kind != "match":
        return (ir.Assign(span, _right_side(right, place.scope), targets),)
    if len(targets) == 1 and isinstance(targets[0], ir.Name):
        return _match(right, place._replace(result=Destination(targets[0].var, True)))
    matched = ir.Var("matched", span, invented=True)
    arms = _match(right, place._replace(result=Destination(matched, True)))
    return (*arms, ir.Assign(span, ir.Name(span, matched), targets))


def _target(node: Syntax, scope: Scope) -> ir.Target:
    if node.word:
        return ir.Name(node.span, scope.variable(node.token))
    if node.kind == "postfix" and len(node.parts) == 2:
        if isinstance(scope.find(node.parts[0].word or ""), Namespace):
            fail("S202", "only a module itself can assign its members", node.span)
    if node.kind == "postfix":
        target = calls.lower_postfix(node, scope, may_subtract=False)
    else:
        target = expressions.lower(node, scope)
    if not isinstance(target, ir.Field | ir.Index) or target.optional:
        hint = "assign to a name, `map.key` or `list[index]`; compare with `==`"
        fail("S202", "cannot assign to this", node.span, hint)
    return target


def _update(node: Syntax, place: Surroundings) -> ir.Block:
    left, operator, right = node.children
    target, value = _target(left, place.scope), expressions.lower(right, place.scope)
    span = operator.span.through(node.span)
    return (ir.Update(span, target, operator.text[:-1], value),)


def _header_field(node: Syntax, place: Surroundings) -> ir.Block:
    name = node.token.text
    hint = f"write `{name} = value`; `name: value` lines belong in a section's header"
    fail("S201", f"`{name}` has a type here, but no value", node.span, hint)


def _emit(node: Syntax, place: Surroundings) -> ir.Block:
    return (ir.Emit(node.span, *calls.lower_arguments(node, place.scope, [], {})),)


def _return(node: Syntax, place: Surroundings) -> ir.Block:
    if not node.parts:
        return (ir.Return(node.span, None),)
    if node.parts[0].kind == "match":
        return _match(node.parts[0], place._replace(result=Destination(always=True)))
    return (ir.Return(node.span, expressions.lower(node.parts[0], place.scope)),)


def _stop(node: Syntax, place: Surroundings) -> ir.Block:
    option = node.children[1]
    if option is not None and option.text != "rollback":
        fail("S201", f"expected `rollback`, found `{option.text}`", option.span)
    return (ir.Stop(node.span, rollback=option is not None),)


def _leave_round(node: Syntax, place: Surroundings) -> ir.Block:
    if not place.in_loop:
        hint = "`return` leaves a function, and `stop` ends the script"
        fail("S301", f"`{node.kind}` is outside any loop", node.span, hint)
    return (ir.Break(node.span) if node.kind == "break" else ir.Continue(node.span),)


# Compound statements


def _if(node: Syntax, place: Surroundings) -> ir.Block:
    branches: list[ir.Branch] = []
    otherwise = place.result.give_none(node.span) if place.result else ()
    for part in node.parts:
        if part.kind == "otherwise":
            otherwise = _branch_body(part, place)
        else:
            test = expressions.lower(part.parts[0], place.scope)
            branches.append(ir.Branch(part.span, test, _branch_body(part, place)))
    return (ir.If(node.span, tuple(branches), otherwise),)


def _branch_body(owner: Syntax, place: Surroundings, index: int = -1) -> ir.Block:
    block = owner.parts[index]
    if place.result and not block.parts:
        return lower_block(block, place) + place.result.give_none(owner.span)
    return lower_block(block, place)


def _for(node: Syntax, place: Surroundings) -> ir.Block:
    _, names, written_source, written_modifiers, block = node.children
    source = expressions.lower(written_source, place.scope)
    modifiers = _modifiers(written_modifiers, place.scope)
    scope = place.scope.child()
    targets = tuple(scope.bind(name) for name in names.children)
    body = lower_block(block, Surroundings(scope, in_loop=True))
    indexed = expressions.is_indexed(targets, source)
    return (ir.For(node.span, targets, source, modifiers, body, indexed),)


def _while(node: Syntax, place: Surroundings) -> ir.Block:
    _, written_test, written_modifiers, block = node.children
    test = expressions.lower(written_test, place.scope)
    modifiers = _modifiers(written_modifiers, place.scope)
    if modifiers and modifiers.parallel:
        message = "a `while` loop cannot be `parallel`: each round decides on the next"
        fail("S205", message, modifiers.parallel.span)
    body = lower_block(block, Surroundings(place.scope, in_loop=True))
    return (ir.While(node.span, test, modifiers, body),)


def _modifiers(node: Syntax | None, scope: Scope) -> ir.Modifiers | None:
    if node is None:
        return None
    values: dict[str, ir.Expr] = {}
    for modifier in node.parts:
        name, written, unit = modifier.children
        if name.text not in _MODIFIERS:
            known = "the modifiers are limit, rate, timeout and parallel"
            hint = did_you_mean(name.text, _MODIFIERS) or known
            fail("S205", f"`{name.text}` is not a loop modifier", name.span, hint)
        if name.text in values:
            fail("S205", f"`{name.text}` is given twice", name.span)
        value = expressions.lower(written, scope)
        seconds = RATE_UNITS.get(unit.text, unit.value) if unit else 1
        if seconds != 1:
            value = ir.Binary(
                unit.span, "/", value, ir.Const(unit.span, float(seconds))
            )
        values[name.text] = value
    return ir.Modifiers(node.span, **values)


def _def(node: Syntax, place: Surroundings) -> ir.Block:
    _, name, written_parameters, _annotation, block = node.children
    scope = place.scope.child()
    parameters = expressions.lower_parameters(written_parameters, scope)
    scope.declare_assigned(block)
    body = lower_block(block, Surroundings(scope, result=Destination()))
    span = name.span.through(node.span)
    function = ir.Function(span, name.text, parameters, body)
    return (ir.Def(span, place.scope.variable(name), function),)


def _try(node: Syntax, place: Surroundings) -> ir.Block:
    body = _branch_body(node, place, 0)
    handlers = tuple(_handler(each, place.inner()) for each in node.parts[1:])
    return (ir.Try(node.span, body, handlers),)


def _handler(node: Syntax, place: Surroundings) -> ir.Handler:
    kind, name = caught_names(node)
    var = place.scope.bind(name) if name else None
    if var:
        place.scope.notes.caught_errors.add(var)
    error_name = kind.text if kind and kind.text != "Error" else None
    return ir.Handler(node.span, error_name, var, _branch_body(node, place))


def _match(node: Syntax, place: Surroundings) -> ir.Block:
    written_subject, *written_arms = node.parts
    span, subject = node.span, expressions.lower(written_subject, place.scope)
    arms = [_arm(arm, place.inner(), arm is written_arms[-1]) for arm in written_arms]
    if place.result and place.result.always and not any(map(matches_everything, arms)):
        anything, body = ir.CapturePattern(span, None), place.result.give_none(span)
        arms.append(ir.Arm(span, anything, None, body, implicit=True))
    return (ir.Match(span, subject, tuple(arms)),)


def _arm(node: Syntax, place: Surroundings, is_last: bool) -> ir.Arm:
    _, written_guard, block = node.children
    pattern, tests = lower_arm_pattern(node, place.scope, is_last)
    if written_guard:
        tests.append(expressions.lower(written_guard, place.scope))
    guard = tests[0] if tests else None
    if len(tests) > 1:
        guard = ir.Logical(node.span, "and", tuple(tests))
    return ir.Arm(node.span, pattern, guard, lower_block(block, place))


_RULES: dict[str, Callable[[Syntax, Surroundings], ir.Block]] = {
    "evaluate": _evaluate,
    "assign": _assign,
    "declare": _assign,
    "update": _update,
    "header_field": _header_field,
    "emit": _emit,
    "return": _return,
    "stop": _stop,
    "break": _leave_round,
    "continue": _leave_round,
    "pass": lambda node, place: (),
    "if": _if,
    "for": _for,
    "while": _while,
    "def": _def,
    "try": _try,
    "match": _match,
}
