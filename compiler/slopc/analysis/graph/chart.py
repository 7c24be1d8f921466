"""Writes Mermaid. Nothing of the program's reaches it except through `quoted`."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Literal

MAX_LABEL = 60
_SHAPES = {
    "step": "[{}]",
    "terminal": "([{}])",
    "choice": "{{{}}}",
    "loop": "{{{{{}}}}}",
    "model": "[[{}]]",
    "service": "[/{}/]",
    "function": "({})",
}
_SAFE_MARKS = frozenset(" _.,:()[]=!?'/+-*@")
Shape = Literal["step", "terminal", "choice", "loop", "model", "service", "function"]


def quoted(text: str) -> str:
    """Other characters become entities, so no label can end early or hold markup."""
    text = " ".join(text.split())
    if len(text) > MAX_LABEL:
        text = text[: MAX_LABEL - 3] + "..."
    shown = (c if c.isprintable() else "?" for c in text)
    escaped = (c if c.isalnum() or c in _SAFE_MARKS else f"#{ord(c)};" for c in shown)
    # Mermaid takes any line with `direction TB` in it for that statement, quotes or not.
    label = "".join(escaped).replace("direction ", "direction#32;")
    return f'"{label or " "}"'


class Chart:
    def __init__(self, direction: Literal["TD", "LR"]) -> None:
        self._lines = [f"flowchart {direction}"]
        self._edges: dict[str, None] = {}
        self._numbers = count(1)
        self._indent = "    "

    def node(self, label: str, shape: Shape = "step") -> str:
        name = f"n{next(self._numbers)}"
        self._lines.append(
            f"{self._indent}{name}{_SHAPES[shape].format(quoted(label))}"
        )
        return name

    def edge(self, start: str, end: str, label: str = "", dotted: bool = False) -> None:
        arrow = ("-.->" if dotted else "-->") + (f"|{quoted(label)}|" if label else "")
        self._edges[f"    {start} {arrow} {end}"] = None

    @contextmanager
    def group(self, title: str) -> Iterator[None]:
        self._lines.append(f"    subgraph g{next(self._numbers)} [{quoted(title)}]")
        self._indent = " " * 8
        yield
        self._indent = " " * 4
        self._lines.append("    end")

    def __str__(self) -> str:
        return "\n".join([*self._lines, *self._edges]) + "\n"
