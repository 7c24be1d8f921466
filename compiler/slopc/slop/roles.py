"""Tells apart the words and brackets that have two uses, by the tokens around them."""

from slopc.slop.scanner import CLOSERS, KEYWORDS, OPENERS
from slopc.slop.syntax import Token

VALUE_STARTS = frozenset({"NAME", "NUMBER", "DURATION", "STRING", "CONSTANT"})
VALUE_ENDS = VALUE_STARTS | CLOSERS | {"QMARK", "ELLIPSIS"}
LINE_JOINERS = frozenset({"VBAR", "DOT", "OPTIONAL_DOT"})
"""A line that starts with one of these continues the line before it."""
RATE_UNITS = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hour"), 3600),
}


class Roles:
    """Sets the `type` of each token, in order, as the layout reaches it."""

    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = tokens

    def at_statement_start(self, index: int) -> None:
        token, following = self._tokens[index : index + 2]
        if token.text == "fn" and following.type == "NAME":
            token.type = "DEF"
        elif token.text == "pass" and self._ends_statement(index + 1):
            token.type = "PASS"
        elif token.type == "EMIT" and following.type == "LPAR":
            if self._ends_statement(following.partner + 1):
                following.type = "_EMIT_OPEN"
        else:
            self.at_right_side(index)

    def at_right_side(self, index: int) -> None:
        """`match` and `pause` are keywords only here and at the start of a statement."""
        token, following = self._tokens[index : index + 2]
        value_follows = following.type in VALUE_STARTS and following.indent is None
        opens_map = following.text == "{" and following.indent is None
        if token.text == "match" and (value_follows or self._opens_arms(index)):
            token.type = "MATCH"
        elif token.text == "pause" and (value_follows or opens_map):
            token.type = "PAUSE"

    def anywhere(self, index: int, brackets: list[int], header: str | None) -> None:
        """`brackets` are those open around the token; `header` is the one it is part of."""
        token = self._tokens[index]
        if token.text in KEYWORDS:
            if self._is_name(index, brackets, header):
                token.type = "NAME"
        elif token.type == "LPAR":
            is_arm_head = header == "ARM" and not brackets
            if self._tokens[token.partner + 1].type == "ARROW" and not is_arm_head:
                if not self.follows_value(index) or token.indent is not None:
                    token.type = "LAMBDA_OPEN"
        elif header == "CATCH" and token.text == "as":
            token.type = "_AS"
        elif header in ("FOR", "WHILE") and token.text == "/" and len(brackets) == 1:
            unit, opener = self._tokens[index + 1], brackets[0]
            is_last = self._tokens[opener].partner == index + 2
            is_unit = unit.text in RATE_UNITS or unit.type == "DURATION"
            is_modifier = self._tokens[opener - 2].type in ("WITH", "COMMA")
            if is_last and is_unit and is_modifier:
                if self._tokens[opener - 1].text == "rate":
                    token.type = "_PER"

    def follows_value(self, index: int) -> bool:
        return self._tokens[index - 1].type in VALUE_ENDS

    def _is_name(self, index: int, brackets: list[int], header: str | None) -> bool:
        previous, token = self._tokens[index - 1], self._tokens[index]
        following = self._tokens[index + 1]
        if previous.type in ("DOT", "OPTIONAL_DOT"):
            return True
        if token.text == "none" and following.type == "LPAR":
            return following.indent is None or bool(brackets)
        if not brackets:
            is_pattern = header == "ARM" and following.type in ("ARROW", "IF", "VBAR")
            return is_pattern and token.type not in ("CONSTANT", "IF", "ELSE")
        opener = self._tokens[brackets[-1]]
        if previous is not opener and previous.type != "COMMA":
            return False
        if following.type == "COLON":
            return not opener.text.endswith("[")
        in_enum = opener.text == "(" and self._tokens[brackets[-1] - 1].text == "enum"
        is_bool = token.value is not None
        return in_enum and following.type in ("COMMA", "RPAR") and not is_bool

    def _ends_statement(self, index: int) -> bool:
        token = self._tokens[index]
        if token.indent is not None:
            return token.type not in LINE_JOINERS
        return token.type in ("SEMICOLON", "RBRACE")

    def _opens_arms(self, keyword: int) -> bool:
        """Whether the line goes on like `match (x):`, rather than like `match(a, b)`."""
        index = keyword + 1
        while not self._ends_statement(index):
            token = self._tokens[index]
            if token.type in ("EQUAL", "UPDATE"):
                return False
            if index > keyword + 1 and token.type in ("COLON", "LBRACE"):
                if self.follows_value(index):
                    return True
            index = token.partner + 1 if token.type in OPENERS else index + 1
        return False
