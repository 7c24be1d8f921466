"""The courses that a flow can take, round by round, whatever its models reply.

A test of a reply may go either way each time. So some of these courses cannot happen,
but what holds for all of them holds for every run.
"""

import operator
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from slop_runtime.spec.flows import ALL, ANY, FLOW_STATE, HUMAN
from slopc.slang import tree
from slopc.slang.wiring import wiring_of
from slopc.source.ranges import Span

MAX_WORK = 20_000
"""Keeps `check` quick on a flow with very many courses, of which little is then known."""
_ORDERINGS = {
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt},
    **{"<=": operator.le, ">": operator.gt, ">=": operator.ge},
}


@dataclass
class Courses:
    complete: bool = False
    """Every course was followed. If not, only the two counts of rounds hold."""
    fewest_rounds: int | None = None
    """With which it converges."""
    fewest_with_repeat: int | None = None
    """With which it converges after a stake in the second pass of a `repeat`."""
    can_end_well: bool = False
    met: set[Span] = field(default_factory=set)
    """The awaits that are met in some course."""
    stuck: dict[Span, tuple[str, tree.Await]] = field(default_factory=dict)
    """The awaits at which a deadlock begins, each with its agent."""


class _Jump(NamedTuple):
    """Goes to `to` if the test gives `on`, or with no test."""

    to: int
    test: tree.Expression | None = None
    on: bool = False


class _Agent(NamedTuple):
    at: int = 0
    state: str = "running"
    flags: frozenset[tuple[str, bool]] = frozenset()
    """The variables that are known to be true or false."""
    went_round: bool = False


class _State(NamedTuple):
    agents: tuple[_Agent, ...]
    mail: tuple[tuple[int, str], ...]
    """The recipient and the sender of each message that waits, sorted."""
    repeated: bool = False


class _TooHard(Exception):
    pass


def courses_of(flow: tree.Flow) -> Courses:
    search = _Search(flow)
    try:
        search.run()
    except _TooHard:
        pass
    return search.found


def _flatten(block: tree.Block[tree.Item], steps: list[tree.Item | _Jump]) -> None:
    for item in block.items:
        start = len(steps)
        test = getattr(item, "until", None) or getattr(item, "condition", None)
        steps += [_Jump(0)] * (test is not None)
        if isinstance(item, tree.Repeat):
            _flatten(item.body, steps)
            steps.append(_Jump(start))
        elif isinstance(item, tree.When):
            _flatten(item.body, steps)
            steps.append(_Jump(0))
        else:
            steps.append(item)
        end = len(steps)
        if test is not None:
            steps[start] = _Jump(end, test, isinstance(item, tree.Repeat))
        if isinstance(item, tree.When):
            if item.otherwise:
                _flatten(item.otherwise, steps)
            steps[end - 1] = _Jump(len(steps))


def _value(node: tree.Expression, known: dict[str, Any]) -> Any:
    """None where it is not known."""
    match node:
        case tree.Literal(value=value):
            return value
        case tree.Name(name=name):
            return known.get(name)
        case tree.Dotted(base=tree.Address(name=name), fields=["committed"]):
            return known.get(f"@{name}")
        case tree.Comparison(operator=symbol) if symbol in _ORDERINGS:
            left, right = _value(node.left, known), _value(node.right, known)
            if type(left) is type(right) and left is not None:
                return _ORDERINGS[symbol](left, right)
        case tree.Logic(operator=symbol):
            values = [_value(each, known) for each in node.operands]
            if any(each is (symbol == "||") for each in values):
                return symbol == "||"
            if all(each is (symbol == "&&") for each in values):
                return symbol == "&&"
    return None


