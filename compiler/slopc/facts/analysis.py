"""A program with all that is known of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from slopc import ir
from slopc.facts.approvals import yes_or_no_pauses
from slopc.facts.constants import constants
from slopc.facts.effects import Effects
from slopc.facts.guards import Guards
from slopc.facts.natives import Natives
from slopc.facts.order import Order
from slopc.facts.program import Facts
from slopc.facts.rounds import Rounds, overlapping_rounds
from slopc.facts.sources.state import Outgoing
from slopc.facts.sources.tracing import trace
from slopc.facts.tree import Tree
from slopc.passes.variables import Variables
from slopc.source.context import Context
from slopc.source.deep_stack import on_deep_stack
from slopc.source.diagnostics import Diagnostic


@dataclass
class Analysis:
    """A program after every pass. `findings` are those of its front end."""

    module: ir.Module
    context: Context
    findings: list[Diagnostic]
    variables: Variables
    facts: Facts
    effects: Effects

    @classmethod
    def of(
        cls,
        module: ir.Module,
        context: Context,
        findings: list[Diagnostic],
        typed: bool,
    ) -> Self:
        variables = Variables(module)
        facts = Facts(Order(Tree(module, variables))).with_types(typed)
        return cls(module, context, findings, variables, facts, Effects(facts))

    @cached_property
    def yes_or_no(self) -> set[ir.Pause]:
        """The pauses whose answer is only tested for truth."""
        return yes_or_no_pauses(self.facts)

    @cached_property
    def outgoing(self) -> list[Outgoing]:
        """The calls that leave the program, with the sources of their arguments."""
        return on_deep_stack(lambda: trace(self.facts))

    @cached_property
    def rounds(self) -> list[Rounds]:
        return overlapping_rounds(self.facts.with_types(), self.effects)

    @cached_property
    def guards(self) -> Guards:
        natives = Natives(self.facts, self.variables)
        concurrent = {each.loop for each in self.rounds}
        return on_deep_stack(
            lambda: Guards(
                self.module, self.variables, natives, self.effects, concurrent
            )
        )

    @cached_property
    def constants(self) -> dict[ir.Var, ir.Assign]:
        """The variables of a script that hold the same value in every run."""
        return constants(self.natives)

    @property
    def natives(self) -> Natives:
        """The guards come first: arithmetic whose result they check can be native."""
        return self.guards.natives
