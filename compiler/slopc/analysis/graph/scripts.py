"""A script's control flow, cut down to what leads to a call, an output or an exit."""

from collections.abc import Iterator

from slop_runtime.base.excerpts import source_lines
from slopc import ir
from slopc.analysis.graph.chart import Chart, Shape
from slopc.analysis.plan.requests import is_dotted_builtin
from slopc.facts.analysis import Analysis
from slopc.facts.model_calls import asks_model
from slopc.ir.control_flow import JUMPS, is_endless, matches_everything

Ends = list[tuple[str, str]]
"""The arrows that wait for the next node: where each starts, and its label."""


def draw_script(analysis: Analysis) -> Chart:
    return _Script(analysis).draw()


def _step(node: ir.Node, analysis: Analysis) -> tuple[str, Shape] | None:
    """The label and shape of a node that matters by itself."""
    match node:
        case ir.ServiceCall(service=service, method=method):
            asks = service == "llm" or asks_model(node)
            if not is_dotted_builtin(service, method):
                return node.full_name, "model" if asks else "service"
        case ir.BuiltinCall(name="__mcp_call__", args=args):
            parts = (str(a.value) if isinstance(a, ir.Const) else "?" for a in args[:2])
            return ".".join(parts) or node.name, "service"
        case ir.Call(callee=ir.HostName(name=name)):
            return name, "service"
        case ir.RuntimeCall() if asks_model(node):
            return "stake", "model"
        case ir.Emit():
            names = ", ".join(name for name, _ in node.kwargs)
            return f"emit {names}".strip(), "step"
        case ir.Pause():
            return "pause", "step"
        case ir.Stop():
            return "stop with rollback" if node.rollback else "stop", "terminal"
        case _ if node in analysis.facts.reach_host:
            return "a call of the host's", "service"
    return None


