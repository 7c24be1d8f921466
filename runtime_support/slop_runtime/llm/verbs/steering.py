"""What `complete` says to a model, and how it reads what comes back."""

import re
from collections.abc import Iterable
from typing import Any

from slop_runtime.llm.messages import as_text

SYSTEM = (
    "Work on the task until it is done. If you have tools, call them rather than"
    " describe them. Nobody can answer questions, so use your own judgement."
)
STATES = {
    "completed": "it gives the final result, or says that the task is done",
    "wants_continue": "it is partway through, or says what it will do next",
    "stuck": "it cannot make progress",
    "asking": "it asks a question or asks for permission",
}
NUDGES = {
    "wants_continue": "Go ahead with that next step now.",
    "stuck": "Try another approach: say what blocks you, then work around it.",
    "asking": "Yes, go ahead. Decide the details yourself.",
}
NUDGE_EVERY = 3
"""Rounds. Correcting a model on every round makes it worse."""
GO_ON = "Continue."
EMPTY = "Your reply was empty. Take the next step, or give the final result."
WRITTEN_CALL = (
    "You wrote a tool call as text, so nothing ran. Make a real tool call instead."
)
CONFIRM = (
    "Is every part of the task finished? If so, reply only: Yes. If not, do the rest."
)
CONTRADICTED = (
    "You said that the task is done, but also that work remains. Do the remaining work,"
    " then give the final result."
)
NOT_RUN = (
    "Not run: there were too many tool calls in one round. Ask again if you need it."
)

_MORE_TO_DO = re.compile(
    r"^\W*no(t really)?\s*([,.!;:—-]|$)(?! (further|more|other))"
    r"|\bnot (yet|quite|fully|done|finished|completed?)\b"
    r"|\b(let me(?! know)|let['’]s|i(['’]ll| will)(?! (stop|end|finish here|leave))) \w+"
    r"|\b(i|we) (still |also |just )?(need|have|want) to\b|\bstill (needs?|has|have) to\b"
    r"|(?<!no )\b(more work|next step)\b|\b(incomplete|unfinished|one more)\b"
    r"|\b(wait|hold on|actually),",
    re.IGNORECASE,
)
_FAILED = ("stuck", "failed", "error")
_OUTPUT_FIELDS = ("conclusion", "output", "result", "answer", "response")


def says_more_remains(reply: str) -> bool:
    return bool(_MORE_TO_DO.search(reply))


def writes_a_call(reply: str, tools: Iterable[str]) -> bool:
    """A tool's name in the shape of a call. Merely naming a tool is ordinary prose."""
    names = "|".join(map(re.escape, tools))
    shapes = (
        rf'(?<![\w.])({names})\(|"(name|tool)":\s*"({names})"|<tool_call>|TOOL_CALL:'
    )
    return bool(names and re.search(shapes, reply))


def finishing_tool(name: str) -> dict[str, Any]:
    fields = {
        "status": {"type": "string", "enum": ["completed", "failed"]},
        "output": {
            "type": "string",
            "description": "The result, or why there is none.",
        },
    }
    return {
        "name": name,
        "description": "Call this when the task is done, or cannot be done.",
        "parameters": {
            "type": "object",
            "properties": fields,
            "required": list(fields),
        },
    }


def has_failed(finishing_arguments: dict[str, Any]) -> bool:
    return str(finishing_arguments.get("status")).lower() in _FAILED


def output_of(finishing_arguments: dict[str, Any], reply: str) -> str:
    given = (finishing_arguments.get(field) for field in _OUTPUT_FIELDS)
    return next((as_text(output) for output in given if output is not None), reply)
