"""The type of each kind of result that a builtin's row can name.

A builtin that names none gives what its annotation says, and if that leaves room for
its arguments to turn up again, they escape. Rules only add precision.
"""

from collections.abc import Callable
from dataclasses import dataclass

from slop_runtime.spec.builtins import FOR_EACH, Builtin, Gives
from slopc import ir
from slopc.facts.inference import declared
from slopc.facts.inference import types as t
from slopc.facts.inference.arithmetic import arithmetic, numbers_in, with_long_integers
from slopc.facts.inference.calls import Calls
from slopc.facts.inference.store import Store
from slopc.facts.inference.types import Type
from slopc.passes.purity import constant_key, row_of

SMALL_COUNT = 10_000
LONGEST_SEPARATOR = 100
_CALLABLE = t.FUNCTION | t.HOST_FUNCTION


@dataclass
class TypedCall:
    """One call of a builtin."""

    node: ir.BuiltinCall
    args: list[Type]
    named: dict[str, Type]
    store: Store
    calls: Calls

    @property
    def row(self) -> Builtin:
        return row_of(self.node)

    @property
    def items(self) -> Type:
        return self.store.elements(self.args[0])

    @property
    def rest(self) -> Type:
        return t.join_all([*self.args[1:], *self.named.values()])

    def list_of(self, items: Type, part: str = "") -> Type:
        return self.store.container((self.node, part), "list", items)

    def call_back(self, *args: Type) -> Type:
        if not self.row.calls_back:
            return t.NOTHING
        return self.calls.call(self.node, self.rest, args)

    def key(self) -> str | None:
        return constant_key(self.node.args[1]) if len(self.args) > 1 else None


def replacement_growth(call: ir.BuiltinCall) -> float | None:
    """For a `replace` of one literal by another, the most that it can multiply a length."""
    if row_of(call).gives != "replaced" or len(call.args) != 3:
        return None
    old, new = map(constant_key, call.args[1:])
    return len(new) / len(old) if old and new is not None else None


def joined_by_literal(call: ir.BuiltinCall) -> tuple[ir.Expr, str] | None:
    """The parts and the separator of a `join` whose separator is a short literal."""
    if row_of(call).gives != "concatenated" or call.kwargs:
        return None
    match call.args:
        case [parts]:
            return parts, ""
        case [parts, ir.Const(value=str(gap))] | [ir.Const(value=str(gap)), parts]:
            return (parts, gap) if len(gap) <= LONGEST_SEPARATOR else None
    return None


Rule = Callable[[TypedCall], Type | None]
_RULES: dict[Gives | None, Rule] = {}


def _rule(*results: Gives | None) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(results, rule))
        return rule

    return register


def result_of(call: TypedCall) -> Type:
    # An impure builtin may keep its arguments where no rule would follow them.
    rule = None if call.row.impure else _RULES.get(call.row.gives)
    if not all(value.kinds for value in [*call.args, *call.named.values()]):
        return t.NOTHING
    known = rule(call) if rule and (call.args or call.row.gives == "members") else None
    return _by_annotation(call) if known is None else known


def _by_annotation(call: TypedCall) -> Type:
    store, row = call.store, call.row
    everything = t.join_all([*call.args, *call.named.values()])
    feeds = store.print(everything)
    hint = declared.result_hint(row.function)
    if row.calls_back:
        everything = everything._replace(functions=frozenset())
        store.escape(everything)
        callbacks = t.join_all([*call.args[len(call.args) > 1 :], *call.named.values()])
        for count in (1, 2):
            store.escape(call.calls.call(call.node, callbacks, [t.ANY] * count))
    if row.yields and store.has_namesakes:
        return t.ANY
    if row.mutates or row.never_returns or not declared.is_concrete(hint):
        store.escape(everything)
    if row.mutates:
        store.put(t.ANY, t.NOTHING)
        return t.ANY
    if row.gives in ("bulk", "replaced", "concatenated"):
        feeds |= t.BULK
    result = declared.of_hint(store, call.node, hint, feeds)
    if not declared.is_concrete(hint):
        store.escape(result)
    return with_long_integers(row, everything, result)


@_rule(None)
def _scalar(call: TypedCall) -> Type | None:
    """An int within known bounds or a verdict, neither of which lets anything escape."""
    row = call.row
    is_verdict = row.calls_back and declared.result_hint(row.function) is bool
    if (
        not (row.bounds or is_verdict)
        or row.mutates
        or row.calls not in (None, *FOR_EACH)
    ):
        return None
    call.call_back(call.items)
    return t.integer(*row.bounds) if row.bounds else t.BOOL_TYPE


