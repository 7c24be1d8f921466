"""Takes a model's reasoning blocks out of its reply."""

import re

_TAG = re.compile(
    # A tag inside a string of the JSON is a part of the answer.
    r"""[:,{\[]\s*+(["'])(?:(?!\1)[^\\\n]|\\.)*+(?:\1(?=\s*[,:}\]])|[\\"']?\Z)"""
    r"|[<\[](?P<closing>/?)(?P<name>think|thinking|thought|reasoning)[>\]]",
    re.IGNORECASE,
)


def without_reasoning(reply: str) -> str:
    """A chat template may write the opening tag itself, so a closing one is enough."""
    kept, start = "", 0
    opening: re.Match[str] | None = None
    for tag in _TAG.finditer(reply):
        if not tag["name"]:
            continue
        if not tag["closing"]:
            opening = opening or tag
        elif opening is None:
            kept, start = "", tag.end()
        elif opening["name"].lower() == tag["name"].lower():
            kept, start = kept + reply[start : opening.start()], tag.end()
            opening = None
    if opening and opening[0][0] == "<":
        if not reply[start : opening.start()].rpartition("\n")[2].strip():
            return ""  # It was cut off in mid-thought, so all else is a draft.
    return kept + reply[start:]
