"""Cuts a file into tokens and comments, and refuses one that is past the size limits."""

from lark import Lark, Token, UnexpectedCharacters

from slopc.ir import Span
from slopc.slang import syntax_errors
from slopc.slang.tree import Comment
from slopc.source import size_limits
from slopc.source.diagnostics import CompileError, error

TOO_LARGE = "L103"
_CHAINING = frozenset({".", "&&", "||"})
_IN_CHAINS = frozenset(
    {"NAME", "NUMBER", "STRING", "ADDRESS", "COMPARISON", "CONTAINS", "TRUE", "FALSE"}
)


def tokenize(
    parser: Lark, text: str, filename: str
) -> tuple[list[Token], list[Comment]]:
    if len(text) > size_limits.MAX_FILE_CHARACTERS:
        limit = f"{size_limits.MAX_FILE_CHARACTERS:,}"
        message = f"the file is longer than the limit of {limit} characters"
        raise CompileError([error(TOO_LARGE, message, Span(filename, 1, 1))])
    tokens: list[Token] = []
    comments: list[Comment] = []
    sizes = _Sizes(filename)
    try:
        for token in parser.lex(text, dont_ignore=True):
            if token.type == "COMMENT":
                trailing = bool(tokens) and tokens[-1].end_line == token.line
                span = span_of(token, filename)
                words = token[2:].rstrip()
                comments.append(Comment(span, token.start_pos or 0, words, trailing))
            elif token.type != "SPACE":
                sizes.count(token)
                if tokens and tokens[-1] == "." and token.isidentifier():
                    token.type = "NAME"  # Any keyword may follow a dot.
                tokens.append(token)
    except UnexpectedCharacters as stray:
        span = Span(filename, stray.line, stray.column)
        problem = syntax_errors.stray_character(text, stray.pos_in_stream or 0, span)
        raise CompileError([problem]) from None
    return tokens, comments


def span_of(token: Token, filename: str) -> Span:
    return Span(filename, token.line or 1, token.column or 1)


class _Sizes:
    def __init__(self, filename: str) -> None:
        self._filename = filename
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
            span = span_of(token, self._filename)
            hint = "break it up, for instance with `let`"
            raise CompileError([error(TOO_LARGE, message, span, hint)])
