"""A model's reasoning: kept out of its text, and put back in its place in later turns."""

import re
from dataclasses import replace
from typing import Any

from slop_runtime.llm.backends.wire import Json, has_thought
from slop_runtime.llm.messages import LLMReply

TEXT, CALL = "text", "call"
"""In a reply's layout, these mark the places of what the message itself holds."""
TAGS = {"<think>": "</think>", "<thought>": "</thought>", "[THINK]": "[/THINK]"}

# Some chat templates end the prompt with `<think>`, so the reply holds only its end.
_LONE_END = re.compile(r"^</think>\s*|</think>[^\S\n]*(\n\s*|\Z)", re.MULTILINE)


def without_thoughts(reply: LLMReply) -> LLMReply:
    """Servers that have no parser for a model's reasoning leave it in the text."""
    text = _after_thoughts(reply.text)
    if text == reply.text:
        return reply
    if text is None and not reply.tool_calls and reply.finish_reason == "stop":
        reply = replace(reply, finish_reason="length")
    return has_thought(replace(reply, text=text or ""))


class SpokenText:
    """The pieces of a streamed reply, without the thoughts that it opens with."""

    def __init__(self) -> None:
        self._held: str | None = ""
        """None once the answer has begun."""

    def add(self, piece: str) -> str:
        if self._held is None:
            return piece
        self._held += piece
        spoken = _after_opening_thoughts(self._held)
        if spoken is None or any(tag.startswith(spoken.lstrip()) for tag in TAGS):
            return ""
        self._held = None
        return spoken


def _after_thoughts(text: str) -> str | None:
    """None if the text ends in mid-thought."""
    end = _LONE_END.search(text)
    if end and not re.search(r"<think>|\A\s*[{\"]", before := text[: end.start()]):
        if before.count("```") % 2 == 0 and not _opening_tag(text):
            return text[end.end() :]
    return _after_opening_thoughts(text)


def _after_opening_thoughts(text: str) -> str | None:
    while tag := _opening_tag(text):
        _, closed, rest = text.partition(TAGS[tag])
        if not closed:
            return None
        text = rest.lstrip()
    return text


def _opening_tag(text: str) -> str | None:
    return next(filter(text.lstrip().startswith, TAGS), None)


def in_order(layout: list[Any], text: list[Json], calls: list[Json]) -> list[Json]:
    """A message's text and calls, with its reasoning where the model wrote it."""
    ordered: list[Json] = []
    waiting: list[Any] = []  # Providers refuse reasoning that nothing follows.
    for entry in [*layout, TEXT, *[CALL] * len(calls)]:
        if entry not in (TEXT, CALL):
            waiting.append(entry)
            continue
        taken = []
        if entry == TEXT or TEXT not in layout:
            taken, text = text, []
        if entry == CALL:
            taken, calls = taken + calls[:1], calls[1:]
        if taken:
            ordered, waiting = ordered + waiting + taken, []
    return ordered


def layout_of(entries: list[Any]) -> list[Any] | None:
    """None if there is no reasoning among the entries."""
    return entries if any(entry not in (TEXT, CALL) for entry in entries) else None
