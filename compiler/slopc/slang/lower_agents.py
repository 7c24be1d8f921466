"""An agent to the function that plays it."""

from dataclasses import replace
from typing import Any

from slop_runtime.spec.flows import HUMAN, MAX_TOOL_CALLS
from slop_runtime.spec.model_calls import ATTEMPTS
from slopc import ir
from slopc.slang import tree
from slopc.slang.comments import CommentPlacer, Placed
from slopc.slang.contracts import ANY_SHAPE, SHAPES, shape_of, words_of
from slopc.slang.lower_expressions import address, runtime
from slopc.slang.lower_names import AgentExpressions

MAX_PASSES = 100
"""Of one `repeat until`."""
_STAKE_OPTIONS = ("to", "output", "unchecked", "variables", "hidden")
MOST_LISTED = 2_000
"""Of variables, over all of an agent's prompts. Past it they are kept in maps instead,
since listing each at every prompt grows with the square of the agent's length."""


class AgentLowering:
    def __init__(
        self,
        flow: tree.Flow,
        agent: tree.Agent,
        placer: CommentPlacer,
        aliases: frozenset[str],
        records: dict[str, ir.RecordShape],
    ) -> None:
        self._agent = agent
        self._placer = placer
        me = ir.Var("me", agent.span, declared=runtime("Agent"), invented=True)
        self._names = AgentExpressions(me, flow, aliases, agent, records)
        self._call = self._names.call
        self._settings = {s.name: s.values for s in tree.own(agent, tree.Setting)}
        awaits = tree.within(agent, tree.Await)
        self._last_await = [None, *(a for a in awaits if not a.asks_human)][-1]
        self._loops = 0
        self._sees_order = False
        self._kept: dict[str, ir.Var] = {}
        if (
            len(self._names.locals) * len([*tree.within(agent, tree.Stake)])
            > MOST_LISTED
        ):
            words = ("variables", "hidden")
            self._kept = {
                word: ir.Var(word, agent.span, invented=True) for word in words
            }

    @property
    def needs_barrier(self) -> bool:
        """After `function`: whether it could tell that others were ahead or behind."""
        return self._sees_order or self._names.reads_state

    def function(self) -> ir.Function:
        agent, span = self._agent, self._agent.span
        body = self._block(agent.body)
        match agent.body.items:
            case [*_, tree.Escalate(condition=None)]:
                pass
            case _ if not any(tree.within(agent, tree.Commit)):
                body += (ir.Return(span, self._call(span, "finish")),)
        maps = [
            ir.Assign(span, ir.MapLiteral(span, ()), (ir.Name(span, var),))
            for var in self._kept.values()
        ]
        body = (*self._names.parameter_reads(), *maps, *body)
        parameter = ir.Parameter(span, self._names.owner)
        return ir.Function(span, agent.name, (parameter,), body)

    def _block(self, block: tree.Block[tree.Item]) -> ir.Block:
        opening, items, closing = self._placer.lay_out(block)
        statements: list[ir.Stmt] = [*opening]
        # Settings hold for the whole agent, wherever they stand.
        items.sort(key=lambda placed: not isinstance(placed.item, tree.Setting))
        for placed in items:
            statements += (*placed.before, *self._item(placed))
        return (*statements, *closing)

    def _item(self, placed: Placed[tree.Item]) -> ir.Block:
        _, item, after = placed
        span, names = item.span, self._names
        if isinstance(item, tree.When):
            return (self._when(item),)
        if isinstance(item, tree.Repeat):
            return (self._repeat(item),)
        guard: tree.Expression | None = getattr(item, "condition", None)
        test = None if guard is None else names.condition(guard)
        operation = self._operation(item)
        body = (operation, *after, *self._keep(item, operation))
        if isinstance(item, tree.Await):
            body += names.read_fields(span, item.binding)
        elif isinstance(item, tree.Stake) and item.target:
            body += names.read_fields(span, item.target)
        return body if test is None else (ir.If(span, (ir.Branch(span, test, body),)),)

    def _keep(self, item: tree.Item, operation: ir.Stmt) -> ir.Block:
        """Copy what was just assigned to its map, if the agent has such maps."""
        if not (self._kept and isinstance(operation, ir.Assign)):
            return ()
        assert isinstance(item, (tree.Await, tree.Assign, tree.Stake))
        name = item.binding if isinstance(item, tree.Await) else str(item.target)
        is_hidden = isinstance(item, tree.Await) and name in self._names.variables
        span, word = item.span, "hidden" if is_hidden else "variables"
        entry = ir.Index(span, ir.Name(span, self._kept[word]), ir.Const(span, name))
        value = ir.Name(span, self._names.holders(name)[word])
        return (ir.Assign(span, value, (entry,)),)

    def _telling(self, call: ir.RuntimeCall) -> ir.RuntimeCall:
        """The call, given all of the agent's variables."""
        span, names = call.span, self._names
        if not self._kept:
            return replace(call, offers=names.offers(span, names.locals))
        maps = ((word, ir.Name(span, var)) for word, var in self._kept.items())
        return replace(call, kwargs=(*call.kwargs, *maps))

    def _when(self, when: tree.When) -> ir.Stmt:
        test = self._names.condition(when.condition)
        branch = ir.Branch(when.span, test, self._block(when.body))
        otherwise = self._block(when.otherwise) if when.otherwise else ()
        if len(otherwise) == 1 and isinstance(inner := otherwise[0], ir.If):
            return ir.If(when.span, (branch, *inner.branches), inner.otherwise)
        return ir.If(when.span, (branch,), otherwise)

    def _repeat(self, repeat: tree.Repeat) -> ir.Stmt:
        span, names = repeat.span, self._names
        test = ir.Unary(span, "not", names.condition(repeat.until))
        self._loops += 1
        body = self._block(repeat.body)
        self._loops -= 1
        cap = ir.Modifiers(span, ir.Const(span, MAX_PASSES))
        return ir.While(span, test, cap, body, until=runtime("Repeat"))

    def _operation(self, item: tree.Item) -> ir.Stmt:
        span, names = item.span, self._names
        match item:
            case tree.Setting(name=name, values=values):
                given = (_attempts(values),) if name == "retry" else values
                args = [ir.Const(span, value) for value in given]
                return ir.Evaluate(span, self._call(span, name, *args, returns="none"))
            case tree.Stake(target=None):
                return ir.Evaluate(span, self._stake(item))
            case tree.Stake(target=str(target), name_span=where):
                variable = ir.Name(where or span, names.variables[target])
                return ir.Assign(span, self._stake(item), (variable,))
            case tree.Assign(target=target, value=value):
                variable = ir.Name(item.name_span, names.variables[target])
                return ir.Assign(span, names.value(value), (variable,))
            case tree.Await(binding=name):
                variable = ir.Name(item.name_span, names.bindings[name])
                return ir.Assign(span, self._receive(item), (variable,))
            case tree.Commit(value=given_value):
                result = [] if given_value is None else [names.value(given_value)]
                return ir.Return(span, self._call(span, "commit", *result))
        assert isinstance(item, tree.Escalate)
        self._sees_order |= item.target.name == HUMAN
        reason = (
            [] if item.reason is None else [("reason", ir.Const(span, item.reason))]
        )
        target_agent = address(item.target)
        call = self._call(span, "escalate", target_agent, kwargs=tuple(reason))
        return ir.Return(
            span, call if item.target.name == HUMAN else self._telling(call)
        )

    def _receive(self, item: tree.Await) -> ir.Expr:
        span, count = item.span, item.count
        if item.asks_human:
            me = ir.Name(span, self._names.owner)
            # With a schema, a resume that brings no answer leaves the flow paused.
            anything = ir.SchemaRef(span, ANY_SHAPE)
            return ir.Pause(span, ir.RuntimeAttribute(span, me, "output"), anything)
        self._sees_order |= item.from_anyone
        is_last = item is self._last_await and not self._loops
        if is_last and count is None and item.sources[0].name == "*":
            return self._call(span, "receive_all", awaited=True)
        kwargs = () if count is None else (("count", self._names.value(count)),)
        sources = map(address, item.sources)
        return self._call(span, "receive", *sources, kwargs=kwargs, awaited=True)

    def _stake(self, stake: tree.Stake) -> ir.Expr:
        span = stake.span
        args, kwargs = self._arguments(stake.call)
        # A person is shown the reply when the agent awaits them.
        if to := [address(each) for each in stake.recipients if each.name != HUMAN]:
            several = ir.ListLiteral(span, tuple(to))
            kwargs.append(("to", several if len(to) > 1 else to[0]))
        if stake.contract is not None:
            kwargs += _contract(stake)
        call = self._call(
            span,
            "stake",
            ir.Const(span, stake.call.name),
            *args,
            kwargs=tuple(kwargs),
            awaited=True,
            returns="str",
            cost=self._cost(),
        )
        return self._telling(call)

    def _arguments(
        self, call: tree.Call
    ) -> tuple[list[ir.Expr], list[tuple[str, ir.Expr]]]:
        """As many of the last named arguments as can be become keyword arguments."""
        args: list[ir.Expr] = []
        kwargs: dict[str, ir.Expr] = {}
        for argument in reversed(call.arguments):
            span, name = argument.span, argument.name
            value = self._names.argument(argument.value)
            if name is None:
                args.append(value)
            elif args or name in kwargs or name in _STAKE_OPTIONS:
                pair = ir.Const(span, name), value
                args.append(ir.RuntimeCall(span, runtime("named"), pair))
            else:
                kwargs[name] = value
        return args[::-1], [*reversed(kwargs.items())]

    def _cost(self) -> ir.Cost:
        attempts = _attempts(self._settings.get("retry", (1,)))
        tools = dict.fromkeys(map(str, self._settings.get("tools", ())))
        turns = 1 + MAX_TOOL_CALLS if tools else 1
        tool_calls = tuple((tool, attempts * MAX_TOOL_CALLS) for tool in tools)
        tries = attempts if "retry" in self._settings else ATTEMPTS
        model = next(map(str, self._settings.get("model", ())), None)
        return ir.Cost(1, tries * turns, tool_calls, model)


def _attempts(retry: tuple[Any, ...]) -> int:
    return max(int(retry[0]), 1)


def _contract(stake: tree.Stake) -> list[tuple[str, ir.Expr]]:
    span, words = stake.span, words_of(stake)
    options: list[tuple[str, ir.Expr]] = [
        ("output", ir.SchemaRef(span, shape_of(stake)))
    ]
    unchecked = tuple(
        (ir.Const(span, name), ir.Const(span, word))
        for name, word in words.items()
        if word not in SHAPES
    )
    if unchecked:
        options.append(("unchecked", ir.MapLiteral(span, unchecked)))
    return options
