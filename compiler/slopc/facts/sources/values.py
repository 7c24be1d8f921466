"""What is followed of a value: who may have written it, and what it may share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

from slop_runtime.spec.builtins import Builtin
from slopc import ir

INPUT, MODEL, CHOICE, PAUSE, MEMORY = "input", "llm", "choice", "pause", "memory"
NUMBER, ABOVE, BELOW = 1, 2, 4
BOUNDED = NUMBER | ABOVE | BELOW
MAX_DEPTH = 3
"""The parts of a value from outside are told apart down to here."""
MAX_SHARED = 24
"""Nor are they, in a value that may be more containers than this: their number would explode."""
_ANY_PART = "\0"

Unit = Callable[[], None]
"""Work, such as one statement in one call, that is done again when what it read grows."""


class Source(NamedTuple):
    name: str
    given: bool = False
    """It is the input or a global, so what it picks is not marked as a `choice`."""
    known: int = 0
    """That it is a number, which NaN is not, and on which sides trusted values bound it."""


class Step(NamedTuple):
    """The last place that something passed, and how it got there."""

    span: ir.Span
    before: Step | None

    def spans(self) -> list[ir.Span]:
        found, step = [self.span], self.before
        while step:
            found.append(step.span)
            step = step.before
        return found[::-1]


class Slot:
    __slots__ = ("value", "readers", "owner", "feeds")

    def __init__(self, owner: Container | None = None) -> None:
        self.value: Value = {}
        self.readers: dict[Unit, None] = {}
        self.owner = owner
        self.feeds: dict[Slot, None] = {}
        """The slots that hold all that this one does."""


class Container:
    """The lists and maps that one expression makes in one call of its function."""

    def __init__(self, site: ir.Node | None, depth: int | None = None) -> None:
        self.site = site
        self.depth = depth
        """If it came from outside it may hold more than was put in, and is this deep."""
        self.fields: dict[str, Slot] = {}
        """By key, or by place in a list."""
        self.items = Slot(self)
        """What may be under any key or at any place."""
        self.keys = Slot(self)
        self.deep = Slot()
        """The sources and functions in it, at any depth."""
        self.deep_changes = Slot()
        """Those of them that were put in a container after it was made."""
        self.declared: frozenset[str] = frozenset()
        self.is_map = False
        self.host_name: str | None = None
        """It may be this service or function of the host's."""
        self.deep_changes.feeds[self.deep] = None
        self.changes: Container | None = None
        """What was put in after it was made."""


class Cleared(NamedTuple):
    """A container whose content was cleared. Unless that was `just_now`, it may have changed."""

    container: Container
    just_now: bool
    keys: frozenset[str] = frozenset()
    """If there are any, only what is under these was cleared."""


class Member(NamedTuple):
    """A flow or, with a `name`, one of its agents."""

    flow: Container
    name: str | None = None


Part = Source | Container | Cleared | Member | ir.Function | Builtin
Value = Mapping[Part, Step | None]
"""A `Source` here may have written any part of the value, at any depth."""
NOTHING: Value = {}


def union(*values: Value) -> Value:
    filled = [value for value in values if value]
    if len(filled) < 2:
        return filled[0] if filled else NOTHING
    found: dict[Part, Step | None] = {}
    for value in reversed(filled):  # So the path of an earlier one is the one kept.
        found.update(value)
    return found


def own_sources(value: Value) -> Value:
    """Those of something that is made from the value, and so has none of its bounds."""
    return {
        (part._replace(known=0) if part.known else part): step
        for part, step in value.items()
        if isinstance(part, Source)
    }


def only(value: Value, *kinds: type) -> Value:
    return {part: step for part, step in value.items() if isinstance(part, kinds)}


def without(value: Value, *kinds: type) -> Value:
    return {part: step for part, step in value.items() if not isinstance(part, kinds)}


def containers(value: Value) -> Iterator[Container]:
    for part in value:
        if isinstance(part, Container):
            yield part
        elif isinstance(part, Cleared):
            yield part.container


def cleared(value: Value, just_now: bool) -> Value:
    wrapped: Value = {Cleared(each, just_now): None for each in containers(value)}
    return union(without(value, Source, Container, Cleared), wrapped)


