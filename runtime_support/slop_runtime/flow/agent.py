"""The `me` that each agent's function is given."""

from __future__ import annotations

import sys
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from slop_runtime.base.errors import ScriptError
from slop_runtime.base.result import AgentResult, Event
from slop_runtime.flow import prompts
from slop_runtime.flow.contracts import Contract
from slop_runtime.flow.expressions import dot, is_number, text_of
from slop_runtime.flow.mailbox import Mailbox, Message
from slop_runtime.flow.stakes import Stake
from slop_runtime.flow.variables import Scope, Values, given_scope, read_scope
from slop_runtime.llm.messages import LLMRequest
from slop_runtime.spec.flows import ANY, HUMAN, OUT
from slop_runtime.values.kinds import UNSET
from slop_runtime.values.plain import export

if TYPE_CHECKING:
    from slop_runtime.flow.flow import Flow


Part = Callable[..., Awaitable[Any]]
"""The function of an agent or an imported flow. One with a loop takes the run first."""


class Agent:
    """`commit`, `escalate` and `finish` end the agent: its function returns them."""

    def __init__(self, flow: Flow, name: str, index: int) -> None:
        self.flow = flow
        self.name = name
        self.index = index
        self.record = AgentResult()
        self.mailbox = Mailbox()
        self.pending: Stake | None = None
        self.finished = False
        """It has done all that its author asked of it."""
        self.round = 0
        """The greatest round among its stakes and the messages that it has taken."""
        self._role: str | None = None
        self._model: str | None = None
        self._tools: list[dict[str, Any]] = []
        self._tool_names: tuple[str, ...] = ()
        self._unlisted: list[str] = []
        self._attempts: int | None = None

    # Settings

    def role(self, description: str) -> None:
        self._role = description

    def model(self, name: str) -> None:
        self._model = name

    def retry(self, attempts: int) -> None:
        self._attempts = attempts

    def tools(self, *names: str) -> None:
        self._tool_names = names
        self._unlisted = self.flow.rt.tools.for_a_flow(names)
        if not self._unlisted:
            self._take_tools()

    async def equip(self, stake: Stake) -> None:
        """Give the first stake the tools whose schemas the host has to look up."""
        if self._unlisted:
            await self.flow.rt.tools.look_up(self._unlisted)
            self._unlisted = []
            self._take_tools()
            system = self._system_prompt(stake.contract)
            stake.request = replace(stake.request, system=system, tools=self._tools)

    def _system_prompt(self, contract: Contract | None) -> str:
        tools = [tool["name"] for tool in self._tools]
        flow = self.flow.name
        return prompts.system_prompt(flow, self.name, self._role, contract, tools)

    def _take_tools(self) -> None:
        rt, names = self.flow.rt, self._tool_names
        self._tools = rt.tools.specs(names)
        usable = {tool["name"] for tool in self._tools}
        for name in names:
            if name not in usable:
                rt.warn(
                    f"the tool `{name}` has no handler, so it is not offered to the"
                    " model; supply one with --tools or tools="
                )

    # Operations

    async def stake(
        self,
        task: str,
        /,
        *arguments: Any,
        to: Any = (),
        output: Any = None,
        unchecked: Any = None,
        **named: Any,
    ) -> str:
        """Ask the model to do `task`, and send its reply `to` one address or a list.

        `output` and `unchecked` are the two parts of a `Contract`. The prompt also holds
        the flow's parameters, and the maps that are passed as `variables` and `hidden`.
        """
        flow = self.flow
        if flow.rt.contract == 1:  # Its modules may use those words for arguments.
            scope = self._scope(None, None)
        else:
            scope = self._scope(named.pop("variables", None), named.pop("hidden", None))
        contract = None if output is None else Contract(output, unchecked or {})
        given = [*arguments, *map(prompts.Named._make, named.items())]
        prompt = prompts.task_prompt(task, given, flow.parameters, scope)
        if len(prompt) > flow.rt.max_size:
            flow.rt.too_large()
        recipients = [to] if isinstance(to, str) else list(to)
        is_output = OUT in recipients and not flow.is_imported
        request = LLMRequest(
            [{"role": "user", "content": prompt}],
            self._system_prompt(contract),
            model=self._model,
            schema=contract.json_schema() if contract else None,
            agent=self.name,
            tools=self._tools,
            stream=True if is_output and flow.rt.options.get("stream") else None,
        )
        stake = Stake(self, task, request, contract, recipients, self._attempts)
        await flow.rounds.perform(stake)
        return stake.reply

    async def receive(self, *sources: str, count: Any = UNSET) -> Any:
        """Take one message from each source, or `count` from the only one."""
        each = 1 if count is UNSET else _checked_count(count)
        await self._wait_for(sources, each)
        if len(sources) > 1:
            return {source: self._take(source).value for source in sources}
        messages = [self._take(sources[0]) for _ in range(each)]
        if count is UNSET:
            return messages[0].value
        return _signed(messages) if sources[0] == ANY else [m.value for m in messages]

    async def receive_all(self) -> Any:
        """Wait for a message from anyone, then take every message that is there."""
        await self._wait_for([ANY], 1)
        messages = [self._take(ANY) for _ in range(len(self.mailbox))]
        return messages[0].value if len(messages) == 1 else _signed(messages)

    def commit(self, value: Any = UNSET) -> Any:
        if value is not UNSET:
            self.record.output = export(value, self.flow.rt.max_size)
        self.flow.committed_count += 1
        self._end("committed")

    def escalate(
        self,
        target: str,
        *,
        reason: str | None = None,
        variables: Values = None,
        hidden: Values = None,
    ) -> Any:
        self.record.escalated_to, self.record.reason = target, reason
        if target == HUMAN:
            self.flow.rounds.escalations.append(self)
        else:
            context = self._scope(variables, hidden).visible()
            note = {"reason": reason, "output": self.output, "context": context}
            self.flow.rounds.send(self, target, note)
        self._end("escalated", f"@{target}: {reason}" if reason else f"@{target}")

    def finish(self) -> Any:
        """The end of an agent that has no `commit` to reach."""
        self._end("idle")

    # Names

    def param(self, name: str) -> Any:
        return self.flow.param(name)

    def lookup(
        self,
        name: str,
        unbound: Any = None,
        *,
        variables: Values = None,
        hidden: Values = None,
    ) -> Any:
        """The value of a name whose meaning depends on what has been assigned."""
        visible = self._scope(variables, hidden).visible()
        if name in visible:
            return visible[name]
        if name == "confidence" and self.output is not None:
            unbound = dot(self.output, name)
        return self.flow.lookup(name, unbound)

    def argument(
        self, source: str, *, variables: Values = None, hidden: Values = None
    ) -> Any:
        """The value of a name or dot chain; or, if it is unbound, its own text."""
        name, *fields = source.split(".")
        value = self.lookup(name, UNSET, variables=variables, hidden=hidden)
        return source if value is UNSET else dot(value, *fields)

    # What `@Name` shows

    @property
    def output(self) -> Any:
        return self.record.output

    @property
    def committed(self) -> bool:
        return self.record.committed

    @property
    def status(self) -> str:
        return "running" if self.pending else self.record.status

    @property
    def state(self) -> Any:
        return {
            "output": self.output,
            "committed": self.committed,
            "status": self.status,
        }

    # For the rest of the runtime

    async def play(self, function: Part) -> None:
        await self.flow.start(function, self)

    def report(self, state: str, detail: str | None = None) -> None:
        """Tell the host, which may be showing progress."""
        if on_event := self.flow.rt.on_event:
            name = self.flow.prefix + self.name
            news = {"agent": name, "state": state, "detail": detail}
            on_event(Event("agent", {**news, "round": self.round}))

    def awaited(self) -> str:
        """Those whose messages it still needs."""
        return ", ".join(
            f"@{source}" if count == 1 else f"{count} messages from @{source}"
            for source, count in self.mailbox.missing.items()
        )

    def _scope(self, variables: Values, hidden: Values) -> Scope:
        if self.flow.rt.contract > 1:
            return given_scope(variables, hidden)
        frame = sys._getframe()
        while frame.f_back and frame.f_back.f_code is not Agent.play.__code__:
            frame = frame.f_back
        return read_scope(frame)

    async def _wait_for(self, sources: Sequence[str], each: int) -> None:
        self.mailbox.want(sources, each)
        if self.mailbox.missing:
            if self.flow.rt.on_event:
                self.report("waiting", self.awaited())
            await self.flow.rounds.end_turn()

    def _take(self, source: str) -> Message:
        message = self.mailbox.take(source)
        self.round = max(self.round, message.round)
        return message

    def _end(
        self,
        status: Literal["idle", "committed", "escalated"],
        detail: str | None = None,
    ) -> None:
        self.record.status = status
        self.finished = True
        self.report(status, detail)


def _signed(messages: list[Message]) -> list[dict[str, Any]]:
    return [{"source": each.source, "value": each.value} for each in messages]


def _checked_count(count: Any) -> int:
    if not is_number(count) or count < 1 or count % 1:
        shown = "a text" if isinstance(count, str) else text_of(count)[:80]
        raise ScriptError(
            f"`count` must be a whole number above 0, not {shown}", code="E408"
        )
    return int(count)
