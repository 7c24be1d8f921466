"""Flows that come to a deadlock, or to the end of their rounds, before they are done."""

from collections.abc import Iterator

from slopc.slang import tree
from slopc.slang.courses import Courses, courses_of
from slopc.slang.wiring import wiring_of
from slopc.source.diagnostics import Diagnostic, note, rewording, warning


def findings(flow: tree.Flow) -> Iterator[Diagnostic]:
    wiring, courses = wiring_of(flow), courses_of(flow)
    if courses.complete and not wiring.deadlocks:
        yield from _deadlocks(flow, courses)
    if wiring.rounds is not None:
        yield from _too_few_rounds(flow, courses, wiring.rounds)


def _deadlocks(flow: tree.Flow, courses: Courses) -> Iterator[Diagnostic]:
    agents = {agent.name: agent for agent in tree.own(flow, tree.Agent)}
    # Where courses end at different awaits, the one that none gets past is to blame.
    is_unmet = bool(courses.stuck.keys() - courses.met)
    for name, step in courses.stuck.values():
        senders = [agents[s.name] for s in step.sources if s.name in agents]
        sent = [_sendings(sender, name) for sender in senders]
        if not all(sent):
            continue  # R309 says that.
        sources = " and ".join(f"`@{each.name}`" for each in step.sources)
        sources = "anyone" if step.from_anyone else sources
        hint = (
            "an `await` uses up its message: read the name that an earlier one bound,"
            " or have the sender stake again before it waits or ends"
        )
        if step.span not in courses.met or not (courses.can_end_well or is_unmet):
            message = f"`{name}` waits here for more than {sources} will have sent"
            if courses.can_end_well:
                yield note("R314", f"{message}, so this is never met", step.span, hint)
            else:
                yield warning("R314", f"deadlock: {message}", step.span, hint)
        elif _is_in_loop(agents[name], step) and len(senders) == 1:
            if len(sent[0]) == 1 and not _is_in_loop(senders[0], sent[0][0]):
                message = f"{sources} sends only once, so a second pass is a deadlock"
                hint = (
                    "put the sender's stake in a `repeat` too, or await before the loop"
                )
                yield note("R314", message, step.span, hint)


def _sendings(sender: tree.Agent, recipient: str) -> list[tree.Item]:
    ways = {recipient} if sender.name == recipient else {recipient, "all"}
    stakes = tree.within(sender, tree.Stake)
    return [
        *(s for s in stakes if any(to.name in ways for to in s.recipients)),
        *(e for e in tree.within(sender, tree.Escalate) if e.target.name == recipient),
    ]


def _is_in_loop(agent: tree.Agent, item: tree.Item) -> bool:
    loops = (loop.extent for loop in tree.within(agent, tree.Repeat))
    return any(start <= item.extent[0] < end for start, end in loops)


def _too_few_rounds(
    flow: tree.Flow, courses: Courses, rounds: int
) -> Iterator[Diagnostic]:
    limits = [
        each for budget in tree.own(flow, tree.Budget)[:1] for each in budget.limits
    ]
    given = [each.span for each in limits if each.name == "rounds"]
    span = given[-1] if given else tree.heading(flow)

    def too_few(needed: int, message: str) -> Diagnostic:
        words = f"each stake that waits for another takes a round: write `rounds({needed})` or more"
        hint = rewording(words, f"({rounds})", f"({needed})") if given else words
        return note("R315", message, span, hint)

    if (needed := courses.fewest_rounds or 0) > rounds:
        yield too_few(
            needed,
            f"the flow needs at least {needed} rounds and has {rounds},"
            " so it ends as `budget_exceeded`",
        )
    elif (needed := courses.fewest_with_repeat or 0) > rounds:
        yield too_few(
            needed,
            f"a second pass of its loop takes the flow to {needed} rounds and it has"
            f" {rounds}, so one rejection ends it as `budget_exceeded`",
        )
    elif (needed := _last_round_tested(flow)) > rounds:
        yield too_few(
            needed,
            f"a loop goes on until round {needed} and the flow has {rounds},"
            " so it may end as `budget_exceeded` first",
        )


def _last_round_tested(flow: tree.Flow) -> int:
    tested = [0]
    for loop in tree.within(flow, tree.Repeat):
        ends = (getattr(i, "condition", None) for i in tree.within(loop, tree.Item))
        for test in filter(None, [loop.until, *ends]):
            for part in tree.parts_of(test):
                match part:
                    case tree.Comparison(
                        left=tree.Name(name="round"),
                        operator=">=" | ">" | "==" as symbol,
                        right=tree.Literal(value=int(last)),
                    ):
                        tested.append(last + (symbol == ">"))
    return max(tested)
