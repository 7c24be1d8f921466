"""The most tokens that each request of a model call sends. A byte counts as a token."""

from collections.abc import Mapping
from itertools import product
from math import inf

from slop_runtime.llm.verbs import table as verbs
from slop_runtime.schemas.reasons import MAX_REASONS, MAX_SHOWN
from slop_runtime.schemas.translate import node_of
from slop_runtime.spec.flows import MAX_TOOL_CALLS, REPEAT_UP_TO
from slop_runtime.spec.model_calls import ATTEMPTS, GUARD_RETRIES, REPAIRS
from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.model_calls import Arguments, ModelCalls, own_arguments
from slopc.facts.sizes import text_flows
from slopc.facts.sizes.bounds import Sizes
from slopc.facts.sizes.lengths import multiplied
from slopc.facts.sizes.text_units import (
    CHARACTER,
    REPRINTED,
    Path,
    of_constant,
    of_reply,
)
from slopc.facts.sizes.texts import Texts

# The words of the runtime and the providers. The soundness test holds the first to these.
REQUEST = 100
MESSAGE = 30
OWN_WORDS = 500
"""What a verb, a stake or a round of `complete` says around the program's text."""
VERB_SCHEMA = 400
SCHEMA_GROWTH = 20
"""JSON Schema against the schema language: `[]` is `{"type": "array", "items": {}}`."""
GUARD = 200
TOOL_PROTOCOL = 800
SEPARATE_ROUNDS = 64
"""Of a longer conversation, each round counts as the last."""

Prompts = list[tuple[float, float]]
"""Numbers of requests, each with the tokens that one of them sends."""
_SETTINGS = (
    *("model", "temperature", "max_tokens", "guards", "thinking", "cache", "stream"),
    *("schema", "messages", "attachments", "system", "tools", "stop", "timeout"),
    *("max_iterations", "confirm", "classifier"),
)


