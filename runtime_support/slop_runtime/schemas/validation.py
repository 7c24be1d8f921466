"""Validation by `jsonschema`, with linear-time patterns and no network."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators
from jsonschema.exceptions import SchemaError as BadJsonSchema
from referencing import Registry
from referencing.exceptions import Unresolvable

from slop_runtime.base.errors import ScriptError
from slop_runtime.schemas.reasons import explain

MAX_REASONS = 5

_FORMATS = FormatChecker(["date", "uuid", "ipv4", "ipv6"])
_EMAIL = re.compile(r"[^@\s]+@[^@\s.]+(\.[^@\s.]+)+")


@_FORMATS.checks("email")
def _is_email(value: Any) -> bool:
    return type(value) is not str or bool(_EMAIL.fullmatch(value))


@_FORMATS.checks("uri", raises=ValueError)
def _is_url(value: Any) -> bool:
    return type(value) is not str or (all(urlsplit(value)[:2]) and " " not in value)


@_FORMATS.checks("date-time", raises=ValueError)
def _is_time(value: Any) -> bool:
    return type(value) is not str or bool(datetime.fromisoformat(value) and value[10:])


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except (re2.error, UnicodeError):
        raise ScriptError(f"bad schema: `{pattern[:80]}` is not a pattern") from None


def _pattern(_: Any, pattern: str, value: Any, __: Any) -> Iterator[ValidationError]:
    if type(value) is str:
        if not compile_pattern(pattern).search(value.encode(errors="replace").decode()):
            yield ValidationError("does not match")


_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator, {"pattern": _pattern}
)


def validator_for(node: dict[str, Any]) -> Any:
    # An empty registry, because the default one fetches the target of a `$ref`.
    return _Validator(node, registry=Registry(), format_checker=_FORMATS)


def checked_json_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """A copy of JSON Schema that a user wrote, once it is known to be well formed."""
    try:
        copy: dict[str, Any] = json.loads(json.dumps(schema))
        Draft202012Validator.check_schema(copy)
    except BadJsonSchema as failure:
        raise ScriptError(f"bad schema: in JSON Schema, {failure.message}") from None
    except (TypeError, ValueError):
        raise ScriptError("bad schema: JSON Schema holds only plain data") from None
    copy.pop("$schema", None)
    return copy


def problem_with(value: Any, validator: Any) -> str | None:
    try:
        errors = list(islice(validator.iter_errors(value), MAX_REASONS))
    except Unresolvable as failure:
        raise ScriptError(f"bad schema: there is nothing at `{failure.ref}`") from None
    return "; ".join(dict.fromkeys(map(explain, errors))) or None
