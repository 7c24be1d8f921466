"""Cuts a file into tokens and comments, and refuses one that is past the size limits."""

from lark import Lark, Token, UnexpectedCharacters

from slopc.slang import syntax_errors
from slopc.source import size_limits
from slopc.source.diagnostics import CompileError, fail
from slopc.source.ranges import Comment, SourceText, Span

TOO_LARGE = "L103"
_CHAINING = frozenset({".", "&&", "||"})
_IN_CHAINS = frozenset(
    {"NAME", "NUMBER", "STRING", "ADDRESS", "COMPARISON", "CONTAINS", "TRUE", "FALSE"}
)


def tokenize(parser: Lark, source: SourceText) -> tuple[list[Token], list[Comment]]:
    tokens: list[Token] = []
    comments: list[Comment] = []
    sizes = _Sizes(source)
    try:
        for token in parser.lex(source.text, dont_ignore=True):
            if token.type == "COMMENT":
                trailing = bool(tokens) and tokens[-1].end_line == token.line
                words, span = token[2:].rstrip(), span_of(token, source)
                comments.append(Comment(words, token.start_pos or 0, span, trailing))
            elif token.type != "SPACE":
                sizes.count(token)
                if tokens and tokens[-1] == "." and token.isidentifier():
                    token.type = "NAME"  # Any keyword may follow a dot.
                tokens.append(token)
    except UnexpectedCharacters as stray:
        problem = syntax_errors.stray_character(source, stray.pos_in_stream or 0)
        raise CompileError([problem]) from None
    return tokens, comments


def span_of(token: Token, source: SourceText) -> Span:
    return source.span(token.start_pos or 0, token.end_pos or 0)


class _Sizes:
    def __init__(self, source: SourceText) -> None:
        self._source = source
        self._blocks = 0
        self._chains = [0]
        """The length of the chain under way, in each open bracket and outside them."""

    def count(self, token: Token) -> None:
        chains = self._chains
        if token in _CHAINING:
            chains[-1] += 1
            self._check(token, chains[-1], size_limits.MAX_CHAIN_LENGTH, "chained")
        elif token in ("(", "["):
            chains.append(0)
            self._check(token, len(chains) - 1, size_limits.MAX_BRACKET_DEPTH, "nested")
        elif token in (")", "]"):
            del chains[max(len(chains) - 1, 1) :]
        elif token.type not in _IN_CHAINS:
            chains[-1] = 0
            self._blocks += (token == "{") - (token == "}")
            # The flow's and the agent's own braces do not count.
            self._check(token, self._blocks - 2, size_limits.MAX_BLOCK_DEPTH, "nested")

    def _check(self, token: Token, size: int, limit: int, how: str) -> None:
        if size > limit:
            what = {"{": "blocks", "(": "brackets", "[": "brackets"}.get(token)
            message = f"more than {limit:,} {what or 'operators'} are {how} here"
            hint = "break it up, for instance with `let`"
            fail(TOO_LARGE, message, span_of(token, self._source), hint)
