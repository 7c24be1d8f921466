"""Tests of a value that is true whatever it says."""

from collections.abc import Iterator

from slopc import ir
from slopc.analysis.check.kinds import name_of, subject
from slopc.analysis.check.program import Program, listing
from slopc.facts.inference import types as t
from slopc.facts.model_calls import asks_model
from slopc.facts.truth_tests import element_tests, truth_tests
from slopc.passes.purity import key_of
from slopc.source.diagnostics import Diagnostic, note, rewording, warning


def findings(program: Program) -> Iterator[Diagnostic]:
    tests = truth_tests(program.facts)
    for value, test in tests.items():
        if value not in program.untaken:
            yield from _of_value(program, value, test, tests)
    for call in element_tests(program.facts):
        known = program.facts.elements(call.args[0])
        if known.only(t.MAP) and all(map(_is_record, known.cells)) and _flags(known):
            message = "each element is a map, which is true whatever it holds"
            hint = f"test a field: `{call.name}(..., x -> x.{_flags(known)[0]})`"
            yield warning("K306", message, call.span, hint)
    for compare in program.nodes(ir.Compare):
        match compare.links:
            case [("==" | "!=", ir.Const(value=bool()))]:
                known = program.type_of(compare.first)
                if known.only(t.MAP) and _flags(known):
                    value = compare.first
                    message = f"{subject(value)} is a map, so it never equals a bool"
                    yield warning("K306", message, value.span, _fields(program, value))


def _of_value(
    program: Program, value: ir.Expr, test: ir.Expr, tests: dict[ir.Expr, ir.Expr]
) -> Iterator[Diagnostic]:
    known, what = program.type_of(value), subject(value)
    if _is_verdict(program, value, known) and not _tests_field_too(
        program, value, test
    ):
        verb = "is" if known.only(t.MAP) else "may be"
        message = f"{what} {verb} a map, which is always true, whatever it holds"
        yield warning("K306", message, value.span, _fields(program, value))
    elif known.only(t.STR) and known.words and "" not in known.words:
        message = f"{what} is one of {listing(known.words)}, and each of them is true"
        word = "yes" if "yes" in known.words else min(known.words)
        yield warning("K306", message, value.span, f'compare it: `== "{word}"`')
    elif isinstance(value, ir.Name) and program.variables.definition(value.var):
        message = f"{what} is a function, so it is always true"
        yield warning("K306", message, value.span, f"call it: `{value.var.name}(...)`")
    elif _is_bare_alternative(program, value):
        message = "this side of `or` is compared with nothing, so the test always holds"
        yield warning("K306", message, value.span, "write `x in [a, b]`")
    elif known.may(t.STR | t.INT):
        doubts = list(_of_answer(program, value))
        yield from doubts if doubts and _is_only_tested(program, value, tests) else ()


def _is_record(cell: t.Cell) -> bool:
    return bool(cell.required) and not cell.items.type.kinds


def _flags(known: t.Type) -> list[str]:
    """The bool fields, one of which is what the author wants to know."""
    fields = (field for cell in known.cells for field in cell.fields.items())
    return sorted({name for name, slot in fields if slot.type.only(t.BOOL)})


def _is_verdict(program: Program, value: ir.Expr, known: t.Type) -> bool:
    """A test of any other map that is always there is needless, but does no harm."""
    if known.cells and isinstance(value, ir.Name):
        match program.facts.choices(value):
            case [ir.Logical(operator="and", operands=(*_, ir.ServiceCall() as last))]:
                return _is_verdict(program, last, program.type_of(last))
    if not known.only(t.MAP | t.BOOL) or not known.cells:
        return False
    if not all(map(_is_record, known.cells)) or program.is_tested(value):
        return False
    origins = program.facts.origins(value)
    if any(cell.record for cell in known.cells) or any(map(asks_model, origins)):
        return known.only(t.MAP) or bool(_flags(known))
    is_answer = all(cell.declared for cell in known.cells) or _is_result(program, value)
    return known.only(t.MAP) and bool(_flags(known)) and is_answer


def _is_result(program: Program, value: ir.Expr) -> bool:
    given = program.facts.choices(value) if isinstance(value, ir.Name) else [value]
    return bool(given) and all(isinstance(each, ir.Call) for each in given or ())


def _tests_field_too(program: Program, value: ir.Expr, test: ir.Expr) -> bool:
    """As in `verdict and verdict.passed`, or an `if` of each inside the other."""
    around = program.tree.parent[test]
    inner = ir.walk(around) if isinstance(around, ir.Branch) else ()
    tests = [test, *(each.test for each in inner if isinstance(each, ir.Branch))]
    name, flags = name_of(value), _flags(program.type_of(value))
    return bool(name) and any(
        name_of(node.base) == name and (key_of(node) in flags or not flags)
        for node in ir.walk(*tests)
        if isinstance(node, (ir.Field, ir.Index))
    )


def _fields(program: Program, value: ir.Expr) -> str:
    known = program.type_of(value)
    flags, text = _flags(known), program.text_at(value.span)
    if len(flags) != 1:
        names = flags or {name for cell in known.cells for name in cell.fields}
        return f"test one of its fields: {listing(names)}"
    words = f"test its field: `{name_of(value)}.{flags[0]}`"
    # A stage of a pipe would need parentheses.
    is_piped = any(each.span < value.span for each in ir.children(value)[:1])
    if value.span.line == value.span.end_line and known.only(t.MAP):
        if name_of(value) or (text.endswith(")") and not is_piped):
            return rewording(words, text, f"{text}.{flags[0]}")
    return words


def _is_bare_alternative(program: Program, value: ir.Expr) -> bool:
    """The `"b"` of `x == "a" or "b"`."""
    match value, program.tree.parent[value]:
        case ir.Const(value=str() | int() as word), ir.Logical(
            operator="or",
            operands=(ir.Compare(links=[("==" | "!=", ir.Const() as first)]), *_),
        ):
            return type(word) is type(first.value) is not bool and bool(word)
        case ir.Const(value=str(word)), ir.Logical(
            operator="or", operands=(*_, ir.Compare(links=[("in", _)]))
        ):
            return bool(word)
    return False


def _is_only_tested(
    program: Program, value: ir.Expr, tests: dict[ir.Expr, ir.Expr]
) -> bool:
    if isinstance(value, ir.Name):
        return all(read in tests for read in program.variables.reads[value.var])
    # The left side of an `or` may be kept as well.
    return not isinstance(program.tree.parent[tests[value]], ir.Logical)


def _of_answer(program: Program, value: ir.Expr) -> Iterator[Diagnostic]:
    known, origins = program.type_of(value), program.facts.origins(value)
    if known.only(t.STR) and origins and all(map(asks_model, origins)):
        message = f'{subject(value)} is text, so a reply of "no" is true too'
        hint = "ask with `schema: {ok: bool}` and test `.ok`, or use `llm.verify(...).passed`"
        yield note("K307", message, value.span, hint)
    match origins:
        case [ir.BuiltinCall(name="find" | "find_index" as name, args=(whole, part))]:
            in_text = program.type_of(part).only(t.STR)
            if name == "find_index" or (in_text and program.type_of(whole).may(t.STR)):
                message = f"`{name}` gives -1, which is true, when it finds nothing"
                yield note("K307", message, value.span, "compare it: `>= 0`")
