"""The versions of a variable: each is its value over one stretch of the program."""

from __future__ import annotations

from dataclasses import dataclass

from slopc import ir


@dataclass(eq=False)
class Binding:
    """What one assignment, parameter, loop, pattern or handler gives a variable."""

    var: ir.Var
    site: ir.Node
    value: ir.Expr | None
    """None if no one expression gives it."""


@dataclass(eq=False)
class Meeting:
    """Where paths meet, it is any of `parts`."""

    parts: list[Version]


@dataclass(eq=False)
class Tested:
    """`before`, on the path where a test of the variable held, or failed."""

    before: Version
    read: ir.Expr
    test: ir.Expr | ir.Pattern
    held: bool


Version = Binding | Meeting | Tested | ir.Var
"""The variable itself stands for anything that it is ever given."""


@dataclass(eq=False, slots=True)
class Point:
    """A place in a function: the one before it, with one variable's version replaced."""

    before: Point | None
    depth: int
    var: ir.Var
    old: Version | None
    new: Version


class Cursor:
    """The versions at one point. Moving it costs only the changes on the way."""

    def __init__(self, start: Point) -> None:
        self._at = start
        self.versions: dict[ir.Var, Version | None] = {}

    def change(self, var: ir.Var, version: Version) -> Point:
        at, old = self._at, self.versions.get(var)
        self._at = Point(at, at.depth + 1, var, old, version)
        self.versions[var] = version
        return self._at

    def move(self, to: Point) -> dict[ir.Var, Version | None]:
        """Gives the variables that may differ, each with the version that it had."""
        undone: list[tuple[ir.Var, Version | None]] = []
        redone: list[tuple[ir.Var, Version | None]] = []
        here, self._at = self._at, to
        while here is not to:
            if here.depth >= to.depth:
                undone.append((here.var, here.old))
                here = here.before or here
            else:
                redone.append((to.var, to.new))
                to = to.before or to
        changes = dict(undone + redone[::-1])
        had = {var: self.versions.get(var) for var in changes}
        self.versions.update(changes)
        return had
