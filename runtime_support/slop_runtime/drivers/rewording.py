"""What `reworded` lets differ between a recorded request and the one made now."""

import sys
from typing import Any

from slop_runtime.base.errors import InputError, ScriptError
from slop_runtime.base.requests import Request
from slop_runtime.core.approvals import check_truth
from slop_runtime.layers.journal.encoding import Record, decode
from slop_runtime.schemas.checker import json_checker
from slop_runtime.spec.model_calls import TURNS

HINT = (
    "if only the wording, model or settings of model calls have changed, or a pause has"
    " gained a schema, reworded=True or --reworded keeps the recorded answers"
)


def substance(request: Record) -> Record:
    """The request without the parts that may be reworded."""
    args, given = request["args"], request["kwargs"]
    if request["kind"] == "pause":
        return request | {"kwargs": {}}
    if request["kind"] != "llm":
        return request
    kept = {name: given[name] for name in ("attachments", "guards") if name in given}
    if request["name"] in TURNS:
        kept["tools"] = [tool["name"] for tool in given.get("tools", ())]
        kept["schema"] = given.get("schema")
    # The reply to `find` holds places in its list.
    is_indexed = request["name"] == "llm.find"
    return request | {"args": args[:1] if is_indexed else [], "kwargs": kept}


def misfit(request: Request, answer: Record | None) -> str | None:
    """Why the recorded answer will not do for the request as it is now, if it will not."""
    if answer is None or "error" in answer:
        return None
    value = decode(answer["value"])
    try:
        if request.kind == "pause":
            if (schema := request.kwargs.get("schema")) is not None:
                json_checker(schema).intake.conform(value, sys.maxsize)
            check_truth(request, value)
        elif request.name not in TURNS:
            json_checker(_result_schema(request)).conform(value)
    except (InputError, ScriptError) as problem:
        return (
            f"the recorded answer to {request.name} no longer fits: {problem.message}"
        )
    return None


def _result_schema(request: Request) -> dict[str, Any]:
    from slop_runtime.llm.questions import question_for
    from slop_runtime.llm.verbs.shapes import choice_among

    if (
        request.name == "llm.choose"
    ):  # The model names an option, which may be any value.
        return choice_among(request.args[0])
    schema = question_for(request).schema
    return {"type": "string"} if schema is None else schema
