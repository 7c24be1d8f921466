"""Gives each round of a `parallel` loop its own copy of its working variables.

Otherwise `page = web.fetch(url)` in one round would overwrite another's. Where a round
may not have set its copy, a read falls back on the shared variable; and if anything may
read that one, each assignment goes to both.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile
from typing import Any, NamedTuple

from slop_runtime.spec.builtins import BUILTINS
from slopc import ir
from slopc.ir.control_flow import Loop, is_parallel
from slopc.passes.assignment import UNSET, Assignment
from slopc.passes.variables import assigned_by, assigned_in


class _Copy(NamedTuple):
    var: ir.Var
    outer: _Copy | None
    """That of a parallel loop around this one."""
    doubtful: frozenset[ir.Name]
    """The reads before which the round may not have set it."""


Copies = dict[ir.Var, _Copy]


class _Hopeful(Assignment):
    """Takes it that a choice among several takes one, and that loops have a round."""

    def always_chooses(self, choice: ir.If | ir.Match) -> bool:
        if isinstance(choice, ir.If):
            return len(choice.branches) > 1 and not choice.otherwise
        return sum(not arm.implicit for arm in choice.arms) > 1

    def has_first_round(self, loop: ir.For) -> bool:
        return True

    def never_returns(self, value: ir.Expr) -> bool:
        callee = value.callee if isinstance(value, ir.Call) else None
        return isinstance(callee, ir.BuiltinRef) and BUILTINS[callee.name].never_returns


class _SinceRounds(Assignment):
    """Here a variable counts as assigned only if no other round can have set it last."""

    def begin_rounds(self, loop: Loop) -> None:
        self.state = self.interrupted((loop,), self.state)

    def interrupted(self, body: ir.Block, start: int) -> int:
        return start & ~self._mask(assigned_in(_parallel_loops(body)))


def separate_rounds(root: ir.Function) -> ir.Function:
    if not _parallel_loops(root.body):
        return root
    separated: ir.Function = ir.flatten_splices(_Separator(root).rewrite(root, {}))
    return separated


def _parallel_loops(body: ir.Block) -> list[ir.For]:
    return list(filter(is_parallel, ir.find(body, ir.For)))


def _reads(nodes: Iterable[ir.Node], into_functions: bool = True) -> list[ir.Name]:
    inside = list(ir.walk(*nodes, into_functions=into_functions))
    targets = {t for n in inside if isinstance(n, ir.Assign) for t in n.targets}
    return [n for n in inside if isinstance(n, ir.Name) and n not in targets]


class _Separator:
    def __init__(self, root: ir.Function) -> None:
        self._flow = Assignment().analyse(root.body, root.parameters)
        self._since_rounds = _SinceRounds().analyse(root.body, root.parameters)
        self._own: dict[ir.For, dict[ir.Var, frozenset[ir.Name]]] = {}
        """The variables of each loop's rounds, with their doubtful reads."""
        loops = _parallel_loops(root.body)
        in_rounds = set(ir.walk(*loops))
        set_outside: set[ir.Var] = set()
        for node in ir.walk(root):
            if node not in in_rounds:
                set_outside.update(assigned_by(node))
            elif isinstance(node, ir.For) and is_parallel(node):
                self._own[node] = self._own_variables(node, set_outside)
        self._published = self._read_elsewhere(root)

    def _fallbacks(self, read: ir.Name) -> list[ir.Var]:
        """The outer variables that a read sees while its own has no value."""
        found, var = [], read.var
        while isinstance(var.fallback, ir.Name):
            if self._flow.status(read, var) == "assigned":
                break
            var = var.fallback.var
            found.append(var)
        return found

    def _own_variables(
        self, loop: ir.For, set_earlier: set[ir.Var]
    ) -> dict[ir.Var, frozenset[ir.Name]]:
        certain, hopeful = Assignment().analyse(loop.body), _Hopeful().analyse(
            loop.body
        )
        changes = _reads_for_changes(loop.body)
        carried: set[ir.Var] = set()
        doubtful: defaultdict[ir.Var, set[ir.Name]] = defaultdict(set)
        for read in _reads(loop.body):
            carried.update(self._fallbacks(read))
            status = certain.status(read, read.var)
            if status != "assigned":
                doubtful[read.var].add(read)
            if hopeful.status(read, read.var) != "assigned":
                if status == "unassigned" or read.var in set_earlier or read in changes:
                    carried.add(read.var)
        own = (v for v in assigned_in(loop.body) if v.fallback and v not in carried)
        return {var: frozenset(doubtful[var]) for var in own}

    def _read_elsewhere(self, root: ir.Function) -> set[ir.Var]:
        """The variables with a read that may see what a round other than its own set."""
        found = {var for read in _reads(root.body) for var in self._fallbacks(read)}
        owned = {
            read
            for loop, own in self._own.items()
            for read in _reads(loop.body)
            if read.var in own
        }
        for function in (n for n in ir.walk(root) if isinstance(n, ir.Function)):
            local = set(assigned_in(function.body))
            for read in _reads(ir.children(function), into_functions=False):
                in_order = read.var in local or read in owned
                if (
                    not in_order
                    or self._since_rounds.status(read, read.var) != "assigned"
                ):
                    found.add(read.var)
        return found

    def rewrite(self, node: Any, copies: Copies) -> Any:
        match node:
            case ir.Name():
                return _read(node, copies.get(node.var))
            case ir.For() if node in self._own:
                return self._loop(node, copies)
            case ir.Assign() | ir.Update() | ir.Def():
                return self._assignment(node, copies)
        return ir.map_children(node, lambda child: self.rewrite(child, copies))

    def _loop(self, loop: ir.For, copies: Copies) -> ir.For:
        own = {
            var: _Copy(ir.Var(var.name, var.span), copies.get(var), doubtful)
            for var, doubtful in self._own[loop].items()
        }
        # A variable is at home in the loop that first assigns it.
        set_further_in = set(assigned_in(_parallel_loops(loop.body))) & self._published
        opening = [
            _assign(copy.var, ir.RuntimeValue(loop.span, UNSET))
            for var, copy in own.items()
            if copy.doubtful or var in set_further_in
        ]
        inner = copies | own
        body = [self.rewrite(statement, inner) for statement in loop.body]
        comments = list(takewhile(_ends_header, body))
        header = ir.map_children(
            replace(loop, body=()), lambda n: self.rewrite(n, copies)
        )
        return replace(header, body=(*comments, *opening, *body[len(comments) :]))

    def _assignment(
        self, node: ir.Assign | ir.Update | ir.Def, copies: Copies
    ) -> ir.Stmt:
        span, changed = node.span, assigned_by(node)
        targets = node.targets if isinstance(node, ir.Assign) else ()
        before: list[ir.Stmt] = []
        if isinstance(node, ir.Update) and isinstance(node.target, ir.Name):
            targets, changed = (node.target,), [node.target.var]
            copy = copies.get(node.target.var)
            if copy and node.target in copy.doubtful:
                before.append(_assign(copy.var, _read(node.target, copy)))

        def part(child: ir.Node) -> Any:
            if isinstance(child, ir.Name) and child in targets and child.var in copies:
                return replace(child, var=copies[child.var].var)
            return self.rewrite(child, copies)

        rewritten = ir.map_children(node, part)
        if isinstance(rewritten, ir.Def) and rewritten.var in copies:
            rewritten = replace(rewritten, var=copies[rewritten.var].var)
        after: list[ir.Stmt] = []
        for var in changed:
            copy = copies.get(var) if var in self._published else None
            while copy:
                outer = copy.outer.var if copy.outer else var
                after.append(_assign(outer, ir.Name(span, copy.var)))
                copy = copy.outer
        return (
            ir.Splice(span, (*before, rewritten, *after))
            if before or after
            else rewritten
        )


def _ends_header(statement: ir.Stmt) -> bool:
    return isinstance(statement, ir.Comment) and statement.trailing


def _assign(var: ir.Var, value: ir.Expr) -> ir.Assign:
    return ir.Assign(value.span, value, (ir.Name(value.span, var),))


def _read(read: ir.Name, copy: _Copy | None) -> ir.Expr:
    if copy is None:
        return replace(read)
    own = replace(read, var=copy.var)
    if read not in copy.doubtful:
        return own
    unset = ir.IsUnset(read.span, copy.var)
    return ir.Conditional(read.span, unset, _read(read, copy.outer), own)


def _reads_for_changes(body: ir.Block) -> set[ir.Name]:
    """The reads from which the same variable's next value is worked out."""
    found: set[ir.Name] = set()
    for node in ir.walk(*body):
        if isinstance(node, ir.Update) and isinstance(node.target, ir.Name):
            found.add(node.target)
        elif isinstance(node, ir.Assign):
            found.update(r for r in _reads([node.value]) if r.var in assigned_by(node))
    return found
