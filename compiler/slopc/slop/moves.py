"""Lark's LALR tables, in a form that is quicker to follow than its own parser's.

Most reductions only pass a lone operand up the levels of precedence. Here those leave
the values alone, and the others find their callback without hashing a rule.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from slopc.parsing import load_parser
from slopc.slop.syntax import Syntax


class Reduction(NamedTuple):
    size: int
    origin: str
    build: Callable[[list[Any]], Any] | None
    """None if the rule's one value stays as it is."""


class Moves(NamedTuple):
    states: dict[int, dict[str, Any]]
    """By state and symbol: the next state, or a `Reduction`."""
    starts: dict[str, int]
    ends: dict[str, int]


@cache
def load_moves() -> Moves:
    parser = load_parser("slop", "start", "hole", tree_class=Syntax)
    conf: Any = parser.parse_interactive("", start="start").parser_state.parse_conf
    reductions = {
        rule: Reduction(
            len(rule.expansion),
            str(rule.origin.name),
            None if _passes_on(rule) else build,
        )
        for rule, build in conf.callbacks.items()
    }
    states = {
        state: {
            str(symbol): move if type(move) is int else reductions[move]
            for symbol, (_, move) in row.items()
        }
        for state, row in conf.states.items()
    }
    return Moves(states, conf.parse_table.start_states, conf.parse_table.end_states)


@cache
def passed_on(below: int, origin: str, terminal: str) -> int:
    """The state after all the reductions in a row that leave a value as it is."""
    states = load_moves().states
    state: int = states[below][origin]
    while type(move := states[state].get(terminal)) is Reduction and not move.build:
        state = states[below][move.origin]
    return state


def _passes_on(rule: Any) -> bool:
    if rule.alias or not rule.options.expand1 or any(rule.options.empty_indices):
        return False
    first, *others = rule.expansion
    return not (others or first.is_term or first.name.startswith("_"))
