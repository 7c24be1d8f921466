"""A generator as the model: it yields text, and may end with an `LLMReply`."""

import asyncio
from collections.abc import AsyncGenerator, Generator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from slop_runtime.base.errors import ModelError
from slop_runtime.base.requests import CURRENT_REQUEST, Request
from slop_runtime.core.run import Run
from slop_runtime.llm import streams
from slop_runtime.llm.messages import LLMReply

_END = object()


async def drain(
    source: AsyncGenerator[Any, None] | Generator[Any, None, None],
    shows: bool,
    request: Request,
    run: Run,
) -> LLMReply:
    await run.host.need_loop()
    CURRENT_REQUEST.set(request)  # The task is this request's own.
    pieces: list[str] = []
    ending, size = LLMReply(), 0
    try:
        while (piece := await _next(source, request, run)) is not _END:
            if isinstance(piece, LLMReply):
                ending = piece
                continue
            if not isinstance(piece, str):
                raise ModelError("the model function must yield text or an LLMReply")
            if (size := size + len(piece)) > run.max_size:
                run.meter.exceed("value_size")
            pieces.append(piece)
            if shows:
                streams.show(request, piece)
    finally:
        if isinstance(source, AsyncGenerator):
            await source.aclose()
        else:
            with suppress(ValueError):  # It is still running, in its thread.
                source.close()
    return replace(ending, text=ending.text or "".join(pieces))


async def _next(source: Any, request: Request, run: Run) -> Any:
    if not isinstance(source, AsyncGenerator):
        return await run.host.invoke(request, next, source, _END)
    await asyncio.sleep(
        0
    )  # One that never waits must not shut out readers and cancels.
    return await anext(source, _END)
