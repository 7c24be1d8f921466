"""The difference between two surveys. All of a user's text is in code spans or blocks."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from slop_runtime.cli.summary import counted
from slopc.cli.review.surveys import Agent, Row, Survey, renames
from slopc.source.diagnostics import Diagnostic

K = TypeVar("K")
Cell = str | list[str]
_ABSENT = "none"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _visible(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def code(text: str) -> str:
    text = _visible(text)
    pad = " " * (text != text.strip("` ") or not text)
    return f"{_fence(text, 1)}{pad}{text}{pad}{_fence(text, 1)}"


def _block(findings: Iterable[Diagnostic]) -> list[str]:
    lines = "\n".join(map(str, findings)).expandtabs(1).split("\n")
    text = "\n".join(map(_visible, lines))
    return [f"{_fence(text, 3)}text", text, _fence(text, 3), ""]


def _cell(value: Cell | None) -> str:
    if value is None:
        return _ABSENT
    return value if isinstance(value, str) else ", ".join(map(code, value))


def _table(
    title: str, rows: Iterable[tuple[str, Cell | None, Cell | None]]
) -> list[str]:
    lines = [f"| {title} | Before | After |", "|---|---|---|"]
    for label, old, new in rows:
        cells = label, _cell(old), _cell(new) if old == new else f"**{_cell(new)}**"
        lines.append("| " + " | ".join(c.replace("|", "\\|") for c in cells) + " |")
    return [*lines, ""]


def _changed(old: Mapping[K, object], new: Mapping[K, object]) -> list[K]:
    return [key for key in {**old, **new} if old.get(key) != new.get(key)]


def summary(base: str, before: Survey, after: Survey) -> str:
    old_names = renames(before, after)
    sections: list[str] = []
    changed = 0
    for name in sorted({*before.agents, *after.agents} - {*old_names.values()}):
        old_name = old_names.get(name, name)
        old, new = before.agents.get(old_name), after.agents.get(name)
        if why := _what_changed(name, old_name, old, new):
            changed += 1
            sections += [f"### {code(name)}: {why}", "", *_agent(old, new)]
        elif new and new.findings:
            sections += [f"### {code(name)}: unchanged", "", *_block(new.findings)]
    total = len({*before.agents, *after.agents}) - len(old_names)
    verdict = (
        f"{changed} of {counted(total, 'agent')} changed. {_verdict(before, after)}"
    )
    lines = [f"## Agents, compared with {code(base)}", "", verdict, ""]
    return "\n".join([*lines, *_policy(before, after), *sections]).rstrip("\n") + "\n"


def _verdict(before: Survey, after: Survey) -> str:
    policy = "The policy is the same." if after.settings else "There is no policy."
    if before.settings != after.settings:
        policy = "**The policy changed.**"
    agents = after.agents.values()
    found = {each for agent in agents if agent.rows for each in agent.findings}
    words = [policy, f"**{counted(len(found), 'violation')}.**" if found else ""]
    if broken := sum(not agent.rows for agent in agents):
        words.append(f"**{counted(broken, 'file')} cannot be compiled.**")
    return (
        " ".join(filter(None, words)) if found or broken else f"{policy} No violations."
    )


def _policy(before: Survey, after: Survey) -> Iterator[str]:
    keys = _changed(before.settings, after.settings)
    if keys or after.findings or before.findings != after.findings:
        yield from ("### The policy", "")
    if keys:
        rows = ((code(k), before.settings.get(k), after.settings.get(k)) for k in keys)
        yield from _table("Setting", rows)
    if mended := [each for each in before.findings if each not in after.findings]:
        yield from ("Before:", "", *_block(mended))
    if after.findings:
        yield from ("Now:", "", *_block(after.findings))


def _what_changed(
    name: str, old_name: str, old: Agent | None, new: Agent | None
) -> str:
    if old is None or new is None:
        return "added" if new else "removed"
    reasons = [f"renamed from {code(old_name)}"] * (name != old_name)
    reasons += ["edited"] * (old.text != new.text)
    # A file that is no longer used, or is used from another folder, shows in the rest.
    texts = set(old.used.values())
    if used := [file for file, text in new.used.items() if text not in texts]:
        reasons.append(f"changed through {', '.join(map(code, used))}")
    if not reasons and bool(old.rows) != bool(new.rows):
        return "changed through a file that it uses"
    if not reasons and (old.rows, _messages(old)) != (new.rows, _messages(new)):
        return "changed by the project's settings"
    return ", ".join(reasons)


def _messages(agent: Agent | None) -> list[str]:
    return [each.message for each in agent.findings] if agent else []


def _label(row: Row) -> str:
    about, name = row
    return f"{about} {code(name)}" if name else about


def _agent(old: Agent | None, new: Agent | None) -> list[str]:
    before, after = (each.rows if each else {} for each in (old, new))
    order = [about for about, _ in {**after, **before}]
    keys = sorted({**before, **after}, key=lambda row: (order.index(row[0]), row[1]))
    rows = ((_label(row), before.get(row), after.get(row)) for row in keys)
    return [*(_table("Plan", rows) if keys else []), *_findings(old, new)]


def _findings(old: Agent | None, new: Agent | None) -> list[str]:
    lines = []
    for when, agent in (("before", old), ("after", new)):
        if agent is None:
            continue
        title = f"Violations {when}" if agent.rows else f"Compile errors {when}"
        if not agent.findings:
            lines += [f"{title}: none.", ""]
        elif agent is old:
            listed = (f"- {code(each)}" for each in dict.fromkeys(_messages(old)))
            lines += [f"{title}:", "", *listed, ""]
        else:
            lines += [f"**{title}:**", "", *_block(agent.findings)]
    return lines
