"""Values, requests and errors as JSON that gives them back exactly."""

from __future__ import annotations

import json
from decimal import Decimal
from math import isfinite
from typing import Any

from slop_runtime.base import errors
from slop_runtime.base.errors import LimitExceeded, RunError, ScriptError, error_names
from slop_runtime.base.limits import Limits, Usage
from slop_runtime.base.requests import Request
from slop_runtime.base.result import AgentResult, Expectation, Result
from slop_runtime.values.sets import in_order

Record = dict[str, Any]
"""Something already encoded."""

_ERRORS: dict[str, type[RunError]] = {
    name: kind
    for name, kind in vars(errors).items()
    if isinstance(kind, type) and issubclass(kind, RunError)
}
_TAGS = ("$int", "$float", "$set", "$map")
_AS_THEY_ARE = frozenset({str, bool, type(None)})
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_PLACE = ("file", "line", "column", "source", "caret")
_RESULT_PARTS = (
    "status reason outputs value usage agents expectations rounds warnings".split()
)
"""A Temporal client of release 1 would refuse any other."""


def encode(value: Any) -> Any:
    """What JSON lacks becomes a map with one key, one of `_TAGS`."""
    kind = type(value)
    if kind is dict:
        entries = value.copy()
        for key, item in value.items():
            if type(item) not in _AS_THEY_ARE:
                entries[key] = encode(item)
        return {"$map": entries} if len(entries) == 1 and _tag_of(entries) else entries
    if kind in _AS_THEY_ARE:
        return value
    if kind is int:
        return value if value.bit_length() < 64 else {"$int": hex(value)}
    if kind is float:
        return value if isfinite(value) else {"$float": repr(value)}
    if kind is Decimal:  # A tag of its own could be the key of a map in an old journal.
        return {"$float": {"decimal": str(value)}}
    if kind is list or kind is tuple:
        return [item if type(item) in _AS_THEY_ARE else encode(item) for item in value]
    if kind is set:
        return {"$set": encode(in_order(value))}
    raise errors.JournalError(f"a value of type {kind.__name__} cannot be recorded")


def decode(encoded: Any) -> Any:
    if type(encoded) is list:
        return list(map(decode, encoded))
    if type(encoded) is not dict:
        return encoded
    tag = _tag_of(encoded)
    if tag is None or tag == "$map":
        entries = encoded[tag] if tag else encoded
        return dict(zip(entries, map(decode, entries.values())))
    content = decode(encoded[tag])
    if tag == "$int":
        return int(content, 16)
    if tag == "$float":
        return Decimal(content["decimal"]) if type(content) is dict else float(content)
    return set(content)


def _tag_of(entries: Record) -> str | None:
    key = next(iter(entries)) if len(entries) == 1 else None
    return key if key in _TAGS else None


def dumps(encoded: Any) -> str:
    return _to_json(encoded)


def same(first: Any, second: Any) -> bool:
    """Whether two encoded values are equal, with 1, 1.0 and true told apart."""
    return json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)


def encode_limits(limits: Limits) -> Any:
    return encode(vars(limits))


def decode_limits(record: Record) -> Limits:
    return Limits(**decode(record))


def encode_request(request: Request) -> Record:
    return {
        "id": request.id,
        "kind": request.kind,
        "name": request.name,
        "args": encode(request.args),
        "kwargs": encode(request.kwargs),
        "agent": request.agent,
        "status": request.status,
        "line": request.line,
    }


def decode_request(record: Record) -> Request:
    return Request(
        record["name"],
        tuple(decode(record["args"])),
        decode(record["kwargs"]),
        record["kind"],
        record["id"],
        record["agent"],
        record["status"],
    )


def encode_error(error: RunError, located: bool = False) -> Record:
    ours = next(k for k in type(error).__mro__ if k.__module__ == errors.__name__)
    # What caused a ScriptError is Python's business, and no `catch` sees it.
    names = error.aliases if isinstance(error, ScriptError) else error_names(error)
    record: Record = {
        "class": type(error).__name__,
        "base": ours.__name__,
        "code": error.code,
        "message": error.message,
        "names": sorted(names),
    }
    try:
        record["data"] = encode(error.data)
    except errors.JournalError:
        record["data"] = None
    if isinstance(error, LimitExceeded):
        record["limit"] = error.limit
    if located:
        record["place"] = [getattr(error, part) for part in _PLACE]
    return record


def decode_error(record: Record) -> RunError:
    kind = _ERRORS.get(record["base"], RunError)
    if record["class"] != kind.__name__:  # The host's class: only its name is known.
        kind = type(record["class"], (kind,), {})
    error = kind(record["message"])
    error.code, error.data = record["code"], decode(record["data"])
    error.aliases = tuple(record["names"])
    if isinstance(error, LimitExceeded):
        error.limit = record["limit"]
    for part, value in zip(_PLACE, record.get("place", ())):
        setattr(error, part, value)
    return error


def encode_outcome(value: Any, error: RunError | None = None) -> Record:
    return {"value": encode(value)} if error is None else {"error": encode_error(error)}


def decode_outcome(record: Record) -> tuple[Any, RunError | None]:
    if "error" in record:
        return None, decode_error(record["error"])
    return decode(record["value"]), None


def encode_answer(request: Request, value: Any, error: RunError | None) -> Record:
    """How a request ended, and what it spent."""
    spent = {name: amount for name, amount in vars(request.usage).items() if amount}
    return {"usage": spent} | encode_outcome(value, error)


def encode_result(result: Result) -> Record:
    parts = vars(result) | {
        "usage": vars(result.usage),
        "agents": {name: vars(agent) for name, agent in result.agents.items()},
        "expectations": [vars(expectation) for expectation in result.expectations],
    }
    return {name: encode(parts[name]) for name in _RESULT_PARTS}


def decode_result(record: Record) -> Result:
    parts = {n: decode(record[n]) for n in _RESULT_PARTS if record.get(n) is not None}
    parts["usage"] = Usage(**parts["usage"])
    parts["agents"] = {n: AgentResult(**a) for n, a in parts.get("agents", {}).items()}
    parts["expectations"] = [Expectation(**e) for e in parts.get("expectations", ())]
    return Result(**parts)
