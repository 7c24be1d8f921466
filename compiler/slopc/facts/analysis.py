"""A program with all that is known of it."""

from dataclasses import dataclass
from functools import cached_property

from slopc import ir
from slopc.facts.effects import Effects
from slopc.facts.guards import Guards
from slopc.facts.inference import Facts
from slopc.facts.natives import Natives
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

    @cached_property
    def guards(self) -> Guards:
        natives = Natives(self.facts, self.variables)
        return on_deep_stack(
            lambda: Guards(self.module, self.variables, natives, self.effects)
        )

    @property
    def natives(self) -> Natives:
        """The guards come first: arithmetic whose result they check can be native."""
        return self.guards.natives
