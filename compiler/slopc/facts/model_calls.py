"""Which models a call may ask, with what cap on the reply, and which tools it offers."""

from functools import cached_property
from typing import NamedTuple

from slop_runtime.llm.verbs import table as verbs
from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.program import Facts

DEFAULT_MODEL = "default"
"""The one that the host chooses."""
ANY_NAME = "*"
"""A model, tool or bank whose name is worked out while the program runs."""
_PARAMETERS = {
    "llm.call": ("prompt", "schema"),
    "models.use": ("name", "options"),
    "models.get": ("name",),
    "models.infer": ("prompt", "after_handle"),
    "models.chat": ("messages", "options"),
    "tools.call": ("alias", "args"),
} | {
    f"llm.{name}": tuple(verb.signature.parameters)
    for name, verb in verbs.VERBS.items()
}
Arguments = dict[str, ir.Expr]


def is_own_method(service: str, method: str) -> bool:
    return f"{service}.{method}" in _PARAMETERS


def own_arguments(call: ir.ServiceCall) -> Arguments | None:
    """The arguments by name, if this is `llm.call`, a verb, `models.*` or `tools.call`."""
    parameters = _PARAMETERS.get(call.full_name)
    if parameters is None:
        return None
    return dict(zip(parameters, call.args)) | dict(call.kwargs)


def asks_model(node: ir.Node) -> bool:
    match node:
        case ir.ServiceCall(service="models"):
            return node.method in ("infer", "chat")
        case ir.ServiceCall(service="llm"):
            return is_own_method("llm", node.method)
    return isinstance(node, ir.RuntimeCall) and node.cost.llm_calls > 0


class Tools(NamedTuple):
    names: tuple[str, ...] = ()
    """Each is a tool of the host's, or `service.method`."""
    all_of_hosts: bool = False
    """The call has no list, and so offers every function in the host's `tools=`."""
    unknown: bool = False
    """Its list may hold other names too."""

    def __bool__(self) -> bool:
        return any(self)


class Route(NamedTuple):
    """One way in which a call may go."""

    model: str
    max_tokens: ir.Expr | None
    """None for the default. It is a whole map of options where that cannot be read."""


