"""What each bound means, by its JSON Schema keyword."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from typing import Any

from slop_runtime.base.errors import ScriptError

_FORMATS: dict[str, Callable[[str], Any]] = {
    "email": lambda text: re.fullmatch(r"[^@\s]+@[^@\s.]+(\.[^@\s.]+)+", text),
    "uri": lambda text: " " not in text
    and all(import_module("urllib.parse").urlsplit(text)[:2]),
    "uuid": lambda text: re.fullmatch(
        r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){4}[0-9a-f]{8}", text
    ),
    "date": lambda text: re.fullmatch(r"(?a)\d{4}-\d\d-\d\d", text)
    and import_module("datetime").date.fromisoformat(text),
    "date-time": lambda text: text[10:]
    and import_module("datetime").datetime.fromisoformat(text),
    "ipv4": lambda text: import_module("ipaddress").IPv4Address(text),
    "ipv6": lambda text: not import_module("ipaddress").IPv6Address(text).scope_id,
}


def _has_format(text: str, name: str) -> bool:
    try:
        return name not in _FORMATS or bool(_FORMATS[name](text))
    except ValueError:
        return False


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> Any:
    """With RE2, which matches in linear time."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except (re2.error, UnicodeError):
        raise ScriptError(f"bad schema: `{pattern[:80]}` is not a pattern") from None


def _matches(text: str, pattern: str) -> bool:
    return bool(compile_pattern(pattern).search(text.encode(errors="replace").decode()))


TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "minimum": operator.ge,  # NaN meets no bound.
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
    "minLength": lambda text, bound: len(text) >= bound,
    "maxLength": lambda text, bound: len(text) <= bound,
    "minItems": lambda items, bound: len(items) >= bound,
    "maxItems": lambda items, bound: len(items) <= bound,
    "format": _has_format,
    "pattern": _matches,
}
"""Each takes a value that has the right type, and the keyword's rule."""
