"""Gives a program its recorded answers, and checks that it asks what it asked before."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from slop_runtime.base.errors import JournalError, RunError
from slop_runtime.base.requests import WAITS, Request
from slop_runtime.core.run import Run
from slop_runtime.drivers import rewording
from slop_runtime.drivers.ending import locate
from slop_runtime.layers.journal.encoding import (
    Record,
    decode_outcome,
    dumps,
    encode_request,
    same,
)
from slop_runtime.layers.journal.history import History
from slop_runtime.values import printing

CHANGED = "E551"
_SHOWN = 80


class FastForward:
    """The scheduler is deterministic, so the order of the answers fixes all the rest."""

    def __init__(
        self,
        run: Run,
        history: History,
        reworded: bool = False,
        on_answer: Callable[[Request, Record], None] | None = None,
    ) -> None:
        self._run = run
        self._may_reword = reworded
        self._on_answer = on_answer
        self._rewordings = history.rewordings
        self._answer_to = history.answers()
        self.reworded: list[Record] = []
        """The requests that only matched thanks to `reworded`."""
        self.recorded = history.requests()
        self._unasked = dict(self.recorded)
        self._asked: dict[str, Request] = {}
        self._answers = deque(history.of_kind("answer"))

    def is_behind(self) -> bool:
        """Whether the recorded run got past the point where the program is."""
        return bool(self._unasked or self._answers)

    def play(self) -> bool:
        """False if the program failed before it had made every recorded request."""
        scheduler = self._run.scheduler
        self._advance()
        while self._answers:
            answer = self._answers.popleft()
            request = self._asked.pop(answer["id"], None)
            if request is None:
                break
            request.usage.add(answer["usage"])
            if self._on_answer is not None:
                self._on_answer(request, answer)
            scheduler.deliver(request, *decode_outcome(answer))
            self._advance()
        if self._unasked:
            if scheduler.root.error is not None:
                return False
            raise self._never_asked(next(iter(self._unasked.values())))
        scheduler.abandoned.clear()
        for id in self._asked.keys() & self.recorded.keys():
            self._asked[id].details["resent"] = True  # A reader may hold half a reply.
        scheduler.unsent.extend(
            r for r in self._asked.values() if r.id in scheduler.waiting
        )
        return True

    def unexpected(self) -> RunError | None:
        """An error for the first waiting request that the recording lacks."""
        for request in self._run.scheduler.pending():
            if request.id not in self.recorded:
                call = _call_text(encode_request(request))
                return self._changed(request, f"the recording has no call {call} here")
        return None

    def _advance(self) -> None:
        scheduler = self._run.scheduler
        self._run.meter.check()
        scheduler.advance()
        while scheduler.unsent:
            request = scheduler.unsent.popleft()
            self._asked[request.id] = request
            if recorded := self._unasked.pop(request.id, None):
                self._compare(recorded, request)

    def _compare(self, recorded: Record, request: Request) -> None:
        now = encode_request(request)
        difference = _difference(recorded, now)
        accepted = self._rewordings.get(request.id, ())
        if not difference or any(not _difference(form, now) for form in accepted):
            return
        # A pause may gain a schema, but not change or lose one.
        is_fixed = request.kind == "pause" and recorded["kwargs"]
        sides = map(rewording.substance, (recorded, now))
        if deeper := difference if is_fixed else _difference(*sides):
            raise self._changed(request, deeper if self._may_reword else difference)
        if not self._may_reword:
            error = self._changed(request, difference)
            error.hint = rewording.HINT
            raise error
        if misfit := rewording.misfit(request, self._answer_to.get(request.id)):
            raise self._changed(request, misfit)
        self.reworded.append(now)

    def _changed(self, request: Request, how: str) -> RunError:
        error = JournalError(
            f"the program no longer matches the journal at request {request.id}: {how}",
            code=CHANGED,
        )
        return locate(error, self._run, self._run.position_of(request))

    def _never_asked(self, recorded: Record) -> RunError:
        if error := self.unexpected():
            return error
        error = JournalError(
            f"the program no longer matches the journal at request {recorded['id']}:"
            f" it does not make the recorded call {_call_text(recorded)},"
            f" which was on line {recorded['line']}",
            code=CHANGED,
        )
        error.line = recorded["line"]
        return error


def _difference(recorded: Record, now: Record) -> str | None:
    if any(recorded[part] != now[part] for part in ("kind", "name", "agent")):
        return f"it calls {_call_text(now)}, but {_call_text(recorded)} was recorded"
    if now["kind"] in WAITS:
        return None
    for where, before, after in differences(_arguments(recorded), _arguments(now)):
        return f"{now['name']} has {after} for {where}, but {before} was recorded"
    return None


def _arguments(request: Record) -> Record:
    numbered = {f"argument {n}": arg for n, arg in enumerate(request["args"], 1)}
    named = {f"`{name}`": arg for name, arg in request["kwargs"].items()}
    if request["kind"] == "llm":
        # Neither changes the reply. Journal 1 also holds a prompt of parts as text.
        named = {
            name: named[name] for name in named if name not in ("`cache`", "`stream`")
        }
        if type(prompt := named.get("`prompt`")) is list:
            named["`prompt`"] = printing.text(prompt)
    return numbered | named


def differences(before: Any, after: Any, where: str = "") -> Iterator[tuple[str, ...]]:
    """The smallest parts in which two encoded values differ: place, old text, new text."""
    if same(before, after):
        return
    if type(before) is type(after) is list:
        before, after = (
            {f"[{n}]": item for n, item in enumerate(side)} for side in (before, after)
        )
    if not type(before) is type(after) is dict:
        yield where, *_around_difference(dumps(before), dumps(after))
        return
    for key in before | after:
        joint = "." if where and not key.startswith("[") else ""
        place = f"{where}{joint}{key}"
        if key not in before:
            yield place, "nothing", _clipped(dumps(after[key]))
        elif key not in after:
            yield place, _clipped(dumps(before[key])), "nothing"
        else:
            yield from differences(before[key], after[key], place)


def _around_difference(*texts: str) -> list[str]:
    pairs = enumerate(zip(*texts))
    first = next((at for at, (a, b) in pairs if a != b), min(map(len, texts)))
    start = max(first - _SHOWN // 2, 0)
    return [("..." if start else "") + _clipped(text[start:]) for text in texts]


def _clipped(text: str) -> str:
    return text if len(text) <= _SHOWN else f"{text[:_SHOWN]}..."


def _call_text(request: Record) -> str:
    named = [f"{name}: {dumps(value)}" for name, value in request["kwargs"].items()]
    arguments = _clipped(", ".join([*map(dumps, request["args"]), *named]))
    by = f" by {request['agent']}" if request["agent"] else ""
    return f"{request['name']}({arguments}){by}"
