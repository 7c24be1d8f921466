"""The words for each reason why a program may have no bound."""

from slopc import ir
from slopc.analysis.plan import amounts
from slopc.analysis.plan.amounts import Cause, Cost, Measure, Unbounded
from slopc.analysis.plan.questions import of_any_question
from slopc.facts.model_calls import ANY_NAME

ADD_LIMIT = "add `with limit(N)` to the loop"
ADD_COUNT = f"{ADD_LIMIT}, or count its rounds, as in `while tries < N`"


def loop(node: ir.For | ir.While) -> Cause:
    if node.modifiers is not None and node.modifiers.limit is not None:
        message = "this loop's `limit` has no known maximum"
        return Cause(node.span, "argument", message, "write `limit(min(..., N))`")
    if isinstance(node, ir.While) and node.modifiers and node.modifiers.timeout:
        message = "this `while` loop has no known number of rounds"
        return Cause(node.span, "loop", message, ADD_LIMIT)
    if isinstance(node, ir.While):
        return Cause(node.span, "while", "this `while` loop may never end", ADD_COUNT)
    names = ", ".join(var.name for var in node.targets)
    message = f"the loop `for {names}` has no known number of rounds"
    return Cause(node.span, "loop", message, f"{ADD_LIMIT}, {_or_test(node.source)}")


def _or_test(items: ir.Expr) -> str:
    name = spelled(items) or "..."
    return f"which drops the rest, or fail before it with `assert(len({name}) <= N)`"


def spelled(node: ir.Node) -> str | None:
    """A variable or a chain of fields, as its author wrote it."""
    match node:
        case ir.Name(var=var) if not var.invented or var.name == "input":
            return var.name
        case ir.HostName():
            return node.name
        case ir.Field() if base := spelled(node.base):
            return f"{base}.{node.name}"
    return None


def elements(node: ir.Clause | ir.BuiltinCall | ir.ServiceCall) -> Cause:
    match node:
        case ir.Clause():
            subject = "this runs"
        case ir.BuiltinCall():
            subject = f"`{node.name}` calls its function"
        case ir.ServiceCall():
            subject = f"`{node.method}` calls its function"
    message = f"{subject} for each of any number of elements"
    hint = "limit them with `take(..., N)` first, which drops the rest, or fail with `assert(len(...) <= N)`"
    return Cause(node.span, "loop", message, hint)


def host_callback(call: ir.BuiltinCall | ir.ServiceCall) -> Cause:
    message = "if the host passes a function here, it may be called any number of times"
    hint = "write a lambda over `take(..., N)`, or convert the value, as in `int(...)`"
    return Cause(call.span, "dynamic", message, hint)


def recursion(site: ir.Node, function: ir.Function) -> Cause:
    message = "this call may be recursive, and so may never end"
    if isinstance(site, ir.Call) and function.name:
        message = f"this call of `{function.name}` is recursive, and may never end"
    hint = "pass an int for the depth and stop at a fixed one, or use a loop `with limit(N)`"
    return Cause(site.span, "recursion", message, hint)


def relayed(site: ir.Node) -> Cause:
    message = "this may call a builtin that calls a function any number of times"
    return Cause(site.span, "dynamic", message, "call the builtin by its name")


def too_deep(entry: ir.Function) -> Cost:
    message = "the program's calls nest too deeply to be followed"
    endless = Unbounded(Cause(entry.span, "size", message))
    measures = [amounts.ITERATIONS, amounts.ANY_METHOD, amounts.PAUSES]
    measures += Measure("read", ANY_NAME), Measure("write", ANY_NAME)
    return dict.fromkeys(measures, endless) | of_any_question(endless)
