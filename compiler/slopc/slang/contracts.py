"""Which names of an agent only ever hold replies that have met a contract."""

from collections import defaultdict
from collections.abc import Iterator

from slop_runtime.spec.flows import FLOW_STATE
from slopc import ir
from slopc.slang import tree

SHAPES = {
    "string": ir.ScalarShape("string"),
    "number": ir.ScalarShape("number"),
    "boolean": ir.ScalarShape("bool"),
}
"""The type words that are checked."""
ANY_SHAPE = ir.ScalarShape("any")


def words_of(stake: tree.Stake) -> dict[str, str]:
    return {field.name: field.type for field in stake.contract or ()}


def shape_of(stake: tree.Stake) -> ir.RecordShape:
    fields = ((k, SHAPES.get(word, ANY_SHAPE)) for k, word in words_of(stake).items())
    return ir.RecordShape(stake.call.name, tuple(fields))


class Contracts:
    def __init__(self, flow: tree.Flow) -> None:
        self._sent: dict[tuple[str, str], list[tree.Item]] = defaultdict(list)
        for agent in tree.own(flow, tree.Agent):
            for stake in tree.within(agent, tree.Stake):
                for to in stake.recipients:
                    self._sent[agent.name, to.name].append(stake)
            for escalate in tree.within(agent, tree.Escalate):
                self._sent[agent.name, escalate.target.name].append(escalate)

    def promised(self, agent: tree.Agent) -> dict[str, list[tree.Stake]]:
        """Each such name, with the stakes whose replies it may hold."""
        origins: dict[str, list[tree.Item]] = defaultdict(list)
        for item in tree.within(agent, tree.Item):
            if isinstance(item, (tree.Stake, tree.Assign)) and item.target:
                origins[item.target].append(item)
            elif isinstance(item, tree.Await):
                source = item.sources[0].name
                sent = [*self._sent[source, agent.name], *self._sent[source, "all"]]
                single = len(item.sources) == 1 and item.count is None
                origins[item.binding] += sent if single and sent else [item]
        promised = {}
        for name, items in origins.items():
            stakes = [i for i in items if isinstance(i, tree.Stake) and i.contract]
            if len(stakes) == len(items):
                promised[name] = stakes
        return promised

    def records(self, agent: tree.Agent) -> dict[str, ir.RecordShape]:
        """The names that have one contract, and are read for a field that it checks."""
        twofold = tree.variables_of(agent).keys() & tree.bindings_of(agent).keys()
        promised = self.promised(agent)
        records: dict[str, ir.RecordShape] = {}
        for name, field in _read_once_assigned(agent.body, set()) if promised else ():
            if name in promised and name not in (*twofold, *FLOW_STATE, *records):
                first, *others = promised[name]
                words = words_of(first)
                alike = all(words_of(other) == words for other in others)
                if alike and words.get(field) in SHAPES:
                    records[name] = shape_of(first)
        return records


def _read_once_assigned(
    block: tree.Block[tree.Item], assigned: set[str]
) -> Iterator[tuple[str, str]]:
    """Each `name.field` that plainly comes after an assignment of the name."""
    for item in block.items:
        for expression in tree.expressions_of(item):
            for part in tree.parts_of(expression):
                match part:
                    case tree.Dotted(base=tree.Name(name=name), fields=[field]):
                        if name in assigned:
                            yield name, field
        for inner in tree.blocks_of(item):
            yield from _read_once_assigned(inner, set(assigned))
        match item:
            case tree.Await(binding=name) | tree.Stake(
                target=str(name), condition=None
            ):
                assigned.add(name)
