"""Source text to a syntax tree, with its strings opened and its comments in place."""

from lark import Lark, UnexpectedToken

from slopc.parsing import load_parser
from slopc.slop.comments import place_comments
from slopc.slop.layout import BlockMarker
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
_CHAINS = frozenset("pipe sum product postfix stage".split())
_SEQUENCES = frozenset("if match try disjunction conjunction comparison".split())


class _Parser:
    """Lark's parser, fed one token at a time."""

    def __init__(self, start: str) -> None:
        self._state = _grammar().parse_interactive("", start=start).parser_state
        self._fed: list[Token] = []
        self._last_written: Token | None = None

    def feed(self, token: Token) -> None:
        self._step(token)
        if self._fed:
            self._mark_ends(self._state.value_stack[-2])
        self._fed.append(token)
        if token.text:
            self._last_written = token
        if len(self._fed) % MAX_CHAIN_LENGTH == 0:
            self._refuse_hopeless(token)

    def _refuse_hopeless(self, token: Token) -> None:
        """End a parse that is far past the limits without waiting for the tree."""
        if len(self._state.state_stack) > _MAX_OPEN_RULES:
            _refuse_nesting(token)
        for value in self._state.value_stack:
            # Lark gathers the repeated part of `rule` in a node named `__rule_star_N`.
            if isinstance(value, Syntax) and len(value.children) > 2 * MAX_CHAIN_LENGTH:
                rule = value.kind.removeprefix("__").partition("_")[0]
                if rule in _CHAINS | _SEQUENCES:
                    _refuse_chain(value)

    def finish(self, end: Token) -> Syntax:
        tree = self._step(Token("$END", "", end.offset, end.source))
        self._mark_ends(tree)
        return tree

    def _mark_ends(self, value: object) -> None:
        """The rules that the newest token completed all end just before it."""
        while isinstance(value, Syntax) and value.last is None:
            value.last = self._last_written
            value = next(filter(None, reversed(value.children)), None)

    def _step(self, token: Token) -> Syntax:
        try:
            tree: Syntax = self._state.feed_token(token, token.type == "$END")  # type: ignore[arg-type]
            return tree
        except UnexpectedToken as problem:
            expected = set(problem.expected)
        refuse_token(token, self._fed, set(filter(self._accepts, expected)))

    def _accepts(self, terminal: str) -> bool:
        """An LALR state lists more terminals than fit here, so try it on a copy."""
        states = self._state.parse_conf.states
        stack = list(self._state.state_stack)
        while terminal in states[stack[-1]]:
            rule = states[stack[-1]][terminal][1]
            if isinstance(rule, int):
                return True
            del stack[len(stack) - len(rule.expansion) :]
            stack.append(states[stack[-1]][rule.origin.name][1])
        return False


def _grammar() -> Lark:
    return load_parser("slop", "start", "hole", tree_class=Syntax)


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
