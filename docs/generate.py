"""Write the pages that come from the runtime's tables: `python docs/generate.py`."""

import inspect
from itertools import groupby
from pathlib import Path
from typing import Any, get_args, get_origin, is_typeddict

from slop_runtime.builtins.reference import describe
from slop_runtime.llm.verbs.table import VERBS
from slop_runtime.spec.builtins import BUILTINS, CONSTANTS, METHOD_ROWS, NAMESPACES

DOCS = Path(__file__).parent
VERBS_START, VERBS_END = "<!-- verbs -->", "<!-- /verbs -->"
CATEGORY_ORDER = (
    "Core, Types, Schemas, Math, Strings, Text, Lists, Maps, Sets, Pipelines, Control,"
    " Time, Encoding, Patterns, Random, Sample data, Store, Memory, Crypto, Services,"
    " Reference"
).split(", ")

INTRODUCTION = """\
<!-- Written by docs/generate.py from the table of builtins. Edit those, not this. -->

# Builtins

Every builtin works as a function, as a method and in a pipe: `take(xs, 2)`, `xs.take(2)` and
`xs | take(2)` are one call. Arguments may be named. In a signature, `name?` is optional and
`name: value` shows a default. A program may use a builtin's name for a variable of its own.

A builtin named `a_b` is also `a.b`, for `a` among {namespaces}.
A variable or a host service called `a` comes first.

The schema words {constants} are string constants.

{contents}
"""
NOTES = {
    "Time": """\
A time is an RFC 3339 string. A layout shows how the moment `Mon Jan 2 15:04:05 MST 2006`
would be written, as in Go: `2006-01-02`, `Jan _2 3:04 PM`, `15:04:05.000Z07:00`.""",
    "Patterns": """\
Patterns have [RE2's syntax](https://github.com/google/re2/wiki/Syntax), so each search takes
linear time. There is no lookaround and no backreference, and `\\w` and `\\d` are ASCII only.
In a replacement, write `${1}x` for group 1 followed by a letter.""",
    "Store": """\
The store lasts for one run, unless the host passes `store=`. Under `slopc mcp` it lasts as long
as the connection.""",
    "Memory": """\
Banks are kept in `memory.sqlite3` under `SLOPC_HOME`, or else in the user's data folder. Only
its owner can read the file, and several processes may use it at once. Each call is atomic; a
load followed by a save is not. A damaged file, or one from a newer slopc, is reported and left
as it is.""",
    "Crypto": """\
These draw on the system's entropy and ignore `random_seed`. A journal records the secrets that
they make, so that a resumed run sees the same ones.""",
}


def cell(text: str) -> str:
    return text.replace("|", "\\|")


def table(headings: list[str], rows: list[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)


def code_list(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def builtin_table(entries: list[dict[str, str]]) -> str:
    rows = [
        [f"`{e['signature']}`", e["returns"], e["description"], f"`{e['example']}`"]
        for e in entries
    ]
    return table(["Builtin", "Gives", "Meaning", "Example"], rows)


def builtins_page() -> str:
    entries = sorted(
        map(describe, BUILTINS.values()),
        key=lambda entry: (CATEGORY_ORDER.index(entry["category"]), entry["name"]),
    )
    groups = {
        name: list(rows) for name, rows in groupby(entries, lambda e: e["category"])
    }
    links = (f"[{name}](#{name.lower().replace(' ', '-')})" for name in groups)
    parts = [
        INTRODUCTION.format(
            namespaces=code_list(sorted(NAMESPACES)),
            constants=code_list(list(CONSTANTS)),
            contents=" · ".join(links),
        ).rstrip()
    ]
    for name, rows in groups.items():
        parts += [f"## {name}", NOTES.get(name, ""), builtin_table(rows)]
    methods = [describe(METHOD_ROWS[name]) for name in sorted(METHOD_ROWS)]
    parts += [
        "## Methods that differ",
        "Written as `x.name(...)`, these take the place of any function of that name.",
        builtin_table(methods),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def type_words(kind: Any) -> str:
    if is_typeddict(kind):
        return f"{{{', '.join(kind.__annotations__)}}}"
    if get_origin(kind) is list:
        return f"[{type_words(get_args(kind)[0])}]"
    return "string" if kind is str else "any"


def verbs_page() -> str:
    def marked(parameter: inspect.Parameter) -> str:
        return parameter.name + "?" * (parameter.default is not parameter.empty)

    """The page as it is, with a fresh table between its markers."""
    rows = [
        [
            f"`{verb.name}({', '.join(map(marked, verb.signature.parameters.values()))})`",
            f"`{type_words(verb.signature.return_annotation)}`",
            verb.help,
            f"`{verb.example}`",
        ]
        for verb in VERBS.values()
    ]
    page = (DOCS / "verbs.md").read_text(encoding="utf-8")
    before, after = page[: page.index(VERBS_START)], page[page.index(VERBS_END) :]
    verbs = table(["Verb", "Gives", "Meaning", "Example"], rows)
    return f"{before}{VERBS_START}\n\n{verbs}\n\n{after}"


def pages() -> dict[Path, str]:
    return {DOCS / "builtins.md": builtins_page(), DOCS / "verbs.md": verbs_page()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
