"""Lowers the patterns of `match` arms."""

from slop_runtime.spec.builtins import method_row
from slop_runtime.values.printing import text
from slopc import ir
from slopc.slop.scopes import Scope, assigns
from slopc.slop.strings import plain_text
from slopc.slop.syntax import Syntax
from slopc.source.diagnostics import fail, note, suggest, warning
from slopc.source.habits import CONSTANTS


def lower_arm_pattern(
    arm: Syntax, scope: Scope, is_last: bool
) -> tuple[ir.Pattern, list[ir.Expr]]:
    """The arm's pattern, and the tests that complete it. Captures are bound in `scope`."""
    pattern = arm.children[0]
    word = pattern.word
    tests: list[ir.Expr] = []
    for each in pattern.parts if pattern.kind == "alternatives" else [pattern]:
        if each.word in CONSTANTS and each.word not in scope.notes.enum_words:
            message = f'this arm matches only the text "{each.word}"'
            hint = suggest(each.word, CONSTANTS[each.word])
            scope.notes.findings.append(note("S314", message, each.span, hint))
    if (
        is_last
        and word in ("default", "otherwise")
        and word not in scope.notes.enum_words
    ):
        if not _reads(word, arm.children[2]):
            message = f'this arm matches only the text "{word}"'
            scope.notes.findings.append(
                note("S314", message, pattern.span, suggest(word, "_"))
            )
    if word is None or word == "_" or _captures(word, arm, scope, is_last):
        return _pattern(pattern, arm, scope, tests), tests
    return ir.LiteralPattern(pattern.span, (word,)), tests


def _captures(word: str, arm: Syntax, scope: Scope, is_last: bool) -> bool:
    """Whether a bare word names the subject, rather than standing for a string."""
    _, guard, body = arm.children
    is_read = _reads(word, body, is_last or guard is not None)
    if "-" in word or word in scope.notes.enum_words:
        return False
    if not (is_read or guard and _reads(word, guard)):
        return False
    if scope.find(word) is None:
        return True
    message = f'`{word}` is already a variable, so this arm matches the text "{word}"'
    hint = "use a new name to capture the value, or quotes to match the text"
    scope.notes.findings.append(warning("S311", message, arm.span, hint))
    return False


def _reads(word: str, node: Syntax, may_match_all: bool = True) -> bool:
    """Whether `word` is read as a variable, not as a key, a function or a service."""
    if node.word:
        return node.word == word
    if node.kind == "field":
        return word in node.children[1].text.split("-")[1:]
    parts = node.parts
    if node.kind == "arm" or node.kind in ("entry", "assign") and parts[0].word:
        parts = parts[1:]
    elif word in _rebound(node):
        parts = _outside_own_scope(node)
    elif node.kind in ("postfix", "stage") and parts[0].word == word:
        kinds = [part.kind for part in parts[1:3]]
        if node.kind == "stage" or kinds[0] == "call":
            parts = parts[1:]
        elif kinds == ["field", "call"]:
            if not (may_match_all and method_row(parts[1].children[1].text)):
                parts = parts[1:]
    return any(_reads(word, part, may_match_all) for part in parts)


def _rebound(node: Syntax) -> list[str]:
    """The names that a lambda or a comprehension binds."""
    if node.kind == "lambda":
        listed = node.children[-2]
        names = listed.children if isinstance(listed, Syntax) else [listed]
        return [(n.token if isinstance(n, Syntax) else n).text for n in names]
    clauses = [part for part in node.parts if part.kind == "clause"]
    return [name.text for clause in clauses for name in clause.parts[0].children]


def _outside_own_scope(node: Syntax) -> list[Syntax]:
    return [] if node.kind == "lambda" else [node.parts[1].parts[1]]


def _is_enum_member(word: str, arm: Syntax, scope: Scope) -> bool:
    """Whether a word inside a pattern, as in `{kind: bug}`, stands for a string."""
    if word not in scope.notes.enum_words:
        return False
    rest = arm.parts[1:]
    return not any(_reads(word, part) or assigns(word, part) for part in rest)


def _pattern(
    node: Syntax, arm: Syntax, scope: Scope, tests: list[ir.Expr]
) -> ir.Pattern:
    span = node.span
    if node.word and not _is_enum_member(node.word, arm, scope):
        var = None if node.word == "_" else scope.bind(node.token)
        return ir.CapturePattern(span, var)
    if node.kind == "list_pattern":
        items = [_pattern(item, arm, scope, tests) for item in node.parts]
        return ir.ListPattern(span, tuple(items))
    if node.kind == "map_pattern" and not node.parts:
        # A map pattern allows other keys, but `{}` means the empty map.
        var = ir.Var("value", span, invented=True)
        empty = ir.MapLiteral(span, ())
        tests.append(ir.Compare(span, ir.Name(span, var), (("==", empty),)))
        return ir.CapturePattern(span, var)
    if node.kind == "map_pattern":
        entries: dict[str, ir.Pattern] = {}
        for entry in node.parts:
            key, value = entry.parts
            name = text(_literals(key)[0])
            if name in entries:
                fail(
                    "S203", f"the key `{name}` appears twice in this pattern", key.span
                )
            entries[name] = _pattern(value, arm, scope, tests)
        return ir.MapPattern(span, tuple(entries.items()))
    choices = node.parts if node.kind == "alternatives" else [node]
    return ir.LiteralPattern(span, tuple(v for c in choices for v in _literals(c)))


def _literals(node: Syntax) -> tuple[ir.Scalar, ...]:
    if node.kind == "string":
        return (plain_text(node.token),)
    if node.kind == "negative":
        return (-node.children[1].value,)
    if node.kind == "constant":
        return (None, "none") if node.token.text == "none" else (node.token.value,)
    if node.word is None or node.word == "_":
        message = "only literals and words can be joined by `|`"
        fail("S206", message, node.span, "give this pattern an arm of its own")
    return (node.word,)
