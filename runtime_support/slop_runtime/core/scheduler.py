"""Steps a program's coroutines. It does no I/O and reads no clock.

Given the same answers in the same order, it makes the same requests.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Coroutine, Generator, Iterator
from types import coroutine
from typing import TYPE_CHECKING, Any

from slop_runtime.base import reserve
from slop_runtime.base.context import ACTIVE_RUN
from slop_runtime.base.errors import AnswerError, RunError
from slop_runtime.base.requests import Request
from slop_runtime.base.result import Result

if TYPE_CHECKING:
    from slop_runtime.core.run import Run


class Script:
    """What the program, or one call of an agent that it runs, has to itself."""

    def __init__(self, result: Result, caller: Script | None = None) -> None:
        self.result = result
        self.caller = caller
        self.check: Callable[[Any], Any] | None = None
        """Holds what it emits to its `===OUTPUT===`."""
        self.model: dict[str, Any] = {}
        """The model and settings that its `models.use` chose."""


class Branch:
    """One line of execution: the program, a round of a parallel loop, or an agent."""

    agent: str | None = None

    def __init__(
        self,
        path: str,
        body: Coroutine[Any, Any, Any],
        script: Script,
        emit: Callable[[Any], None],
        on_end: Callable[[Branch], None] | None = None,
        depth: Iterator[Any] | None = None,
    ) -> None:
        self.path = path
        self.body = body
        self.emit = emit
        self.on_end = on_end
        self.depth = depth
        self.script = script
        self.count = 0
        self.request: Request | None = None
        self.parked = False
        self.done = False
        self.value: Any = None
        self.error: BaseException | None = None

    def made(self, request: Request, since: int) -> bool:
        """Whether it, or a branch below it, made the request from its step `since` on."""
        step = request.id.removeprefix(self.path).partition(".")[0]
        return request.id.startswith(self.path) and int(step) >= since


@coroutine
def park() -> Generator[None, Any, Any]:
    """Suspend the current branch until `Scheduler.wake` gives it a value."""
    return (yield None)


class Scheduler:
    """A driver calls `advance`, performs what is `unsent`, and calls `deliver`."""

    def __init__(self, run: Run, body: Coroutine[Any, Any, Any]) -> None:
        self._run = run
        self.root = self.current = Branch("", body, Script(run.result), run.publish)
        self.waiting: dict[str, Branch] = {}
        """The branch behind each unanswered request, by the request's id."""
        self.unsent: deque[Request] = deque()
        self.abandoned: list[Request] = []
        """Requests of cancelled branches, for the driver to cancel in turn."""
        self._ready: deque[tuple[Branch, Any, BaseException | None]] = deque()
        self._ready.append((self.root, None, None))

    def spawn(
        self,
        body: Coroutine[Any, Any, Any],
        on_end: Callable[[Branch], None],
        emit: Callable[[Any], None] | None = None,
    ) -> Branch:
        """Start a child of the current branch, which must cancel it if it ends first."""
        parent = self.current
        parent.count += 1
        path = f"{parent.path}{parent.count}."
        child = Branch(
            path, body, parent.script, emit or parent.emit, on_end, parent.depth
        )
        self._ready.append((child, None, None))
        return child

    def wake(self, branch: Branch, value: Any = None) -> None:
        """Let a parked branch go on. Waking any other branch does nothing."""
        if branch.parked:
            branch.parked = False
            self._ready.append((branch, value, None))

    def cancel(self, branch: Branch) -> None:
        """End a branch where it stands, without calling its `on_end`."""
        if branch.done:
            return
        branch.done = True
        if branch.request is not None:
            del self.waiting[branch.request.id]
            self.abandoned.append(branch.request)
            branch.request = None
        branch.body.close()

    def deliver(
        self, request: Request, value: Any, error: BaseException | None = None
    ) -> None:
        """Hand over an answer. Call `advance` before delivering the next one."""
        branch = self.waiting.pop(request.id, None)
        if branch is not None:
            branch.request = None
            self._ready.append((branch, value, error))
            if isinstance(error, AnswerError):  # The call itself did not fail.
                self._run.remember_for_undo(request, None)
            elif isinstance(error, RunError):
                error.request_ids = (request.id,)
            elif error is None and self._run.undoable is not None:
                self._run.remember_for_undo(request, value)

    def pending(self) -> list[Request]:
        """The unanswered requests, oldest first, timers left out."""
        requests = (branch.request for branch in self.waiting.values())
        return [request for request in requests if request and request.kind != "timer"]

    def advance(self) -> None:
        """Run until every branch waits or the program has ended."""
        token = ACTIVE_RUN.set(self._run)
        try:
            while self._ready and not self.root.done:
                branch, value, error = self._ready.popleft()
                if not branch.done:
                    self._step(branch, value, error)
        finally:
            ACTIVE_RUN.reset(token)

    def _step(self, branch: Branch, value: Any, error: BaseException | None) -> None:
        self.current = branch
        try:
            body = branch.body
            request = body.send(value) if error is None else body.throw(error)
        except StopIteration as end:
            branch.value = end.value
        except MemoryError:  # No other branch may go on.
            reserve.release()
            raise
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as failure:
            branch.error = failure
        else:
            if request is None:
                branch.parked = True
                return
            branch.count += 1
            request.id = f"{branch.path}{branch.count}"
            request.run = self._run
            branch.request = request
            self.waiting[request.id] = branch
            if self._run.host.watched:
                request.position = self._run.position_of(request)
            if request.kind == "timer":  # It must not queue behind capped requests.
                self.unsent.appendleft(request)
            else:
                self.unsent.append(request)
            return
        branch.done = True
        if branch.on_end is not None:
            branch.on_end(branch)
