"""A program with all that is known of it."""

from dataclasses import dataclass

from slopc import ir
from slopc.facts.effects import Effects
from slopc.facts.inference import Facts
from slopc.passes.variables import Variables
from slopc.source.context import Context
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
