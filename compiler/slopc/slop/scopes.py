"""Which variable a name means.

A name that a function assigns anywhere is that function's variable throughout, and has a
fallback for reads that come first. Parameters and the names that loops, comprehensions,
arms and handlers bind live in scopes of their own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from slop_runtime.spec.builtins import BUILTINS, CONSTANTS
from slopc import ir
from slopc.agents import Agent
from slopc.slop.syntax import HOLDS_STATEMENTS, Syntax, Token
from slopc.source.diagnostics import Diagnostic, did_you_mean, fail

if TYPE_CHECKING:
    from slopc.slop.declarations import Sight

RUN = "run"
"""The member that starts a file's script or flow."""


class Mention(NamedTuple):
    """A name in the source, and what it meant where it stood."""

    name: str
    found: ir.Var | Namespace | None
    scope: Scope


class Notes:
    """What lowering learns about a program on the way."""

    def __init__(self) -> None:
        self.findings: list[Diagnostic] = []
        self.subtractions: set[ir.Span] = set()
        """Hyphenated words that turned out to be subtractions."""
        self.doubts: list[Diagnostic] = []
        """Notes on some of those. The next reading no longer sees such a word."""
        self.open_words: list[str] = []
        """In the arithmetic in hand, the later words of keys that may yet be globals."""
        self.schema_arguments: set[ir.Expr] = set()
        self.named_shapes: dict[ir.Expr, ir.Shape] = {}
        """The plain data that stands for a named type."""
        self.first_values: dict[ir.Var, Syntax] = {}
        self.holds_schema: dict[ir.Var, bool] = {}
        self.caught_errors: set[ir.Var] = set()
        self.agents: dict[ir.Expr, Agent] = {}
        """The agent behind each `name.run`, so that a call of it needs no function."""
        self.named_after: dict[ir.Var, Namespace] = {}
        """Variables that hold the answer of the agent whose name they have."""
        self.mentions: dict[ir.Span, Mention] = {}
        self.enum_words: set[str] = set()
        self.updated_host_names: dict[str, ir.Var] = {}


@dataclass(eq=False)
class Namespace:
    """A module, as its users see it."""

    name: str
    members: dict[str, ir.Var]
    as_variable: ir.Var | None = None
    """Holds the map of the members, if a variable that shadows the module needs it."""
    run: Callable[[ir.Span], ir.Expr] | None = None
    """Gives the function that starts its file's script or flow."""

    def has(self, name: str) -> bool:
        return name in self.members or (name == RUN and self.run is not None)

    def member(self, name: Token) -> ir.Expr:
        if self.run and name.text == RUN:
            return self.run(name.span)
        if name.text not in self.members:
            message = f"the module `{self.name}` does not provide `{name.text}`"
            hint = did_you_mean(name.text, [*self.members, *[RUN] * bool(self.run)])
            if name.text == RUN:
                hint = (
                    "to run a file, give it a script, and keep what else is used of it"
                    " in a `===SOURCE===` section"
                )
            fail("S304", message, name.span, hint)
        return ir.Name(name.span, self.members[name.text])

    def as_map(self, span: ir.Span) -> ir.Expr:
        values: dict[str, ir.Expr] = {RUN: self.run(span)} if self.run else {}
        values |= {name: ir.Name(span, var) for name, var in self.members.items()}
        entries = ((ir.Const(span, name), value) for name, value in values.items())
        return ir.MapLiteral(span, tuple(entries))


