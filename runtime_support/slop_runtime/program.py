"""What a generated module offers its host: `run`, `arun`, `astream`, `start`, `resume`."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar, Unpack

from slop_runtime.base import parts, reserve
from slop_runtime.base.errors import InputError, RunError, ScriptError
from slop_runtime.base.limits import Plan
from slop_runtime.base.positions import SourceMap
from slop_runtime.base.result import Output, Result
from slop_runtime.core.run import Run, Stop
from slop_runtime.core.scheduler import Scheduler
from slop_runtime.drivers import blocking
from slop_runtime.drivers.ending import locate
from slop_runtime.layers.install import install_layers
from slop_runtime.spec.model_calls import OWN_SERVICES
from slop_runtime.spec.options import FilePath, RunOptions, check_options
from slop_runtime.spec.versions import CONTRACTS
from slop_runtime.values.failures import as_error
from slop_runtime.values.kinds import UNSET
from slop_runtime.values.plain import to_plain

if TYPE_CHECKING:
    from slop_runtime.base.events import StreamEvent
    from slop_runtime.drivers.stepping import Handle

Input = TypeVar("Input")
Main = Callable[[Run, Any], Awaitable[Any]]

STREAMED_OUTPUT_ROOM = 1 << 17
"""Bytes of outputs that a run keeps, roughly, if it streams them and may never end."""


class Program(Generic[Input, Output]):
    """`main` is the script, or the flows of a file by name.

    `globals` are the names that it reads from its host, besides the services in its plan.
    `declared` has the `Protocol` or the type of each name that `===SERVICES===` declares.
    """

    if not TYPE_CHECKING:

        def __class_getitem__(cls, _: object) -> type:
            return cls  # `Generic` would insist on both arguments.

    def __init__(
        self,
        main: Main | Mapping[str, Main],
        plan: Plan,
        *,
        contract: int,
        input: Any = None,
        output: Any = None,
        rolls_back: bool = False,
        imports_scripts: bool = False,
        stores_decimals: bool = False,
        globals: Iterable[str] = (),
        declared: Mapping[str, Any] | None = None,
        **unknown: Any,
    ) -> None:
        if contract not in CONTRACTS or unknown:
            raise ImportError(
                f"this module needs runtime contract {contract}, and the installed slopc"
                f" has {CONTRACTS[-1]}: upgrade slopc, or compile the module again"
            )
        self.flows = dict(main) if isinstance(main, Mapping) else {}
        self._main = next(iter(main.values())) if isinstance(main, Mapping) else main
        self.plan = plan
        self.namespace: dict[str, Any] = self._main.__globals__
        self.source_map = SourceMap(self.namespace, beside=contract >= 2)
        self._contract = contract
        self._input_schema = input
        self._output_schema = output
        self._rolls_back = rolls_back
        self._stores_decimals = stores_decimals
        self._only_flows = bool(self.flows) and not imports_scripts
        self._declared = declared or {}
        self._host_names = dict.fromkeys(globals, "global or service")
        for call in () if self._only_flows else plan.service_calls:
            service, dot, _ = call.partition(".")
            if dot and service not in OWN_SERVICES:
                self._host_names.setdefault(service, "service")
        for name in self._declared:
            self._host_names.pop(name, None)  # To lack one of these is an error.

    def run(
        self, input: Input | None = None, **options: Unpack[RunOptions]
    ) -> Result[Output]:
        """Run to the end. This also works inside a running event loop."""
        return blocking.drive(self.open(input, options, live=True))

    async def arun(
        self, input: Input | None = None, **options: Unpack[RunOptions]
    ) -> Result[Output]:
        """Run on the caller's event loop. Cancelling the task stops the run."""
        from slop_runtime.drivers import looped

        return await looped.run(self, input, options)

    def astream(
        self,
        input: Input | None = None,
        *,
        resume: FilePath | None = None,
        answer: Any = UNSET,
        pause: str | None = None,
        reworded: bool = False,
        **options: Unpack[RunOptions],
    ) -> AsyncGenerator[StreamEvent[Output], None]:
        """As `arun`, or `aresume`, giving events as they happen. The last has the result."""
        from slop_runtime.drivers import looped, streaming

        if resume is None:
            if answer is not UNSET or pause is not None or reworded:
                raise TypeError("`answer` needs `resume`, the journal of a paused run")
            return streaming.stream(partial(looped.run, self, input), options)
        if input is not None:
            raise TypeError("a resume takes no input: its journal holds that")
        from slop_runtime.drivers.resume import ResumeOrder, aresume

        order = ResumeOrder(resume, answer, pause, reworded)
        return streaming.stream(partial(aresume, self, order), options)

    def start(
        self, input: Input | None = None, **options: Unpack[RunOptions]
    ) -> Handle:
        """Run up to the first request, and leave each answer to the caller."""
        from slop_runtime.drivers.stepping import Handle

        return Handle(self.open(input, options))

    def resume(
        self,
        journal: FilePath,
        /,
        *,
        answer: Any = UNSET,
        pause: str | None = None,
        reworded: bool = False,
        **options: Unpack[RunOptions],
    ) -> Result[Output]:
        """Finish the run in a journal. `answer` goes to the pause whose id is `pause`."""
        from slop_runtime.drivers.resume import ResumeOrder, resume

        return resume(self, ResumeOrder(journal, answer, pause, reworded), options)

    async def aresume(
        self,
        journal: FilePath,
        /,
        *,
        answer: Any = UNSET,
        pause: str | None = None,
        reworded: bool = False,
        **options: Unpack[RunOptions],
    ) -> Result[Output]:
        from slop_runtime.drivers.resume import ResumeOrder, aresume

        return await aresume(
            self, ResumeOrder(journal, answer, pause, reworded), options
        )

    def cli(self) -> NoReturn:
        """What `python agent.py` does."""
        raise SystemExit(parts.run_as_script(self))

    @property
    def is_brief(self) -> bool:
        """Only a flow with no loop: a builtin, or rounds over a long reply, take any time."""
        return self._only_flows and self.plan.iterations == 0

    def missing_from_host(self, run: Run) -> list[str]:
        """Warnings of what would fail the run only after it had paid for other calls."""
        options, supplied = run.options, run.host.service_names
        if supplied.issuperset(self._host_names):
            return []
        pays = self.plan.llm_calls != 0 or self.plan.service_calls
        if not pays or options.get("dry") or options.get("middleware"):
            return []
        tools = (
            tool.partition(".")[0] for tool in options.get("tools") or () if "." in tool
        )
        supplied = supplied.union(options.get("globals") or (), tools)
        return [
            f"the program uses `{name}`, and the host supplies no {what} of that name"
            for name, what in self._host_names.items()
            if name not in supplied
        ]

    def new_run(self, options: RunOptions) -> Run:
        run = Run(options, self.source_map)
        run.contract = self._contract
        run.stores_decimals = self._stores_decimals
        if self._declared:
            run.declared = parts.Declarations(run, self._declared)
        return run

    def open(self, input: Any, options: RunOptions, live: bool = False) -> Run:
        """A run that is ready for a driver. A `live` one is new, and will call the host."""
        check_options(options)
        run = self.new_run(options)
        try:
            reserve.hold()
            if config := options.get("mcp_config"):
                run.host.use_mcp(parts.servers_for(config, run))
            main = self._choose_flow(run)
            given = self._checked_input(run, input)
            if options.get("globals"):
                _ = run.globals  # A bad global fails before any call is paid for.
            if live and run.declared:
                run.declared.require_all(options)
            install_layers(run)
            if options.get("journal"):
                from slop_runtime.layers.journal.recording import start_recording

                start_recording(run, given, self.namespace.get("__file__"))
        except (RunError, MemoryError) as failure:
            error = as_error(failure)
            run.host.close_now()
            run.result.status = "failed"
            locate(error, run, None)
            for tell in run.on_end:
                tell(error)
            raise error from error.__cause__
        if self._may_stream_for_ever(run):
            run.output_room = STREAMED_OUTPUT_ROOM
        if supplied := run.options.get("globals"):
            from slop_runtime.core.builtin_names import warnings_for

            for warning in warnings_for(main, supplied):
                run.warn(warning)
        if self._rolls_back:
            run.undoable = []
        warnings = self.missing_from_host(run) if live else []
        run.scheduler = Scheduler(run, _play(main, run, given, warnings))
        if self._output_schema is not None:
            from slop_runtime.schemas import output_checker

            run.scheduler.root.script.check = output_checker(self._output_schema)
        return run

    def _may_stream_for_ever(self, run: Run) -> bool:
        limits = run.limits
        return (
            run.on_event is not None
            and run.options.get("keep_outputs") is None
            and self.plan.iterations is None
            and None in (limits.iterations, limits.llm_calls, limits.service_calls)
        )

    def _choose_flow(self, run: Run) -> Main:
        name = run.options.get("flow")
        if name in self.flows:
            return self.flows[name]
        if name is None and len(self.flows) <= 1:
            return self._main
        names = ", ".join(self.flows) or "none"
        if name is not None:
            raise InputError(f"there is no flow `{name}` (flows: {names})", code="E410")
        error = InputError(
            f"the file has several flows ({names}): name one with --flow or flow=",
            code="E410",
        )
        second = list(self.flows.values())[1]
        raise locate(error, run, self.source_map.of_function(second))

    def _checked_input(self, run: Run, input: Any) -> Any:
        try:
            given = {} if input is None else input
            if self._input_schema is None:
                return to_plain(given, run.max_size)
            from slop_runtime.schemas.checker import checker_for

            return checker_for(self._input_schema).intake.conform(given, run.max_size)
        except ScriptError as problem:
            error = InputError(f"the input does not fit: {problem.message}")
            raise locate(error, run, self.source_map.of_function(self._main)) from None


async def _play(main: Main, run: Run, input: Any, warnings: list[str]) -> None:
    for warning in warnings:
        run.result.warnings.append(warning)
        run.tell("warning", warning)
    try:
        value = await main(run, input)
    except Stop as stop:
        if stop.rollback:
            from slop_runtime.core.rollback import roll_back

            await roll_back(run)
    else:
        run.keep_value(run.result, value)
