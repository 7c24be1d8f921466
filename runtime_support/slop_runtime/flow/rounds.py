"""Decides which agent moves, which stakes start, and how a flow ends.

Each agent is a branch of the run, but only one at a time has the turn, so the order of
everything except the calls themselves is fixed here.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from heapq import heappop, heappush
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from slop_runtime.base.errors import ModelError, ServiceError
from slop_runtime.base.requests import Request
from slop_runtime.core.scheduler import Branch, park
from slop_runtime.flow import endings
from slop_runtime.flow.endings import Ending
from slop_runtime.flow.mailbox import Message
from slop_runtime.spec.flows import ALL, OUT

if TYPE_CHECKING:
    from slop_runtime.flow.agent import Agent, Part
    from slop_runtime.flow.flow import Flow
    from slop_runtime.flow.stakes import Stake

Order = tuple[int, int]
LONGEST_TIMER = 10**9
_in_order = attrgetter("order")


class Rounds:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._scheduler = flow.rt.scheduler
        self._director = self._scheduler.current
        self.started = 0
        self.escalations: list[Agent] = []
        """Those who have escalated to a person."""
        self._functions: Mapping[str, Part] = {}
        self._branches: dict[Agent, Branch] = {}
        self._runnable: list[tuple[int, int, Agent]] = []
        """A heap by pass of the settle, then by declaration order."""
        self._pass = 0
        self._turn: Agent | None = None
        self._pending: list[Stake] = []
        self._flying: list[tuple[Order, Stake]] = []
        self._landed: list[Stake] = []
        self._outputs: list[tuple[Order, str]] = []
        """A heap of the outputs that an earlier one may still overtake."""
        self._refusal: str | None = None
        """Why the budget has kept a stake from being made."""
        self._timer: Branch | None = None
        self._time_up: str | None = None
        self._failure: tuple[Order, BaseException] | None = None
        self._fatal: BaseException | None = None

    # On the agents' branches

    async def perform(self, stake: Stake) -> None:
        """Returns when the reply has been applied and the agent has the turn again."""
        stake.agent.pending = stake
        self._pending.append(stake)
        await self.end_turn()
        stake.agent.report("running", stake.task)
        await stake.perform()
        stake.in_flight = False
        stake.agent.report("replied", stake.task)
        self._landed.append(stake)
        self._scheduler.wake(self._director)
        await park()

    async def end_turn(self) -> None:
        self._turn = None
        self._scheduler.wake(self._director)
        await park()

    def send(self, sender: Agent, recipient: str, value: Any) -> None:
        message = Message(sender.name, value, sender.round)
        agents = self._flow.agents
        others = (agent for agent in agents.values() if agent is not sender)
        for agent in others if recipient == ALL else [agents[recipient]]:
            if agent.mailbox.put(message):
                self._make_runnable(agent)

    def _agent_ended(self, agent: Agent, branch: Branch) -> None:
        stake, error = agent.pending, branch.error
        if stake and isinstance(error, (ModelError, ServiceError)):
            stake.in_flight = False
            if self._failure is None or stake.order < self._failure[0]:
                self._failure = stake.order, error
        elif error is not None:
            self._fatal = self._fatal or error
        if error is not None:
            agent.report("failed")
        elif not agent.finished:
            agent.report("idle")
        if self._turn is agent:
            self._turn = None
        self._scheduler.wake(self._director)

    # On the flow's own branch

    async def play(self, functions: Mapping[str, Part], barrier: bool) -> Ending:
        self._functions = functions
        for name in functions:
            self._make_runnable(self._flow.agents[name])
        if not self._flow.asks_human:
            self._start_timer()
        try:
            return await (self._in_step() if barrier else self._freely())
        finally:
            dropped = [agent for agent, its in self._branches.items() if not its.done]
            self._stop_timer()
            for branch in self._branches.values():
                self._scheduler.cancel(branch)
            self._apply_replies()
            self._publish(before=None)
            for agent in dropped:
                agent.pending = None
                agent.report("idle")

    async def _in_step(self) -> Ending:
        while True:
            await self._settle()
            if self._pending and not self._refusal:
                self._refusal = self._refusal_of(self.started + 1)
            if ending := self._ending():
                return ending
            round = self.started + 1
            # A run cannot rest while a timer is set, and a person's time is not the flow's.
            if self._flow.asks_human:
                self._start_timer()
            for stake in self._take_pending():
                self._start(stake, round)
            while self._next_to_land():
                await self._wait()
            if self._flow.asks_human:
                self._stop_timer()
            self._raise_failure()
            self._apply_replies()
            self._publish(before=None)

    async def _freely(self) -> Ending:
        """For a flow that cannot tell whether its agents wait for each other."""
        while True:
            await self._settle()
            for stake in self._take_pending():
                round = stake.agent.round + 1
                if refusal := self._refusal_of(round):
                    self._refusal = refusal
                elif self._matters((round, stake.agent.index)):
                    self._start(stake, round)
            if not self._landed:
                earliest = self._next_to_land()
                if earliest is None:
                    self._raise_failure()
                    return self._ending() or endings.at_rest(self._flow)
                self._publish(before=earliest.order)
                await self._wait()
            self._apply_replies()

    def _ending(self) -> Ending | None:
        if self.escalations:
            return endings.escalated(self.escalations)
        anything_pending = bool(self._pending or self._refusal)
        if (self.started or not anything_pending) and self._flow.has_converged():
            return Ending("converged")
        if not anything_pending:
            return endings.at_rest(self._flow)
        return Ending("budget_exceeded", self._refusal) if self._refusal else None

    def _refusal_of(self, round: int) -> str | None:
        return self._time_up or self._flow.spending.refusal(round)

    def _make_runnable(self, agent: Agent) -> None:
        passed_over = self._turn is not None and agent.index <= self._turn.index
        heappush(self._runnable, (self._pass + passed_over, agent.index, agent))

    async def _settle(self) -> None:
        while self._runnable:
            self._pass, _, agent = heappop(self._runnable)
            self._turn = agent
            if agent in self._branches:
                self._scheduler.wake(self._branches[agent])
            else:
                self._branches[agent] = self._scheduler.spawn(
                    agent.play(self._functions[agent.name]),
                    partial(self._agent_ended, agent),
                )
                self._branches[agent].agent = agent.name
            while self._turn is not None:
                await park()
            if self._fatal is not None:
                raise self._fatal

    def _take_pending(self) -> list[Stake]:
        pending, self._pending = self._pending, []
        return sorted(pending, key=_in_order)

    def _start(self, stake: Stake, round: int) -> None:
        stake.round = stake.agent.round = round
        stake.in_flight = True
        self.started = max(self.started, round)
        heappush(self._flying, (stake.order, stake))
        self._scheduler.wake(self._branches[stake.agent])

    def _matters(self, order: Order) -> bool:
        """After a failure, only a stake that could fail before it is worth making."""
        return self._failure is None or order < self._failure[0]

    def _next_to_land(self) -> Stake | None:
        flying = self._flying
        while flying and not flying[0][1].in_flight:
            heappop(flying)
        return flying[0][1] if flying and self._matters(flying[0][0]) else None

    async def _wait(self) -> None:
        if self._time_up is None:
            await park()
        if self._fatal is not None:
            raise self._fatal
        while self._time_up and self._flying:
            _, stake = self._flying.pop()
            if stake.in_flight:
                self._scheduler.cancel(self._branches[stake.agent])
                self._refusal = self._time_up

    def _raise_failure(self) -> None:
        if self._failure is not None:
            raise self._failure[1]

    def _apply_replies(self) -> None:
        landed, self._landed = self._landed, []
        for stake in sorted(landed, key=_in_order):
            agent = stake.agent
            agent.pending = None
            agent.record.output = stake.reply
            for recipient in stake.recipients:
                if recipient == OUT:
                    heappush(self._outputs, (stake.order, stake.reply))
                else:
                    self.send(agent, recipient, stake.reply)
            self._make_runnable(agent)

    def _publish(self, before: Order | None) -> None:
        while self._outputs and (before is None or self._outputs[0][0] < before):
            self._flow.publish(heappop(self._outputs)[1])

    def _start_timer(self) -> None:
        deadline = self._flow.spending.deadline()
        if deadline is None or not 0 < deadline[0] < LONGEST_TIMER:
            return
        seconds, words = deadline

        async def watch() -> None:
            await Request("timer", (seconds,), kind="timer")
            self._time_up = words

        self._timer = self._scheduler.spawn(watch(), self._timer_ended)

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._scheduler.cancel(self._timer)

    def _timer_ended(self, branch: Branch) -> None:
        self._fatal = self._fatal or branch.error
        self._scheduler.wake(self._director)