@dataclass(eq=False)
class Scope:
    notes: Notes
    parent: Scope | None = None
    names: dict[str, ir.Var | Namespace] = field(default_factory=dict)
    sight: Sight | None = None

    def child(self) -> Scope:
        return Scope(self.notes, self, sight=self.sight)

    def is_declared(self, name: str) -> bool:
        """Whether `===SERVICES===` says that the host supplies it."""
        return self.sight is not None and name in self.sight.host_names

    def is_type(self, name: str) -> bool:
        """Whether it names a type, and no variable."""
        named = self.sight is not None and name in self.sight.types
        return named and not isinstance(self.find(name), ir.Var)

    def find(self, name: str) -> ir.Var | Namespace | None:
        scope: Scope | None = self
        while scope is not None:
            if name in scope.names:
                return scope.names[name]
            scope = scope.parent
        return None

    def meaning(self, name: str, span: ir.Span) -> ir.Var | Namespace | None:
        """What `find` gives for a name that is written at `span`."""
        found = self.find(name)
        self.notes.mentions[span] = Mention(name, found, self)
        return found

    def read(self, name: str, span: ir.Span) -> ir.Expr:
        found = self.meaning(name, span)
        if isinstance(found, Namespace):
            return found.as_map(span)
        if found:
            return ir.Name(span, found)
        # A service cannot be called, so `log(8)` is the builtin beside `log.info(...)`.
        if self.sight and self.is_declared(name):
            if name not in BUILTINS or name not in self.sight.services:
                return ir.HostName(span, name)
        if self.sight and self.is_type(name) and name not in BUILTINS:
            return self.sight.schema(name, span)
        return _unbound(name, span)

    def variable(self, name: Token) -> ir.Var:
        """The variable that an assignment to `name` changes."""
        found = self.meaning(name.text, name.span)
        if not isinstance(found, ir.Var):
            what = (
                f"the module `{name.text}`"
                if found
                else f"`{name.text}`, which nothing sets"
            )
            fail("S202", f"cannot assign to {what}", name.span)
        return found

    def bind(self, name: Token) -> ir.Var:
        """A fresh variable of this scope alone."""
        if name.text in self.names and name.text != "_":
            fail("S203", f"the name `{name.text}` is bound twice here", name.span)
        self.names[name.text] = var = ir.Var(name.text, name.span)
        self.meaning(name.text, name.span)
        return var

    def declare_assigned(self, body: Syntax, prefix: str = "") -> None:
        """Make a variable for each name that the body assigns and the scope lacks."""
        for name, statement in _bindings(body, frozenset()):
            if statement.kind == "update" or name.text in self.names:
                continue
            agent = self._agent_run_by(statement, name.text)
            fallback = ir.Const(name.span, None) if agent else self._fallback(name)
            var = ir.Var(prefix + name.text, name.span, fallback)
            if agent:
                self.notes.named_after[var] = agent
            self.names[name.text] = var
            if statement.kind != "def":
                self.notes.first_values[var] = statement.children[-1]

    def _agent_run_by(self, statement: Syntax, name: str) -> Namespace | None:
        """The module in `billing = billing.run(...)`, which stays within reach."""
        module, value = self.find(name), statement.children[-1]
        if isinstance(module, Namespace) and module.run:
            if member_after(name, value) == RUN:
                return module
        return None

    def declare_updated(self, body: Syntax) -> None:
        """Make variables for the host's names that `+=` changes and nothing assigns."""
        shared = self.notes.updated_host_names
        for name in _free_updates(body):
            if self.find(name.text) is None and "-" not in name.text:
                fallback = ir.HostName(name.span, name.text)
                var = ir.Var(name.text, name.span, fallback)
                self.names[name.text] = shared.setdefault(name.text, var)

    def _fallback(self, name: Token) -> ir.Expr:
        outer = self.find(name.text)
        if isinstance(outer, Namespace):
            if outer.as_variable is None:
                word = f"{name.text}_module"
                outer.as_variable = ir.Var(word, name.span, invented=True)
            return ir.Name(name.span, outer.as_variable)
        if self.is_type(name.text):
            return _unbound(name.text, name.span)
        return self.read(name.text, name.span)


def _unbound(name: str, span: ir.Span) -> ir.Expr:
    if name in CONSTANTS:
        return ir.HostName(span, name, default=CONSTANTS[name])
    return ir.BuiltinRef(span, name) if name in BUILTINS else ir.HostName(span, name)


def member_after(name: str, node: Syntax) -> str | None:
    """The `member` of a chain that starts `name.member`."""
    match node.children:
        case [Syntax() as head, Syntax(kind="field") as first, *_] if head.word == name:
            return str(first.children[1].text)
    return None


def assigned_targets(left: Syntax) -> list[Syntax]:
    """The one or more targets on the left of `=`."""
    is_several = left.kind == "values" or left.kind == "list" and len(left.parts) > 1
    return left.parts if is_several else [left]


def caught_names(handler: Syntax) -> tuple[Token | None, Token | None]:
    """The error type that a handler names, and the name that it binds."""
    _, first, alias, _ = handler.children
    if first is not None and first.text[0].isupper():
        return first, alias
    return None, alias or first


def assigns(name: str, body: Syntax) -> bool:
    return any(bound.text == name for bound, _ in _bindings(body, frozenset()))


def _bindings(node: Syntax, hidden: frozenset[str]) -> Iterator[tuple[Token, Syntax]]:
    """Each name that a function's own statements assign or update, with the statement.

    The free updates of the functions inside it count too, as updates.
    """
    found: Iterable[Token] = ()
    if node.kind in ("assign", "update"):
        targets = assigned_targets(node.children[0])
        found = [target.token for target in targets if target.word]
    elif node.kind == "declare":
        found = [node.token]
    elif node.kind == "def":
        found = [node.children[1]]
    yield from ((name, node) for name in found if name.text not in hidden)

    if node.kind == "def":
        hidden |= {parameter.token.text for parameter in node.children[2].parts}
        update = Syntax("update", [])
        inner = _free_updates(node.children[-1])
        yield from ((name, update) for name in inner if name.text not in hidden)
    elif node.kind in HOLDS_STATEMENTS:
        if own := _own_names(node):
            hidden |= own
        for part in node.parts:
            yield from _bindings(part, hidden)


def _own_names(node: Syntax) -> set[str]:
    if node.kind == "for":
        return {name.text for name in node.children[1].children}
    if node.kind == "handler":
        name = caught_names(node)[1]
        return {name.text} if name else set()
    if node.kind == "arm" and node.children[0].kind.endswith("_pattern"):
        inner = (n for n in node.children[0].walk() if n.kind.endswith("_pattern"))
        values = (n.parts[1:] if n.kind == "entry_pattern" else n.parts for n in inner)
        return {value.word for parts in values for value in parts if value.word}
    return set()


def _free_updates(body: Syntax) -> list[Token]:
    bindings = list(_bindings(body, frozenset()))
    assigned = {name.text for name, node in bindings if node.kind != "update"}
    return [name for name, _ in bindings if name.text not in assigned]
