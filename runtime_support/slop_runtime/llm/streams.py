"""Shows the host a reply's text as it is written, and takes back what is not used.

A request's `text` events since its last `retract` add up to the text of its reply.
"""

from contextlib import suppress
from typing import Any, Literal

from slop_runtime.base.errors import RunError
from slop_runtime.base.requests import Request
from slop_runtime.base.result import Event
from slop_runtime.llm.messages import as_text

_SHOWN = "streamed"
"""Among a request's details: the pieces that this process has shown."""


def show(request: Request, piece: str) -> None:
    if piece:
        if request.details.pop("resent", False):
            _tell(request, "retract", reason="an earlier attempt was interrupted")
        request.details.setdefault(_SHOWN, []).append(piece)
        _tell(request, "text", text=piece)


def retract(request: Request, reason: str) -> None:
    if request.details.pop(_SHOWN, None):
        _tell(request, "retract", reason=reason)


def complete(request: Request, whole: str) -> None:
    """Show what is missing of the reply: all of it, if the backend cannot stream."""
    shown = "".join(request.details.get(_SHOWN, ()))
    if not whole.startswith(shown):
        retract(request, "that text was no part of the reply")
        shown = ""
    show(request, whole[len(shown) :])


def catch_up(request: Request, answer: Any) -> None:
    """Show the text of an answer that no backend gave: middleware's, or one by hand."""
    if type(answer) is dict and request.name in ("llm.stake", "models.chat"):
        answer = answer.get("text") or answer.get("reply")
    if answer is not None and "reply" not in request.details:
        complete(request, as_text(answer))


def _tell(request: Request, kind: Literal["text", "retract"], **news: str) -> None:
    """As for any event, only a `RunError` from the host's function ends the run."""
    run = request.run
    assert run is not None and run.on_event is not None
    about = {"run": run.id, "id": request.id, "agent": request.agent}
    try:
        run.on_event(Event(kind, {**news, **about}))
    except RunError:
        raise
    except Exception as failure:
        with suppress(Exception):  # The warning goes to the same function.
            run.warn(f"on_event failed on a reply's text: {failure!r}")
