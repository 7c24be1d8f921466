"""A program with all that is known of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from slopc import ir
from slopc.facts.approvals import yes_or_no_pauses
from slopc.facts.effects import Effects
from slopc.facts.guards import Guards
from slopc.facts.natives import Natives
from slopc.facts.order import Order
from slopc.facts.program import Facts
from slopc.facts.rounds import Rounds, overlapping_rounds
from slopc.facts.tree import Tree
from slopc.passes.variables import Variables
from slopc.source.context import Context
from slopc.source.deep_stack import on_deep_stack
from slopc.source.diagnostics import Diagnostic

ORDERED_TYPES = False
"""Whether generated code and the plan use the type at each read, as the checker does.

If not they use that of the whole variable, which is what its annotation tells mypy.
"""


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
        facts = Facts(Order(Tree(module, variables)), ORDERED_TYPES).with_types(typed)
        return cls(module, context, findings, variables, facts, Effects(facts))

    @cached_property
    def yes_or_no(self) -> set[ir.Pause]:
        """The pauses whose answer is only tested for truth."""
        return yes_or_no_pauses(self.facts)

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

    @property
    def natives(self) -> Natives:
        """The guards come first: arithmetic whose result they check can be native."""
        return self.guards.natives
