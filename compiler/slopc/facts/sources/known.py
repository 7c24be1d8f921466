"""What is sure to have been checked at one point of a function."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from slopc import ir
from slopc.facts.sources.places import Place
from slopc.facts.sources.values import BOUNDED

WHOLE = 8 | BOUNDED
"""The value is cleared, whatever it is."""
MAX_WAYS = 16
MAX_KNOWN = 256


class Check(NamedTuple):
    gives: int
    if_trusted: ir.Expr | None = None
    assigned: bool = False
    """It was not tested, but given that value. This stands in on a path with no test."""


Proof = frozenset[frozenset[Check]]
"""For each way of getting here, the checks that were passed."""
When = tuple[Place, Literal["true", "false", "shown", "same"]]
"""If that place is true, or false, or once a person approves what it holds.

With "same", it holds the subject's value, so a check of either is one of both.
"""


class Subject(NamedTuple):
    place: Place | None
    """None stands for the path itself, on which a person has said yes."""
    when: When | None = None
    fresh: bool = False
    """No container has changed since the check."""
    impossible: bool = False


Known = dict[Subject, Proof]
YES = Subject(None)
APPROVED: Proof = frozenset([frozenset([Check(WHOLE)])])


class Summary(NamedTuple):
    """What is known once a function has returned something true, or something false."""

    if_true: Known | None
    if_false: Known | None


def proof_of(gives: int, if_trusted: ir.Expr) -> Proof:
    return frozenset([frozenset([Check(gives, if_trusted)])])


def is_tested(proof: Proof) -> bool:
    return any(not check.assigned for way in proof for check in way)


def checked(place: Place | None, proof: Proof) -> Known:
    if place is None:
        return {}
    return {Subject(place): proof, Subject(place, fresh=True): proof}


def both(known: Known | None, more: Known | None) -> Known | None:
    if known is None or not more:
        return None if more is None else known
    found = dict(known)
    for subject, proof in more.items():
        ways = frozenset(a | b for a in found.get(subject, proof) for b in proof)
        found[subject] = ways if len(ways) <= MAX_WAYS else proof
    return dict(list(found.items())[-MAX_KNOWN:])


def either(states: Iterable[Known | None]) -> Known | None:
    """Where paths meet. What follows from a truth that a path rules out holds there too."""
    reached = [each for each in states if each is not None]
    if not reached or all(each is reached[0] for each in reached):
        return reached[0] if reached else None
    found: Known = {}
    for subject in {subject: None for each in reached for subject in each}:
        excuse = subject.when and ruled_out(subject.when)
        if all(subject in each or excuse in each for each in reached):
            if subject != excuse or all(subject in each for each in reached):
                ways = frozenset(w for each in reached for w in each.get(subject, ()))
                if len(ways) <= MAX_WAYS:
                    found[subject] = ways
    return found


def ruled_out(when: When) -> Subject:
    """That a place is not true, as after `approved = false`, or not false."""
    return Subject(None, when, impossible=True)
