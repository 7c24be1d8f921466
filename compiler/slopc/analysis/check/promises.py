"""What calls are said to answer: by the host's signatures, or by a verb's arguments."""

from dataclasses import replace

from slopc import ir
from slopc.analysis.check.host import Host, use_at
from slopc.facts.model_calls import own_arguments
from slopc.facts.program import Facts
from slopc.passes.purity import constant_key

_VALIDATION = ir.RecordShape(
    "Validation",
    (
        ("valid", ir.ScalarShape("bool")),
        ("errors", ir.ListShape(ir.ScalarShape("string"))),
    ),
)


def promised_answers(facts: Facts, host: Host) -> dict[ir.Expr, ir.Shape]:
    promised: dict[ir.Expr, ir.Shape] = {}
    for node in facts.tree.function_of:
        if isinstance(node, (ir.Call, ir.ServiceCall, ir.BuiltinCall)):
            shape = _answer(node, facts, host)
            if shape is not None and shape != ir.ScalarShape("any"):
                promised[node] = shape
    return promised


def _answer(call: ir.Expr, facts: Facts, host: Host) -> ir.Shape | None:
    if isinstance(call, ir.Call) and isinstance(call.callee, ir.HostName):
        function = host.function(call.callee.name)
        return function.result if function else None
    if _is_validation(call, host):
        return _VALIDATION
    use = use_at(call)
    signature = host.method(use.service, use.method) if use else None
    if signature is None:
        return None
    if not (
        isinstance(call, ir.ServiceCall) and host.is_own(call.service, call.method)
    ):
        return signature.result
    given = own_arguments(call) or {}
    if "schema" in given:
        return None
    if call.method == "classify" and isinstance(signature.result, ir.RecordShape):
        category = _categories(given.get("categories"), facts)
        fields = dict(signature.result.fields) | category
        return replace(signature.result, fields=tuple(fields.items()))
    return signature.result


def _is_validation(call: ir.Expr, host: Host) -> bool:
    if isinstance(call, ir.ServiceCall):
        named = call.service, call.method
        return named == ("validate", "schema") and host.is_own(*named)
    return isinstance(call, ir.BuiltinCall) and call.name == "validate_schema"


def _categories(given: ir.Expr | None, facts: Facts) -> dict[str, ir.Shape]:
    words: list[str | None] = []
    for origin in facts.origins(given) if given else ():
        if any(cell.mutated for cell in facts.type_of(origin).cells):
            return {}
        if isinstance(origin, ir.ListLiteral):
            words += map(constant_key, origin.items)
        elif isinstance(origin, ir.MapLiteral):
            words += (constant_key(key) for key, _ in origin.entries)
        else:
            return {}
    members = tuple(word for word in words if word is not None)
    complete = members and len(members) == len(words)
    return {"category": ir.EnumShape(members)} if complete else {}
