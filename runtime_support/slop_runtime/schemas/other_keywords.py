"""Asks `jsonschema` about a host's JSON Schema where it says more than a shape can."""

import json
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice
from math import isfinite
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import SchemaError as BadJsonSchema
from referencing import Registry
from referencing.exceptions import Unresolvable

from slop_runtime.base.errors import ScriptError
from slop_runtime.schemas.keywords import TESTS
from slop_runtime.schemas.reasons import MAX_REASONS, Problem, among_options


def _own_test(
    keyword: str, kind: str, validator: Any, rule: Any, value: Any, _: Any
) -> Iterator[ValidationError]:
    if validator.is_type(value, kind) and not TESTS[keyword](value, rule):
        yield ValidationError(keyword)


def _multiple_of(validator: Any, rule: Any, value: Any, node: Any) -> Iterator[Any]:
    if type(value) is float and not isfinite(value):  # The library would raise.
        yield ValidationError("multipleOf")
    else:
        library_test = Draft202012Validator.VALIDATORS["multipleOf"]
        yield from library_test(validator, rule, value, node)


_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_OWN = {"pattern": "string", "format": "string"} | dict.fromkeys(_BOUNDS, "number")
_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    {keyword: partial(_own_test, keyword, kind) for keyword, kind in _OWN.items()}
    | {"multipleOf": _multiple_of},
)


def checked_document(schema: dict[str, Any]) -> str:
    """The text of JSON Schema that a user wrote, once it is known to be well formed."""
    try:
        copy: dict[str, Any] = json.loads(json.dumps(schema))
        Draft202012Validator.check_schema(copy)
    except BadJsonSchema as failure:
        raise ScriptError(f"bad schema: in JSON Schema, {failure.message}") from None
    except (TypeError, ValueError):
        raise ScriptError("bad schema: JSON Schema holds only plain data") from None
    copy.pop("$schema", None)
    return json.dumps(copy)


@lru_cache(maxsize=512)
def _validator(document: str) -> Any:
    # An empty registry, because the default one fetches the target of a `$ref`.
    return _Validator(json.loads(document), registry=Registry())


def problems_with(value: Any, document: str) -> list[Problem]:
    try:
        errors = islice(_validator(document).iter_errors(value), MAX_REASONS)
        return list(map(_problem, errors))
    except Unresolvable as failure:
        raise ScriptError(f"bad schema: there is nothing at `{failure.ref}`") from None


def _problem(error: Any) -> Problem:
    found = Problem(str(error.validator), error.validator_value, error.instance)
    if error.validator in ("anyOf", "oneOf"):
        found = among_options(list(map(_problem, error.context)), error.instance)
    return found._replace(path=(*error.relative_path, *found.path))
