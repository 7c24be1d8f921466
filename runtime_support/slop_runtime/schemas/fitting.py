"""The one validator. A shape becomes a function that checks a value in a single pass.

That function gives the value back with each number in its declared type, or raises `Misfit`.
"""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from itertools import chain, repeat
from typing import Any

from slop_runtime.base.errors import LimitExceeded, ScriptError
from slop_runtime.schemas import shapes
from slop_runtime.schemas.constraint import keywords_of
from slop_runtime.schemas.keywords import TESTS
from slop_runtime.schemas.reasons import MAX_REASONS, Problem, among_options, explain
from slop_runtime.schemas.shapes import ANY, Shape
from slop_runtime.schemas.translate import (
    JSON_TYPES,
    NodeReader,
    node_of,
    type_of_members,
)
from slop_runtime.values.digits import decimal_text
from slop_runtime.values.sets import in_order

Fit = Callable[[Any], Any]

_NUMERAL = re.compile(r"(?a)[-+]?(\d++\.?\d*+|\.\d++)([eE][-+]?\d{1,5})?")
_CLASSES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "null": (type(None),),
}
LONGEST_INT_BITS = 13_288
"""Generated code prints a declared int with Python's `str`, which stops at 4,300 digits."""


_FROM_DECIMAL: dict[str, Callable[[Decimal], Any]] = {
    "string": decimal_text,
    "int": lambda number: int(number) if number == int(number) else number,
    "float": float,
    "number": float,
}


class Misfit(Exception):
    """`value` is as near to fitting as it could be brought."""

    def __init__(self, value: Any, problems: list[Problem]) -> None:
        self.value = value
        self.problems = problems[:MAX_REASONS]

    def under(self, step: str | int) -> list[Problem]:
        return [each._replace(path=(step, *each.path)) for each in self.problems]


def conformer(shape: Shape) -> Fit:
    """As `fitter`, but a value that does not fit is a ScriptError that says why."""
    fit = fitter(shape)

    def conform(value: Any) -> Any:
        try:
            return fit(value)
        except Misfit as misfit:
            raise ScriptError(explain(misfit.problems)) from None

    return conform


def fitter(shape: Shape) -> Fit:
    match shape:
        case shapes.OptionalShape() | shapes.UnionShape():
            return _union([fitter(option) for option in shapes.options_of(shape)])
        case shapes.JsonShape():
            bounds = shape.constraints
            return json_fitter(
                json.dumps(node_of(shape)) if bounds else shape.document
            )[0]
        case shapes.ScalarShape(kind="any"):
            return lambda value: value
        case shapes.ScalarShape(kind="decimal"):
            exact = tuple((name, _as_decimal(rule)) for name, rule in shape.constraints)
            fit = _bounded(_decimal, "decimal", exact)
            # Read from JSON Schema, it is for a value that must stay JSON.
            return (lambda v: decimal_text(fit(v))) if shape.python_type is str else fit
        case shapes.ScalarShape():
            return _bounded(
                _scalar(shape.kind), JSON_TYPES[shape.kind], shape.constraints
            )
        case shapes.EnumShape():
            kind = type_of_members(shape.members)
            return _bounded(_enum(shape.members, kind), kind, shape.constraints)
        case shapes.ListShape():
            fit = _list(fitter(shape.item), list(map(fitter, shape.places)))
            return _bounded(fit, "array", shape.constraints)
        case shapes.MapShape():
            return _record(shapes.RecordShape("", (), others=shape.value))
        case shapes.RecordShape() if hasattr(shape.python_type, "model_validate_json"):
            return fitter(shapes.MapShape())  # The model checks itself as it is built.
        case shapes.RecordShape():
            return _record(shape)


@lru_cache(maxsize=512)
def json_fitter(document: str) -> tuple[Fit, bool]:
    """The function for a JSON Schema, and whether it needs to import `jsonschema`."""
    root = json.loads(document)
    reader = NodeReader(root)
    fit_shape = fitter(reader.shape(root))

    def fit(value: Any) -> Any:
        from slop_runtime.schemas.other_keywords import problems_with

        try:
            value = fit_shape(value)
        except Misfit as misfit:
            value = misfit.value
        return _unless(problems_with(value, document), value)

    return (fit_shape, False) if reader.is_exact else (fit, True)


def _unless(problems: list[Problem], value: Any) -> Any:
    if problems:
        raise Misfit(value, problems)
    return value


def _wrong_type(value: Any, kind: str) -> Misfit:
    return Misfit(value, [Problem("type", kind, value)])


def is_of_type(value: Any, kind: str) -> bool:
    is_bool = type(value) is bool
    return isinstance(value, _CLASSES[kind]) and is_bool == (kind == "boolean")


