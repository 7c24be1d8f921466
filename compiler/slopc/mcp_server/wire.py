"""What the server and a worker say to each other: one JSON object a line.

The worker says `ready`, and gets one job. It then sends any number of `emit` and `log`
messages, and of `ask`s that the server answers by `id`. Its last message is `end`.
"""

from typing import Any

from slop_runtime.base.errors import LimitExceeded, RunError, error_names
from slop_runtime.values import json_text

Message = dict[str, Any]

FORKING = "--forking"
"""With this word, the worker's command starts the template of `worker.forking`."""
LONGEST_LINE = 64 << 20
LONGEST_ERROR = 2000


def encode(message: Message) -> bytes:
    return json_text.dumps(message).encode() + b"\n"


def decode(line: bytes) -> Message:
    message: Message = json_text.loads(line)
    return message


def over_cap(what: str, flag: str) -> LimitExceeded:
    return LimitExceeded(
        f"{what}; whoever starts `slopc mcp` can raise this with {flag}"
    )


def error_report(error: RunError) -> Message:
    """An error as the assistant gets it."""
    report = error.as_json()
    if len(error.message) > LONGEST_ERROR:
        report["message"] = error.message[:LONGEST_ERROR] + "..."
    return report


def pack_error(error: RunError) -> Message:
    """An error for the program in the worker, whose `catch` may go by any of its names."""
    return {
        "kind": type(error).__name__,
        "message": error.message,
        "data": error.data,
        "names": sorted(error_names(error)),
    }


def unpack_error(packed: Message) -> RunError:
    from slop_runtime.base import errors

    error: RunError = getattr(errors, packed["kind"])(packed["message"])
    error.data, error.aliases = packed["data"], tuple(packed["names"])
    return error