class Prompting:
    def __init__(self, whole: Sizes, assumed: Mapping[str, int]) -> None:
        self.texts = Texts(whole, assumed.get("input", inf))
        self._facts = whole.facts
        self._calls = ModelCalls(whole.facts)
        self._assumed = assumed

    def of_question(
        self, call: ir.ServiceCall, cap: float, repairs: bool, own_guards: bool
    ) -> Prompts:
        given, reply = own_arguments(call) or {}, of_reply(cap, "printed") + MESSAGE
        schema = self._schema(call, given) if repairs else 0
        first = REQUEST + self._opening(call, given) + 3 * schema + self._tools(call)
        complaint = self._complaint(call, given, schema, reply) if repairs else 0
        guard = self._guards(call, given)
        retries = GUARD_RETRIES * ("guards" in given)
        # The longer kind of retry first, since all that follows repeats it.
        turns = sorted(
            [complaint] * REPAIRS * repairs + [guard] * retries, reverse=True
        )
        sent_back = [
            sum(reply + each for each in turns[:n]) for n in range(len(turns) + 1)
        ]
        answer = of_reply(cap, "sent", not repairs) + MESSAGE + guard
        restarts = [
            multiplied(n, answer) for n in range(1 + GUARD_RETRIES * own_guards)
        ]
        return [(ATTEMPTS, first + a + b) for a, b in product(restarts, sent_back)]

    def of_complete(
        self, call: ir.ServiceCall, cap: float, rounds: float, classifies: bool
    ) -> Prompts:
        given, reply = own_arguments(call) or {}, of_reply(cap, "printed") + MESSAGE
        first = REQUEST + self._opening(call, given) + self._tools(call)
        each = reply + OWN_WORDS + self._guards(call, given)
        if self._calls.tools(call) or "finish" in given:
            first += TOOL_PROTOCOL + OWN_WORDS
            each += self._tool_turn(call, reply)
        prompts = _conversation(ATTEMPTS, rounds, first, each)
        if classifies:
            task = self.texts.size(given["task"], "sent") if "task" in given else 0
            asked = REQUEST + 2 * OWN_WORDS + 3 * VERB_SCHEMA + task + reply
            repair = reply + _reasons(VERB_SCHEMA, reply)
            prompts += _conversation(
                multiplied(ATTEMPTS, rounds), 1 + REPAIRS, asked, repair
            )
        return prompts

    def of_stake(self, call: ir.RuntimeCall, cap: float) -> Prompts:
        texts, tree = self.texts, self._facts.tree
        agent = tree.function_of[call]
        flows = text_flows.flows_of(tree.module)
        first = (
            REQUEST + OWN_WORDS + text_flows.of_input(texts, call) + self._tools(call)
        )
        first += of_constant(agent.name, "sent") + max(
            (of_constant(f.name, "sent") for f in flows), default=0
        )
        for node in self._facts.variables.own_nodes[agent]:
            if isinstance(node, ir.RuntimeCall) and text_flows.name_of(node) == "role":
                first += texts.together(node.args, "printed")
        maps = (v for name, v in call.kwargs if name in ("variables", "hidden"))
        told = {n.var for n in ir.walk(*maps) if isinstance(n, ir.Name)}
        for name, value in [*(("", each) for each in call.args), *call.kwargs]:
            match name, value:
                case _, ir.Name(var=var) if var in told:
                    first += of_constant(name + var.name, "sent") + 2 * MESSAGE
                    first += min(texts.size(value, "sent"), REPEAT_UP_TO * CHARACTER)
                case _, ir.SchemaRef():
                    first += 4 * _written(value.shape)
                case "variables" | "hidden", ir.MapLiteral():
                    parts = (part for entry in value.entries for part in entry)
                    first += sum(texts.size(part, "sent") + MESSAGE for part in parts)
                case _ if name != "to":
                    first += (
                        of_constant(name, "sent")
                        + MESSAGE
                        + texts.size(value, "sent") * (4 if name == "unchecked" else 1)
                    )
        if not self._calls.tools(call):
            return [(call.cost.llm_requests, first)]
        reply, turns = of_reply(cap, "printed") + MESSAGE, 1 + MAX_TOOL_CALLS
        each = reply + self._tool_turn(call, reply)
        return _conversation(call.cost.llm_requests // turns, turns, first, each)

    # The first request

    def _opening(self, call: ir.ServiceCall, given: Arguments) -> float:
        texts, size = self.texts, 2 * float(MESSAGE)
        if "system" in given:
            size += texts.size(given["system"])
        if "messages" in given:
            size += self._history(call, given["messages"])
        if "attachments" in given:
            size += self._attached(given["attachments"])
        if call.method in ("call", "infer", "chat"):
            prompt = given.get("after_handle") or given.get("prompt")
            if prompt and "after_handle" in given:
                return size + texts.largest([prompt, given["prompt"]], "printed")
            return size + (
                self._with_attached(texts.size(prompt), prompt) if prompt else 0
            )
        material = (n for n in given if n not in _SETTINGS)
        return (
            size
            + OWN_WORDS
            + sum(
                self._with_attached(self._material(name, given[name]), given[name])
                for name in material
            )
        )

    def _material(self, name: str, value: ir.Expr) -> float:
        texts = self.texts
        if name == "sources":
            return texts.size(value, "sent", (None,))
        whole, count = texts.size(value, "sent"), texts.sizes.length(value)
        if self._facts.type_of(value).only(t.LIST) and name in (
            "artifacts",
            "items",
            "feedback",
            "rules",
        ):
            each = (
                texts.size(value, "sent", (None,)) + MESSAGE
            )  # Each stands by itself.
            return min(multiplied(count, each), whole + min(count, whole) * MESSAGE)
        listed = name in (
            "artifacts",
            "items",
            "feedback",
            "rules",
            "criteria",
            "options",
            "categories",
            "instructions",
        )
        if listed and not self._facts.type_of(value).only(t.SCALAR):
            return whole + min(count, whole) * MESSAGE
        return whole

    def _history(self, call: ir.Node, messages: ir.Expr) -> float:
        texts = self.texts
        count, whole = texts.sizes.length(messages), texts.size(messages, "json")
        fields = ("content", "tool_calls", "tool_call_id")
        each = MESSAGE + sum(texts.size(messages, "sent", (None, f)) for f in fields)
        size = min(multiplied(count, each), whole + min(count, whole) * MESSAGE)
        if texts.size(messages, "json", (None, "tool_calls")):
            # A call that is named by its id alone is sent whole.
            size += (
                texts.hole(call, "tools")
                if "tool" not in self._assumed
                else multiplied(count, self._assumed["tool"])
            )
        return self._with_attached(size, messages, (None, "content"))

    def _with_attached(self, size: float, value: ir.Expr, path: Path = ()) -> float:
        if size == inf or not self._may_attach(value, path):
            return size
        messages = self.texts.sizes.length(value) if path else 1
        return size + self.texts.times(messages, self._attached(value), value)

    def _may_attach(self, value: ir.Expr, path: Path) -> bool:
        keys = ("media_type", "image_url", "file")
        paths = [(*path, *steps, key) for steps in ((), (None,)) for key in keys]
        return any(self.texts.size(value, "json", each) for each in paths)

    def _attached(self, parts: ir.Expr) -> float:
        """Those of one message."""
        if self.texts.sizes.length(parts) == 0:
            return 0
        if "attachment" in self._assumed:
            return self._assumed["attachment"]
        return self.texts.hole(parts, "attachment")

    def _schema(self, call: ir.ServiceCall, given: Arguments) -> float:
        if call.method == "chat":
            return 0
        if (schema := given.get("schema")) is None:
            members = given.get("categories") or given.get("options")
            return VERB_SCHEMA + (
                2 * self.texts.size(members, "json") if members else 0
            )
        if isinstance(schema, ir.SchemaRef):
            return _written(schema.shape)
        return SCHEMA_GROWTH * self.texts.size(schema, "json")

    def _tools(self, call: ir.ServiceCall | ir.RuntimeCall) -> float:
        tools = self._calls.tools(call)
        if tools.all_of_hosts or tools.unknown:
            return self.texts.hole(call, "any tools")
        described = self._of_tool(call) if tools else 0
        names = sum(3 * of_constant(name, "json") for name in tools.names)
        # A backend without tool calls is sent each tool twice.
        return tools and TOOL_PROTOCOL + names + 2 * len(tools.names) * described or 0

    def _of_tool(self, call: ir.Node) -> float:
        if "tool" in self._assumed:
            return self._assumed["tool"]
        return self.texts.hole(call, "tools")

    # What later requests add

    def _tool_turn(self, call: ir.Node, reply: float) -> float:
        """The reply's calls once more, and the answers to them."""
        return (
            REPRINTED * reply
            + verbs.complete_bounds(1).tool_calls * MESSAGE
            + self._of_tool(call)
        )

    def _complaint(
        self, call: ir.ServiceCall, given: Arguments, schema: float, reply: float
    ) -> float:
        if call.method == "chat":
            return self._tool_turn(call, reply)
        written = given.get("schema")
        is_fixed = written is None or (
            isinstance(written, ir.SchemaRef) and not _has_free_keys(written.shape)
        )
        return _reasons(schema, reply) + (0 if is_fixed else MAX_REASONS * reply)

    def _guards(self, call: ir.ServiceCall, given: Arguments) -> float:
        if (guards := given.get("guards")) is None:
            return 0
        texts, known = self.texts, self._facts.type_of(guards)
        count = max(texts.sizes.length(guards), 1) if known.may(t.LIST) else 1
        paths: tuple[Path, Path] = ("retry",), (None, "retry")
        each = GUARD + max(texts.size(guards, "printed", path) for path in paths)
        store = self._facts.store
        retries = store.values(t.join(known, store.elements(known)), "retry")
        if store.with_escaped(retries).kinds & (t.FUNCTION | t.HOST_FUNCTION):
            each += texts.answers(call, "printed")
        return texts.times(count, each, guards) + MESSAGE


def _conversation(tries: float, turns: float, first: float, each: float) -> Prompts:
    if turns > SEPARATE_ROUNDS:
        return [(multiplied(tries, turns), first + multiplied(turns - 1, each))]
    return [(tries, first + multiplied(turn, each)) for turn in range(int(turns))]


def _reasons(schema: float, reply: float) -> float:
    """Why a reply does not fit: each reason quotes the reply, and a rule of the schema."""
    quoted = min((MAX_SHOWN + 3) * CHARACTER, 6 * reply)
    return MESSAGE + GUARD + schema + MAX_REASONS * (quoted + schema)


def _written(shape: ir.Shape) -> float:
    return of_constant(node_of(shape), "json")


def _has_free_keys(shape: ir.Shape) -> bool:
    """Whether a reason may name a place by keys that the model made up."""
    match shape:
        case ir.RecordShape():
            return any(_has_free_keys(field) for _, field in shape.fields)
        case ir.ListShape(inner) | ir.OptionalShape(inner):
            return _has_free_keys(inner)
    return isinstance(shape, ir.MapShape)
