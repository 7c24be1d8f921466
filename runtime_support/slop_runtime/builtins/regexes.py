"""Regular expressions on RE2, which matches in linear time, with Go's rules on top."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from slop_runtime.base.context import active_run
from slop_runtime.base.errors import ScriptError
from slop_runtime.values.printing import shown
from slop_runtime.values.sizes import check_pieces

_REFERENCE = r"\$(?:(\$)|\{(\w+)\}|(\w+))"
_MATCHES_BETWEEN_CHECKS = 64


@lru_cache(maxsize=128)
def compiled(pattern: str) -> Any:
    """It matches UTF-8 bytes, which spares RE2's wrapper a slow count of characters."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern.encode(), options)
    except re2.error as problem:
        reason = problem.args[0].decode(errors="replace")[:120]
    if re.search(r"\(\?<?[=!]|\\[1-9]", reason):
        reason += " (patterns have no lookaround and no backreferences)"
    raise ScriptError(f"the pattern {shown(pattern)} is not valid: {reason}")


def decoded(data: bytes | bytearray) -> str:
    return data.decode(errors="replace")


def matches(regex: Any, data: bytes) -> Iterator[Any]:
    """Every match but an empty one that touches the match before, or splits a letter."""
    check = active_run().meter.check
    previous_end = -1
    for number, found in enumerate(regex.finditer(data), 1):
        if number % _MATCHES_BETWEEN_CHECKS == 0:
            check()
            check_pieces(number)
        start, end = found.span()
        if start < end or end != previous_end and _starts_letter(data, end):
            previous_end = end
            yield found


def _starts_letter(data: bytes, place: int) -> bool:
    return place == len(data) or data[place] & 0xC0 != 0x80


def replacer(regex: Any, replacement: str) -> Callable[[Any], Iterator[bytes]]:
    """Gives the pieces that replace a match. A group that does not exist is empty."""
    groups = {str(number): number for number in range(regex.groups + 1)}
    groups |= {name.decode(): number for name, number in regex.groupindex.items()}
    parts: list[bytes | int] = []
    end = 0
    for reference in re.finditer(_REFERENCE, replacement):
        parts.append(replacement[end : reference.start()].encode())
        dollar, braced, bare = reference.groups()
        parts.append(b"$" if dollar else groups.get(braced or bare, b""))
        end = reference.end()
    parts.append(replacement[end:].encode())
    return lambda found: (
        part if isinstance(part, bytes) else found[part] or b"" for part in parts
    )