@_rule("size")
def _size(call: TypedCall) -> Type:
    return t.SIZE


@_rule("range")
def _range(call: TypedCall) -> Type | None:
    if call.named:
        return None
    ends = [numbers_in(value) for value in call.args[:2]]
    start, stop = ends if len(ends) == 2 else (t.integer(0, 0), ends[0])
    if not (start.kinds & stop.kinds & t.INT and call.args[0].only(t.INT | t.UNKNOWN)):
        return call.list_of(t.ANY_INTEGER)
    growth = min(max(start.growth, stop.growth), t.PARSED_GROWTH)
    low, high = start.low, max(start.low, stop.high - 1)
    if len(call.args) > 2 and not numbers_in(call.args[2]).low > 0:
        low, high = min(low, stop.low + 1), max(high, start.high)
    if (
        len(ends) == 2
    ):  # Counting up from zero cannot get far; counting from elsewhere can.
        growth = max(
            [start.growth, *(numbers_in(step).growth for step in call.args[2:])]
        )
    long = len(ends) == 2 and any(arg.long for arg in call.args)
    return call.list_of(t.integer(low, high, growth)._replace(long=long))


@_rule("whole")
def _whole_number(call: TypedCall) -> Type | None:
    value = call.args[0]
    if len(call.args) + len(call.named) > 1:
        return None
    if value.only(t.INT):
        return value
    growth = t.RUNAWAY_GROWTH if value.kinds & t.UNKNOWN else value.growth
    long = value.long or value.may(t.STR | t.DECIMAL)
    return t.integer(growth=max(growth, t.PARSED_GROWTH))._replace(long=long)


@_rule("rounded")
def _rounded(call: TypedCall) -> Type:
    return _whole_number(call) or numbers_in(t.join(t.ANY, call.args[0]))


@_rule("magnitude")
def _absolute(call: TypedCall) -> Type:
    number = numbers_in(call.args[0])
    if not number.kinds & t.INT:
        return number
    return number._replace(low=0, high=max(-number.low, number.high))


@_rule("listed")
def _as_list(call: TypedCall) -> Type:
    return call.list_of(call.items)


@_rule("members")
def _as_set(call: TypedCall) -> Type:
    items = (
        call.items
        if call.args
        else t.join_all(map(call.store.elements, call.named.values()))
    )
    return call.store.container(call.node, "set", items)


@_rule("elements", "part")
def _some_items(call: TypedCall) -> Type | None:
    row, source = call.row, call.args[0]
    if row.either_order and source.only(t.INT):
        source = call.rest
    if row.gives == "part" and source.only(t.STR):
        return source._replace(words=None)
    if not source.only(t.LIST):
        return None
    items = call.store.elements(source)
    if row.calls_back:
        call.store.print(t.join(items, call.call_back(items)))
        if row.calls == "order":
            call.call_back(items, items)
    if row.mutates:
        call.store.put(source, t.NOTHING)
        return source
    return call.list_of(items)


@_rule("joined")
def _joined(call: TypedCall) -> Type:
    return call.list_of(t.join(call.items, call.store.elements(call.rest)))


@_rule("flattened")
def _flattened(call: TypedCall) -> Type | None:
    if not call.row.calls_back and call.rest.kinds:
        return None
    outer = call.call_back(call.items) if call.row.calls_back else call.items
    kept = t.NOTHING if outer.only(t.LIST) else outer
    return call.list_of(t.join(kept, call.store.elements(outer)))


@_rule("groups")
def _in_groups(call: TypedCall) -> Type | None:
    if not call.args[0].only(t.LIST):
        return None
    call.call_back(call.items)
    return call.list_of(call.list_of(call.items, "group"))


@_rule("answers")
def _mapped(call: TypedCall) -> Type | None:
    return call.list_of(call.call_back(call.items)) if call.rest.kinds else None


@_rule("keyed_groups")
def _groups(call: TypedCall) -> Type:
    groups = call.store.cell(call.node, "map")
    call.store.add_key(groups, call.call_back(call.items))
    call.store.write(groups.items, call.list_of(call.items))
    return groups.type


@_rule("element")
def _one_item(call: TypedCall) -> Type | None:
    if call.args[0].may(t.STR) and call.row.calls_back:
        in_text = t.join(call.args[0], call.rest).only(t.STR)
        return t.integer(-1, 1 << 62) if in_text else None
    if not call.args[0].only(t.LIST | t.STR):
        return None
    call.call_back(call.items)
    return t.join(call.items, t.NONE_TYPE)


