"""Arguments that seem to stand in each other's places."""

import re
from collections.abc import Callable, Iterator
from itertools import combinations

from slop_runtime.spec.builtins import BUILTINS
from slopc import ir
from slopc.analysis.check import signatures
from slopc.analysis.check.host import builtin_signature
from slopc.analysis.check.kinds import name_of, words_in
from slopc.analysis.check.program import Program
from slopc.analysis.check.signatures import Parameters
from slopc.source.diagnostics import Diagnostic, note
from slopc.source.habits import go_layout

MAX_ARGUMENTS = 12
_TEXTS = {
    *"answer body content doc document draft email html line message msg page".split(),
    *"reply response sentence str string subject text title url".split(),
}
_PATTERNS = {"pattern", "patterns", "regex", "regexp", "re", "p", "pat", "rx", "rule"}
_REGEX = re.compile(r"\\[dswDSWbp.]|\[[^\]]*\w-\w|\][+*]|\.[*+]|^\^|\w\$$|\(\?|\w\|\w")


def _is_layout(text: str) -> bool:
    return bool(re.search(r"2006|15:04", text)) or go_layout(text) != text


def _is_separator(text: str) -> bool:
    return 0 < len(text) <= 4 and not any(map(str.isalnum, text))


_TELLTALES: dict[str, tuple[str, str, Callable[[str], object]]] = {
    # A parameter, the one that its value is often given to, and how to know that value.
    **dict.fromkeys(
        "regex_match regex_test regex_find_all regex_split regex_replace".split(),
        ("pattern", "text", _REGEX.search),
    ),
    "time_format": ("layout", "time", _is_layout),
    "time_parse": ("layout", "text", _is_layout),
    "time_add": ("duration", "time", re.compile(r"(-?[\d.]+[a-z]+)+").fullmatch),
    "split": ("sep", "text", _is_separator),
    "match": ("template", "text", re.compile(r"\{\w+(:\w+)?\}").search),
}


def findings(program: Program) -> Iterator[Diagnostic]:
    reported: set[ir.Expr] = set()
    for label, call, signature, first, second in _suspects(program):
        if call not in reported:
            reported.add(call)
            message = f"`{first}` and `{second}` of `{label}` seem to be swapped"
            hint = f"the order is `{label}({', '.join(signature.positional)})`"
            yield note("K407", message, call.span, hint)


def _suspects(program: Program) -> Iterator[tuple[str, ir.Expr, Parameters, str, str]]:
    extra = ("startswith", "endswith", "contains", "time_diff")
    for name, call, given in program.calls_of(*_TELLTALES, *extra):
        if pair := _by_values(program, name, given):
            yield name, call, builtin_signature(BUILTINS[name].function), *pair
    for label, call, args, signature in _calls(program):
        given = dict(zip(signature.positional[:MAX_ARGUMENTS], args))
        names = {parameter: name_of(value) for parameter, value in given.items()}
        for first, second in combinations(names, 2):
            # `a` and `b`, or `x` and `y`, are swapped on purpose.
            crossed = (names[first], names[second]) == (second, first)
            if crossed and len(first + second) > 3:
                yield label, call, signature, first, second
        match label, args:
            case "llm.ask", (ir.Const(value=str(asked)), about):
                if asked.endswith("?") and _is_text(about):
                    yield label, call, signature, "artifact", "question"


def _calls(
    program: Program,
) -> Iterator[tuple[str, ir.Expr, tuple[ir.Expr, ...], Parameters]]:
    for call in program.nodes(ir.Call):
        name, function = name_of(call.callee), program.tree.direct.get(call)
        if function and function is not program.tree.function_of[call]:
            yield name, call, call.args, signatures.of_function(function)
        elif isinstance(call.callee, ir.HostName):
            if signature := program.host.function(name):
                yield name, call, call.args, signature
    for use in program.nodes(ir.ServiceCall):
        if signature := program.host.method(use.service, use.method):
            yield f"{use.service}.{use.method}", use, use.args, signature
    for own in program.nodes(ir.BuiltinCall):
        if len(own.args) > 1 and own.name in BUILTINS:
            signature = builtin_signature(BUILTINS[own.name].function)
            if (
                "first" not in signature.positional
                and "old" not in signature.positional
            ):
                yield own.name, own, own.args, signature


def _literals(program: Program, value: ir.Expr) -> list[str]:
    return [str(each.value) for each in program.facts.written_texts(value)]


def _is_text(value: ir.Expr) -> bool:
    """Whether it is what gets searched, going by its name."""
    words = words_in(name_of(value))
    return bool(words & _TEXTS) and not words & _PATTERNS


def _by_values(
    program: Program, name: str, given: dict[str, ir.Expr]
) -> tuple[str, str] | None:
    order = list(given)
    if len(order) < 2:
        return None
    first, second, last = (given[order[at]] for at in (0, 1, -1))
    if name in _TELLTALES:
        own, other, fits = _TELLTALES[name]
        if own not in given or other not in given:
            return None
        here, there = _literals(program, given[own]), _literals(program, given[other])
        is_named = words_in(name_of(given[own])) & {own, *_PATTERNS}
        if (
            there
            and all(map(fits, there))
            and not any(map(fits, here))
            and not is_named
        ):
            # Of two literals, a short one may be a plain pattern or a separator.
            if not isinstance(given[own], ir.Const) or len(here[0]) > 3:
                return own, other
    if name.startswith("regex") and _is_text(first):
        if isinstance(second, ir.Const) or words_in(name_of(second)) & _PATTERNS:
            return order[0], order[1]
    elif name == "regex_replace" and len(order) == 3:
        # Python's `re.sub` takes the text last.
        if isinstance(second, ir.Const) and _is_text(last):
            return order[1], order[2]
    elif name in ("startswith", "endswith", "contains"):
        if isinstance(first, ir.Const) and _is_text(second):
            return order[0], order[1]
    elif name == "time_diff":
        began = words_in(name_of(first)) & {"start", "started", "began", "created"}
        is_now = isinstance(second, ir.BuiltinCall) and second.name == "now"
        ended = words_in(name_of(second)) & {"end", "ended", "finished"}
        if began and (ended or is_now and "start" not in began):
            return order[0], order[1]
    return None
