"""Finds the JSON in a reply, and the four fields that prose can stand in for."""

import re
from collections.abc import Collection
from typing import Any

from slop_runtime.base.context import ACTIVE_RUN
from slop_runtime.base.errors import ScriptError
from slop_runtime.llm.reading import reply_decoder
from slop_runtime.llm.replies.pieces import TwoReadings, one_reading, pieces_of
from slop_runtime.llm.replies.reasoning import without_reasoning
from slop_runtime.spec.flows import number
from slop_runtime.spec.versions import FIRST_RULES

_JSON = reply_decoder(number)
_FLAGS = re.IGNORECASE | re.ASCII
_IN_PROSE: dict[str, tuple[re.Pattern[str], Any]] = {
    "approved": (re.compile(r'approved"?\s*[:=]\s*(true|false)', _FLAGS), False),
    "rejected": (re.compile(r'rejected"?\s*[:=]\s*(true|false)', _FLAGS), False),
    "score": (re.compile(r'score"?\s*[:=]\s*(\d*\.?\d+)', _FLAGS), 0),
    "confidence": (re.compile(r"confidence:\s*(\d*\.?\d+)", _FLAGS), 0.5),
}


def _by_first_rules() -> bool:
    run = ACTIVE_RUN.get(None)
    return run is not None and run.rules == FIRST_RULES


def fields_of(reply: str, names: Collection[str]) -> dict[str, Any]:
    """The payload that has these names, or else no fields. It may raise `TwoReadings`.

    Its syntax may be repaired but never its types, since the reply itself stays text.
    """
    if _by_first_rules():
        from slop_runtime.flow.first_payloads import first_payload

        payload = first_payload(reply)
        return payload if isinstance(payload, dict) else {}
    try:
        pieces = pieces_of(without_reasoning(reply), _JSON, bare_text=False)
        maps = [piece for piece in pieces if piece.text[0] == "{"]
        # A map that shares any field with one that has a name is another try at it.
        named = [m.value for m in maps if not m.fault and m.value.keys() & names]
        keys = set(names).union(*named)
        rivals = [
            m for m in maps if (m.may_hold(keys) if m.fault else m.value.keys() & keys)
        ]
        return dict(one_reading(rivals, lambda fields: fields))
    except TwoReadings:
        raise
    except ScriptError:
        return {}


def field_of(reply: str, name: str) -> Any:
    try:
        fields = fields_of(reply, [name])
    except TwoReadings:
        return None
    if name in fields or name not in _IN_PROSE:
        return fields.get(name)
    pattern, default = _IN_PROSE[name]
    found = pattern.search(reply if _by_first_rules() else without_reasoning(reply))
    if found is None:
        return default
    return found[1].lower() == "true" if default is False else number(found[1])
