"""What the compiler can know about a value. A type covers every value that can occur."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from math import inf
from typing import Any, Literal, NamedTuple

from slopc import ir

NONE, BOOL, INT, FLOAT, STR, LIST, MAP, SET, FUNCTION = (1 << bit for bit in range(9))
UNKNOWN = 1 << 9
"""Any data, or anything that has escaped: that went where it can no longer be followed."""
HOST_FUNCTION = 1 << 10
SERVICE = 1 << 11
HOST_DECIMAL = 1 << 16
"""With `UNKNOWN`, for the checker: a host's `Decimal` that no declaration covers."""
DECIMAL = 1 << 12
"""Not one of `NUMBER`, since Python's arithmetic on it rounds."""
NUMBER = INT | FLOAT
SCALAR = NONE | BOOL | NUMBER | STR
HOLDS_TEXT = STR | LIST | MAP | SET | UNKNOWN
SAMPLES: dict[int, Callable[[], Any]] = {
    INT: lambda: 1,
    STR: lambda: "1",
    LIST: list,
    MAP: dict,
    FUNCTION: lambda: lambda *_: 1,
    FLOAT: lambda: 1.0,
    SET: set,
    BOOL: lambda: True,
    NONE: lambda: None,
}
"""Makes a value of each kind, to try the runtime's own functions on."""

EXACT_RANGE = 1 << 64
"""Bounds beyond this count as infinite."""
PARSED_GROWTH = 3
"""Of an integer from outside. A schema lets in none that Python could not print."""
PRINTABLE_GROWTH = 6
"""Up to here, an integer is short enough for Python's own `str`."""
RUNAWAY_GROWTH = 10
BULK = 1
"""The bit of `feeds` for text that may already be near the size limit."""
JOINED = 2
"""The bit for text that has been through a `join`, whose parts may be any number."""
REPEATED = 4
"""The bit for a value that a loop may meet again and again, and for all that is in it.

A list of such text takes no room until it is joined.
"""
MAX_UNGUARDED_FEEDS = 8
"""Text that has been through this many concatenations counts as bulky too."""

Unit = Callable[[], None]
"""Work, such as one statement, that is done again when a slot that it read changes."""
CellKind = Literal["list", "map", "set"]
KIND_OF_CELL = {"list": LIST, "map": MAP, "set": SET}


class Type(NamedTuple):
    kinds: int = 0
    low: float = inf
    high: float = -inf
    """The range of the integers among the values."""
    growth: int = 0
    """How often their number of bits may have doubled; at `RUNAWAY_GROWTH`, any number."""
    feeds: int = 0
    """One bit for each concatenation whose result may be part of the text."""
    words: frozenset[str] | None = frozenset()
    """The enum members that the strings are among, or None for any string."""
    cells: frozenset[Cell] = frozenset()
    functions: frozenset[Callee] = frozenset()
    long: bool = False
    """An integer may have too many digits for Python's own `str`, whatever its growth."""

    def only(self, kinds: int) -> bool:
        """Whether there are values, and all are of these kinds."""
        return bool(self.kinds) and not self.kinds & ~kinds

    def may(self, kinds: int) -> bool:
        return bool(self.kinds & (kinds | UNKNOWN))

    def without_none(self) -> Type:
        return self._replace(kinds=self.kinds & ~NONE)

    def repeated(self, feeds: int = REPEATED) -> Type:
        """With the `REPEATED` bit of `feeds`, if there is text or may be some inside."""
        if feeds & REPEATED and self.kinds & HOLDS_TEXT:
            return self._replace(feeds=self.feeds | REPEATED)
        return self

    def keeping(self, kinds: int) -> Type:
        """The values of these kinds, and any that are unknown."""
        kinds = self.kinds & (kinds | UNKNOWN)
        if kinds == self.kinds or not kinds:
            return self if kinds else NOTHING
        cells = frozenset(c for c in self.cells if kinds & KIND_OF_CELL[c.kind])
        kept = self._replace(kinds=kinds, cells=cells)
        if not kinds & INT:
            kept = kept._replace(low=inf, high=-inf, growth=0, long=False)
        return kept if kinds & FUNCTION else kept._replace(functions=frozenset())


