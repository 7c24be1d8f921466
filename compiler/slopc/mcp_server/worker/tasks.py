"""What each tool does in its worker. A report leaves out what was sent on the way."""

from collections.abc import Iterable
from typing import Any

from slop_runtime.base.errors import LimitExceeded
from slop_runtime.base.excerpts import source_lines
from slop_runtime.base.limits import Limits
from slop_runtime.base.result import Event, Result
from slop_runtime.cli.progress import one_line, round_of
from slop_runtime.core.run import log_line
from slop_runtime.values import json_text
from slopc import pipeline, slang
from slopc.mcp_server import wire
from slopc.mcp_server.settings import ModelChoice
from slopc.mcp_server.wire import Message
from slopc.mcp_server.worker import confinement
from slopc.mcp_server.worker.channel import Channel
from slopc.mcp_server.worker.models import backend_for
from slopc.mcp_server.worker.remotes import RemoteServer, RemoteStore
from slopc.source.diagnostics import CompileError, Diagnostic

SCRIPT = "script.slop"
FLOW = "flow.slang"
MOST_DIAGNOSTICS = 50
LOG_SHARE = 10
"""The log may take this fraction (1/n) of the output cap, and is then cut short."""


class Job:
    def __init__(self, details: Message, channel: Channel) -> None:
        self.details = details
        self._channel = channel
        self._imports = confinement.Imports(details["import_dir"])
        self._output_left: int = details["output_characters"]
        self._log_left = self._output_left // LOG_SHARE

    def run_slop(self) -> Message:
        result = self._run(SCRIPT, store=RemoteStore(self._channel))
        asked = result.pause and result.pause.reason
        reason = asked if type(asked) in (dict, list) else result.reason
        extras = {"value": result.value, "reason": reason}
        given = {name: part for name, part in extras.items() if part is not None}
        return {"status": result.status, "outputs": [], **given}

    def run_flow(self) -> Message:
        result = self._run(FLOW, flow=self.details["flow"])
        agents = {
            name: {
                "status": agent.status,
                "committed": agent.committed,
                "output": agent.output,
                "escalatedTo": agent.escalated_to,
                "escalateReason": agent.reason,
            }
            for name, agent in result.agents.items()
        }
        return {
            "status": result.status,
            "reason": result.reason,
            "rounds": result.rounds,
            "tokensUsed": result.usage.tokens,
            "outputs": [],
            "agents": agents,
            "log": "",
        }

    def parse_flow(self) -> Message:
        tree: Message = pipeline.parse_tree(self.details["source"], FLOW)
        return tree

    def check_slop(self) -> Message:
        return self._check(SCRIPT)

    def check_flow(self) -> Message:
        self.parse_flow()  # Only this quotes the source of a syntax error.
        lines = source_lines(self.details["source"].removeprefix("\ufeff"))
        flow = slang.outline("\n".join(lines), FLOW)[0]
        report = self._check(FLOW)
        agents = {
            agent.name: {
                "name": agent.name,
                "awaitsFrom": agent.awaits,
                "stakesTo": agent.sends_to,
                "isReady": not agent.first_awaits,
                "initialAwaitsFrom": agent.first_awaits,
            }
            for agent in flow.agents
        }
        return {
            "agents": agents,
            "initiallyReady": flow.initially_ready,
            "blocked": flow.blocked,
            "deadlocks": flow.deadlocks,
            "diagnostics": [
                {"level": d["severity"], **d} for d in report["diagnostics"]
            ],
            "plan": report["plan"],
            "ok": report["ok"] and not flow.deadlocks,
        }

    def described(self, diagnostics: Iterable[Diagnostic]) -> list[Message]:
        found: list[Message] = [each.as_json() for each in diagnostics]
        if found and self._imports.refusal:
            found[0]["note"] = self._imports.refusal
        return found[:MOST_DIAGNOSTICS]

    def count_output(self, value: Any) -> None:
        self._output_left -= len(json_text.dumps(value)) + len(", ")
        if self._output_left < 0:
            ceiling = self.details["output_characters"]
            what = f"the output is over its limit of {ceiling:,} characters: emit less"
            raise wire.over_cap(what, "--max-output")

    def out_of_memory(self) -> LimitExceeded:
        what = f"the call ran out of its {self.details['memory_mb']:,} MB of memory"
        return wire.over_cap(what, "--max-memory")

    def _analyse(self, filename: str, past_errors: bool = False) -> pipeline.Analysis:
        text, loader = self.details["source"], self._imports
        return pipeline.analyse(text, filename, loader=loader, past_errors=past_errors)

    def _check(self, filename: str) -> Message:
        from slopc.analysis.check import check
        from slopc.analysis.plan import plan

        try:
            analysis = self._analyse(filename, past_errors=True)
        except CompileError as failure:
            found, bounds = failure.diagnostics, None
        else:
            found = check(analysis, describe=self._describe)
            bounds = None if analysis.context.errors else plan(analysis).as_json()
        ok = all(each.severity != "error" for each in found)
        return {"ok": ok, "diagnostics": self.described(found), "plan": bounds}

    def _describe(self, names: Iterable[str]) -> Message:
        known = sorted(set(names).intersection(self.details["servers"]))
        asked = {name: self._channel.ask("describe", name) for name in known}
        return {name: answer.result() for name, answer in asked.items()}

    def _run(self, filename: str, **options: Any) -> Result:
        details = self.details
        llm = backend_for(
            ModelChoice(**details.get("model", {})),
            ModelChoice(**details["operator_model"]),
            self._channel,
            details["can_sample"],
        )
        module = pipeline.import_program(self._analyse(filename), "job")
        result: Result = module.run(
            details["input"],
            llm=llm,
            services={
                name: RemoteServer(self._channel, name) for name in details["servers"]
            },
            limits=Limits(**details["limits"]),
            on_event=self._on_event,
            keep_outputs=False,
            **options,
        )
        return result

    def _on_event(self, event: Event) -> None:
        value = event.value
        if event.kind == "emit":
            self.count_output(value)
            self._channel.send({"emit": value})
        elif event.kind == "log":
            self._log(log_line(value["level"], value["message"]))
        elif event.kind == "agent":
            detail = f": {one_line(value['detail'])}" if value.get("detail") else ""
            self._log(
                f"[round {round_of(value)}] {value['agent']} {value['state']}{detail}"
            )

    def _log(self, line: str) -> None:
        if self._log_left >= 0:
            kept, self._log_left = (
                line[: self._log_left],
                self._log_left - len(line) - 1,
            )
            cut = "... (the log is cut short here)" if self._log_left < 0 else ""
            self._channel.send({"log": kept + cut})
