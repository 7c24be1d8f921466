"""Gives a value the types and spellings of its shape, where only one can be meant."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.llm.reading import DECODER
from slop_runtime.schemas import shapes
from slop_runtime.schemas.fitting import Misfit, fitter
from slop_runtime.schemas.shapes import Shape

_NUMERALS = {
    "int": re.compile(r"-?[0-9]+(\.00?)?"),  # "1.000" may be a thousand.
    "float": re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?"),
}
_NUMERALS["number"] = _NUMERALS["float"]


def fits(value: Any, shape: Shape) -> bool:
    try:
        fitter(shape)(value)
    except (Misfit, ScriptError):
        return False
    return True


def unwrapped(value: Any, shape: Shape) -> Any:
    """Providers want a map at the top, so any value may come as a map's only entry."""
    if type(value) not in (dict, list) or len(value) != 1:
        return value
    options = shapes.options_of(shape)
    names = [
        n for o in options if isinstance(o, shapes.RecordShape) for n, _ in o.fields
    ]
    [(key, inner)] = value.items() if type(value) is dict else [("", value[0])]
    if key == "error" or _meant(key, names):
        return value
    if names and type(inner) is dict and any(_meant(name, names) for name in inner):
        return value if type(value) is list and fits(value, shape) else inner
    may_wrap = key == "value" if names else type(value) is dict
    return inner if may_wrap and not fits(value, shape) else value


def retyped(value: Any, shape: Shape) -> Any:
    """What cannot be mended is left as it is, for the validator to name."""
    options = [option for option in shapes.options_of(shape) if option != shapes.NONE]
    if value is None or not options:
        return value
    if len(options) > 1:
        if fits(value, shape):
            return value
        tried = [(retyped(value, option), option) for option in options]
        fitting = [each for each, option in tried if fits(each, option)]
        agreed = fitting and all(each == fitting[0] for each in fitting)
        return fitting[0] if agreed else value
    [shape] = options
    if isinstance(shape, shapes.EnumShape):
        return _member(value, shape.members)
    if isinstance(shape, shapes.ScalarShape):
        return _scalar(value, shape.kind)
    if type(value) is str and value.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            value = DECODER.decode(value)
    match shape, value:
        case shapes.ListShape(item), list():
            return [retyped(each, item) for each in value]
        case shapes.MapShape(entry), dict():
            return {key: retyped(each, entry) for key, each in value.items()}
        case shapes.RecordShape() as record, dict():
            return _record(value, record)
    return value


def _record(value: dict[str, Any], shape: shapes.RecordShape) -> dict[str, Any]:
    fields = dict(shape.fields)
    strays = [key for key in value if key not in fields]
    renamed = {}
    for name in fields:
        key = None if name in value else _meant(name, strays)
        if key is not None and _meant(key, fields) == name:
            renamed[key] = name
    named = {renamed.get(key, key): item for key, item in value.items()}
    others = shape.others or shapes.ANY
    return {key: retyped(item, fields.get(key, others)) for key, item in named.items()}


def _scalar(value: Any, kind: str) -> Any:
    if type(value) is str:
        text = value.strip()
        if kind == "bool":
            return {"true": True, "false": False}.get(text.lower(), value)
        if kind in _NUMERALS and _NUMERALS[kind].fullmatch(text):
            with suppress(ValueError):
                return DECODER.decode(text)
    return value


def _member(value: Any, members: tuple[Any, ...]) -> Any:
    if type(value) not in (str, int) or value in members:
        return value
    spelled = {str(member): member for member in members if member is not None}
    meant = _meant(str(value), spelled)
    return value if meant is None else spelled[meant]


def _meant(word: str, known: Iterable[str]) -> str | None:
    """The one known word that differs only in case, or in how its parts are joined."""
    alike = [other for other in known if _plain(other) == _plain(word)]
    return word if word in alike else alike[0] if len(alike) == 1 else None


def _plain(word: str) -> str:
    return re.sub(r"(?<=[^\W\d])[ _-](?=[^\W\d])", "", word.strip()).casefold()