@_rule("least", "greatest")
def _extreme(call: TypedCall) -> Type | None:
    if (
        len(call.args) > 1
        and not call.named
        and all(a.only(t.NUMBER | t.DECIMAL) for a in call.args)
    ):
        extreme = t.join_all(call.args)
        if any(a.only(t.DECIMAL) for a in call.args):
            return extreme.keeping(~t.INT)
        if call.row.gives == "greatest" and all(a.only(t.INT) for a in call.args):
            return extreme._replace(low=max(a.low for a in call.args))
        return extreme
    if not call.args[0].only(t.LIST) or call.rest.kinds & ~t.FUNCTION:
        return None
    call.call_back(call.items)
    return call.items


@_rule("total")
def _total(call: TypedCall) -> Type | None:
    if call.rest.kinds & ~t.FUNCTION:
        return None
    terms = call.call_back(call.items) if call.rest.kinds else call.items
    terms = call.store.with_decimals(terms)
    return t.join(t.integer(0, 0), arithmetic("*", terms, t.SIZE))


@_rule("mean")
def _mean(call: TypedCall) -> Type:
    terms = call.call_back(call.items) if call.rest.kinds & _CALLABLE else call.items
    if call.rest.kinds & ~t.FUNCTION:
        terms = t.join(t.ANY, _by_annotation(call))
    return Type(t.FLOAT | call.store.with_decimals(terms).kinds & t.DECIMAL)


@_rule("folded")
def _folded(call: TypedCall) -> Type | None:
    if len(call.args) != 3 or call.named:
        return None
    _, second, third = call.args
    start = third if second.only(t.FUNCTION) else second
    if start.kinds & _CALLABLE or (start is second and second.kinds & t.UNKNOWN):
        call.store.escape(call.rest)
        return None
    folded = call.store.cell((call.node, "folded"), "list").items
    call.store.write(folded, start)
    call.store.write(folded, call.call_back(call.store.read(folded), call.items))
    return folded.type


@_rule("target")
def _changed(call: TypedCall) -> Type:
    target = call.args[0]
    if call.row.changes == "adds_one":
        added = call.args[-1] if len(call.args) > 1 and not call.named else call.rest
        call.store.put(target, added)
    elif call.row.changes == "adds_all":
        call.store.put(target, call.store.elements(call.rest))
    else:
        call.store.remove_from(target)
    return target


@_rule("taken")
def _popped(call: TypedCall) -> Type:
    source = call.args[0]
    call.store.remove_from(source)
    if source.only(t.LIST | t.SET):
        return call.items
    return t.join_all([call.items, call.store.values(source), call.rest, t.NONE_TYPE])


@_rule("entry")
def _looked_up(call: TypedCall) -> Type | None:
    source, key = call.args[0], call.key()
    if not source.only(t.MAP) or call.named or len(call.args) < 2:
        return None
    call.store.print(call.args[1])
    found = call.store.values(source, key)
    if call.store.has_key(source, key):
        return found
    return t.join(found, call.args[2] if len(call.args) > 2 else t.NONE_TYPE)


@_rule("keys")
def _keys(call: TypedCall) -> Type | None:
    return call.list_of(call.items) if call.args[0].only(t.MAP) else None


@_rule("values")
def _values(call: TypedCall) -> Type:
    return call.list_of(call.store.values(call.args[0]))


@_rule("entries", "numbered", "zipped")
def _rows(call: TypedCall) -> Type | None:
    columns = columns_of(call.node, call.args, call.store)
    return call.list_of(call.list_of(t.join_all(columns), "row")) if columns else None


def columns_of(node: ir.Expr, args: list[Type], store: Store) -> list[Type]:
    """For a call that gives rows of a fixed length, the type at each position."""
    if not isinstance(node, ir.BuiltinCall) or node.kwargs:
        return []
    match row_of(node).gives, args:
        case "entries", [source]:
            keys = store.elements(source) if source.only(t.MAP) else t.STR_TYPE
            return [keys._replace(feeds=store.print(keys)), store.values(source)]
        case "numbered", [source]:
            return [t.SIZE, store.elements(source)]
        case "numbered", [source, start] if start.only(t.INT):
            return [arithmetic("+", start, t.SIZE), store.elements(source)]
        case "zipped", [_, _, *_]:
            return [store.elements(source) for source in args]
    return []
