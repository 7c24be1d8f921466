"""What each builtin gives.

A builtin with no rule here gives what its annotation says, and if that leaves room for
its arguments to turn up again, they escape. Rules only add precision.
"""

from collections.abc import Callable
from dataclasses import dataclass

from slopc import ir
from slopc.facts.inference import declared
from slopc.facts.inference import types as t
from slopc.facts.inference.arithmetic import arithmetic, numbers_in
from slopc.facts.inference.calls import Calls
from slopc.facts.inference.store import Store
from slopc.facts.inference.types import Type
from slopc.passes.purity import row_of

SMALL_COUNT = 10_000
_CALLABLE = t.FUNCTION | t.HOST_FUNCTION


@dataclass
class Use:
    """One call of a builtin."""

    node: ir.BuiltinCall
    args: list[Type]
    named: dict[str, Type]
    store: Store
    calls: Calls

    @property
    def items(self) -> Type:
        return self.store.elements(self.args[0])

    @property
    def rest(self) -> Type:
        return t.join_all([*self.args[1:], *self.named.values()])

    def list_of(self, items: Type, part: str = "") -> Type:
        return self.store.container((self.node, part), "list", items)

    def call_back(self, *args: Type) -> Type:
        return self.calls.call(self.node, self.rest, args)

    def key(self) -> str | None:
        return constant_key(self.node.args[1]) if len(self.args) > 1 else None


def constant_key(key: ir.Expr) -> str | None:
    if isinstance(key, ir.Const) and type(key.value) is str:
        return key.value
    return None


def replacement_growth(call: ir.BuiltinCall) -> float | None:
    """For a `replace` of one literal by another, the most that it can multiply a length."""
    if call.name != "replace" or len(call.args) != 3:
        return None
    old, new = map(constant_key, call.args[1:])
    return len(new) / len(old) if old and new is not None else None


Rule = Callable[[Use], Type | None]
_RULES: dict[str, Rule] = {}


def _rule(names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(names.split(), rule))
        return rule

    return register


def result_of(use: Use) -> Type:
    rule = _RULES.get(row_of(use.node).name)
    if not all(value.kinds for value in [*use.args, *use.named.values()]):
        return t.NOTHING
    known = rule(use) if rule and use.args else None
    return _by_annotation(use) if known is None else known


def _by_annotation(use: Use) -> Type:
    store, row = use.store, row_of(use.node)
    everything = t.join_all([*use.args, *use.named.values()])
    feeds = store.print(everything)
    hint = declared.result_hint(row.function)
    if row.calls_back:
        everything = everything._replace(functions=frozenset())
        store.escape(everything)
        callbacks = t.join_all([*use.args[len(use.args) > 1 :], *use.named.values()])
        for count in (1, 2):
            store.escape(use.calls.call(use.node, callbacks, [t.ANY] * count))
    if row.mutates or row.name == "error" or not declared.is_concrete(hint):
        store.escape(everything)
    if row.mutates:
        store.put(t.ANY, t.NOTHING)
        return t.ANY
    if row.name in ("repeat", "pad_left", "pad_right", "replace", "join"):
        feeds |= t.BULK
    result = declared.of_hint(store, use.node, hint, feeds)
    if not declared.is_concrete(hint):
        store.escape(result)
    return result


@_rule("len")
def _size(use: Use) -> Type:
    return t.SIZE


@_rule("ord")
def _code_point(use: Use) -> Type:
    return t.integer(0, 0x10FFFF)


@_rule("range")
def _range(use: Use) -> Type | None:
    if use.named:
        return None
    ends = [numbers_in(value) for value in use.args[:2]]
    start, stop = ends if len(ends) == 2 else (t.integer(0, 0), ends[0])
    if not (start.kinds & stop.kinds & t.INT and use.args[0].only(t.INT | t.UNKNOWN)):
        return use.list_of(t.ANY_INTEGER)
    growth = min(max(start.growth, stop.growth), t.PARSED_GROWTH)
    low, high = start.low, max(start.low, stop.high - 1)
    if len(use.args) > 2 and not numbers_in(use.args[2]).low > 0:
        low, high = min(low, stop.low + 1), max(high, start.high)
    if (
        len(ends) == 2
    ):  # Counting up from zero cannot get far; counting from elsewhere can.
        growth = max(
            [start.growth, *(numbers_in(step).growth for step in use.args[2:])]
        )
    return use.list_of(t.integer(low, high, growth))


