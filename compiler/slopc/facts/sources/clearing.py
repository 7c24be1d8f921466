"""Which reads are sure to give a value that was checked, and which calls follow a yes.

Whether a check clears depends on whom the policy trusts, so each is kept as a `Proof`
that the trace decides.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.program import Facts
from slopc.facts.sources.evidence import Evidence
from slopc.facts.sources.known import (
    APPROVED,
    WHOLE,
    YES,
    Check,
    Known,
    Proof,
    Subject,
    Summary,
    When,
    both,
    checked,
    either,
    is_tested,
    ruled_out,
)
from slopc.facts.sources.places import Change, Place, Places
from slopc.facts.sources.values import (
    Heap,
    Value,
    bounded,
    cleared,
    cleared_under,
)
from slopc.ir.control_flow import Loop, Paths

MAX_REHEARSALS = 3


class Clearances:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.places = Places(facts)
        self.proofs: dict[ir.Expr, list[tuple[Proof, bool]]] = {}
        """For each read, what was checked of it, and whether that is fresh."""
        self.of_fields: dict[ir.Expr, dict[str, Proof]] = {}
        """For a read of a map that is passed on, what was checked of its fields."""
        self.after_yes: set[ir.Node] = set()
        self._summaries: dict[ir.Function, Summary] = {}
        for function in facts.variables.functions:
            self.summary(function)
        proofs = [proof for each in self.proofs.values() for proof, _ in each]
        proofs += (proof for each in self.of_fields.values() for proof in each.values())
        self._witnesses = {c.if_trusted for each in proofs for way in each for c in way}

    def summary(self, function: ir.Function) -> Summary:
        if function not in self._summaries:
            self._summaries[function] = Summary({}, {})  # For a recursive call.
            self._summaries[function] = _Walk(self, function).through_function()
        return self._summaries[function]

    def applied(self, node: ir.Expr, value: Value, heap: Heap) -> Value:
        """What is left of an expression's sources."""

        def gives(way: frozenset[Check]) -> int:
            known = 0
            for check in way:
                witness = check.if_trusted
                if not (witness and heap.read(heap.slot("witness", witness))):
                    known |= check.gives
            return known

        def left_of(value: Value, proof: Proof, is_fresh: bool) -> Value:
            known = WHOLE
            for way in proof:
                known &= gives(way)
            if known == WHOLE:
                return cleared(value, is_fresh)
            return bounded(value, known) if known else value

        for proof, is_fresh in self.proofs.get(node, ()):
            value = left_of(value, proof, is_fresh)
        if keys := frozenset(
            key
            for key, proof in self.of_fields.get(node, {}).items()
            if not heap.text(left_of(heap.field(value, key), proof, False))
        ):
            value = cleared_under(value, keys)
        if node in self._witnesses:
            heap.write(heap.slot("witness", node), heap.text(value))
        return value


