"""Tools and their calls, in the forms that providers take and give."""

from contextlib import suppress
from typing import Any

from slop_runtime.llm.messages import as_text
from slop_runtime.llm.reading import DECODER


def tool_call(call_id: str | None, name: str, written: Any) -> dict[str, Any]:
    """`written` is a map or JSON text. Some servers send nothing for no arguments."""
    call = {"id": call_id or "", "name": name, "arguments": {}}
    arguments = written
    if isinstance(written, str):
        with suppress(ValueError, RecursionError):
            arguments = DECODER.decode(written.strip() or "{}")
    if isinstance(arguments, dict):
        return call | {"arguments": arguments}
    return call if arguments is None else call | {"unreadable": as_text(written)}
