"""What the backends on official SDKs share: keys, clients and one exchange."""

import asyncio
import os
import re
from abc import abstractmethod
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from ipaddress import ip_address
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

from slop_runtime.base.errors import ModelError, RunError
from slop_runtime.base.requests import Request
from slop_runtime.core.run import Run
from slop_runtime.llm.backends import failures
from slop_runtime.llm.backends.base import Backend, Billed, Transient
from slop_runtime.llm.backends.choices import Choices, Refusals
from slop_runtime.llm.backends.failures import Failure
from slop_runtime.llm.backends.reasoning import without_thoughts
from slop_runtime.llm.backends.receiving import Receiver
from slop_runtime.llm.backends.tool_forms import Renamed
from slop_runtime.llm.backends.wire import BadCount, Wire
from slop_runtime.llm.messages import LLMReply, LLMRequest
from slop_runtime.spec.backends import BACKENDS

NO_KEY = "none"
"""The SDKs insist on a key, and local servers take any."""
MAX_MESSAGE = 1000

_CLIENTS_KEYS = ("api_key", "auth_token", "access_token", "_azure_ad_token")
_PRIVATE_NAMES = (".localhost", ".local", ".internal", ".lan", ".svc")
_CLOSED_MODEL = re.compile(r"(^|[/.])(claude-|gemini-|grok-|(chat)?gpt-\d|o\d(-|$))")


def http_client(sdk: ModuleType) -> Any:
    kind = sdk.DefaultAsyncHttpxClient
    library = kind.__base__.__module__.partition(".")[0]  # httpx2, or earlier httpx.
    # Following a redirect would hand the key to another host.
    return kind(verify=_certificates(library), follow_redirects=False)


@cache
def _certificates(library: str) -> Any:
    """Loading them takes tens of milliseconds, so all clients share them."""
    return import_module(library).create_ssl_context()


