"""What can be said of an expression by looking at it."""

from slop_runtime.spec.builtins import BUILTINS, Builtin, method_row
from slopc import ir

_ACTIVE = (
    ir.Call,
    ir.MethodCall,
    ir.ServiceCall,
    ir.RuntimeCall,
    ir.Pause,
    ir.Function,
    ir.Comprehension,
)


def row_of(call: ir.BuiltinCall) -> Builtin:
    return (call.method and method_row(call.method)) or BUILTINS[call.name]


def constant_key(key: ir.Expr) -> str | None:
    """The text of a string literal."""
    return key.value if isinstance(key, ir.Const) and type(key.value) is str else None


def key_of(node: ir.Node) -> str | None:
    """The key of `x.key` or `x["key"]`. One that is worked out gives None."""
    match node:
        case ir.Field():
            return node.name
        case ir.Index():
            return constant_key(node.index)
    return None


def is_plain(*expressions: ir.Node) -> bool:
    """Whether evaluating them changes nothing and charges no iteration."""
    for node in ir.walk(*expressions):
        if isinstance(node, _ACTIVE):
            return False
        if isinstance(node, ir.BuiltinCall):
            row = row_of(node)
            with_callback = row.calls_back and len(node.args) + len(node.kwargs) > 1
            if row.impure or row.mutates or with_callback:
                return False
    return True
