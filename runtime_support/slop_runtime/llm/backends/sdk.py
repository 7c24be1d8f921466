"""What the backends on official SDKs share: keys, clients and the sorting of failures."""

import asyncio
import math
import os
import re
import time
from abc import abstractmethod
from contextlib import suppress
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

from slop_runtime.base.errors import (
    ModelError,
    RateLimitError,
    RefusalError,
    RunError,
    TokenLimitError,
)
from slop_runtime.base.requests import Request
from slop_runtime.core.run import Run
from slop_runtime.llm.backends.base import Backend, Transient
from slop_runtime.llm.messages import LLMReply, LLMRequest
from slop_runtime.spec.backends import BACKENDS

NO_KEY = "none"
"""The SDKs insist on a key, and local servers take any."""
MAX_MESSAGE = 500

_TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|prompt is too long|too many tokens", re.I
)
_REFUSED = re.compile(r"content[ _](filter|policy)", re.I)


@cache
def http_settings() -> dict[str, Any]:
    """Loading the certificates takes tens of milliseconds, so all clients share them."""
    import httpx2

    # Following a redirect would hand the key to another host.
    return {"verify": httpx2.create_ssl_context(), "follow_redirects": False}


class SdkBackend(Backend):
    """With no `api_key`, the provider's own variable is read, and no other."""

    native_tools = True
    provider: str
    """The name of its row in the table of backends."""

    def __init__(
        self,
        *,
        model: str | None = None,
        base_url: str | None = None,
        api_key: str | None = None,
    ) -> None:
        super().__init__(model)
        self.row = BACKENDS[self.provider]
        self._base_url = base_url
        self._api_key = api_key
        self._clients: WeakKeyDictionary[Run, asyncio.Future[Any]] = WeakKeyDictionary()

    def __repr__(self) -> str:
        return f"{type(self).__name__}(model={self.model!r})"

    @property
    def base_url(self) -> str | None:
        return self._base_url or os.environ.get(self.row.url_variable) or None

    @property
    def url(self) -> str:
        return self.base_url or self.row.default_url

    def _key(self) -> str:
        given = self._api_key
        return (
            os.environ.get(self.row.key_variable, "") if given is None else given
        ).strip()

    def prepare(self) -> None:
        key = self._key()
        if not key and self.base_url is None:
            raise ModelError(
                f"{self.row.title} needs an API key: set {self.row.key_variable}, or pass --api-key"
            )
        if not (key.isascii() and key.isprintable()):
            raise ModelError(
                f"the API key for {self.row.title} has characters that no key has"
            )
        if self.base_url and not re.match(r"https?://.", self.base_url):
            raise ModelError("the base URL must start with http:// or https://")

    @abstractmethod
    def connect(self, key: str) -> Any:
        """An async client that never retries. This may block."""

    @abstractmethod
    async def send(self, client: Any, ask: LLMRequest, strict: bool) -> Any: ...

    @abstractmethod
    def read(self, response: Any) -> LLMReply: ...

    async def reply(
        self, ask: LLMRequest, request: Request, run: Run, strict: bool
    ) -> LLMReply:
        client = await self._client(request, run)
        try:
            response = await self.send(client, ask, strict)
        except Exception as failure:
            error = self._sorted(failure)
        else:
            try:
                return self.read(response)
            except (AttributeError, LookupError, TypeError):
                error = self._not_a_reply(response)
        # Raised here, so that it holds no context but the cause that was checked for keys.
        raise error

    async def _client(self, request: Request, run: Run) -> Any:
        await run.host.need_loop()
        if run not in self._clients:
            key = self._key() or NO_KEY
            opening = asyncio.ensure_future(run.host.invoke(request, self.connect, key))
            self._clients[run] = opening

            async def close() -> None:
                del self._clients[run]
                if not opening.cancel() and not opening.exception():
                    await opening.result().close()

            run.host.on_close.append(close)
        return await asyncio.shield(self._clients[run])

    def _sorted(self, failure: Exception) -> Exception:
        """The error for an SDK's failure, inside `Transient` if it may pass."""
        if isinstance(failure, RunError):
            return failure
        status = getattr(failure, "status_code", None)
        said = self._scrubbed(_provider_words(failure))[:MAX_MESSAGE]
        names = tuple(kind.__name__ for kind in type(failure).__mro__)
        wait = None
        if status is None:
            passes = "APIConnectionError" in names
            verb = "could not be reached" if passes else "failed"
            error = ModelError(f"{self.row.title} {verb}: {said}")
        else:
            body = str(getattr(failure, "body", ""))
            headers = getattr(failure, "response").headers  # noqa: B009
            wait = _retry_after(headers)
            passes = _may_pass(status, body, headers)
            error = _error_class(status, body)(
                f"{self.row.title} answered {status}: {said}",
                data={"status": status, "retry_after": wait},
            )
        error.aliases = names[:-1]
        if self._scrubbed(whole := _all_words(failure)) == whole:
            error.__cause__ = failure
        return Transient(error, wait) if passes else error

    def _not_a_reply(self, response: Any) -> ModelError:
        # Some gateways report a failure with status 200.
        said = self._scrubbed(_message_in(getattr(response, "error", None)))
        words = f"the answer from {self.row.title} is not a model's reply"
        return ModelError(f"{words}: {said[:MAX_MESSAGE]}" if said else words)

    def _scrubbed(self, words: str) -> str:
        key = self._key()
        if len(key) >= 8:
            return words.replace(key, "[key]")
        return re.sub(rf"\b{re.escape(key)}\b", "[key]", words) if key else words


def _message_in(body: Any) -> str:
    while isinstance(body, dict):
        body = body.get("error") or body.get("message")
    return " ".join(body.split()) if isinstance(body, str) else ""


def _provider_words(failure: BaseException) -> str:
    said = _message_in(getattr(failure, "body", None))
    return said or str(failure.__cause__ or "") or str(failure)


def _all_words(failure: BaseException | None) -> str:
    words: list[str] = []
    while failure is not None and len(words) < 20:
        words.append(f"{failure!r} {failure}")
        failure = failure.__cause__ or failure.__context__
    return " ".join(words)


def _error_class(status: int, body: str) -> type[ModelError]:
    if status == 429:
        return RateLimitError
    if status == 413 or (status == 400 and _TOO_LONG.search(body)):
        return TokenLimitError
    return RefusalError if status == 400 and _REFUSED.search(body) else ModelError


def _may_pass(status: int, body: str, headers: Any) -> bool:
    if headers.get("x-should-retry") == "false" or "insufficient_quota" in body:
        return False
    return status in (408, 409, 429) or status >= 500


def _retry_after(headers: Any) -> float | None:
    from email.utils import parsedate_to_datetime

    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(ValueError):
            if math.isfinite(seconds := float(headers.get(name, "")) / per_second):
                return max(seconds, 0)
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(str(headers.get("retry-after")))
        return max(moment.timestamp() - time.time(), 0)
    return None
