"""`[tool.slopc]` in `pyproject.toml`: a project's sources, output, prices and policy."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import isfinite
from pathlib import Path, PurePath
from typing import Any

from slop_runtime.base.text_files import decode_text
from slopc.analysis.plan import ASSUMPTIONS, Pricing
from slopc.analysis.policy.rules import Policy, matches
from slopc.source.diagnostics import CompileError, Diagnostic, did_you_mean
from slopc.source.files import read_source
from slopc.source.ranges import Span

FILE_NAME = "pyproject.toml"


@dataclass(frozen=True)
class Project:
    """Its paths lead from the current folder."""

    file: str
    table: Mapping[str, Any]
    """`[tool.slopc]`, as it is written."""
    sources: tuple[str, ...]
    output: str | None
    """None puts each module beside its source."""
    policy: Policy
    agents: Mapping[str, Mapping[str, Any]]
    """By the pattern of their files, fields that replace those of the policy."""

    def policy_for(self, path: str) -> Policy:
        """A pattern fits a file's name, or its path in the sources or the project."""
        roots = (os.path.dirname(path), os.path.dirname(self.file), *self.sources)
        paths = [PurePath(_relative(path, root or os.curdir)) for root in roots]
        inside = [each.as_posix() for each in paths if os.pardir not in each.parts]
        names = [*inside, *(os.path.splitext(each)[0] for each in inside)]
        policy = self.policy
        for pattern, fields in self.agents.items():
            if any(matches(name, [pattern]) for name in names):
                policy = replace(policy, **fields)
        return policy

    @property
    def policies(self) -> list[Policy]:
        return [self.policy, *(replace(self.policy, **f) for f in self.agents.values())]


def _relative(path: str, start: str) -> str:
    try:
        return os.path.relpath(path, start)
    except ValueError:  # On Windows, they are on two drives.
        return os.path.abspath(path)


def find_project(folder: str = os.curdir, top: str | None = None) -> Project | None:
    """The nearest from this folder up to `top`. A mistake in it is a `CompileError`."""
    start = Path(folder).resolve()
    for each in (start, *start.parents):
        file = each / FILE_NAME
        text = decode_text(file.read_bytes(), "replace") if file.is_file() else ""
        # A file that does not speak of slopc is not ours to find fault with.
        if "slopc" in text.lower():
            name = _relative(str(file), os.curdir)
            if project := read_project(read_source(name), name):
                return project
        if top and each == Path(top).resolve():
            break
    return None


def read_project(text: str, file: str) -> Project | None:
    """None if the text has no `[tool.slopc]`."""
    return _Reader(text, file).project()


def _is_text(value: Any) -> bool:
    return type(value) is str and bool(value.strip())


def _is_count(value: Any) -> bool:
    return type(value) is int and value >= 0


def _is_amount(value: Any) -> bool:
    return _is_count(value) or type(value) is float and isfinite(value) and value >= 0


def _is_names(value: Any) -> bool:
    return type(value) is list and all(_is_text(v) and v == v.strip() for v in value)


def _is_price(value: Any) -> bool:
    if type(value) is dict and value.keys() == {"input", "output"}:
        value = list(value.values())
    return type(value) is list and len(value) == 2 and all(map(_is_amount, value))


