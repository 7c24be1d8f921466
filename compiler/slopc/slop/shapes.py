"""Finds the schemas that are fixed at compile time, and puts their shapes in their place."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.schemas.shapes import ANY, TYPE_WORDS, WORD_SHAPES, bounded, optional
from slop_runtime.schemas.translate import node_of
from slopc import ir
from slopc.slop import schemas
from slopc.slop.parser import parse_type
from slopc.slop.scopes import Notes, Scope
from slopc.slop.syntax import Source
from slopc.source.diagnostics import CompileError, fail
from slopc.source.size_limits import MAX_BRACKET_DEPTH

_MAX_PARTS = 5_000
"""Variables let a short schema unfold to any size. A larger one stays plain data."""


class NotFixed(Exception):
    """A part of the schema is known only at run time, or is no schema at all."""

    def __init__(self, span: ir.Span, too_large: bool = False) -> None:
        self.span = span
        self.too_large = too_large


class ShapeReader:
    """Reads one plain-data schema. `reads` collects the variables that it went through."""

    def __init__(
        self, definitions: dict[ir.Var, ir.Assign], named: dict[ir.Expr, ir.Shape]
    ) -> None:
        self._named = named
        self._definitions = definitions
        self._parts = 0
        self.reads: list[ir.Name] = []

    def shape(self, schema: ir.Expr, name: str, depth: int = 0) -> ir.Shape:
        self._parts += 1
        depth += 1
        if depth > MAX_BRACKET_DEPTH or self._parts > _MAX_PARTS:
            raise NotFixed(schema.span, too_large=True)
        if schema in self._named:
            # Read through, so that its parts count towards the limits.
            self._written(schema, name, depth)
            return self._named[schema]
        return self._written(schema, name, depth)

    def _written(self, schema: ir.Expr, name: str, depth: int) -> ir.Shape:
        match schema:
            case (
                ir.Const(value=str(word))
                | ir.BuiltinRef(name=word)
                | ir.HostName(default=str(word))
            ) if (word in TYPE_WORDS):
                return WORD_SHAPES[TYPE_WORDS[word]]
            case ir.HostName(name="decimal"):
                return WORD_SHAPES["decimal"]
            case ir.Const(value=str(text)):
                return self._quoted(text, schema.span, name, depth)
            case ir.Name(var=var) if var in self._definitions:
                self.reads.append(schema)
                return self.shape(self._definitions[var].value, var.name, depth)
            case ir.ListLiteral(items=[item]):
                return ir.ListShape(self.shape(item, name, depth))
            case ir.ListLiteral(items=[]):
                return ir.ListShape(ANY)
            case ir.MapLiteral(entries=[(ir.Const(value="$values"), item)]):
                return ir.MapShape(self.shape(item, name, depth))
            case ir.MapLiteral():
                return self._record(schema, name, depth)
            case ir.Call(callee=ir.BuiltinRef(name="enum"), kwargs=()):
                return _enum(schema.args)
            case ir.Call(callee=ir.BuiltinRef(name="optional"), args=[item], kwargs=()):
                return optional(self.shape(item, name, depth))
            case ir.Call(callee=ir.BuiltinRef(name="constrained"), args=[item]):
                return _constrained(self.shape(item, name, depth), schema)
        raise NotFixed(schema.span)

    def _record(self, schema: ir.MapLiteral, name: str, depth: int) -> ir.Shape:
        fields: dict[str, ir.Shape] = {}
        for key, value in schema.entries:
            field = _literal(key)
            if not isinstance(field, str) or field in ("$enum", "$optional", "$type"):
                raise NotFixed(key.span)
            fields[field] = self.shape(value, field, depth)
        return ir.RecordShape(name, tuple(fields.items())) if fields else ir.MapShape()

    def _quoted(self, text: str, span: ir.Span, name: str, depth: int) -> ir.Shape:
        try:
            tree = parse_type(Source(span.file, text, frozenset()))
            if tree is not None:
                return self.shape(schemas.lower(tree, Scope(Notes())), name, depth)
        except (CompileError, NotFixed):
            pass
        raise NotFixed(span)


def _literal(value: ir.Expr) -> str | int | float:
    match value:
        case ir.Const(value=str() | int() | float() as literal):
            return literal
        case ir.Unary(operator="-", operand=ir.Const(value=int() | float() as number)):
            if not isinstance(number, bool):
                return -number
    raise NotFixed(value.span)


def _enum(written: tuple[ir.Expr, ...]) -> ir.Shape:
    members: dict[str, str | int] = {}
    for each in written:
        member = _literal(each)
        if isinstance(member, float):
            raise NotFixed(each.span)
        members[repr(member)] = member
    return ir.EnumShape(tuple(members.values()))


def _constrained(inner: ir.Shape, call: ir.Call) -> ir.Shape:
    if not isinstance(inner, ir.ScalarShape | ir.ListShape) or inner.constraints:
        raise NotFixed(call.span)
    bounds = {name: _literal(value) for name, value in call.kwargs}
    shape = bounded(inner, tuple(bounds.items()))
    try:
        node_of(shape)
    except ScriptError as problem:
        fail("S306", problem.message, call.span)
    return shape


def fix_schemas(script: ir.Function, notes: Notes) -> ir.Function:
    """Replace the fixed schema arguments, and drop the variables that only held them."""
    arguments = notes.schema_arguments
    if not arguments:
        return script
    nodes = list(ir.walk(script))
    definitions = _single_assignments(nodes)
    names = _reply_names(nodes, arguments)
    shapes: dict[ir.Node, ir.Shape] = {}
    reads: dict[ir.Node, list[ir.Name]] = {}
    for argument in sorted(arguments, key=lambda each: each.span):
        reader = ShapeReader(definitions, notes.named_shapes)
        try:
            shapes[argument] = reader.shape(argument, names.get(argument, "reply"))
            reads[argument] = reader.reads
        except NotFixed:
            continue
    for needing in _needing_their_variables(nodes, reads):
        del shapes[needing], reads[needing]
    dropped = {definitions[name.var] for each in reads.values() for name in each}

    kinds = {type(node) for node in (*shapes, *dropped)}

    def rewrite(node: Any) -> Any:
        if node in shapes:
            return ir.SchemaRef(node.span, shapes[node])
        if not ir.holds(node, *kinds):
            return node
        for field in ("body", "otherwise"):
            block = getattr(node, field, None)
            if isinstance(block, tuple) and not dropped.isdisjoint(block):
                node = replace(node, **{field: _without(dropped, block)})
        return ir.map_children(node, rewrite)

    return ir.map_children(
        replace(script, body=_without(dropped, script.body)), rewrite
    )


def _single_assignments(nodes: list[ir.Node]) -> dict[ir.Var, ir.Assign]:
    """The variables that get their only value from one plain assignment."""
    counts: Counter[ir.Var] = Counter()
    found: dict[ir.Var, ir.Assign] = {}
    shadowed: set[ir.Var] = set()
    for node in nodes:
        if isinstance(node, ir.Def):
            assigned = [node.var]
        elif isinstance(node, ir.Assign):
            assigned = [t.var for t in node.targets if isinstance(t, ir.Name)]
            if assigned and len(node.targets) == 1:
                found[assigned[0]] = node
        else:
            continue
        counts.update(assigned)
        for var in assigned:
            if isinstance(var.fallback, ir.Name):
                shadowed.update((var, var.fallback.var))
    return {
        var: assignment
        for var, assignment in found.items()
        if counts[var] == 1 and var.fallback is not None and var not in shadowed
    }


def _reply_names(nodes: list[ir.Node], arguments: set[ir.Expr]) -> dict[ir.Node, str]:
    return {
        child: node.targets[0].var.name
        for node in nodes
        if isinstance(node, ir.Assign)
        and isinstance(node.targets[0], ir.Name)
        and _asks(node.value)
        for child in ir.children(node.value)
        if child in arguments
    }


def _asks(value: ir.Expr) -> bool:
    match value:
        case ir.Pause() | ir.MethodCall(receiver=ir.HostName(name="llm")):
            return True
    return False


def _needing_their_variables(
    nodes: list[ir.Node], reads: dict[ir.Node, list[ir.Name]]
) -> set[ir.Node]:
    """The arguments that go through a variable which the program also uses otherwise."""
    users: defaultdict[ir.Var, set[ir.Node]] = defaultdict(set)
    accounted: set[ir.Node] = set()
    for argument, names in reads.items():
        accounted.update(names)
        for name in names:
            users[name.var].add(argument)
    accounted.update(t for n in nodes if isinstance(n, ir.Assign) for t in n.targets)
    pending = [n.var for n in nodes if isinstance(n, ir.Name) and n not in accounted]
    needing: set[ir.Node] = set()
    while pending:
        for argument in users.pop(pending.pop(), set()) - needing:
            needing.add(argument)
            pending += [name.var for name in reads[argument]]
    return needing


def _without(dropped: set[ir.Assign], block: ir.Block) -> ir.Block:
    kept: list[ir.Stmt] = []
    for previous, statement in zip((None, *block), block):
        if previous in dropped and isinstance(statement, ir.Comment):
            kept.append(replace(statement, trailing=False))
        elif isinstance(statement, ir.Blank):
            if kept and not isinstance(kept[-1], ir.Blank):
                kept.append(statement)
        elif statement not in dropped:
            kept.append(statement)
    return tuple(kept)
