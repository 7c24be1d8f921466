"""Text to syntax tree."""

import re
from dataclasses import replace
from math import isinf
from typing import Any

from lark import Lark, Token, Tree, UnexpectedToken
from lark.lexer import PatternStr

from slop_runtime.spec.flows import number
from slopc.parsing import load_parser
from slopc.slang import habits, syntax_errors, tree
from slopc.slang.tokens import TOO_LARGE, span_of, tokenize
from slopc.source.diagnostics import CompileError, fail
from slopc.source.ranges import SourceText, Span

_SOFT_KEYWORDS = {
    "role": "ROLE",
    "model": "MODEL",
    "tools": "TOOLS",
    "retry": "RETRY",
    "output": "_OUTPUT",
    "reason": "_REASON",
    "tokens": "TOKENS",
    "rounds": "ROUNDS",
    "time": "TIME",
    "s": "_SECONDS",
}
_ESCAPES = {"n": "\n", "t": "\t"}


def parse(text: str, filename: str) -> tree.File:
    parser = load_parser("slang", "start", propagate_positions=True)
    source = SourceText(filename, text)
    tokens, comments = tokenize(parser, source)
    feeding: Any = parser.parse_interactive("")
    try:
        for token, following in zip(tokens, [*tokens[1:], ""]):
            if token.type == "NAME":
                _promote(token, following, feeding)
            feeding.feed_token(token)
        parsed = feeding.feed_token(Token("$END", ""))
    except UnexpectedToken as failure:
        token = failure.token
        span = span_of(token, source) if token else source.span(len(text))
        problem = syntax_errors.unexpected(
            str(token) or None, span, feeding.accepts(), _spellings(parser)
        )
        before = [
            each for each in tokens if (each.start_pos or 0) < source.offset(span)
        ]
        if token and (habit := habits.hint(str(token), before[-60:], problem.code)):
            problem = replace(problem, hint=habit)
        if not token and (brace := _unclosed_brace(tokens)):
            hint = f"the `{{` on line {brace.line} is never closed"
            problem = replace(problem, hint=hint)
        raise CompileError([problem]) from None
    builder = _Builder(source)
    flows = tuple(builder.build(flow) for flow in parsed.children)
    return tree.File(filename, text, flows, tuple(comments))


def _promote(name: Token, following: str, feeding: Any) -> None:
    keyword = _SOFT_KEYWORDS.get(name)
    if keyword and keyword in feeding.choices():
        # Where a name could stand too, as after `commit`, the colon decides.
        if following == ":" or "NAME" not in feeding.choices():
            name.type = keyword


def _unclosed_brace(tokens: list[Token]) -> Token | None:
    opened = []
    for token in tokens:
        if token == "{":
            opened.append(token)
        elif token == "}":
            opened.pop()
    return opened[-1] if opened else None


def _spellings(parser: Lark) -> dict[str, str]:
    fixed = (each for each in parser.terminals if isinstance(each.pattern, PatternStr))
    return {terminal.name: terminal.pattern.value for terminal in fixed}


class _Builder:
    def __init__(self, source: SourceText) -> None:
        self._source = source

    def build(self, part: Any) -> Any:
        if isinstance(part, Token):
            return self._value(part)
        if part is None:
            return None
        parts = [self.build(child) for child in part.children]
        span = self._source.span(part.meta.start_pos, part.meta.end_pos)
        built = _expression(part.data, span, parts)
        return self._item(part, span, parts) if built is None else built

    def _value(self, token: Token) -> Any:
        if token.type == "STRING":
            return re.sub(r"(?s)\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), token[1:-1])
        if token.type != "NUMBER":
            return str(token)
        if isinf(value := number(str(token))):
            fail(TOO_LARGE, "this number is too large", span_of(token, self._source))
        return value

    def _item(self, parsed: Tree[Token], span: Span, parts: list[Any]) -> Any:
        extent = parsed.meta.start_pos, parsed.meta.end_pos
        first = next(iter(parsed.children), None)
        named = span_of(first, self._source) if isinstance(first, Token) else span
        match parsed.data, parts:
            case "flow_body" | "agent_body" | "block", _:
                return tree.Block(extent, tuple(parts))
            case "flow", [name, parameters, body]:
                return tree.Flow(span, extent, name, parameters or (), body, named)
            case "agent", [name, body]:
                return tree.Agent(span, extent, name, body, named)
            case "budget", _:
                return tree.Budget(span, extent, tuple(parts))
            case "expect", [condition]:
                source = self._source.text[
                    extent[0] + len("expect") : extent[1]
                ].strip()
                return tree.Expect(span, extent, condition, source)
            case "setting", [name, *values]:
                return tree.Setting(span, extent, name, tuple(values))
            case "stake", [call, recipients, condition, contract]:
                to = recipients or ()
                return tree.Stake(span, extent, call, to, condition, contract)
            case "assign", [target, tree.Stake() as stake]:
                return replace(
                    stake, span=span, extent=extent, target=target, name_span=named
                )
            case "assign", [target, value]:
                return tree.Assign(span, extent, target, value, named)
            case "receive", [binding, sources, options]:
                return tree.Await(span, extent, binding, sources, options or (), named)
        return _PLAIN_ITEMS[parsed.data](span, extent, *parts)


_PLAIN_ITEMS: dict[str, Any] = {
    "include": tree.Import,
    "converge": tree.Converge,
    "deliver": tree.Deliver,
    "commit": tree.Commit,
    "escalate": tree.Escalate,
    "when": tree.When,
    "repeat": tree.Repeat,
}


def _expression(rule: str, span: Span, parts: list[Any]) -> Any:
    """An expression or a piece of an item; None for any other rule."""
    match rule, parts:
        case "number" | "string", [value]:
            return tree.Literal(span, value)
        case "true" | "false", _:
            return tree.Literal(span, rule == "true")
        case "name", [name]:
            return tree.Name(span, name)
        case "address", [word]:
            return tree.Address(span, word[1:])
        case "anyone", _:
            return (tree.Address(span, "*"),)
        case "items", _:
            return tree.ListOf(span, tuple(parts))
        case "dotted", [tree.Dotted() as inner, *names]:
            return tree.Dotted(span, inner.base, (*inner.fields, *names))
        case "dotted", [base, *names]:
            return tree.Dotted(span, base, tuple(names))
        case "containment", [left, right]:
            return tree.Comparison(span, left, "contains", right)
        case "comparison", _:
            return tree.Comparison(span, *parts)
        case "both" | "either", _:
            return tree.Logic(span, "&&" if rule == "both" else "||", tuple(parts))
        case "named" | "limit", [name, value]:
            return tree.Argument(span, name, value)
        case "tool", _:
            return ".".join(parts)
        case "field", [name, type_word]:
            return tree.Field(span, name, type_word)
        case "call", [name, *given]:
            arguments = (
                a if isinstance(a, tree.Argument) else tree.Argument(a.span, None, a)
                for a in given
            )
            return tree.Call(span, name, tuple(arguments))
        case "parameters" | "contract" | "addresses" | "options", _:
            return tuple(parts)
    return None
