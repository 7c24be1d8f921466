"""Ready-made scripts. Each reads its settings from the store; its first comment says how."""

import re
from importlib.resources import files
from itertools import takewhile
from textwrap import indent

from slop_runtime.base.errors import InputError


def _sources() -> dict[str, str]:
    return {
        file.name.removesuffix(".slop"): file.read_text(encoding="utf-8")
        for file in sorted(files(__name__).iterdir(), key=lambda file: file.name)
        if file.name.endswith(".slop")
    }


def listing() -> list[dict[str, str]]:
    return [
        {"name": name, "description": _opening_comment(source)}
        for name, source in _sources().items()
    ]


def _opening_comment(source: str) -> str:
    lines = takewhile(lambda line: line.startswith("#"), source.splitlines())
    return "\n".join(line[2:] for line in lines)


def with_recipe(script: str, name: str) -> str:
    """The script comes first, so that its line numbers stay its own."""
    sources = _sources()
    if name not in sources:
        names = ", ".join(["list", *sources])
        raise InputError(f"there is no recipe `{name[:80]}` (recipes: {names})")
    # A script may be indented as a whole, and the recipe must then line up with it.
    first_line = re.search(r"(?m)^([ \t]*)[^#\s]", script)
    return f"{script}\n{indent(sources[name], first_line[1] if first_line else '')}"