class Slot:
    """A place that holds values: a variable, a function's result, a container's content."""

    def __init__(self, widens: bool = True) -> None:
        self.type = NOTHING
        self.readers: dict[Unit, None] = {}
        self.widens = widens
        """A range that keeps growing jumps to infinity, so that inference ends."""
        self.part_of: Slot | None = None
        self.escapes = False
        self.crowded = False
        self.range_changes = 0


class _Numbered:
    """Hashes by serial number, so that sets iterate alike in every process."""

    serial: int

    def __hash__(self) -> int:
        return self.serial


class Cell(_Numbered):
    """All the lists, maps or sets that one expression makes."""

    def __init__(self, serial: int, kind: CellKind) -> None:
        self.serial = serial
        self.kind = kind
        self.items = Slot()
        """The elements; of a map, the values under keys that are not known."""
        self.fields: dict[str, Slot] = {}
        self.any_field = Slot()
        """All the fields together, so that a lookup in a large table reads one slot."""
        self.required: frozenset[str] = frozenset()
        self.open = False
        """The map came from outside, and may have keys besides its declared ones."""
        self.declared: frozenset[str] = frozenset()
        self.record: type | None = None
        """The runtime's `TypedDict` for the map, such as the result of a verb."""
        self.literal: ir.Expr | None = None
        """The literal or comprehension that makes it."""
        self.searched = False
        """The program reads the map by a key that it works out, or reads all its values."""
        self.escaped = False
        self.mutated = False
        self.shrinks = False
        self.shape: ir.Shape | None = None
        self.family: list[Cell] = [self]
        """For a value that fits a schema, all the containers in it."""
        self.type = Type(KIND_OF_CELL[kind], cells=frozenset([self]))

    @property
    def keeps_shape(self) -> bool:
        return self.shape is not None and not any(c.mutated for c in self.family)

    def slots(self) -> list[Slot]:
        return [self.items, *self.fields.values()]

    def with_inner(self) -> set[Cell]:
        """This cell, and those of the containers in it at any depth."""
        found, pending = {self}, [self]
        while pending:
            inner = {c for slot in pending.pop().slots() for c in slot.type.cells}
            pending += inner - found
            found |= inner
        return found


class Callee(_Numbered):
    """A function of the program's, or a builtin used as a value."""

    def __init__(self, serial: int, function: ir.Function | str) -> None:
        self.serial = serial
        self.function = function
        self.result = Slot()
        self.own_growth = Slot()
        """The growth of what the function reads, its calls to itself aside."""
        self.called = False
        self.type = Type(FUNCTION, functions=frozenset([self]))


NOTHING = Type()
ANY = Type(UNKNOWN)
NONE_TYPE = Type(NONE)
BOOL_TYPE = Type(BOOL)
FLOAT_TYPE = Type(FLOAT)
DECIMAL_TYPE = Type(DECIMAL)
STR_TYPE = Type(STR, words=None)


def integer(low: float = -inf, high: float = inf, growth: int = 0) -> Type:
    low = -inf if low < -EXACT_RANGE else min(low, EXACT_RANGE)
    high = inf if high > EXACT_RANGE else max(high, -EXACT_RANGE)
    bounded = -inf < low and high < inf
    return Type(INT, low, high, 0 if bounded else min(max(growth, 1), RUNAWAY_GROWTH))


SIZE = integer(0, 1 << 62)
ANY_INTEGER = integer(growth=RUNAWAY_GROWTH)


def of_constant(value: ir.Scalar) -> Type:
    if type(value) is int:
        return integer(value, value, (value.bit_length() // 64).bit_length())
    return {bool: BOOL_TYPE, float: FLOAT_TYPE, str: STR_TYPE}.get(
        type(value), NONE_TYPE
    )


def join(a: Type, b: Type) -> Type:
    if not a.kinds or a is b:
        return b
    if not b.kinds or a == b:
        return a
    return Type(
        a.kinds | b.kinds,
        min(a.low, b.low),
        max(a.high, b.high),
        max(a.growth, b.growth),
        a.feeds | b.feeds,
        None if a.words is None or b.words is None else a.words | b.words,
        a.cells | b.cells,
        _union(a.functions, b.functions),
        a.long or b.long,
    )


def _union(a: frozenset[Callee], b: frozenset[Callee]) -> frozenset[Callee]:
    """One of the two if it can be, since a table's functions are many to copy."""
    return a if a is b or b <= a else b if a <= b else a | b


def join_all(types: Iterable[Type]) -> Type:
    joined = NOTHING
    for each in types:
        joined = join(joined, each)
    return joined
