"""What a builtin passes on, by the kind of result that its row names.

One that names none may put any part of any argument anywhere in its result.
"""

from slop_runtime.spec.builtins import Builtin
from slopc import ir
from slopc.facts.inference import declared
from slopc.facts.inference import types as t
from slopc.facts.sources.places import key_text
from slopc.facts.sources.state import Arguments, At, State
from slopc.facts.sources.values import (
    ABOVE,
    BELOW,
    MEMORY,
    NOTHING,
    NUMBER,
    Source,
    Value,
    bounded,
    containers,
    own_sources,
    union,
    without,
)
from slopc.passes.purity import row_of

_KEEPERS = {"Store": 1, "Memory": 2}
"""By category, how many keys lead to a value that is kept."""
_WRITERS = ("store_set", "store", "mem_save")
_READERS = ("store_get", "load", "mem_load")
_COPIERS = ("copy", "merge")


def result_of(state: State, at: At, row: Builtin, given: Arguments) -> Value:
    call = _Call(state, at, row, given)
    if row.category in _KEEPERS:
        return call.kept(_KEEPERS[row.category])
    if row.never_returns:
        state.heap.write(
            state.heap.slot("error data"), without(union(*given.all), Source)
        )
        return NOTHING
    if row.mutates:
        return call.changed()
    known = call.by_row() if given.by_place else None
    return call.by_annotation() if known is None else known


def part_of(state: State, at: At, whole: Value, picked: Value) -> Value:
    """Some of a text, or of a list."""
    items = union(_parts(state, whole), picked)
    if state.facts.type_of(at.node).only(t.LIST):
        return state.list_of(at, items)
    return union(own_sources(whole), picked, state.list_of(at, items))


def _parts(state: State, value: Value) -> Value:
    return union(state.heap.keys(value), state.heap.field(value, None))