class _Walk(Paths[Known | None]):
    """One function. Its state is None in code that cannot run."""

    def __init__(self, whole: Clearances, function: ir.Function) -> None:
        super().__init__({})
        self._whole, self._function = whole, function
        self._facts, self._places = whole.facts, whole.places
        self._evidence = Evidence(
            whole.facts, whole.places, self._implied, whole.summary
        )
        self._returned: list[tuple[Known | None, Known | None]] = []
        self._is_changing = False
        """The present statement changes a container, perhaps between a read and its use."""
        self._depth = self._rehearsals = 0

    def through_function(self) -> Summary:
        for parameter in self._function.parameters:
            if parameter.default is not None:
                self.evaluate(parameter.default)
                self.state = {}
        end = self.follow(self._function.body, {})["next"]
        held = either(each for each, _ in self._returned)
        failed = either([end, *(each for _, each in self._returned)])
        return Summary(held, failed)

    def merged(self, states: list[Known | None]) -> Known | None:
        return either(states)

    def never_returns(self, value: ir.Expr) -> bool:
        return self._facts.exits.never_returns(value)

    # Forgetting

    def _forget(self, is_stale: Callable[[Place], bool]) -> None:
        if self.state:
            self.state = {
                subject: proof
                for subject, proof in self.state.items()
                if not (subject.place and is_stale(subject.place))
                and not (subject.when and is_stale(subject.when[0]))
            }

    def _lasts(self, subject: Subject) -> bool:
        """Whether it holds whatever happens to the content of containers."""
        holder = subject.when and subject.when[0]
        if holder and not self._facts.type_of_var(holder.var).only(t.SCALAR):
            return False
        return not subject.fresh

    def _after(self, changes: frozenset[Change]) -> None:
        if changes and self.state:
            self.state = {s: p for s, p in self.state.items() if self._lasts(s)}
            replace = self._places.may_replace
            self._forget(lambda place: any(replace(each, place) for each in changes))

    def bind(self, node: ir.Node) -> None:
        made = self._facts.order.made_by[node]
        self._forget(lambda place: place.var in made)

    def interrupted(self, body: Iterable[ir.Node], start: Known | None) -> Known | None:
        self.state = start
        if start:
            made = {binding.var for binding in self._facts.order.made_in(body)}
            self._forget(lambda place: place.var in made)
            self._after(self._places.changes_in(*body))
        return self.state

    def begin_rounds(self, loop: Loop) -> None:
        tests = (loop.test,) if isinstance(loop, ir.While) else ()
        entry = self.state
        start = self.interrupted((*tests, *loop.body), entry)
        # After `approved = false`, what a round learns from that variable outlasts it.
        if entry and any(s.impossible and s not in (start or ()) for s in entry):
            if self._rehearsals < MAX_REHEARSALS:
                self._rehearsals, returns = self._rehearsals + 1, len(self._returned)
                left = self.follow(loop.body, start)
                self._rehearsals -= 1
                del self._returned[returns:]
                self.state = either([entry, left.get("continue"), left["next"]])

    # Statements and expressions

    def evaluate(self, node: ir.Node) -> None:
        match node:
            case ir.Assign():
                self._assign(node, node.value, node.targets)
            case ir.Return():
                held, failed = (
                    self.outcomes(node.value) if node.value else (None, self.state)
                )
                self._returned.append((held, failed))
            case ir.Def():
                self.bind(node)
            case _ if isinstance(node, ir.Expr):
                self.state = either(self.outcomes(node))
            case _:
                for child in ir.children(node):
                    self.evaluate(child)

    def _assign(
        self, site: ir.Node, value: ir.Expr, targets: tuple[ir.Target, ...]
    ) -> None:
        held, failed = self.outcomes(value)
        self.state = common = either([held, failed])
        place = self._places.of(targets[0]) if len(targets) == 1 else None
        learnt: Known = {}
        if place and common is not None:
            check = Check(WHOLE, value, assigned=True)
            learnt[Subject(place)] = frozenset([frozenset([check])])
            whens: list[tuple[When, Known]] = [
                ((place, "true"), held or {}),
                ((place, "false"), failed or {}),
                ((place, "shown"), self._evidence.shown(value, APPROVED)),
            ]
            for (when, _), outcome in zip(whens, (held, failed)):
                if outcome is None:
                    learnt[ruled_out(when)] = APPROVED
            for when, known in whens:
                for subject, proof in known.items():
                    is_new = when[1] == "shown" or common.get(subject) != proof
                    is_own = subject.place and subject.place.var is place.var
                    if is_new and not subject.when and not is_own:
                        learnt[subject._replace(when=when)] = proof
            if (twin := self._places.of(value)) and twin.var is not place.var:
                learnt[Subject(place, (twin, "same"))] = APPROVED
                learnt[Subject(twin, (place, "same"))] = APPROVED
        for target in targets:
            if not isinstance(target, ir.Name):
                for child in ir.children(target):
                    self.evaluate(child)
        self.bind(site)
        if changes := self._places.changes_at(site):
            self._after(changes)
            learnt = {s: proof for s, proof in learnt.items() if not s.when}
        self.state = both(self.state, learnt)

    def outcomes(self, test: ir.Expr) -> tuple[Known | None, Known | None]:
        """Evaluate any expression, and give the states in which it is true and false."""
        if not self._depth:
            early = [test] if isinstance(test, ir.BuiltinCall) else ir.children(test)
            self._is_changing = bool(self._places.changes_in(*early))
        self._depth += 1
        held, failed = self._outcomes(test)
        self._depth -= 1
        return held, failed

    def _outcomes(self, node: ir.Expr) -> tuple[Known | None, Known | None]:
        match node:
            case ir.Const():
                return (self.state, None) if node.value else (None, self.state)
            case ir.Function():
                return self.state, self.state
            case ir.Unary(operator="not"):
                failed, held = self.outcomes(node.operand)
                return held, failed
            case ir.Logical():
                decided = []
                for operand in node.operands:
                    held, failed = self.outcomes(operand)
                    decided.append(failed if node.operator == "and" else held)
                    self.state = held if node.operator == "and" else failed
                ends = self.state, either(decided)
                return ends if node.operator == "and" else (ends[1], ends[0])
            case ir.Conditional():
                self.state, failed = self.outcomes(node.test)
                first, self.state = self.outcomes(node.then), failed
                second = self.outcomes(node.otherwise)
                return either([first[0], second[0]]), either([first[1], second[1]])
            case ir.Steps():
                self.bind(node)
                for _, step in node.steps:
                    self.evaluate(step)
                return self.outcomes(node.result)
            case ir.Comprehension():
                return self._comprehension(node, node.kind)
            case ir.BuiltinCall(
                name="all" | "any",
                args=(ir.Comprehension(kind="list") as each,),
                kwargs=(),
            ):
                return self._comprehension(each, node.name)
            case ir.BuiltinCall(
                name="assert" | "assert_true", args=(test, *_), method=None
            ):
                held, self.state = self.outcomes(test)
                for child in ir.children(node)[1:]:
                    self.evaluate(child)
                return held, held
        return self._operation(node)

    def _comprehension(
        self, node: ir.Comprehension, kind: str
    ) -> tuple[Known | None, Known | None]:
        start = self.interrupted([node], self.state)
        for clause in node.clauses:
            self.evaluate(clause.source)
            for condition in clause.conditions:
                self.state, _ = self.outcomes(condition)
        if node.key:
            self.evaluate(node.key)
        held, failed = self.outcomes(node.element)
        match node.clauses:
            case (ir.Clause(targets=(item,), conditions=(), source=source),) if (
                kind in ("all", "any")
                and self._facts.type_of(source).only(t.LIST | t.SET)
                and not self._places.changes_in(node)
            ):
                # What every item passed clears the list.
                of_each = (held if kind == "all" else failed) or {}
                if proof := of_each.get(Subject(Place(item))):
                    every = both(start, checked(self._places.of(source), proof))
                    return (every, start) if kind == "all" else (start, every)
        return start, start

    def _operation(self, node: ir.Expr) -> tuple[Known | None, Known | None]:
        start, children = self.state, ir.children(node)
        is_chain = isinstance(node, ir.Compare) and len(node.links) > 1
        for child in children:
            self.evaluate(child)
        if is_chain:  # Its later operands may not have been evaluated.
            self.state = either([self.state, start])
        if self.state is None:
            return None, None
        if YES in self.state:
            self._whole.after_yes.add(node)
        if self.never_returns(node):
            return None, None
        if place := self._places.of(node):
            self._note_read(node, place, self.state)
            when = self._implied
            return both(self.state, when((place, "true"))), both(
                self.state, when((place, "false"))
            )
        before, ends = self.state, []
        learnt, changes = self._evidence.learnt(node), self._places.changes_at(node)
        for known in learnt:
            self.state = known
            if known:
                self._after(self._places.changes_in(*children))
                self._after(changes if isinstance(node, ir.Pause) else frozenset())
            known, self.state = self.state, before
            self._after(changes)
            ends.append(both(self.state, known))
        return ends[0], ends[1]

    def _note_read(self, node: ir.Expr, place: Place, known: Known) -> None:
        found = []
        for subject in (Subject(place), *self._implied((place, "same"))):
            for is_fresh in (False, True)[: 2 - self._is_changing]:
                proof = known.get(subject._replace(fresh=is_fresh), frozenset())
                if is_tested(proof):
                    found.append((proof, is_fresh))
        self._whole.proofs[node] = found
        if not isinstance(self._facts.tree.parent[node], (ir.Field, ir.Index)):
            self._whole.of_fields[node] = {
                key: proof
                for subject, proof in known.items()
                for key in (subject.place.keys[-1:] if subject.place else ())
                if subject == Subject(place.inside((key,))) and is_tested(proof)
            }

    def _implied(self, when: When) -> Known:
        known = (self.state or {}).items()
        return {
            subject._replace(when=None): proof
            for subject, proof in known
            if subject.when == when and not subject.impossible
        }

    def matched(
        self, subject: ir.Expr, pattern: ir.Pattern
    ) -> tuple[Known | None, Known | None]:
        place, missed = self._places.of(subject), self.state
        if isinstance(pattern, ir.LiteralPattern):
            known = checked(place, APPROVED)
            # A guard of an earlier arm could change what a pause showed.
            is_current = place or not self._places.changes_in(
                subject, *self._guards_of(subject)
            )
            if is_current and all(value is True for value in pattern.values):
                known |= self._evidence.truth_of(subject, True)
            self.state = both(self.state, known)
        for binding in self._facts.order.made_in([pattern]):
            self.bind(binding.site)
        return self.state, missed

    def _guards_of(self, subject: ir.Expr) -> list[ir.Expr]:
        match = self._facts.tree.parent[subject]
        assert isinstance(match, ir.Match)
        return [arm.guard for arm in match.arms if arm.guard]