def _table_of(fits: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: type(value) is dict and all(map(fits, value.values()))


def _undotted(table: dict[str, Any]) -> dict[str, Any]:
    """`{mail.send = 1}` is two tables to TOML, and means `{"mail.send" = 1}`."""
    found: dict[str, Any] = {}
    for key, value in table.items():
        if type(value) is dict and value:
            found |= {f"{key}.{k}": v for k, v in _undotted(value).items()}
        else:
            found[key] = value
    return found


Kind = tuple[Callable[[Any], bool], str]
_NAMES: Kind = _is_names, 'a list of names, such as ["mail.send"]'
_TABLE: Kind = (lambda value: type(value) is dict), "a table"
_COUNT: Kind = _is_count, "a whole number, 0 or more"
_PROJECT_KEYS: dict[str, Kind] = {
    "sources": (
        lambda value: _is_text(value) or _is_names(value) and bool(value),
        "a folder, or a list of folders",
    ),
    "output": (_is_text, "a folder"),
    "default-model": (_is_text, "the name of a model"),
    "prices": (
        _table_of(_is_price),
        'dollars for a million tokens in and out, such as { "my-model" = [3, 15] }',
    ),
    "assume": _TABLE,
    "policy": _TABLE,
}
_POLICY_KEYS: dict[str, Kind] = {
    **dict.fromkeys(("allow", "models", "trusted", "clears"), _NAMES),
    **dict.fromkeys(("protect", "confirm"), _NAMES),
    "max-llm-calls": _COUNT,
    "max-cost": (_is_amount, "a number of dollars, 0 or more"),
    "max-service-calls": (
        _table_of(_is_count),
        'a table of whole numbers, such as { "mail.send" = 1 }',
    ),
    "waive": (
        _table_of(_is_text),
        'a table of reasons, such as { "mail.send.to" = "the host checks it" }',
    ),
}
_DOTTED = ("max-service-calls", "waive")


class _Reader:
    def __init__(self, text: str, file: str) -> None:
        self._text, self._file = text.removeprefix("\ufeff"), file
        self._lines = self._text.split("\n")
        self._problems: list[Diagnostic] = []
        self._written: dict[tuple[str, str], tuple[Span, str]] = {}

    def project(self) -> Project | None:
        tools = self._parsed().get("tool")
        tools = tools if type(tools) is dict else {}
        for key in tools:
            if key != "slopc" and key.lower() == "slopc":
                self._refuse(f"`tool.{key}` must be written `tool.slopc`", None, key)
        table = tools.get("slopc")
        if table is not None and type(table) is not dict:
            self._refuse("`tool.slopc` must be a table", None, "slopc")
        found = self._project(table) if type(table) is dict else None
        if self._problems:
            raise CompileError(sorted(self._problems, key=lambda each: each.span))
        return found

    def _parsed(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self._text)
        except tomllib.TOMLDecodeError as problem:
            reason, _, place = str(problem).rpartition(" (at ")
            line, column = map(int, re.findall(r"\d+", place) or (len(self._lines), 1))
            span, source = Span(self._file, line, column), self._lines[line - 1]
            message = f"this is not valid TOML: {reason[:1].lower()}{reason[1:]}"
            found = Diagnostic("error", "K611", message, span, source=source)
            raise CompileError([found]) from None

    def _project(self, table: dict[str, Any]) -> Project:
        given = self._checked(table, _PROJECT_KEYS, "tool.slopc")
        keys = {**_POLICY_KEYS, "agents": (_table_of(_TABLE[0]), "a table of tables")}
        rules = self._checked(given.get("policy", {}), keys, "tool.slopc.policy")
        agents = {
            pattern: self._fields(self._checked(each, _POLICY_KEYS, "agents", pattern))
            for pattern, each in rules.pop("agents", {}).items()
        }
        prices = {
            name: (each["input"], each["output"]) if type(each) is dict else tuple(each)
            for name, each in given.get("prices", {}).items()
        }
        sizes = dict.fromkeys(ASSUMPTIONS, _COUNT)
        assume = self._checked(given.get("assume", {}), sizes, "tool.slopc", "assume")
        pricing = Pricing(given.get("default-model"), prices, assume)
        policy = Policy(**self._fields(rules), pricing=pricing, written=self._written)
        sources = given.get("sources", os.curdir)
        paths = map(self._path, [sources] if type(sources) is str else sources)
        output = self._path(given["output"]) if "output" in given else None
        return Project(self._file, table, tuple(paths), output, policy, agents)

    def _path(self, written: str) -> str:
        folder = os.path.dirname(os.path.abspath(self._file))
        return _relative(os.path.join(folder, written), os.curdir)

    def _checked(
        self, table: dict[str, Any], kinds: dict[str, Kind], *way: str
    ) -> dict[str, Any]:
        found = {}
        for key, value in table.items():
            if key in _DOTTED and type(value) is dict:
                value = _undotted(value)
            if key not in kinds:
                hint = did_you_mean(key, kinds) or f"the keys are {', '.join(kinds)}"
                if key in _POLICY_KEYS or key in _PROJECT_KEYS:
                    home = "tool.slopc.policy" if key in _POLICY_KEYS else "tool.slopc"
                    hint = f"it belongs under `[{home}]`"
                self._refuse(f"`{key}` is not a key of this table", hint, *way, key)
            elif not kinds[key][0](value):
                self._refuse(f"`{key}` must be {kinds[key][1]}", None, *way, key)
            else:
                found[key] = value
                for entry in value if type(value) in (list, dict) else ():
                    self._written.setdefault(
                        (key, entry), self._place(*way, key, entry)
                    )
        return found

    def _fields(self, rules: dict[str, Any]) -> dict[str, Any]:
        return {
            key.replace("-", "_"): tuple(value) if type(value) is list else value
            for key, value in rules.items()
        }

    def _place(self, *way: str) -> tuple[Span, str]:
        """TOML's parser keeps no places, so each word is sought after the one before."""
        start = end = 0
        for word in way:
            pattern = rf"^[^#\n]*?(?<![\w-])({re.escape(word)})(?![\w-])"
            line_start = self._text.rfind("\n", 0, start) + 1
            if found := re.compile(pattern, re.M).search(self._text, line_start):
                start, end = found.span(1)
        line = self._text.count("\n", 0, start) + 1
        column = start - self._text.rfind("\n", 0, start)
        span = Span(self._file, line, column, line, column + end - start)
        return span, self._lines[line - 1]

    def _refuse(self, message: str, hint: str | None, *way: str) -> None:
        span, line = self._place(*way)
        self._problems.append(Diagnostic("error", "K611", message, span, hint, line))