class SdkBackend(Backend):
    """With no `api_key`, the provider's own variable is read, and no other.

    A `client` of the host's own, blocking or async, takes the place of address and key.
    """

    native_tools = True
    provider: str
    """The name of its row in the table of backends."""

    def __init__(
        self,
        *,
        model: str | None = None,
        base_url: str | None = None,
        api_key: str | None = None,
        client: Any = None,
    ) -> None:
        super().__init__(model)
        self.row = BACKENDS[self.provider]
        self.given_client = client
        if client is not None:
            keys = (getattr(client, name, None) for name in _CLIENTS_KEYS)
            api_key = next((key for key in keys if key and type(key) is str), "")
            base_url = str(client.base_url)
        self._base_url = base_url
        self._api_key = api_key
        self._clients: WeakKeyDictionary[Run, asyncio.Future[Any]] = WeakKeyDictionary()
        self._refusals: Refusals = {}

    def __repr__(self) -> str:
        return f"{type(self).__name__}(model={self.model!r})"

    @property
    def base_url(self) -> str | None:
        return self._base_url or os.environ.get(self.row.url_variable) or None

    @property
    def url(self) -> str:
        return self.base_url or self.row.default_url

    @property
    def host(self) -> str:
        with suppress(ValueError):
            return urlsplit(self.url).hostname or ""
        return ""

    @property
    def is_self_hosted(self) -> bool:
        with suppress(ValueError):
            return not ip_address(self.host).is_global
        return "." not in self.host or self.host.endswith(_PRIVATE_NAMES)

    def has_list_price(self, model: str) -> bool:
        """A model that nobody can download is behind a gateway, and is paid for."""
        return not self.is_self_hosted or bool(_CLOSED_MODEL.search(model))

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
    def wire(self, ask: LLMRequest, strict: bool, choices: Choices) -> Wire:
        """The request, in the format that this server takes."""

    def headers(self) -> dict[str, Any]:
        return {}

    async def reply(
        self, ask: LLMRequest, request: Request, run: Run, strict: bool
    ) -> LLMReply:
        client = await self._client(request, run)
        renamed = Renamed(ask)
        choices = Choices(self._refusals, (self.url, ask.model, ask.thinking))
        wire = self.wire(renamed.ask, strict, choices)
        try:
            response = await self._send(client, wire, request, run)
        except RunError:
            raise
        except Exception as failure:
            error = self._error_for(failure, choices)
        else:
            for loss in choices.losses:
                run.warn(f"the model `{ask.model}` {loss}")
            return renamed.restored(self._read(wire, response))
        # Raised here, so that it holds no context but the cause that was checked for keys.
        raise error

    async def _client(self, request: Request, run: Run) -> Any:
        await run.host.need_loop()
        if run not in self._clients:
            opening = asyncio.ensure_future(run.host.invoke(request, self._open))
            self._clients[run] = opening

            async def close() -> None:
                del self._clients[run]
                if not opening.cancel() and not opening.exception():
                    if self.given_client is None:
                        await opening.result().close()

            run.host.on_close.append(close)
        return await asyncio.shield(self._clients[run])

    def _open(self) -> Any:
        if self.given_client is None:
            return self.connect(self._key() or NO_KEY)
        # Its own retries would pass our limits unseen.
        return self.given_client.with_options(max_retries=0)

    async def _send(self, client: Any, wire: Wire, request: Request, run: Run) -> Any:
        receiver, headers = Receiver(client, request, run), self.headers()
        if self.given_client is not None and receiver.is_async and run.host.owns_loop:
            # A connection kept for the next run would belong to a closed loop.
            headers["Connection"] = "close"
        call = partial(wire.call(client), extra_headers=headers)
        if not wire.streams:
            return await receiver.whole(call)
        assembly = wire.assembly()
        try:
            return await receiver.streamed(call, assembly)
        except Exception as failure:
            if not (error := failures.in_mid_stream(failure)):
                raise
        return assembly.response | {"error": error}

    def _read(self, wire: Wire, response: Any) -> LLMReply:
        usage, words = (
            LLMReply(),
            f"the answer from {self.row.title} is not a model's reply",
        )
        try:
            usage = wire.usage(response)
            if isinstance(model := response.get("model"), str):
                # llama.cpp answers to any name, and gives its file's in return.
                cost = 0.0 if model.endswith(".gguf") else usage.cost
                usage = replace(usage, model=model, cost=cost)
            failure = wire.failure(response)
            if failure is None:
                return without_thoughts(wire.read(response, usage))
            error = self._sorted(failure, wire.choices)
        except BadCount as bad:
            error = ModelError(f"{words}: {bad}")
        except (AttributeError, LookupError, TypeError, ValueError):
            error = ModelError(words)
        raise Billed(error, usage)

    def _error_for(self, raised: Exception, choices: Choices) -> Exception:
        """The error for an SDK's exception, inside `Transient` if it may pass."""
        names = tuple(kind.__name__ for kind in type(raised).__mro__)
        status, body = getattr(raised, "status_code", None), getattr(
            raised, "body", None
        )
        if status is None:
            passes = "APIConnectionError" in names
            verb = "could not be reached" if passes else "failed"
            said = self._scrubbed(str(raised.__cause__ or "") or str(raised))
            error = ModelError(f"{self.row.title} {verb}: {said[:MAX_MESSAGE]}")
            outcome: Exception = Transient(error) if passes else error
        else:
            headers = getattr(raised, "response").headers  # noqa: B009
            outcome = self._sorted(
                Failure(status, body or str(raised), headers), choices
            )
        seen: Any = outcome.error if isinstance(outcome, Transient) else outcome
        seen.aliases = names[:-1]
        if self._scrubbed(whole := failures.all_words(raised)) == whole:
            seen.__cause__ = raised
        return outcome

    def _sorted(self, failure: Failure, choices: Choices) -> Exception:
        said = self._scrubbed(failures.words_in(failure.body) or str(failure.body))
        status, wait = failure.status, failure.retry_after
        error = failure.kind(
            f"{self.row.title} answered {status or 'with an error'}: {said[:MAX_MESSAGE]}",
            data={"status": status, "retry_after": wait},
        )
        if status and failure.may_be_about_a_part and choices.learn(status, said):
            return Transient(error, 0)
        return Transient(error, wait) if failure.may_pass else error

    def _scrubbed(self, words: str) -> str:
        key = self._key()
        if len(key) >= 8:
            return words.replace(key, "[key]")
        return re.sub(rf"\b{re.escape(key)}\b", "[key]", words) if key else words