def cleared_under(value: Value, keys: frozenset[str]) -> Value:
    return {
        (Cleared(part, False, keys) if isinstance(part, Container) else part): step
        for part, step in value.items()
    }


def bounded(value: Value, known: int) -> Value:
    """The value, now that more is known of it. A number between two bounds is cleared."""
    found: dict[Part, Step | None] = {}
    for part, step in value.items():
        if not isinstance(part, Source):
            found[part] = step
        elif part.known | known != BOUNDED:
            found[part._replace(known=part.known | known)] = step
    return found


def _seen_in(part: Container | Cleared) -> Slot:
    if isinstance(part, Container):
        return part.deep
    return part.container.deep if part.keys else part.container.deep_changes


def passing(span: ir.Span, step: Step | None) -> Step:
    return step if step and step.span[:2] == span[:2] else Step(span, step)


class TooMuchWork(Exception):
    pass


class Heap:
    """Slots and containers, and the work list that runs until none of them grows."""

    def __init__(self, work: int) -> None:
        self.work = work
        """How many more parts may be read or written."""
        self._slots: dict[Hashable, Slot] = {}
        self._containers: dict[Hashable, Container] = {}
        self._pending: dict[Unit, None] = {}
        self._unit: Unit | None = None
        self._is_crowded = False

    def solve(self) -> None:
        while self._pending:
            for unit in list(self._pending):
                del self._pending[unit]
                self.run(unit)

    def later(self, unit: Unit) -> None:
        self._pending[unit] = None

    def run(self, unit: Unit) -> None:
        outer, self._unit = self._unit, unit
        unit()
        self._unit = outer

    def slot(self, *key: Hashable) -> Slot:
        return self._slots.get(key) or self._slots.setdefault(key, Slot())

    def _charge(self, value: Value) -> None:
        self.work -= 1 + len(value)
        if self.work < 0:
            raise TooMuchWork

    def read(self, slot: Slot) -> Value:
        self._charge(slot.value)
        if self._unit is not None:
            slot.readers[self._unit] = None
        return slot.value

    def write(self, slot: Slot, value: Value, span: ir.Span | None = None) -> None:
        """`span` becomes a step on the path of each source."""
        new: dict[Part, Step | None] = {}
        for part, step in value.items():
            if isinstance(part, Cleared) and part.just_now:
                part = Cleared(part.container, False)
            if part not in slot.value:
                is_source = isinstance(part, Source)
                new[part] = passing(span, step) if span and is_source else step
        self._spread(slot, new)
        if owner := slot.owner:
            self._spread(owner.deep, own_sources(new))
            for part in new:
                if isinstance(part, (Container, Cleared)):
                    inner = part if isinstance(part, Container) else part.container
                    self._feed(inner.deep_changes, owner.deep_changes)
                    self._feed(_seen_in(part), owner.deep)
                elif isinstance(part, ir.Function):
                    self._spread(owner.deep, {part: None})

    def _feed(self, source: Slot, target: Slot) -> None:
        source.feeds[target] = None
        self._spread(target, source.value)

    def _spread(self, slot: Slot, value: Value) -> None:
        pending = [(slot, value)]
        while pending:
            slot, value = pending.pop()
            self._charge(value)
            if new := {p: step for p, step in value.items() if p not in slot.value}:
                slot.value = {**slot.value, **new}
                self._pending.update(slot.readers)
                pending += ((each, new) for each in slot.feeds)

    # Making containers

    def container(
        self, key: Hashable, site: ir.Node | None, depth: int | None = None
    ) -> Container:
        if key not in self._containers:
            self._containers[key] = Container(site, depth)
        return self._containers[key]

    def fill(
        self,
        held: Container,
        key: str | None,
        value: Value,
        span: ir.Span | None = None,
    ) -> None:
        self.write(held.items if key is None else self._field(held, key), value, span)

    def change(
        self, held: Container, key: str | None, value: Value, span: ir.Span
    ) -> None:
        self.fill(held, key, value, span)
        self.fill(self._changes(held), key, value, span)

    def add_keys(self, held: Container, keys: Value, span: ir.Span) -> None:
        for each in (held, self._changes(held)):
            self.write(each.keys, keys, span)

    def _changes(self, held: Container) -> Container:
        if held.changes is None:
            held.changes = Container(held.site)
            held.changes.is_map = held.is_map
            self._feed(held.changes.deep, held.deep_changes)
        return held.changes

    def _field(self, held: Container, key: str) -> Slot:
        if key not in held.fields:
            held.fields[key] = slot = Slot(held)
            self._pending.update(held.items.readers)
            if held.depth is not None and key not in held.declared:
                self.write(slot, {self._inner(held, key, held.depth): None})
        return held.fields[key]

    def _inner(self, held: Container, key: str, depth: int) -> Container:
        if depth >= MAX_DEPTH or (
            self._is_crowded and not (held.host_name and not depth)
        ):
            return held
        inner = Container(held.site, depth + 1)
        if held.host_name:
            inner.host_name = f"{held.host_name}.{key.replace(_ANY_PART, '*')}"
        return inner

    # Reading them

    def _from(
        self, value: Value, take: Callable[[Container], Value], key: str | None = None
    ) -> Value:
        found = [own_sources(value)]
        self._is_crowded = len(value) > MAX_SHARED
        for part in value:
            if isinstance(part, Container):
                found.append(take(part))
            elif isinstance(part, Cleared) and part.keys and key not in part.keys:
                found.append(take(part.container))
            elif isinstance(part, Cleared):
                found.append(cleared(take(part.container), part.just_now))
                if not part.just_now:
                    found.append(take(self._changes(part.container)))
        return union(*found)

    def _under(self, held: Container, key: str | None) -> Value:
        found = [self.read(held.items)]
        if held.depth is not None and key not in held.declared:
            self._field(held, _ANY_PART if key is None else key)
            found.append(self.read(held.keys))
        if key is None:
            found += map(self.read, held.fields.values())
        elif key in held.fields:
            found.append(self.read(held.fields[key]))
        return union(*found)

    def field(self, value: Value, key: str | None) -> Value:
        """What is under one key or at one place; with None, any."""
        return self._from(value, lambda held: self._under(held, key), key)

    def keys(self, value: Value) -> Value:
        return self._from(value, lambda held: self.read(held.keys))

    def elements(self, value: Value) -> Value:
        """What a loop gives."""

        def take(held: Container) -> Value:
            items = NOTHING if held.is_map else self._under(held, None)
            return union(items, self.read(held.keys))

        return self._from(value, take)

    def named_fields(self, value: Value) -> list[str]:
        for held in containers(value):
            self.read(held.items)
        found = (key for held in containers(value) for key in held.fields)
        return [key for key in dict.fromkeys(found) if key != _ANY_PART]

    def other_fields(self, value: Value) -> Value:
        """What is under the keys that `named_fields` does not know."""
        return self._from(value, lambda held: self._under(held, _ANY_PART))

    def contents(self, value: Value) -> Value:
        """The value and all that is in it, at any depth."""

        def inside(held: Container) -> Value:
            slots = (held.items, held.keys, *held.fields.values())
            return union(*map(self.read, slots))

        found, pending = dict(value), list(value)
        for part in pending:
            if isinstance(part, Container):
                inner = inside(part)
            elif isinstance(part, Cleared):
                inner = self._from({part: None}, inside)
            else:
                continue
            new = [each for each in inner if each not in found]
            found.update((each, inner[each]) for each in new)
            pending += new
        return found

    def text(self, *values: Value) -> Value:
        """The sources of whatever is worked out from these values."""
        whole = union(*values)
        held = (part for part in whole if isinstance(part, (Container, Cleared)))
        slots = (_seen_in(p) for p in held if not getattr(p, "just_now", False))
        return own_sources(union(whole, *map(self.read, slots)))

    def functions_in(self, *values: Value) -> Value:
        whole = union(*values)
        inside = (self.read(held.deep) for held in containers(whole))
        return only(union(whole, *inside), ir.Function)

    def blend(self, held: Container, values: Iterable[Value]) -> Value:
        """A value any part of which may be any part of these."""
        inside = self.contents(union(*values))
        mixed = union(own_sources(inside), without(inside, Source), {held: None})
        self.fill(held, None, mixed)
        return mixed
