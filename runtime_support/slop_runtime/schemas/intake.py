"""Copies a host's value into a program, and checks it against a shape on the way.

It goes through a value by columns, such as the `id` of every record at once, so that the
loops run in C. A column that is not plainly right goes to the validator, value by value.
"""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from itertools import chain, compress, islice, repeat
from operator import itemgetter, not_, setitem
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.schemas import shapes
from slop_runtime.schemas.constraint import keywords_of
from slop_runtime.schemas.fitting import Misfit, conformer, fitter
from slop_runtime.schemas.keywords import TESTS
from slop_runtime.schemas.shapes import ANY, Shape
from slop_runtime.schemas.translate import JSON_TYPES
from slop_runtime.values.collector import while_paused
from slop_runtime.values.digits import Numeral
from slop_runtime.values.host_types import simplified
from slop_runtime.values.kinds import JSON_SCALARS
from slop_runtime.values.plain import to_plain
from slop_runtime.values.sizes import MANY_ITEMS, WORD, measure, too_large

_PLAIN_CLASSES: dict[str, frozenset[type]] = {
    "string": frozenset({str}),
    "int": frozenset({int}),
    "float": frozenset({float}),
    "number": frozenset({int, float}),
    "bool": frozenset({bool}),
    "any": JSON_SCALARS,
}
_FEW_KEYS = 32