def _scalar(word: str) -> Fit:
    kind = JSON_TYPES[word]
    usual = _CLASSES[kind][-1]
    keeps_ints = word in ("int", "number")

    def fit(value: Any) -> Any:
        if type(value) is int and keeps_ints and value.bit_length() > LONGEST_INT_BITS:
            raise ScriptError("an int has more than 4,000 digits: declare it as `any`")
        if type(value) is usual:
            return value
        if type(value) is Decimal and word in _FROM_DECIMAL:
            value = _FROM_DECIMAL[word](value)
        if word == "int" and type(value) is float and value.is_integer():
            return int(value)
        if not is_of_type(value, kind):
            raise _wrong_type(value, kind)
        try:
            return float(value) if word == "float" else value
        except OverflowError:
            raise ScriptError("a number is too large for a float") from None

    return fit


def _as_decimal(value: Any) -> Any:
    """A number or a numeral as it was written, or None."""
    if type(value) in (int, Decimal):
        return Decimal(value)
    written = (
        getattr(value, "written", repr(value)) if isinstance(value, float) else value
    )
    is_numeral = type(written) is str and _NUMERAL.fullmatch(written)
    return Decimal(written) if is_numeral else None


def _decimal(value: Any) -> Decimal:
    from slop_runtime.values import decimals

    number = _as_decimal(value)
    if number is not None:
        with suppress(ScriptError, LimitExceeded):
            return decimals.checked(number)
    raise _wrong_type(value, "decimal")


def _enum(members: tuple[Any, ...], kind: str | None) -> Fit:
    def fit(value: Any) -> Any:
        for member in members:
            if member == value and (type(member) is bool) == (type(value) is bool):
                return member
        if kind == "integer" and type(value) is float and value.is_integer():
            value = int(value)
        mistyped = (
            [Problem("type", kind, value)]
            if kind and not is_of_type(value, kind)
            else []
        )
        raise Misfit(value, [*mistyped, Problem("enum", members, value)])

    return fit


def _bounded(fit_type: Fit, kind: str | None, bounds: shapes.Bounds) -> Fit:
    rules = keywords_of(kind or "", bounds).items()

    def fit(value: Any) -> Any:
        problems = []
        try:
            value = fit_type(value)
        except Misfit as misfit:
            value, problems = misfit.value, misfit.problems
            if not problems[0].path:
                raise
        for word, rule in rules:
            if not TESTS[word](value, rule):
                problems.append(Problem(word, rule, value))
        return _unless(problems, value)

    return fit if rules else fit_type


def _union(options: list[Fit]) -> Fit:
    def fit(value: Any) -> Any:
        problems = []
        for option in options:
            try:
                return option(value)
            except Misfit as misfit:
                problems += misfit.problems
        raise Misfit(value, [among_options(problems, value)])

    return fit


def _fit_parts(copy: Any, parts: Iterable[tuple[Any, Fit]]) -> list[Problem]:
    """Fits these places of a list or a map, in place."""
    problems: list[Problem] = []
    for place, fit in parts:
        try:
            copy[place] = fit(copy[place])
        except Misfit as misfit:
            copy[place] = misfit.value
            problems += misfit.under(place) if len(problems) < MAX_REASONS else ()
    return problems


def _list(item: Fit, places: list[Fit]) -> Fit:
    def fit(value: Any) -> Any:
        if not isinstance(value, (list, set)):
            raise _wrong_type(value, "array")
        copy = list(in_order(value) if isinstance(value, set) else value)
        parts = zip(range(len(copy)), chain(places, repeat(item)))
        return _unless(_fit_parts(copy, parts), copy)

    return fit


def _record(shape: shapes.RecordShape) -> Fit:
    fields = {name: fitter(field) for name, field in shape.fields}
    others = None if shape.others in (None, ANY) else fitter(shape.others or ANY)
    required = shape.required
    # A strict provider writes null for a field that it would leave out.
    droppable = [n for n in fields if n not in required and not _takes_none(fields[n])]

    def fit(value: Any) -> Any:
        if not isinstance(value, dict):
            raise _wrong_type(value, "object")
        copy = dict(value)
        for name in droppable:
            if copy.get(name, name) is None:
                del copy[name]
        parts = [part for part in fields.items() if part[0] in copy]
        if others:
            parts += [(name, others) for name in copy if name not in fields]
        problems = _fit_parts(copy, parts)
        if any(name not in copy for name in required):
            problems.append(Problem("required", required, copy))
        return _unless(problems, copy)

    return fit


def _takes_none(fit: Fit) -> bool:
    try:
        fit(None)
    except Misfit:
        return False
    return True