@_rule("int floor ceil")
def _whole_number(use: Use) -> Type | None:
    value = use.args[0]
    if len(use.args) + len(use.named) > 1:
        return None
    if value.only(t.INT):
        return value
    growth = t.RUNAWAY_GROWTH if value.kinds & t.UNKNOWN else value.growth
    return t.integer(growth=max(growth, t.PARSED_GROWTH))


@_rule("round")
def _rounded(use: Use) -> Type:
    return _whole_number(use) or numbers_in(t.ANY)


@_rule("abs")
def _absolute(use: Use) -> Type:
    number = numbers_in(use.args[0])
    if not number.kinds & t.INT:
        return number
    return number._replace(low=0, high=max(-number.low, number.high))


@_rule("list")
def _as_list(use: Use) -> Type:
    return use.list_of(use.items)


@_rule("set")
def _as_set(use: Use) -> Type:
    return use.store.container(use.node, "set", use.items)


@_rule("filter reject compact unique dedup take_while drop_while")
@_rule("sorted sort sort_in_place reversed reverse_in_place")
def _some_items(use: Use) -> Type | None:
    row, items = row_of(use.node), use.items
    if not use.args[0].only(t.LIST):
        return None
    if row.calls_back:
        use.store.print(t.join(items, use.call_back(items)))
        if row.name.startswith("sort"):
            use.call_back(items, items)
    if row.mutates:
        use.store.put(use.args[0], t.NOTHING)
        return use.args[0]
    return use.list_of(items)


@_rule("take drop slice reverse copy")
def _part(use: Use) -> Type | None:
    source = use.args[0]
    if use.node.name in ("take", "drop") and source.only(t.INT):
        source = use.rest
    if source.only(t.STR) and use.node.name in ("slice", "reverse"):
        return source._replace(words=None)
    if not source.only(t.LIST):
        return None
    return use.list_of(use.store.elements(source))


@_rule("concat interleave")
def _joined(use: Use) -> Type:
    return use.list_of(t.join(use.items, use.store.elements(use.rest)))


@_rule("flatten flat_map")
def _flattened(use: Use) -> Type | None:
    if use.node.name == "flatten" and use.rest.kinds:
        return None
    outer = use.call_back(use.items) if use.node.name == "flat_map" else use.items
    kept = t.NOTHING if outer.only(t.LIST) else outer
    return use.list_of(t.join(kept, use.store.elements(outer)))


@_rule("chunk window partition")
def _in_groups(use: Use) -> Type | None:
    if not use.args[0].only(t.LIST):
        return None
    if use.node.name == "partition":
        use.call_back(use.items)
    return use.list_of(use.list_of(use.items, "group"))


@_rule("map")
def _mapped(use: Use) -> Type | None:
    return use.list_of(use.call_back(use.items)) if use.rest.kinds else None


@_rule("group group_by")
def _groups(use: Use) -> Type:
    groups = use.store.cell(use.node, "map")
    use.store.add_key(groups, use.call_back(use.items))
    use.store.write(groups.items, use.list_of(use.items))
    return groups.type


@_rule("any all none find_index count")
def _question(use: Use) -> Type:
    use.call_back(use.items)
    if use.node.name == "count":
        return t.SIZE
    return t.integer(-1, 1 << 62) if use.node.name == "find_index" else t.BOOL_TYPE


