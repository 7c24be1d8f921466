"""Follows a run for the person who started it: outputs, logs, progress and the ending."""

import argparse
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from slop_runtime.base.errors import Exited, Interrupted, RunError
from slop_runtime.base.extras import has_compiler
from slop_runtime.base.result import Event, Result
from slop_runtime.cli import streams
from slop_runtime.cli.command import (
    FAILURE,
    OTHER_STATUS,
    SUCCESS,
    UsageError,
    report_failure,
)
from slop_runtime.cli.progress import Progress, one_line, open_progress
from slop_runtime.cli.summary import (
    result_json,
    shown,
    spending_lines,
    status_line,
)
from slop_runtime.core.approvals import resume_command
from slop_runtime.core.run import log_line
from slop_runtime.spec.options import RunOptions
from slop_runtime.values.json_text import dumps


class Reporter:
    """`has_agents` is False when the program is known to be a script."""

    def __init__(
        self,
        args: argparse.Namespace,
        has_agents: bool = True,
        prints_outputs: bool = True,
    ) -> None:
        self._args = args
        self._prints_outputs = prints_outputs and not args.json
        self._shows_agents = has_agents and not args.quiet
        self._only_prints = not has_agents and not args.journal
        self._printed = 0
        self._logged: set[str] = set()
        self._dry_calls: list[str] | None = [] if getattr(args, "dry", False) else None
        self._lost: streams.OutputLost | None = None
        self._progress = Progress()

    def report(
        self,
        start: Callable[[RunOptions], Result],
        explain: Callable[[RunError], None] | None = None,
    ) -> int:
        """Call `start` with the options that reporting needs. Gives the exit code.

        `explain` may add to the report of a failure.
        """
        try:
            result = self.follow(start)
        except UsageError:
            raise
        except RunError as error:
            self.failed(error)
            if explain is not None:
                explain(error)
            return FAILURE
        self._ended(result)
        return SUCCESS if result.status in ("completed", "converged") else OTHER_STATUS

    def follow(self, start: Callable[[RunOptions], Result]) -> Result:
        args = self._args
        options: RunOptions = {}
        if args.json or self._only_prints:
            options["keep_outputs"] = args.json
        # A listener costs a trace record for each request.
        is_dry = self._dry_calls is not None
        if self._prints_outputs or self._shows_agents or args.debug or is_dry:
            options["on_event"] = self._on_event
        try:
            with streams.stdout_reserved(args.json), stopped_by_sigterm():
                if self._shows_agents:
                    self._progress = open_progress(lines_only=args.debug)
                try:
                    result = start(options)
                finally:
                    self._progress.close()
                    self._progress = Progress()
        except Interrupted as interrupted:
            result = interrupted.result
        except Exited as exited:
            raise exited.error from exited
        except SystemExit as request:  # While its files were loading.
            raise Exited(request.code).error from request
        if self._lost is not None:
            raise self._lost
        return result

    def failed(self, error: RunError, **more: Any) -> int:
        so_far = error.result
        self._catch_up(so_far)
        report_failure(error, self._args, **self._json(so_far), **more)
        return FAILURE

    def _json(self, result: Result) -> dict[str, Any]:
        calls = {} if self._dry_calls is None else {"calls": self._dry_calls}
        return {**result_json(result), **calls}

    def _ended(self, result: Result) -> None:
        self._catch_up(result)
        if self._args.json:
            return streams.write_json(self._json(result))
        if not self._printed and result.value is not None:
            self._print(result.value)
        spending = [] if self._args.quiet else spending_lines(result)
        if spending and self._dry_calls is not None:
            spending[0] += " (a dry run: none was made)"
        summary = "\n".join([status_line(result), *spending])
        if spending and result.agents:  # How its agents ended is a flow's result.
            streams.write(summary + "\n")
            if result.status != "converged" and not sys.stdout.isatty():
                streams.tell(status_line(result))
        elif spending or result.status not in ("completed", "converged"):
            streams.tell(summary)
        if result.status in ("paused", "cancelled") and not self._args.temporal:
            self._say_how_to_go_on(result)

    def _say_how_to_go_on(self, result: Result) -> None:
        journal, pause = self._args.journal, result.pause
        if journal and pause and pause.schema:
            streams.tell(f"The answer must fit {dumps(pause.schema)}")
        if journal and not has_compiler():
            answer = f", answer=VALUE, pause={pause.id!r}" if pause else ""
            streams.tell(f"To go on, call the module's resume({journal!r}{answer})")
        elif journal:
            streams.tell(f"To go on: {resume_command([journal], pause)}")
        elif result.status == "paused":
            streams.tell("Only a run started with --journal FILE can be resumed.")

    def _catch_up(self, result: Result) -> None:
        """Show what did not come as an event, as when the run was on another machine."""
        if self._prints_outputs:
            for output in result.outputs[self._printed :]:
                self._print(output)
            for warning in result.warnings:
                if warning not in self._logged:
                    streams.tell(log_line("warning", warning))

    def _on_event(self, event: Event) -> None:
        if event.kind == "emit" and self._prints_outputs:
            self._print(event.value)
        elif event.kind == "log":
            self._log(event.value["level"], event.value["message"])
        elif event.kind == "agent" and self._shows_agents:
            self._progress.agent(event.value)
        elif event.kind == "request" and self._args.debug:
            self._progress.line(f"[request] {one_line(dumps(event.value), 2000)}")

    def _log(self, level: str, message: str) -> None:
        if level == "warning":
            self._logged.add(message)
        if level != "dry" or self._dry_calls is None:
            self._progress.line(log_line(level, message))
        elif self._args.json:
            self._dry_calls.append(message)
        else:
            self._write_line(log_line(level, message))

    def _print(self, output: Any) -> None:
        self._printed += 1
        self._write_line(shown(output))

    def _write_line(self, line: str) -> None:
        try:
            with self._progress.set_aside():
                streams.write(line + "\n")
        except streams.OutputLost as lost:
            self._lost = lost
            raise


@contextmanager
def stopped_by_sigterm() -> Iterator[None]:
    """End as for Ctrl-C, so that the journal is closed and child processes stop."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        with suppress(TypeError):  # A handler that was not set from Python is None.
            signal.signal(signal.SIGTERM, previous)