class _Script:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._chart = Chart("TD")
        self._lines = {f: source_lines(s) for f, s in analysis.context.sources.items()}
        self._busy = self._busy_functions()
        self._matters: dict[ir.Node, bool] = {}
        self._calls: list[tuple[str, ir.Function]] = []
        self._loops: list[tuple[str, Ends]] = []
        self._returns: Ends = []

    def draw(self) -> Chart:
        self._function(self._analysis.module.entries[0].function, "start", "end")
        starts: dict[ir.Function, str] = {}
        for caller, function in self._calls:  # Drawing a function may add to them.
            if function not in starts:
                name = function.name or f"lambda on line {function.span.line}"
                with self._chart.group(name):
                    starts[function] = self._function(function, name, "return")
            self._chart.edge(caller, starts[function], dotted=True)
        return self._chart

    def _callees(self, node: ir.Node) -> list[ir.Function]:
        if isinstance(node, ir.ServiceCall) and "guards" not in dict(node.kwargs):
            if not any(isinstance(child, ir.Function) for child in ir.children(node)):
                return []
        return self._analysis.facts.targets(node).functions

    def _busy_functions(self) -> set[ir.Function]:
        """Those that have a step in them, or can call one that has."""
        callers: dict[ir.Function, list[ir.Function]] = {}
        pending = []
        for function, nodes in self._analysis.variables.own_nodes.items():
            if any(_step(node, self._analysis) for node in nodes):
                pending.append(function)
            for callee in (each for node in nodes for each in self._callees(node)):
                callers.setdefault(callee, []).append(function)
        busy = set(pending)
        while pending:
            new = set(callers.get(pending.pop(), ())) - busy
            busy |= new
            pending += new
        return busy

    def _is_drawn(self, node: ir.Node) -> bool:
        if node not in self._matters:
            self._matters[node] = not isinstance(node, ir.Function) and (
                isinstance(node, (ir.Break, ir.Continue, ir.For, ir.While))
                or _step(node, self._analysis) is not None
                or not self._busy.isdisjoint(self._callees(node))
                or any(map(self._is_drawn, ir.children(node)))
                or (isinstance(node, ir.Return) and not node.implicit)
            )
        return self._matters[node]

    def _text(self, node: ir.Node, from_start: bool = True) -> str:
        """The author's own words, from the line on which a construct starts."""
        file, line, column, *_ = node.span
        lines = self._lines.get(file, [])
        text = lines[line - 1] if 0 < line <= len(lines) else ""
        text = text if from_start else text[column - 1 :]
        return _without_comment(text).strip().removeprefix("}").strip().rstrip(":{ ")

    def _add(self, ends: Ends, label: str, shape: Shape) -> str:
        node = self._chart.node(label, shape)
        self._join(ends, node)
        return node

    def _join(self, ends: Ends, node: str) -> None:
        for start, label in ends:
            self._chart.edge(start, node, label)

    def _function(self, function: ir.Function, first: str, last: str) -> str:
        self._returns = []
        start = self._chart.node(first, "terminal")
        ends = self._block((*function.parameters, *function.body), [(start, "")])
        if ends or self._returns:
            self._add(ends + self._returns, last, "terminal")
        return start

    def _block(self, nodes: tuple[ir.Node, ...], ends: Ends) -> Ends:
        for node in nodes:
            if ends and (self._is_drawn(node) or type(node) in JUMPS):
                ends = self._node(node, ends)
        return ends

    def _node(self, node: ir.Node, ends: Ends) -> Ends:
        match node:
            case ir.If():
                return self._if(node, ends)
            case ir.Match():
                return self._match(node, ends)
            case ir.For() | ir.While():
                return self._loop(node, ends)
            case ir.Try():
                start = self._add(ends, "try", "step")
                ends = self._block(node.body, [(start, "")])
                for handler in node.handlers:
                    label = f"catch {handler.error_name or ''}"
                    ends = ends + self._block(handler.body, [(start, label)])
                return ends
            case ir.Conditional() if self._is_drawn(node.then) or self._is_drawn(
                node.otherwise
            ):
                ends = self._block((node.test,), ends)
                test = self._add(ends, f"if, on line {node.span.line}", "choice")
                yes = self._block((node.then,), [(test, "yes")])
                return yes + self._block((node.otherwise,), [(test, "no")])
            case ir.Comprehension():
                return self._comprehension(node, ends)
        return self._plain(node, self._block(tuple(ir.children(node)), ends))

    def _plain(self, node: ir.Node, ends: Ends) -> Ends:
        """A node whose parts have been drawn."""
        match node:
            case ir.Return():
                self._returns += ends
                return []
            case ir.Break():
                self._loops[-1][1].extend(
                    (start, why or "break") for start, why in ends
                )
                return []
            case ir.Continue():
                self._join(ends, self._loops[-1][0])
                return []
        step = _step(node, self._analysis)
        callees = [callee for callee in self._callees(node) if callee in self._busy]
        if step is None and callees:
            name = node.name if isinstance(node, ir.BuiltinCall) else callees[0].name
            step = f"{name or 'lambda'}(...)", "function"
        if step is None:
            return ends
        drawn = self._add(ends, *step)
        self._calls += ((drawn, callee) for callee in callees)
        return [] if isinstance(node, ir.Stop) else [(drawn, "")]

    def _if(self, node: ir.If, ends: Ends) -> Ends:
        taken: Ends = []
        for branch in node.branches:
            test = self._add(
                self._block((branch.test,), ends), self._text(branch), "choice"
            )
            taken += self._block(branch.body, [(test, "yes")])
            ends = [(test, "no")]
        return taken + self._block(node.otherwise, ends)

    def _match(self, node: ir.Match, ends: Ends) -> Ends:
        ends = self._block((node.subject,), ends)
        choice = self._add(ends, self._text(node), "choice")
        arms = [arm for arm in node.arms if not arm.implicit]
        ends = [] if any(map(matches_everything, arms)) else [(choice, "no match")]
        for arm in arms:
            label = self._text(arm.pattern, from_start=False).partition("->")[0]
            guard = (arm.guard,) if arm.guard else ()
            ends += self._block((*guard, *arm.body), [(choice, label)])
        return ends

    def _loop(self, loop: ir.For | ir.While, ends: Ends) -> Ends:
        if isinstance(loop, ir.For):
            ends = self._block((loop.source,), ends)
        ends = self._block((loop.modifiers,) if loop.modifiers else (), ends)
        head = self._add(ends, self._text(loop), "loop")
        endless = isinstance(loop, ir.While) and is_endless(loop)
        self._loops.append((head, [] if endless else [(head, "done")]))
        test = (loop.test,) if isinstance(loop, ir.While) else ()
        self._join(self._block((*test, *loop.body), [(head, "")]), head)
        return self._loops.pop()[1]

    def _comprehension(self, node: ir.Comprehension, ends: Ends) -> Ends:
        first, *repeated = _in_order(node)
        ends = self._block((first,), ends)
        if not any(map(self._is_drawn, repeated)):
            return ends
        names = ", ".join(var.name for clause in node.clauses for var in clause.targets)
        head = self._add(ends, f"for each {names}", "loop")
        self._join(self._block(tuple(repeated), [(head, "")]), head)
        return [(head, "done")]


def _in_order(node: ir.Comprehension) -> Iterator[ir.Expr]:
    for clause in node.clauses:
        yield from (clause.source, *clause.conditions)
    yield from filter(None, (node.key, node.element))


def _without_comment(line: str) -> str:
    quote = ""
    for at, mark in enumerate(line):
        if mark in "\"'" and quote in ("", mark):
            quote = "" if quote else mark
        elif mark == "#" and not quote:
            return line[:at]
    return line
