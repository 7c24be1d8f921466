"""Follows the paths inside expressions too: `and`, `or`, `if` and comprehensions."""

from abc import abstractmethod

from slopc import ir
from slopc.ir.control_flow import Paths, State


class Branching(Paths[State]):
    @abstractmethod
    def tested(
        self, subjects: tuple[ir.Expr, ...], test: ir.Expr
    ) -> tuple[State, State]:
        """The states in which one plain test of these values held, and failed."""

    def perhaps(self, node: ir.Expr) -> None:
        """What an expression tests, and the variables that it makes, end with it."""
        start = self.state
        match node:
            case ir.Logical():
                self.outcomes(node)
            case ir.Conditional():
                self.state, failed = self.outcomes(node.test)
                self.evaluate(node.then)
                self.state = failed
                self.evaluate(node.otherwise)
            case ir.Comprehension():
                for clause in node.clauses:
                    self.evaluate(clause.source)
                    self.bind(clause)
                    for condition in clause.conditions:
                        self.state, _ = self.outcomes(condition)
                for part in filter(None, (node.key, node.element)):
                    self.evaluate(part)
            case _:
                self.evaluate(node)
        self.state = start

    def outcomes(self, test: ir.Expr) -> tuple[State, State]:
        match test:
            case ir.Unary(operator="not"):
                failed, held = self.outcomes(test.operand)
                return held, failed
            case ir.Truthy():
                return self.outcomes(test.value)
            case ir.Logical():
                decided = []
                for operand in test.operands:
                    held, failed = self.outcomes(operand)
                    decided.append(failed if test.operator == "and" else held)
                    self.state = held if test.operator == "and" else failed
                if test.operator == "and":
                    return self.state, self.merged(decided)
                return self.merged(decided), self.state
        self.evaluate(test)
        subjects: tuple[ir.Expr, ...] = (test,)
        if isinstance(test, ir.Compare) and len(test.links) == 1:
            subjects = (test.first, test.links[0][1])
        return self.tested(subjects, test)
