"""Sorts a provider's failures: which error each is, what it says, and if it may pass."""

import math
import re
import time
from contextlib import suppress
from typing import Any, NamedTuple

from slop_runtime.base.errors import (
    ModelError,
    RateLimitError,
    RefusalError,
    TokenLimitError,
)

BAD_GATEWAY = 502
"""The status of a reply that broke off and gives none of its own."""

_TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|prompt is too long|too many tokens", re.I
)
_REFUSED = re.compile(r"content[ _](filter|policy)|bio_policy|policy_violation", re.I)
_STATUS_OF_WORD = {
    "rate_limit": 429,
    "quota": 429,
    "exhausted": 429,
    "overloaded": 529,
    "timeout": 504,
    "unavailable": 503,
    "server_error": 500,
    "api_error": 500,
    "internal": 500,
    "authentication": 401,
    "api_key": 401,
    "permission": 403,
    "not_found": 404,
    "invalid": 400,
    "context": 400,
    "content_filter": 400,
    "policy": 400,
    "image": 400,
}


class Failure(NamedTuple):
    """What a server answered in place of a reply."""

    status: int | None
    body: Any
    headers: Any = {}

    @property
    def kind(self) -> type[ModelError]:
        status, body = self.status, str(self.body)
        if status == 429:
            return RateLimitError
        if status == 413 or (status == 400 and _TOO_LONG.search(body)):
            return TokenLimitError
        return RefusalError if status == 400 and _REFUSED.search(body) else ModelError

    @property
    def may_pass(self) -> bool:
        if self.status is None or self.headers.get("x-should-retry") == "false":
            return False
        spent = "insufficient_quota" in str(self.body)
        return not spent and (self.status in (408, 409, 429) or self.status >= 500)

    @property
    def may_be_about_a_part(self) -> bool:
        return self.status in (400, 404, 422) and self.kind is ModelError

    @property
    def retry_after(self) -> float | None:
        from email.utils import parsedate_to_datetime

        for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
            with suppress(ValueError):
                seconds = float(self.headers.get(name, "")) / per_second
                if math.isfinite(seconds):
                    return max(seconds, 0)
        with suppress(ValueError, OverflowError):
            moment = parsedate_to_datetime(str(self.headers.get("retry-after")))
            return max(moment.timestamp() - time.time(), 0)
        return None


def inside_a_200(error: Any, otherwise: int | None = None) -> Failure:
    """An error that came in a reply's body has the status that its code stands for."""
    fields = _innermost(error)
    codes = [str(fields.get(name)).lower() for name in ("code", "status", "type")]
    numbers = (int(code) for code in codes if re.fullmatch(r"[45]\d\d", code))
    words = (
        status
        for code in codes
        for word, status in _STATUS_OF_WORD.items()
        if word in code
    )
    return Failure(next(numbers, None) or next(words, otherwise), error)


def in_mid_stream(raised: Exception) -> dict[str, Any] | None:
    """The error of a stream that began and broke off, as a response would hold it."""
    if any(kind.__name__ == "TransportError" for kind in type(raised).__mro__):
        return {"code": BAD_GATEWAY, "message": f"the stream broke off: {raised}"}
    body = getattr(raised, "body", None)
    if not body or getattr(raised, "status_code", 200) != 200:
        return None
    return _innermost(body) | {"status": inside_a_200(body, BAD_GATEWAY).status}


def _innermost(body: Any) -> dict[str, Any]:
    if isinstance(body, list) and body:  # Gemini puts its error in a list.
        return _innermost(body[0])
    if not isinstance(body, dict):
        return {"message": body}
    inner = body.get("error")
    return _innermost(inner) if inner and isinstance(inner, dict | list) else body


def words_in(body: Any) -> str:
    """An error's message, with the details that providers keep beside it."""
    fields = _innermost(body)
    said = [fields.get(name) for name in ("message", "error", "detail")]
    message = next(filter(None, said), "")
    # OpenRouter's own message is only "Provider returned error".
    given = fields.get("metadata")
    metadata = given if isinstance(given, dict) else {}
    details = [
        f"{name}: {value}"
        for name, value in (fields | metadata).items()
        if name in ("code", "param", "provider_name", "reasons", "raw") and value
    ]
    whole = f"{message} ({'; '.join(details)})" if details else str(message)
    return " ".join(whole.split())


def all_words(failure: BaseException | None) -> str:
    """Whatever a traceback could show of an exception and its causes."""
    words: list[str] = []
    while failure is not None and len(words) < 20:
        words.append(f"{failure!r} {failure}")
        failure = failure.__cause__ or failure.__context__
    return " ".join(words)
