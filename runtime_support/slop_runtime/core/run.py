"""The state of one run, and the `rt` that generated code talks to."""

from __future__ import annotations

import os
import sys
from collections.abc import (
    Awaitable,
    Callable,
    Iterable,
    Iterator,
    Mapping,
    MutableMapping,
    Sequence,
)
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast, overload

from slop_runtime.base import parts
from slop_runtime.base.context import active_run
from slop_runtime.base.errors import InputError, LimitExceeded, RunError, ScriptError
from slop_runtime.base.limits import Limits
from slop_runtime.base.positions import Position, SourceMap
from slop_runtime.base.requests import SERVICE_KINDS, Request
from slop_runtime.base.result import Event, Result
from slop_runtime.core import loops
from slop_runtime.core.host import Host
from slop_runtime.core.meter import Depth, Meter
from slop_runtime.core.proxies import Globals, ServiceDirectory
from slop_runtime.core.scheduler import Scheduler
from slop_runtime.spec.options import RunOptions
from slop_runtime.spec.versions import RULES
from slop_runtime.values.failures import as_error
from slop_runtime.values.iteration import snapshot
from slop_runtime.values.kinds import CONTAINERS
from slop_runtime.values.plain import export
from slop_runtime.values.sizes import measure

if TYPE_CHECKING:
    from random import Random

T = TypeVar("T")
Record = TypeVar("Record", bound=Mapping[str, object])
Text = TypeVar("Text", bound=str)
DEFAULT_LIMITS = Limits()
WORTH_PREPAYING = 32
OUTPUT_OVERHEAD = 256


class Stop(BaseException):
    """Unwinds the program for `stop`, through every `catch`."""

    def __init__(self, rollback: bool) -> None:
        self.rollback = rollback


class Recorder:
    """A journal, as the run sees it. This one keeps nothing."""

    def observe(self, name: str, read: Callable[[], Any]) -> Any:
        return read()

    def checkpoint(self, name: str, value: Any) -> None:
        """Mark a place in the journal."""

    def is_new_log(self) -> bool:
        """Count a line that the program logs. False if it was shown before a resume."""
        return True