class _Search:
    def __init__(self, flow: tree.Flow) -> None:
        agents = tree.own(flow, tree.Agent)
        self._wiring = wiring_of(flow).agents
        self._aliases = [each.alias for each in tree.own(flow, tree.Import)]
        self._numbers = {agent.name: number for number, agent in enumerate(agents)}
        self._steps: list[list[tree.Item | _Jump]] = [[] for _ in agents]
        for agent, steps in zip(agents, self._steps):
            _flatten(agent.body, steps)
        loops = tree.within(flow, tree.Repeat)
        self._in_loops = {
            s.span for loop in loops for s in tree.within(loop, tree.Stake)
        }
        self._converge = [each.condition for each in tree.own(flow, tree.Converge)[:1]]
        self._counts_rounds = any(
            isinstance(part, tree.Name) and part.name == "round"
            for item in tree.within(flow, tree.Item)
            for expression in tree.expressions_of(item)
            for part in tree.parts_of(expression)
        )
        self._round = self._work = 0
        self.found = Courses()

    def run(self) -> None:
        start = _State((_Agent(),) * len(self._steps), ())
        for alias in self._aliases:
            start = self._sent(start, alias, [ALL])
        states, seen = [start], {start}
        while states:
            later = []
            for state in self._settled(states):
                if self._goes_on(state) and (after := self._replied(state)) not in seen:
                    later.append(after)
                    seen.add(after)
            states, self._round = later, self._round + 1
            if self._counts_rounds:
                seen.clear()
        self.found.complete = True

    def _settled(self, states: list[_State]) -> Iterator[_State]:
        """Each way in which all agents can come to a stake, an await or their end."""
        pending, seen = list(states), set(states)
        while pending:
            state = pending.pop()
            moves = (self._moves(state, n) for n in range(len(state.agents)))
            following = next(filter(None, moves), [])
            self._work += 1 + len(state.agents) + len(state.mail) // 4
            if self._work > MAX_WORK:
                raise _TooHard
            if not following:
                yield state
            for each in following:
                if each not in seen:
                    seen.add(each)
                    pending.append(each)

    def _moves(self, state: _State, number: int) -> list[_State]:
        agent, steps = state.agents[number], self._steps[number]
        if agent.state != "running":
            return []
        step = steps[agent.at] if agent.at < len(steps) else None
        known = {**dict(agent.flags), "round": max(self._round, 1)}
        moved = [agent._replace(at=agent.at + 1)]
        match step:
            case None:
                ending = "failed" if self._wiring[number].commits else "ended"
                moved = [_Agent(state=ending)]
            case _Jump(to=to, test=None):
                if to < agent.at and not any(
                    isinstance(each, tree.Stake | tree.Await)
                    for each in steps[to : agent.at]
                ):
                    raise _TooHard  # It is left after its hundredth pass.
                moved = [
                    agent._replace(at=to, went_round=agent.went_round or to < agent.at)
                ]
            case _Jump(to=to, test=test, on=on) if test:
                value, jumped = _value(test, known), [agent._replace(at=to)]
                moved = (
                    moved + jumped
                    if value is None
                    else jumped if bool(value) == on else moved
                )
            case tree.Stake():
                moved = [agent._replace(state="staking")]
            case tree.Assign(target=name, value=given):
                moved = [_assigned(moved[0], name, _value(given, known))]
            case tree.Commit():
                moved = [_Agent(state="committed")]
            case tree.Escalate(target=to_whom):
                state = self._sent(state, self._wiring[number].name, [to_whom.name])
                moved = [_Agent(state=HUMAN if to_whom.name == HUMAN else "escalated")]
            case tree.Await():
                if (left := self._taken(state.mail, number, step)) is None:
                    return []
                self.found.met.add(step.span)
                state = state._replace(mail=left)
        before, after = state.agents[:number], state.agents[number + 1 :]
        return [state._replace(agents=(*before, each, *after)) for each in moved]

    def _taken(
        self, mail: tuple[tuple[int, str], ...], number: int, step: tree.Await
    ) -> tuple[tuple[int, str], ...] | None:
        """The mail that the await leaves, or None if it must wait."""
        if step.asks_human:
            return mail
        count = 1 if step.count is None else _value(step.count, {})
        if type(count) is not int:
            raise _TooHard
        wanted = Counter({(number, each.name): count for each in step.sources})
        if step.from_anyone:
            if {*self._wiring[number].awaits} - {ANY, HUMAN}:
                raise _TooHard  # Whose message it takes would matter.
            own = [each for each in mail if each[0] == number]
            if len(own) < count:
                return None
            wanted = Counter(own[:count])
        held = Counter(mail)
        return tuple((held - wanted).elements()) if wanted <= held else None

    def _sent(self, state: _State, sender: str, recipients: list[str]) -> _State:
        mail = list(state.mail)
        for to in recipients:
            others = (name for name in self._numbers if name != sender)
            for name in others if to == ALL else [to] * (to in self._numbers):
                number = self._numbers[name]
                if {sender, ANY}.intersection(self._wiring[number].awaits):
                    mail.append((number, sender))
        self._work += len(mail) // 8
        return state._replace(mail=tuple(sorted(mail)))

    def _replied(self, state: _State) -> _State:
        agents = list(state.agents)
        for number, agent in enumerate(agents):
            if agent.state == "staking":
                stake = self._steps[number][agent.at]
                assert isinstance(stake, tree.Stake)
                to = [each.name for each in stake.recipients]
                state = self._sent(state, self._wiring[number].name, to)
                if agent.went_round and stake.span in self._in_loops:
                    state = state._replace(repeated=True)
                running = agent._replace(at=agent.at + 1, state="running")
                agents[number] = _assigned(running, stake.target, None)
        return state._replace(agents=tuple(agents))

    def _goes_on(self, state: _State) -> bool:
        """Note how the flow may end here, and say whether it may start another round."""
        found, states = self.found, [agent.state for agent in state.agents]
        if HUMAN in states:
            found.can_end_well = True
            return False
        staking = "staking" in states
        converges = self._converges(states) if self._round or not staking else False
        at_rest = not staking and {"running", "failed"}.isdisjoint(states)
        if converges is not False or at_rest:
            found.can_end_well = True
            if found.fewest_rounds is None:
                found.fewest_rounds = self._round
            if found.fewest_with_repeat is None and state.repeated:
                found.fewest_with_repeat = self._round
        if not (converges or staking or at_rest):
            self._note_deadlock(state)
        return staking and not converges

    def _converges(self, states: list[str]) -> bool | None:
        done = {
            f"@{name}": states[n] == "committed" for name, n in self._numbers.items()
        }
        known = done | {
            "round": max(self._round, 1),
            "committed_count": sum(done.values()) + len(self._aliases),
            "all_committed": all(done.values()),
        }
        value = _value(self._converge[0], known) if self._converge else False
        return None if value is None else bool(value)

    def _note_deadlock(self, state: _State) -> None:
        waiting = {
            wiring.name: step
            for wiring, agent, steps in zip(self._wiring, state.agents, self._steps)
            if agent.state == "running"
            and isinstance(step := steps[agent.at], tree.Await)
        }
        first = [
            name
            for name, step in waiting.items()
            if any(
                s.name not in waiting and not self._has(state, name, step, s)
                for s in step.sources
            )
        ]
        for name in first or list(waiting)[:1]:
            self.found.stuck.setdefault(waiting[name].span, (name, waiting[name]))

    def _has(
        self, state: _State, name: str, step: tree.Await, source: tree.Address
    ) -> bool:
        return step.count is None and (self._numbers[name], source.name) in state.mail


def _assigned(agent: _Agent, name: str | None, value: Any) -> _Agent:
    flags = {flag for flag in agent.flags if flag[0] != name}
    if name and isinstance(value, bool) and name not in FLOW_STATE:
        flags.add((name, value))
    return agent._replace(flags=frozenset(flags))