@_rule("first last nth find")
def _one_item(use: Use) -> Type | None:
    if use.args[0].may(t.STR) and use.node.name == "find":
        in_text = t.join(use.args[0], use.rest).only(t.STR)
        return t.integer(-1, 1 << 62) if in_text else None
    if not use.args[0].only(t.LIST | t.STR):
        return None
    if row_of(use.node).calls_back:
        use.call_back(use.items)
    return t.join(use.items, t.NONE_TYPE)


@_rule("min max")
def _extreme(use: Use) -> Type | None:
    if len(use.args) > 1 and not use.named and all(a.only(t.NUMBER) for a in use.args):
        extreme = t.join_all(use.args)
        if use.node.name == "max" and all(a.only(t.INT) for a in use.args):
            return extreme._replace(low=max(a.low for a in use.args))
        return extreme
    if not use.args[0].only(t.LIST) or use.rest.kinds & ~t.FUNCTION:
        return None
    use.call_back(use.items)
    return use.items


@_rule("sum")
def _total(use: Use) -> Type | None:
    if use.rest.kinds & ~t.FUNCTION:
        return None
    terms = use.call_back(use.items) if use.rest.kinds else use.items
    return t.join(t.integer(0, 0), arithmetic("*", terms, t.SIZE))


@_rule("reduce")
def _folded(use: Use) -> Type | None:
    if len(use.args) != 3 or use.named:
        return None
    _, second, third = use.args
    start = third if second.only(t.FUNCTION) else second
    if start.kinds & _CALLABLE or (start is second and second.kinds & t.UNKNOWN):
        use.store.escape(use.rest)
        return None
    folded = use.store.cell((use.node, "folded"), "list").items
    use.store.write(folded, start)
    use.store.write(folded, use.call_back(use.store.read(folded), use.items))
    return folded.type


@_rule("append add insert")
def _with_item(use: Use) -> Type:
    added = use.args[-1] if len(use.args) > 1 and not use.named else use.rest
    use.store.put(use.args[0], added)
    return use.args[0]


@_rule("extend")
def _with_items(use: Use) -> Type:
    use.store.put(use.args[0], use.store.elements(use.rest))
    return use.args[0]


@_rule("remove discard clear")
def _without(use: Use) -> Type:
    use.store.remove_from(use.args[0])
    return use.args[0]


@_rule("pop")
def _popped(use: Use) -> Type:
    source = use.args[0]
    use.store.remove_from(source)
    if source.only(t.LIST | t.SET):
        return use.items
    return t.join_all([use.items, use.store.values(source), use.rest, t.NONE_TYPE])


@_rule("get")
def _looked_up(use: Use) -> Type | None:
    source, key = use.args[0], use.key()
    if not source.only(t.MAP) or use.named or len(use.args) < 2:
        return None
    use.store.print(use.args[1])
    found = use.store.values(source, key)
    if use.store.has_key(source, key):
        return found
    return t.join(found, use.args[2] if len(use.args) > 2 else t.NONE_TYPE)


@_rule("keys")
def _keys(use: Use) -> Type | None:
    return use.list_of(use.items) if use.args[0].only(t.MAP) else None


@_rule("values")
def _values(use: Use) -> Type:
    return use.list_of(use.store.values(use.args[0]))


@_rule("items enumerate zip")
def _rows(use: Use) -> Type | None:
    columns = columns_of(use.node, use.args, use.store)
    return use.list_of(use.list_of(t.join_all(columns), "row")) if columns else None


def columns_of(node: ir.Expr, args: list[Type], store: Store) -> list[Type]:
    """For a call that gives rows of a fixed length, the type at each position."""
    if not isinstance(node, ir.BuiltinCall) or node.kwargs:
        return []
    match node.name, args:
        case "items", [source]:
            keys = store.elements(source) if source.only(t.MAP) else t.STR_TYPE
            return [keys._replace(feeds=store.print(keys)), store.values(source)]
        case "enumerate", [source]:
            return [t.SIZE, store.elements(source)]
        case "enumerate", [source, start] if start.only(t.INT):
            return [arithmetic("+", start, t.SIZE), store.elements(source)]
        case "zip", [_, _, *_]:
            return [store.elements(source) for source in args]
    return []
