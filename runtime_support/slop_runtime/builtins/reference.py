"""The table of builtins, as a program and the manual see it."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING, Any

from slop_runtime.builtins.checks import need_string
from slop_runtime.builtins.counts import need_count
from slop_runtime.spec.builtins import BUILTINS, Builtin, builtin
from slop_runtime.values.faults import source_name
from slop_runtime.values.kinds import UNSET
from slop_runtime.values.printing import text

if TYPE_CHECKING:
    from inspect import Parameter


_TYPE_WORDS = {"str": "string", "dict": "map", "None": "none", "NoReturn": "none"}


def describe(row: Builtin) -> dict[str, Any]:
    import inspect

    signature = inspect.signature(row.function)
    parameters = ", ".join(map(parameter_words, signature.parameters.values()))
    return {
        "name": row.method or row.name,
        "category": row.category,
        "signature": f"{row.method or row.name}({parameters})",
        "description": " ".join((row.function.__doc__ or "").split()),
        "example": row.example,
        "returns": _type_words(signature.return_annotation),
    }


def parameter_words(parameter: Parameter) -> str:
    name, default = source_name(parameter.name), parameter.default
    if parameter.kind is parameter.VAR_POSITIONAL:
        return f"{name}..."
    if parameter.kind is parameter.VAR_KEYWORD:
        return "name: value..."
    if default is parameter.empty:
        return name
    if default is UNSET or default is None:
        return f"{name}?"
    return (
        f'{name}: "{default}"' if type(default) is str else f"{name}: {text(default)}"
    )


def _type_words(annotation: Any) -> str:
    spelled = annotation.__name__ if type(annotation) is type else str(annotation)
    outer = re.sub(r"\w+\.|\[.*\]", "", spelled).split(" | ")
    words = [_TYPE_WORDS.get(name, name) for name in outer]
    known = {"int", "float", "bool", "list", "set", *_TYPE_WORDS.values()}
    return " or ".join(words) if known.issuperset(words) else "any"


@builtin("Reference", 'slop_help("filter").signature', costly=True)
def slop_help(name: Any) -> dict[str, Any]:
    """`{name, category, signature, description, example, returns}`, or `{error}`."""
    from difflib import get_close_matches

    wanted = need_string("slop_help", name)[:100].replace(".", "_")
    if wanted in BUILTINS:
        return describe(BUILTINS[wanted])
    hint = "".join(
        f"; did you mean `{n}`?" for n in get_close_matches(wanted, BUILTINS, 1)
    )
    return {"error": f"there is no builtin `{wanted}`{hint}"}


@builtin("Reference", 'slop_search("base64", 2) | map(|entry| entry.name)', costly=True)
def slop_search(
    query: Any = "", limit: Any = 20, category: Any = ""
) -> list[dict[str, Any]]:
    """The `slop_help` of the builtins that mention each word, best matches first."""
    words = need_string("slop_search", query).lower().split()
    group = need_string("slop_search", category).lower()
    found = []
    for row in BUILTINS.values():
        entry = describe(row)
        searched = " ".join(
            entry[part] for part in ("signature", "category", "description")
        )
        if row.category.lower().startswith(group) and all(
            word in searched.lower() for word in words
        ):
            found.append(entry)
    found.sort(key=lambda entry: (entry["name"] not in words, not _named(entry, words)))
    return found[: need_count("slop_search", limit)]


def _named(entry: dict[str, Any], words: list[str]) -> bool:
    return any(word in entry["name"] for word in words)


@builtin("Reference", "len(slop_categories()) > 0", costly=True)
def slop_categories() -> list[dict[str, Any]]:
    """`{category, count}` for each group of builtins."""
    counts = Counter(row.category for row in BUILTINS.values())
    return [{"category": name, "count": counts[name]} for name in sorted(counts)]