class _Tally:
    """The state of one copy."""

    def __init__(self, max_size: int) -> None:
        self.max_size = self._room = max_size
        self.fits = True

    def charge(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise too_large(self.max_size)


Column = list[Any]
Take = Callable[[Column, _Tally], Column]
"""It gives the copies, or the same column if no value in it needs one."""


class Intake:
    def __init__(self, shape: Shape) -> None:
        self._take = _column(shape, "")
        self._conform = conformer(shape)

    def copy(self, value: Any, max_size: int) -> tuple[Any, bool]:
        """A plain copy, and whether it is known to fit."""
        tally = _Tally(max_size)
        return self._take([value], tally)[0], tally.fits

    def conform(self, value: Any, max_size: int) -> Any:
        """A plain copy that fits, or a ScriptError saying why there is none."""
        copy, fits = self.copy(value, max_size)
        return copy if fits else self._conform(copy)


def _column(shape: Shape, place: str) -> Take:
    slowly = _one_by_one(shape, place)
    match shape:
        case shapes.OptionalShape(inner):
            return partial(_optional, _column(inner, place))
        case shapes.EnumShape(members, ()):
            return partial(_words, frozenset(members), slowly)
        case shapes.UnionShape() | shapes.JsonShape():
            return slowly
        case shapes.ScalarShape(kind, bounds) if kind in _PLAIN_CLASSES:
            rules = keywords_of(JSON_TYPES.get(kind, kind), bounds)
            return partial(_scalars, _PLAIN_CLASSES[kind], rules, slowly)
        case shapes.ListShape(item, bounds, ()):
            items = _column(item, f"{place}[]")
            lists = partial(_lists, items, keywords_of("array", bounds))
            return partial(_containers, list, lists, slowly)
        case shapes.MapShape(value):
            return _column(shapes.RecordShape("", (), others=value), place)
        case shapes.RecordShape():
            return partial(_containers, dict, _Records(shape, place, slowly), slowly)
    return slowly


def _one_by_one(shape: Shape, place: str) -> Take:
    fit, is_exact = fitter(shape), shapes.holds_decimals(shape)

    def take(values: Column, tally: _Tally) -> Column:
        try:
            copies = [take_one(value, tally) for value in values]
            tally.charge(measure(copies, tally.max_size))
        except ScriptError as problem:
            where = f"`{place.removeprefix('.')}`: " if place else ""
            raise ScriptError(where + problem.message) from None
        return copies

    def take_one(value: Any, tally: _Tally) -> Any:
        is_number = type(value) in (Decimal, Numeral)
        if not (is_exact and is_number):
            value = to_plain(value, tally.max_size, keep_decimals=is_exact)
        try:
            return fit(value)
        except Misfit:
            tally.fits = False
            return to_plain(value, tally.max_size) if is_number else value

    return take


def _hold(rules: dict[str, Any], values: Column) -> bool:
    return all(all(map(TESTS[word], values, repeat(rules[word]))) for word in rules)


def _scalars(
    plain: frozenset[type],
    rules: dict[str, Any],
    slowly: Take,
    values: Column,
    tally: _Tally,
) -> Column:
    kinds = set(map(type, values))
    if not (kinds <= plain and _hold(rules, values)):
        return slowly(values, tally)
    if int in kinds and not max(map(abs, _only(int, values, kinds))) < WORD:
        return slowly(values, tally)
    texts = _only(str, values, kinds)
    tally.charge(sum(map(len, texts)) + len(values) - len(texts))
    return values


def _only(kind: type, values: Column, kinds: set[type]) -> Column:
    if kind not in kinds:
        return []
    return values if len(kinds) == 1 else [v for v in values if type(v) is kind]


def _words(
    members: frozenset[Any], slowly: Take, values: Column, tally: _Tally
) -> Column:
    if set(map(type, values)) <= {str} and members.issuperset(values):
        tally.charge(sum(map(len, values)))
        return values
    return slowly(values, tally)


def _optional(take: Take, values: Column, tally: _Tally) -> Column:
    given = [value is not None for value in values]
    if all(given):
        return take(values, tally)
    return _apart(given, take, lambda nones, _: nones, values, tally)


def _apart(
    chosen: Sequence[bool], take: Take, otherwise: Take, values: Column, tally: _Tally
) -> Column:
    taken = iter(take(list(compress(values, chosen)), tally))
    others = iter(otherwise(list(compress(values, map(not_, chosen))), tally))
    return [next(taken if is_chosen else others) for is_chosen in chosen]


def _containers(
    kind: type, take: Take, slowly: Take, values: Column, tally: _Tally
) -> Column:
    if set(map(type, values)) <= {kind}:
        return take(values, tally)
    opened = [value if type(value) is kind else _opened(value) for value in values]
    return _apart([type(each) is kind for each in opened], take, slowly, opened, tally)


def _opened(value: Any) -> Any:
    """A dataclass as a map, or a tuple as a list, with the parts left as they are."""
    with suppress(ScriptError):
        if type(opened := simplified(value)) in (dict, list):
            return opened
    return value


def _lists(take: Take, rules: dict[str, Any], lists: Column, tally: _Tally) -> Column:
    tally.fits &= _hold(rules, lists)
    if sum(map(len, lists)) > tally.max_size:  # One list can be shared many times.
        raise too_large(tally.max_size)
    items = list(chain.from_iterable(lists))
    if len(items) > MANY_ITEMS:
        return while_paused(_refilled, take, lists, items, tally)
    return _refilled(take, lists, items, tally)


def _refilled(take: Take, lists: Column, items: Column, tally: _Tally) -> Column:
    taken = take(items, tally)
    if taken is items:
        return list(map(list.copy, lists))
    return list(map(list, map(islice, repeat(iter(taken)), map(len, lists))))


class _Records:
    def __init__(self, shape: shapes.RecordShape, place: str, slowly: Take) -> None:
        self._fields = {n: _column(field, f"{place}.{n}") for n, field in shape.fields}
        self._others = _column(shape.others or ANY, f"{place}.*")
        self._required = frozenset(shape.required)
        self._slowly = slowly

    def __call__(self, maps: Column, tally: _Tally) -> Column:
        unread = sum(map(len, maps))
        if unread > tally.max_size:
            raise too_large(tally.max_size)
        copies = list(map(dict.copy, maps))
        for name, take in self._fields.items():
            count = _take_field(copies, name, take, tally)
            tally.fits &= count == len(copies) or name not in self._required
            unread -= count
        return self._with_others(copies, tally) if unread else copies

    def _with_others(self, copies: Column, tally: _Tally) -> Column:
        names = set().union(*copies) - self._fields.keys()
        if set(map(type, names)) != {str}:
            return self._slowly(copies, tally)
        if len(names) <= _FEW_KEYS:
            for name in names:
                _take_field(copies, name, self._others, tally)
            return copies
        places = [(each, name) for each in copies for name in each if name in names]
        tally.charge(sum(len(name) for _, name in places))
        taken = self._others([each[name] for each, name in places], tally)
        for (each, name), value in zip(places, taken):
            each[name] = value
        return copies


def _take_field(maps: Column, name: str, take: Take, tally: _Tally) -> int:
    """Changes the maps in place, and gives the number that have the field."""
    try:
        values = list(map(itemgetter(name), maps))
    except KeyError:
        return _take_field([each for each in maps if name in each], name, take, tally)
    tally.charge(len(name) * len(values))
    taken = take(values, tally)
    if taken is not values:
        deque(map(setitem, maps, repeat(name), taken), 0)
    return len(values)