class ModelCalls:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts

    def option(self, call: ir.ServiceCall, name: str) -> list[ir.Expr | None]:
        """What may give an option its value, with None if it may have none.

        A map of options that cannot be read stands for the value itself.
        """
        given, found = own_arguments(call) or {}, list[ir.Expr | None]()
        if name in given:
            found = self._or_absent(given[name])
            if None not in found:
                return found
            found.remove(None)
        options = given.get("options") if call.service == "models" else None
        for origin in self._facts.origins(options) if options else [None]:
            entries = self._entries(origin) if origin else {}
            if entries is None:
                found.append(options)
            else:
                found += self._or_absent(entries[name]) if name in entries else [None]
        return list(dict.fromkeys(found))

    def _or_absent(self, value: ir.Expr) -> list[ir.Expr | None]:
        known = self._facts.type_of(value)
        if known.only(t.NONE):
            return [None]
        return [value, None] if known.may(t.NONE) else [value]

    def _entries(self, options: ir.Expr) -> Arguments | None:
        known = self._facts.type_of(options)
        if known.only(t.NONE):
            return {}
        if not isinstance(options, ir.MapLiteral) or _changes(known):
            return None
        entries = {
            str(key.value): value
            for key, value in options.entries
            if isinstance(key, ir.Const)
        }
        return entries if len(entries) == len(options.entries) else None

    # Models

    def routes(self, call: ir.ServiceCall | ir.RuntimeCall) -> list[Route]:
        """Of a call that `asks_model`."""
        if isinstance(call, ir.RuntimeCall):
            return [Route(call.cost.model or DEFAULT_MODEL, None)]
        given, found = own_arguments(call) or {}, []
        models = self.option(call, "model")
        if handle := given.get("after_handle") and given.get("prompt"):
            models += [handle]
            if not self._facts.type_of(given["after_handle"]).may(t.NONE):
                models = [handle]
        for model in models:
            found += self._named(model) if model else self._unnamed
        caps = self.option(call, "max_tokens")
        routes = (
            Route(each.model, c or each.max_tokens) for each in found for c in caps
        )
        return list(dict.fromkeys(routes))

    def may_cache(self, call: ir.ServiceCall) -> bool:
        return any(any(self.option(each, "cache")) for each in (call, *self._uses))

    def _named(self, model: ir.Expr) -> list[Route]:
        """The settings of `models.use` hold for a call that names the same model."""
        return [
            Route(name, cap)
            for name in self._names(model)
            for cap in [None]
            + [
                chosen.max_tokens
                for chosen in self._selected
                if chosen.model == name or ANY_NAME in (name, chosen.model)
            ]
        ]

    def _names(self, model: ir.Expr, in_handle: bool = False) -> list[str]:
        names = []
        for origin in self._facts.origins(model):
            match origin:
                case ir.Const(value=None):
                    pass
                case ir.ServiceCall(service="models", method="get", args=(name,)) if (
                    not in_handle and not self._facts.store.unknown_is_mutated
                ):
                    names += self._names(name, True)
                case _:
                    names += self.spelt(origin)
        return names

    def spelt(self, value: ir.Expr, depth: int = 0) -> list[str]:
        """The names that a value is among, also by way of a loop or a map of settings."""
        facts, names = self._facts, list[str]()
        for origin in facts.origins(value):
            if (texts := facts.texts(origin)) is not None:
                names += texts
            elif depth < 4 and (parts := facts.picked_from(origin)) is not None:
                names += (name for p in parts for name in self.spelt(p, depth + 1))
            else:
                names.append(ANY_NAME)
        return names

    def written_names(self) -> list[tuple[ir.Const, ir.Node]]:
        """Each name of a model that the source spells out, with the call that gets it."""
        given: list[tuple[ir.Expr | None, ir.Node]] = []
        for call in self._facts.tree.nodes(ir.ServiceCall):
            if asks_model(call):
                given += ((value, call) for value in self.option(call, "model"))
            elif call.service == "models":
                given.append(((own_arguments(call) or {}).get("name"), call))
        for setting in self._facts.tree.nodes(ir.RuntimeCall):
            match setting:
                case ir.RuntimeCall(
                    callee=ir.RuntimeAttribute(name="model"), args=(name,)
                ):
                    given.append((name, setting))
        return [
            (text, call)
            for value, call in given
            if value is not None
            for text in self._facts.written_texts(value)
        ]

    @cached_property
    def _uses(self) -> list[ir.ServiceCall]:
        calls = self._facts.tree.nodes(ir.ServiceCall)
        return [c for c in calls if c.full_name == "models.use"]

    @cached_property
    def _selected(self) -> list[Route]:
        return [
            Route(name, cap)
            for use in self._uses
            if (model := (own_arguments(use) or {}).get("name"))
            for name in self._names(model)
            for cap in self.option(use, "max_tokens")
        ]

    @cached_property
    def _unnamed(self) -> list[Route]:
        if self._selected and self._selects_first():
            return self._selected
        return [Route(DEFAULT_MODEL, None), *self._selected]

    def _selects_first(self) -> bool:
        """Whether `models.use` is sure to come before any call of a model."""
        for statement in self._facts.tree.entries[0].body:
            for node in ir.walk(statement, into_functions=False):
                if asks_model(node) or self._facts.targets(node).functions:
                    return False
            if isinstance(statement, (ir.Evaluate, ir.Assign, ir.Return)):
                if statement.value in self._uses:
                    return True
        return False

    # Tools

    def tools(self, call: ir.Node) -> Tools:
        """Those that a call offers to a model. A chat only offers; the rest run them."""
        if isinstance(call, ir.RuntimeCall) and asks_model(call):
            return Tools(tuple(name for name, _ in call.cost.service_calls))
        if not isinstance(call, ir.ServiceCall) or not asks_model(call):
            return Tools()
        if call.method not in ("chat", "complete"):
            return Tools()
        lists = self.option(call, "tools")
        names = [name for each in lists if each for name in self._listed(each)]
        return Tools(
            tuple(sorted(set(names) - {ANY_NAME})),
            call.method == "complete" and None in lists,
            ANY_NAME in names,
        )

    def called_tools(self, call: ir.ServiceCall) -> Tools:
        """Those that a `tools.call` may reach. A computed name reaches what was offered."""
        alias = (own_arguments(call) or {}).get("alias")
        if call.service != "tools" or alias is None:
            return Tools()
        if (names := self._facts.texts(alias)) is not None:
            return Tools(tuple(names))
        offers = list(map(self.tools, self._facts.tree.function_of))
        methods = {name for each in offers for name in each.names if "." in name}
        return Tools(tuple(sorted(methods)), True, any(e.unknown for e in offers))

    def _listed(self, tools: ir.Expr, depth: int = 0) -> list[str]:
        facts, names = self._facts, list[str]()
        for origin in facts.origins(tools):
            match origin:
                case ir.Const(value=None):
                    pass
                case ir.ListLiteral() | ir.SetLiteral():
                    names += (
                        name for item in origin.items for name in self.spelt(item)
                    )
                case ir.Binary(operator="+") if depth < 4:
                    for part in (origin.left, origin.right):
                        names += self._listed(part, depth + 1)
                case _:
                    names.append(ANY_NAME)
            names += [ANY_NAME] * _changes(facts.type_of(origin))
        return names


def _changes(value: t.Type) -> bool:
    return any(cell.mutated for cell in value.cells)
