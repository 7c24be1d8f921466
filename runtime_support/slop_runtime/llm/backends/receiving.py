"""Gets a response from an SDK's client, blocking or async, whole or as a stream."""

import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from inspect import iscoroutinefunction
from typing import Any

from slop_runtime.base.requests import Request
from slop_runtime.core.run import Run
from slop_runtime.llm import streams
from slop_runtime.llm.backends.assembly import Assembly
from slop_runtime.llm.backends.reasoning import SpokenText

BROKE_OFF = {"code": 502, "message": "the stream ended before the reply did"}


class Receiver:
    def __init__(self, client: Any, request: Request, run: Run) -> None:
        self.is_async = iscoroutinefunction(client.close)
        self._request = request
        self._run = run

    async def whole(self, call: Callable[[], Any]) -> Any:
        return _as_json(await self._do(call))

    async def streamed(self, call: Callable[..., Any], assembly: Assembly) -> Any:
        stream = await self._do(partial(call, stream=True))
        try:
            http = stream.response
            if "json" in http.headers.get("content-type", ""):  # It does not stream.
                await self._do(http.aread if self.is_async else http.read)
                return http.json()
            spoken, size = SpokenText(), 0
            following = partial(anext if self.is_async else next, stream, None)
            while (event := await self._do(following)) is not None:
                piece = assembly.add(_as_json(event))
                if (size := size + len(piece)) > self._run.max_size:
                    self._run.meter.exceed("value_size")
                streams.show(self._request, spoken.add(piece))
        finally:
            # Also on a cancel, so that the provider stops writing, and billing.
            if self.is_async:
                await stream.close()
            else:
                _hang_up(stream.response)
                stream.close()
        ending = {} if assembly.is_whole else {"error": BROKE_OFF}
        return ending | assembly.response

    async def _do(self, call: Callable[[], Any]) -> Any:
        if self.is_async:
            return await call()
        return await self._run.host.invoke(self._request, call)


def _hang_up(response: Any) -> None:
    """A socket stays open after `close` for as long as a thread is reading it."""
    network = response.extensions.get("network_stream")
    # An HTTP/2 connection carries other requests too.
    if network and not response.is_closed and response.http_version == "HTTP/1.1":
        with suppress(OSError):
            network.get_extra_info("socket").shutdown(socket.SHUT_RDWR)


def _as_json(answer: Any) -> Any:
    return answer.to_dict(warnings=False) if hasattr(answer, "to_dict") else None