class Run:
    services = ServiceDirectory()
    contract: int
    """The runtime contract that the program's module states."""
    scheduler: Scheduler
    rules = RULES
    """A recorded run keeps those that it began with."""
    recorder: Recorder | None = None
    stores_decimals = False
    """Whether a `Decimal` in the host's store is one to the program too."""
    declared: parts.Declarations | None = None
    undoable: list[tuple[Request, Any]] | None = None
    """Finished calls and their answers; kept only if the program can roll back."""
    left_waiting: Sequence[Request] = ()
    """The pauses that had no answer when the run ended, oldest first."""
    output_room: int | None = None
    """If set, `result.outputs` is given up once it would take more bytes than this."""

    def __init__(self, options: RunOptions, source_map: SourceMap) -> None:
        self.options = options
        self.source_map = source_map
        self.limits = limits = options.get("limits") or DEFAULT_LIMITS
        self.result = Result(run_id=os.urandom(12).hex())
        self.meter = Meter(limits, self.result.usage, options.get("cancel"))
        self.fuel = self.meter.fuel
        self.cut_loops: set[object] = set()
        """`next(rt.fuel)` charges one iteration."""
        self.prepaid = self.meter.prepay_whole
        self.max_size = sys.maxsize if limits.value_size is None else limits.value_size
        self.on_event = options.get("on_event")
        self.keeps_outputs = options.get("keep_outputs") is not False
        self.on_end: list[Callable[[RunError | None], None]] = []
        """Told when the result is complete, with the error that the run ends in."""
        self.draining: dict[int, Any] = {}
        """What `pop` remembers of large sets."""
        self.host = Host(self)

    # Guards

    # A type checker learns the type of records and of text. Other content could be that of
    # a mixed literal, which it takes for `object`.
    @overload
    def bounded(
        self, items: Iterable[dict[str, Any]], limit: Any = ..., timeout: Any = ...
    ) -> Iterator[Any]: ...
    @overload
    def bounded(
        self, items: Iterable[Record], limit: Any = ..., timeout: Any = ...
    ) -> Iterator[Record]: ...
    @overload
    def bounded(
        self, items: Iterable[Text], limit: Any = ..., timeout: Any = ...
    ) -> Iterator[Text]: ...
    @overload
    def bounded(
        self, items: object, limit: Any = ..., timeout: Any = ...
    ) -> Iterator[Any]: ...
    def bounded(
        self, items: Any, limit: Any = loops.ABSENT, timeout: Any = loops.ABSENT
    ) -> Iterator[Any]:
        """The items as they are now, each charged to the iteration limit.

        They end after `limit` rounds or `timeout` seconds.
        """
        if limit is not loops.ABSENT or timeout is not loops.ABSENT:
            return compress(loops.cut_short(self, items, limit, timeout), self.fuel)
        if type(items) is list:
            return compress(items.copy(), self.fuel)
        return compress(items if type(items) is range else snapshot(items), self.fuel)

    def counted(self, items: Any) -> Iterator[Any]:
        """As `bounded`, but charged in one go: for a loop with no guard inside it."""
        if type(items) is list:
            items = items.copy()
        elif type(items) is not range:
            items = snapshot(items)
        try:
            if len(items) >= WORTH_PREPAYING:
                return self.meter.prepay(items)
        except OverflowError:  # A range too long to have a length.
            pass
        return compress(items, self.fuel)

    limited = bounded
    """Its name in contract 1, for a loop with modifiers."""

    def charged(self, results: list[T]) -> list[T]:
        """Charge the second stage of a pipeline that was fused into one comprehension."""
        self.meter.charge(results)
        return results

    def rounds(self, **modifiers: Any) -> loops.Pace:
        """The `limit`, `timeout` and `rate` of a `while` loop."""
        return loops.Pace(self, **modifiers)

    def paced(self, items: Any, **modifiers: Any) -> loops.Paced[Any]:
        """As `bounded`, at no more than `rate` rounds a second."""
        return loops.Paced(self, items, **modifiers)

    async def parallel(
        self,
        body: Callable[[Any], Awaitable[Any]],
        items: Any,
        *,
        workers: Any,
        **modifiers: Any,
    ) -> Any:
        """Run `body` for each item, `workers` at a time. Gives the `Exit` of a `return`."""
        from slop_runtime.core.parallel import ParallelLoop

        return await ParallelLoop(self, body, workers).run(
            self.paced(items, **modifiers)
        )

    @cached_property
    def depth(self) -> Depth:
        """What the outermost call of a recursive function is given."""
        return self.meter.top_level()

    def too_large(self) -> NoReturn:
        self.meter.exceed("value_size")

    # Statements

    def emit(self, *values: Any) -> None:
        branch = self.scheduler.current
        check = branch.script.check
        for value in values:
            output = export(value, self.max_size, printable=True)
            branch.emit(output if check is None else check(output))

    def stop(self, *, rollback: bool = False) -> NoReturn:
        raise Stop(rollback)

    @overload
    async def pause(
        self, reason: Any = None, *, schema: type[T], yes_or_no: bool = False
    ) -> T: ...

    @overload
    async def pause(
        self, reason: Any = None, *, schema: Any = None, yes_or_no: bool = False
    ) -> Any: ...

    async def pause(
        self, reason: Any = None, *, schema: Any = None, yes_or_no: bool = False
    ) -> Any:
        """`yes_or_no` says that the program only tests the answer for truth."""
        return await parts.approvals.ask(self, reason, schema, yes_or_no)

    async def sleep(self, seconds: float) -> None:
        await Request("sleep", (seconds,), kind="sleep")

    def checkpoint(self, name: str, value: Any = None) -> None:
        if self.recorder is not None:
            self.recorder.checkpoint(name, export(value, self.max_size, printable=True))

    # What the program can reach

    def service(self, name: str, protocol: Callable[..., T]) -> T:
        """A declared service. Each answer fits the result of its method in `protocol`."""
        return cast(T, self._declarations(name).service(name, protocol))

    def function(self, name: str, protocol: Callable[..., T]) -> T:
        """A declared global function. Its `protocol` has the method `__call__`."""
        return cast(T, self._declarations(name).function(name, protocol))

    @overload
    def value(self, name: str, kind: type[T]) -> T: ...
    @overload
    def value(self, name: str, kind: object) -> Any: ...
    def value(self, name: str, kind: object) -> Any:
        """A declared global."""
        return self._declarations(name).value(name)

    def _declarations(self, name: str) -> parts.Declarations:
        if self.declared is None or name not in self.declared.names:
            raise InputError(
                f"`{name}` is not in the `declared` of the module's Program"
            )
        return self.declared

    @cached_property
    def globals(self) -> Globals:
        return Globals(self)

    def has_globals(self, *names: str) -> bool:
        return all(name in self.globals for name in names)

    @cached_property
    def call(self) -> Callable[..., Awaitable[Any]]:
        from slop_runtime.values.calls import await_call

        return await_call

    @cached_property
    def call_method(self) -> Callable[..., Awaitable[Any]]:
        from slop_runtime.values.calls import await_method

        return await_method

    @cached_property
    def llm(self) -> parts.ModelCalls:
        return parts.ModelCalls(self)

    @cached_property
    def models(self) -> parts.Models:
        return parts.Models(self)

    @cached_property
    def tools(self) -> parts.Tools:
        return parts.Tools(self)

    @cached_property
    def store(self) -> MutableMapping[str, Any]:
        given = self.options.get("store")
        return {} if given is None else given

    @cached_property
    def random(self) -> Random:
        from random import Random

        return Random(self.observe("seed", lambda: os.urandom(16).hex()))

    def observe(self, name: str, read: Callable[[], T]) -> T:
        """Touch the world outside: clock, entropy, memory. A replay skips `read`.

        It must give a plain value.
        """
        seen: T = self.recorder.observe(name, read) if self.recorder else read()
        return seen

    # For the rest of the runtime

    @property
    def id(self) -> str:
        return self.result.run_id

    def publish(self, output: Any) -> None:
        if self.keeps_outputs:
            self.result.outputs.append(output)
        if self.on_event is not None:
            self.on_event(Event("emit", output))
        if self.output_room is not None:
            self.output_room -= OUTPUT_OVERHEAD + _size_of(output)
            if self.output_room < 0:
                self._stop_keeping_outputs()

    def keep_value(self, result: Result, value: Any) -> None:
        """Few scripts mean their last expression as a result, so it cannot fail one."""
        try:
            result.value = export(value, self.max_size, printable=True)
        except (ScriptError, LimitExceeded, MemoryError) as problem:
            self.warn(f"the result has no value: {as_error(problem).message}")

    def _stop_keeping_outputs(self) -> None:
        self.keeps_outputs, self.output_room = False, None
        self.result.outputs.clear()
        self.warn(
            "the outputs are streamed and may never end, so the result holds none;"
            " keep_outputs=True keeps them"
        )

    def log(self, level: str, message: str) -> None:
        """Tell the host's `on_event`, or else standard error."""
        by_program = active_run(None) is self
        if by_program and self.recorder and not self.recorder.is_new_log():
            return
        self.tell(level, message)

    def tell(self, level: str, message: str) -> None:
        """As `log`, for a line that a resume will not come to again."""
        if self.on_event is not None:
            self.on_event(Event("log", {"level": level, "message": message}))
        else:
            print(log_line(level, message), file=sys.stderr)

    def warn(self, message: str) -> None:
        """Report something that the host should know, once."""
        if message not in self.result.warnings:
            self.result.warnings.append(message)
            self.log("warning", message)

    def remember_for_undo(self, request: Request, answer: Any) -> None:
        if self.undoable is not None and request.kind in SERVICE_KINDS:
            self.undoable.append((request.target, export(answer, sys.maxsize)))

    def position_of(self, request: Request) -> Position | None:
        # With no scheduler, the program is running somewhere else.
        if request.position is not None or not hasattr(self, "scheduler"):
            return request.position
        branch = self.scheduler.waiting.get(request.id)
        if branch is not None:
            return self.source_map.of_coroutine(branch.body)
        # A direct call runs on the program's own stack.
        return self.source_map.of_caller(sys._getframe()) if self.host.direct else None


def _size_of(output: Any) -> int:
    if type(output) in CONTAINERS:
        return measure(output, sys.maxsize)
    return len(output) if type(output) is str else 0


def log_line(level: str, message: str) -> str:
    return message if level == "print" else f"[{level}] {message}"