class _Call:
    def __init__(self, state: State, at: At, row: Builtin, given: Arguments) -> None:
        self._state, self._at, self._row, self._given = state, at, row, given
        self._heap = state.heap
        self._first = given.by_place[0] if given.by_place else union(*given.all)
        self._others = given.all[1:] if given.by_place else given.all
        self._rest = union(*self._others)
        node, self._nodes = at.node, tuple[ir.Expr, ...]()
        """The arguments by place, unless the builtin is called as a value."""
        if isinstance(node, ir.BuiltinCall) and row_of(node) is row:
            self._nodes = node.args if len(node.args) == len(given.by_place) else ()
        elif isinstance(node, ir.ServiceCall) and row.name.startswith(node.service):
            self._nodes = node.args

    def _key(self, place: int) -> str | None:
        return key_text(self._nodes[place]) if place < len(self._nodes) else None

    def _is(self, place: int, kinds: int) -> bool:
        nodes = self._nodes[place : place + 1]
        return any(self._state.facts.type_of(each).only(kinds) for each in nodes)

    def _parts(self, *values: Value) -> Value:
        return _parts(self._state, union(*values))

    def _list(self, items: Value, part: str = "list") -> Value:
        return self._state.list_of(self._at, items, part)

    def _rows(self, *columns: Value) -> Value:
        row = self._state.made(self._at, "row")
        for place, column in enumerate(columns):
            self._heap.fill(row, str(place), column)
        return self._list({row: None})

    def _answers(self) -> Value:
        """What its callback gives."""
        calls, value = self._row.calls, self._parts(self._first)
        if calls is None:
            return NOTHING
        total = self._heap.slot("total", self._at)
        if calls == "pairs":
            value = self._parts(*self._given.all)
        elif calls == "fold":
            value = union(value, self._rest, self._heap.read(total))
        elif calls == "candidates":
            value = self._candidates()
        count = 2 if calls in ("pairs", "fold") else 1
        answers = self._state.call_back(self._at, self._rest, value, count)
        self._heap.write(total, answers)
        return answers

    def _candidates(self) -> Value:
        values = self._given.by_place
        several = len(values) > 2 or (len(values) == 2 and not self._is(1, t.FUNCTION))
        found = union(self._parts(self._first), *(values if several else ()))
        is_pair = len(self._given.all) == len(self._nodes) == 2
        has_number = self._is(0, t.NUMBER) or self._is(1, t.NUMBER)
        if self._state.trust and is_pair and has_number:
            side = BELOW if self._row.gives == "least" else ABOVE
            for place, (bound, other) in enumerate([values, values[::-1]]):
                if not self._heap.text(bound):
                    # A NaN wins only if it comes first.
                    is_number = self._is(0, t.INT if place else t.NUMBER)
                    return bounded(other, side | NUMBER * is_number)
        return found

    def by_annotation(self) -> Value:
        values = [*self._given.all, self._answers()]
        if self._row.yields or not declared.is_concrete(
            declared.result_hint(self._row.function)
        ):
            if not self._is_scalar:
                return self._state.blend(self._at, *values)
        text = self._heap.text(*values)
        return text if self._is_scalar else self._state.opaque(self._at, text)

    @property
    def _is_scalar(self) -> bool:
        numeric = ("total", "mean", "rounded", "magnitude")
        known = self._state.facts.type_of(self._at.node)
        return self._row.gives in numeric or bool(self._nodes) and known.only(t.SCALAR)

    def by_row(self) -> Value | None:
        state, heap, at, row = self._state, self._heap, self._at, self._row
        first, rest, by_place = self._first, self._rest, self._given.by_place
        if row.name in _COPIERS:
            return self._copy()
        if row.either_order and not self._is(0, t.LIST) and not self._is(1, t.NUMBER):
            first = union(first, rest)
        answers, items = self._answers(), self._parts(first)
        match row.gives:
            case "listed" | "members":
                return self._list(heap.elements(first))
            case "keys":
                return self._list(heap.keys(first))
            case "values":
                return self._list(heap.field(first, None))
            case "elements":
                return self._list(union(items, state.picked(rest, answers)))
            case "part":
                return part_of(state, at, first, state.picked(rest))
            case "element":
                return union(items, state.picked(rest, answers))
            case "least" | "greatest":
                return union(self._candidates(), state.picked(answers))
            case "joined":
                return self._list(self._parts(first, rest))
            case "groups":
                picked = state.picked(rest, answers)
                return self._list(self._list(union(items, picked), "group"))
            case "keyed_groups":
                groups = state.made(at, "groups")
                groups.is_map = True
                heap.write(groups.keys, heap.text(answers, rest))
                heap.fill(groups, None, self._list(union(items, state.picked(answers))))
                return {groups: None}
            case "answers" if self._others:
                return self._list(answers)
            case "flattened" if row.calls_back:
                return self._list(union(answers, self._parts(answers)))
            case "folded":
                return union(answers, rest, items)
            case "entry" if len(by_place) > 1:
                found = heap.field(first, self._key(1))
                return union(found, state.picked(by_place[1]), *self._others[1:])
            case "entries":
                return self._rows(heap.keys(first), heap.field(first, None))
            case "numbered":
                return self._rows(heap.text(rest), heap.elements(first))
            case "zipped" if not self._given.by_name:
                return self._rows(*map(heap.elements, by_place))
        return None

    def _copy(self) -> Value:
        heap, held = self._heap, self._state.made(self._at, "copy")
        whole = union(self._first, self._rest)
        for key in heap.named_fields(whole):
            heap.fill(held, key, heap.field(whole, key))
        heap.fill(held, None, heap.other_fields(whole))
        heap.write(held.keys, heap.keys(whole))
        return union(own_sources(whole), {held: None})

    def changed(self) -> Value:
        state, heap, at, row = self._state, self._heap, self._at, self._row
        target, rest, by_place = self._first, self._rest, self._given.by_place
        picked = state.picked(self._answers())
        if row.changes == "adds_one":
            added = by_place[-1] if by_place[1:] and not self._given.by_name else rest
            state.put(at, target, None, union(added, state.picked(*by_place[1:-1])))
        elif (
            row.changes == "adds_all" and row.method_of != "map" and self._is(0, t.LIST)
        ):
            state.put(at, target, None, self._parts(rest))
        elif row.changes == "adds_all":
            for held in containers(target):
                heap.add_keys(held, heap.keys(rest), at.node.span)
            is_map = self._is(1, t.MAP) and len(self._others) == 1
            for key in heap.named_fields(rest) if is_map else ():
                state.put(at, target, key, heap.field(rest, key))
            others = heap.other_fields(rest) if is_map else heap.contents(rest)
            state.put(at, target, None, others)
        else:
            picked = union(picked, state.picked(rest))
        is_appended = row.changes == "adds_one" and len(self._given.all) == 2
        for held in () if is_appended else containers(target):
            # A map's `pop` is a list's too.
            if row.method_of == "map" and (held.is_map or row.changes == "adds_all"):
                continue
            # What stood at one place of a list may now stand at another.
            places = [key for key in heap.named_fields({held: None}) if key.isdigit()]
            moved = (heap.read(held.fields[key]) for key in places)
            heap.change(held, None, union(*moved, picked), at.node.span)
        return (
            union(self._parts(target), picked, *self._others[1:])
            if row.gives == "taken"
            else target
        )

    def kept(self, count: int) -> Value:
        """The store and the memory banks. Both outlive the run, and give out copies."""
        state, heap, at, name = self._state, self._heap, self._at, self._row.name
        by_place, span = self._given.by_place, at.node.span
        whole: Value = {heap.container(self._row.category, None, 0): None}
        own = state.source(MEMORY, span) if count > 1 else NOTHING
        names = heap.slot(self._row.category)
        if name not in (*_WRITERS, *_READERS):
            text = heap.text(whole, heap.read(names), *self._given.all)
            return state.opaque(at, union(own, text))
        keys, after = by_place[:count], self._given.all[len(by_place[:count]) :]
        bank = heap.field(whole, self._key(0)) if count > 1 else whole
        value = union(*after, state.picked(*keys))
        if name in _READERS:
            found = heap.field(bank, self._key(count - 1))
            return union(found, value, state.opaque(at, own))
        for held in containers(bank):
            heap.change(held, self._key(count - 1), value, span)
        heap.write(names, heap.text(*keys), span)
        return NOTHING
