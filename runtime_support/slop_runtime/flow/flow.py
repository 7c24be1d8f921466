"""The `flow` on which a generated function declares its flow, and runs it."""

from __future__ import annotations

import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from slop_runtime.agents import Main, run_agent
from slop_runtime.base.errors import InputError, ScriptError, ServiceError
from slop_runtime.base.requests import Request
from slop_runtime.base.result import Expectation, Result
from slop_runtime.flow.agent import Agent, Part
from slop_runtime.flow.budget import Spending
from slop_runtime.flow.endings import Ending
from slop_runtime.flow.expressions import truthy
from slop_runtime.flow.rounds import Rounds
from slop_runtime.spec.flows import ALL
from slop_runtime.values.plain import export

if TYPE_CHECKING:
    from slop_runtime.core.run import Run


class Flow:
    """With `barrier`, each round waits for the last: the flow could tell if it did not.

    So it does with `asks_human`, so that no call is under way when the flow pauses.
    """

    def __init__(
        self,
        rt: Run,
        name: str,
        parameters: Any,
        *,
        barrier: bool = False,
        asks_human: bool = False,
        parent: Flow | None = None,
    ) -> None:
        branch = rt.scheduler.current
        if not isinstance(parameters, dict):
            raise (ScriptError if branch.script.caller else InputError)(
                'the input of a flow is a map of parameters, such as {"topic": "tides"}'
            )
        self.rt = rt
        self.name = name
        self.parameters: dict[str, Any] = parameters
        self.agents: dict[str, Agent] = {}
        self.committed_count = 0
        self.spending: Spending = Spending(rt, parent.spending if parent else None)
        self.rounds = Rounds(self)
        self.prefix: str = parent.prefix if parent else ""
        """Tells its agents from those of other flows, in progress reports."""
        if parent or branch.script.caller:
            self.prefix += f"{name}/"
        self.is_imported = parent is not None
        self._result = Result() if parent else branch.script.result
        self._emit = self._result.outputs.append if parent else branch.emit
        self.asks_human = asks_human
        self._barrier = barrier or asks_human
        self._condition: Callable[[], Any] = lambda: False
        self._imports: dict[str, Any] = {}
        """The result of each imported flow, by its alias."""
        self._outputs: list[str] = []
        self._ending: Ending | None = None

    # Before the run

    def subflow(self, name: str, **traits: bool) -> Flow:
        return Flow(self.rt, name, {}, parent=self, **traits)

    def budget(
        self, *, rounds: Any = None, tokens: Any = None, time: Any = None
    ) -> None:
        self.spending.limit(rounds, tokens, time)

    def converge(self, condition: Callable[[], Any]) -> None:
        self._condition = condition

    async def include(self, alias: str, function: Part) -> None:
        """Run an imported flow, which then stands in this one as a committed agent."""
        agent = self._enrol(alias)
        self._imports[alias] = None
        if self._ending is not None:
            return
        imported: Flow = await self.start(function, self)
        assert imported._ending is not None
        status, reason = imported._ending
        if status == "converged":
            self._adopt(agent, imported._outputs, imported.result)
        elif status == "escalated":
            self._ending = imported._ending
        else:
            self._ending = Ending(status, f"in the import `{alias}`: {reason}")

    async def include_script(
        self, alias: str, script: Main, input: Any, **contract: Any
    ) -> None:
        """As `include`. `contract` is as for `run_agent`."""
        agent, usage = self._enrol(alias), self.rt.result.usage
        self._imports[alias] = None
        if self._ending is not None:
            return
        before = usage.input_tokens + usage.output_tokens
        ran = await run_agent(self.rt, script, input, **contract)
        self.spending.spend(usage.input_tokens + usage.output_tokens - before)
        outputs = ran["outputs"]
        self._adopt(agent, outputs, outputs[-1] if outputs else ran["value"])

    def _adopt(self, alias: Agent, outputs: list[Any], result: Any) -> None:
        self._imports[alias.name] = result
        alias.commit(outputs if len(outputs) > 1 else result)

    async def run(self, /, **agents: Part) -> None:
        """Run the agents, in the order given, until the flow has a status."""
        for name in agents:
            self._enrol(name)
        try:
            if self._ending is None:
                for alias in self._imports:
                    sender = self.agents[alias]
                    self.rounds.send(sender, ALL, sender.output)
                barrier = self._barrier or self.spending.limits_tokens
                self._ending = await self.rounds.play(agents, barrier)
        finally:
            self._result.rounds = self.rounds.started
        self._result.status, self._result.reason = self._ending

    def start(self, function: Part, argument: Agent | Flow) -> Awaitable[Any]:
        takes_run = function.__code__.co_argcount == 2
        return function(self.rt, argument) if takes_run else function(argument)

    # After it

    async def deliver(self, name: str, arguments: Any) -> None:
        """Hand the result to one of the host's deliverers."""
        rt = self.rt
        if name not in (rt.options.get("deliverers") or {}):
            return rt.warn(
                f"`deliver: {name}` has no handler, so it was skipped;"
                " supply one with --deliverers or deliverers="
            )
        given = export(self.result, rt.max_size), export(arguments, rt.max_size)
        try:
            await Request(name, given, kind="deliver", status=self._result.status)
        except ServiceError as failure:
            error = ServiceError(f"could not deliver: {failure.message}", code="E405")
            raise error from failure.__cause__ or failure

    def expect(self, source: str, outcome: Any) -> None:
        expectation = Expectation(source, truthy(outcome))
        if position := self.rt.source_map.of_caller(sys._getframe()):
            expectation.line, expectation.column = position.line, position.column
        self._result.expectations.append(expectation)

    @property
    def result(self) -> Any:
        """The last output, or else what the agents committed."""
        if self._outputs:
            return self._outputs[-1]
        committed = {
            name: agent.output
            for name, agent in self.agents.items()
            if agent.committed
            and agent.output is not None
            and name not in self._imports
        }
        return committed if len(committed) > 1 else next(iter(committed.values()), None)

    # Names

    @property
    def round(self) -> int:
        return max(self.rounds.started, 1)

    @property
    def tokens_used(self) -> int:
        return self.spending.tokens_used

    @property
    def all_committed(self) -> bool:
        return self.committed_count == len(self.agents)

    def agent(self, name: str) -> Agent:
        # A budget is evaluated before any agent is enrolled.
        return self.agents.get(name) or Agent(self, name, -1)

    def param(self, name: str) -> Any:
        return self.parameters.get(name)

    def lookup(self, name: str, unbound: Any = None) -> Any:
        """A parameter, or else the result of the import with this alias."""
        return self.parameters.get(name, self._imports.get(name, unbound))

    def argument(self, name: str) -> Any:
        """A bare name in a `deliver`: an agent's output, its value, or the result."""
        output = self.agent(name).output
        return self.lookup(name, self.result) if output is None else output

    # For the rest of the runtime

    def has_converged(self) -> bool:
        return truthy(self._condition())

    def publish(self, output: str) -> None:
        self._outputs.append(output)
        self._emit(output)

    def _enrol(self, name: str) -> Agent:
        agent = self.agents[name] = Agent(self, name, len(self.agents))
        self._result.agents[name] = agent.record
        return agent
