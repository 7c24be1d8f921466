"""Source text to a syntax tree, with its strings opened and its comments in place."""

from typing import Any

from slopc.slop.comments import place_comments
from slopc.slop.layout import BlockMarker
from slopc.slop.moves import Reduction, load_moves, passed_on
from slopc.slop.scanner import scan
from slopc.slop.strings import string_parts
from slopc.slop.syntax import Excerpt, Source, Syntax, Token
from slopc.slop.syntax_errors import refuse_token
from slopc.source.diagnostics import CompileError, fail
from slopc.source.size_limits import MAX_BRACKET_DEPTH, MAX_CHAIN_LENGTH

_MAX_OPEN_RULES = 5_000
"""More than the stated limits allow."""
_NESTING = frozenset({"lambda", "unary", "conditional", "power"})
_BRACKETS = frozenset(
    "group list set map call index slice "
    "list_comprehension set_comprehension map_comprehension".split()
)
_LEAVES = frozenset({"name", "constant", "field"})
_CHAINS = frozenset("pipe sum product postfix stage".split())
_SEQUENCES = frozenset("if match try disjunction conjunction comparison".split())


class _Parser:
    """Follows lark's tables, one token at a time."""

    def __init__(self, start: str) -> None:
        moves = load_moves()
        self._moves, self._end = moves.states, moves.ends[start]
        self._states = [moves.starts[start]]
        self._values: list[Any] = []
        self._fed: list[Token] = []
        self._last_written: Token | None = None

    def feed(self, token: Token) -> None:
        self._step(token)
        self._fed.append(token)
        if token.text:
            self._last_written = token
        if len(self._fed) % MAX_CHAIN_LENGTH == 0:
            self._refuse_hopeless(token)

    def _refuse_hopeless(self, token: Token) -> None:
        """End a parse that is far past the limits without waiting for the tree."""
        if len(self._states) > _MAX_OPEN_RULES:
            _refuse_nesting(token)
        for value in self._values:
            # Lark gathers the repeated part of `rule` in a node named `__rule_star_N`.
            if isinstance(value, Syntax) and len(value.children) > 2 * MAX_CHAIN_LENGTH:
                rule = value.kind.removeprefix("__").partition("_")[0]
                if rule in _CHAINS | _SEQUENCES:
                    _refuse_chain(value)

    def finish(self, end: Token) -> Syntax:
        self._step(Token("$END", "", end.offset, end.source))
        tree: Syntax = self._values[-1]
        return tree

    def _step(self, token: Token) -> None:
        """Complete the rules that end before the token, and then take it."""
        moves, states, values, kind = (
            self._moves,
            self._states,
            self._values,
            token.type,
        )
        state = states[-1]
        while type(move := moves[state].get(kind)) is Reduction:
            size, origin, build = move
            if build is None:
                states[-1] = state = passed_on(states[-2], origin, kind)
                continue
            start = len(values) - size
            value = build(values[start:])
            if type(value) is Syntax and value.last is None:
                value.last = self._last_written
            values[start:] = (value,)
            state = moves[states[start]][origin]
            states[start + 1 :] = (state,)
            if state == self._end and kind == "$END":
                return
        if move is None:
            terminals = filter(str.isupper, moves[state])
            refuse_token(token, self._fed, set(filter(self._accepts, terminals)))
        states.append(move)
        values.append(token)

    def _accepts(self, terminal: str) -> bool:
        """An LALR state lists more terminals than fit here, so try it on a copy."""
        stack = list(self._states)
        while type(move := self._moves[stack[-1]].get(terminal)) is Reduction:
            del stack[len(stack) - move.size :]
            stack.append(self._moves[stack[-1]][move.origin])
        return move is not None


def parse_file(source: Source) -> Syntax:
    tokens, comments = scan(source)
    parser = _Parser("start")
    anchored = BlockMarker(tokens, comments, parser.feed).feed_file()
    tree = parser.finish(tokens[-1])
    _open_strings_within_limits(tree)
    place_comments(tree, anchored)
    return tree


def parse_type(source: Source) -> Syntax | None:
    """The expression in a quoted type such as "list(int)", if it is one."""
    tree = _parse_expression(source)
    if tree is not None:
        _open_strings_within_limits(tree)
    return tree


def parse_without_keys(expression: Syntax) -> Syntax | None:
    """The expression once more, with the `-` in every `row.a-b` as a minus."""
    first = expression.token
    start, end = first.offset, (expression.last or first).end
    source = Excerpt(first.source, first.source.text[start:end], range(start, end))
    source.joins_keys = False
    tree = _parse_expression(source, may_have_comments=True)
    if tree is not None:
        _open_strings_within_limits(tree)
    return tree


def _parse_expression(source: Source, may_have_comments: bool = False) -> Syntax | None:
    try:
        tokens, comments = scan(source)
        if not may_have_comments and any(each.text is not None for each in comments):
            return None
        parser = _Parser("hole")
        BlockMarker(tokens, [], parser.feed).feed_expression()
        return parser.finish(tokens[-1]).parts[0]
    except CompileError as problem:
        if problem.code == "S107":
            raise
        return None


def _parse_hole(source: Source) -> Syntax | None:
    tree = _parse_expression(source)
    # "{id?}" and "{f(...)}" are text: a schema has no place in a hole.
    if tree is None or any(n.kind in ("optional", "ellipsis") for n in tree.walk()):
        return None
    return tree


def _open_strings_within_limits(tree: Syntax) -> None:
    """Give each string its text and holes, and refuse what is too deep to recurse into."""
    stack = [(tree, 0, 0, 0)]
    while stack:
        node, brackets, nesting, chained = stack.pop()
        kind = node.kind
        if kind in _LEAVES:
            continue
        if kind == "string":
            node.children += string_parts(node.token, _parse_hole)
        parts = node.parts
        if not parts and kind not in _BRACKETS:
            continue
        brackets += kind in _BRACKETS or kind == "string"
        nesting += kind in _NESTING
        if max(brackets, nesting) > MAX_BRACKET_DEPTH:
            _refuse_nesting(node.token)
        length = len(parts) - 1
        if kind in _CHAINS:
            # A chain inside a chain makes one deep tree, so their lengths add up.
            length = chained = chained + length
        if length > MAX_CHAIN_LENGTH and (kind in _CHAINS or kind in _SEQUENCES):
            _refuse_chain(node)
        stack += [(part, brackets, nesting, chained) for part in reversed(parts)]


def _refuse_chain(node: Syntax) -> None:
    message = f"a chain may have at most {MAX_CHAIN_LENGTH:,} links or branches"
    fail("S107", message, node.span, "split it into several statements")


def _refuse_nesting(token: Token) -> None:
    message = f"expressions nest at most {MAX_BRACKET_DEPTH} deep"
    fail("S107", message, token.span, "give an inner part a name")
