"""Decides which pause of a journal an answer goes to, if to any."""

from typing import Any

from slop_runtime.base.errors import InputError
from slop_runtime.base.requests import Request
from slop_runtime.core import approvals
from slop_runtime.core.host import from_host
from slop_runtime.core.run import Run
from slop_runtime.layers.journal.encoding import decode, encode, same
from slop_runtime.layers.journal.history import History
from slop_runtime.layers.journal.reading import result_of
from slop_runtime.values.kinds import UNSET

_NOT_PAUSED = "the run is not waiting at a pause, so the answer was not used"


class Answer:
    """`value` may be `UNSET`, and `pause` is an id or None for whichever waits."""

    def __init__(self, history: History, value: Any, pause: str | None) -> None:
        self._history, self._pause = history, pause
        self._is_given = value is not UNSET
        self.value = (
            from_host(value, "the answer cannot be used", keep_decimals=True)
            if self._is_given
            else None
        )
        self._wanted = pause and approvals.request_id(pause, history.start["run"])
        self._is_repeat = pause is not None and self._was_answered(pause)

    def _was_answered(self, pause: str) -> bool:
        history, id = self._history, self._wanted or ""
        earlier = history.answers().get(id)
        is_pause = history.requests().get(id, {}).get("kind") == "pause"
        if not is_pause or earlier is None and history.is_finished:
            raise self._refused(approvals.not_waiting(pause))
        if earlier is not None and self._is_given:
            if "error" in earlier:
                raise self._refused(approvals.not_waiting(pause))
            if not same(earlier["value"], encode(self.value)):
                value = decode(earlier["value"])
                raise self._refused(approvals.answered_otherwise(pause, value))
        return earlier is not None

    def _refused(self, error: InputError) -> InputError:
        error.result = result_of(self._history)
        return error

    def pause_among(self, waiting: list[Request], run: Run) -> Request | None:
        if self._is_repeat:
            return None
        pause = next((p for p in waiting if self._wanted in (None, p.id)), None)
        if pause is None and self._pause is not None:
            raise approvals.not_waiting(self._pause)
        if pause is None and self._is_given:
            run.warn(_NOT_PAUSED)
        if pause is None or self._is_given:
            return pause
        takes_none = self._history.is_paused and "schema" not in pause.kwargs
        return pause if takes_none else None
