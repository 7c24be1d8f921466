"""What each verb asks of the model. Each function takes its request's arguments."""

from collections.abc import Callable
from functools import partial
from typing import Any

from slop_runtime.llm.messages import as_text, joined
from slop_runtime.llm.questions import Question
from slop_runtime.llm.verbs import shapes
from slop_runtime.schemas import json_schema

QUESTIONS: dict[str, Callable[..., Question]] = {}


def _verb(build: Callable[..., Question]) -> Callable[..., Question]:
    QUESTIONS[build.__name__] = build
    return build


def _tagged(tag: str, value: Any) -> str | None:
    """Material goes between tags, so that the model can tell it from the instruction."""
    return None if value is None else f"<{tag}>\n{as_text(value)}\n</{tag}>"


def _listed(items: Any) -> Any:
    if not isinstance(items, list):
        return items
    return "\n".join(f"- {as_text(item)}" for item in items)


def _with_members(shape: type, field: str, members: list[str]) -> dict[str, Any]:
    schema = json_schema(shape)
    schema["properties"][field] = {"type": "string", "enum": members}
    return schema


def _declared(shape: type) -> Callable[[Any], dict[str, Any]]:
    return lambda value: {name: value[name] for name in shape.__annotations__}


@_verb
def ask(artifact: Any, question: Any, **_: Any) -> Question:
    return Question(
        joined(
            "Answer the question about the artifact. If the artifact does not settle it,"
            " say so.",
            _tagged("artifact", artifact),
            _tagged("question", question),
        )
    )


@_verb
def instruct(directive: Any, context: Any = None, **_: Any) -> Question:
    return Question(
        joined(
            _tagged("context", context),
            "Carry out this instruction, and reply with only the result:",
            as_text(directive),
        )
    )


@_verb
def refine(artifact: Any, feedback: Any, **_: Any) -> Question:
    return Question(
        joined(
            "Improve the artifact so that it meets each point of the feedback. Keep what"
            " is already good.",
            _tagged("artifact", artifact),
            _tagged("feedback", _listed(feedback)),
            "Reply with only the improved artifact.",
        )
    )


@_verb
def constrain(text: Any, rules: Any, **_: Any) -> Question:
    return Question(
        joined(
            "Rewrite the text so that it obeys every rule. Change as little as you can.",
            _tagged("text", text),
            _tagged("rules", _listed(rules)),
            "Reply with only the rewritten text.",
        )
    )


@_verb
def verify(artifact: Any, predicate: Any = None, **_: Any) -> Question:
    prompt = joined(
        "Decide whether the artifact satisfies the predicate. Pass it only if it clearly"
        " does.",
        _tagged("artifact", artifact),
        _tagged("predicate", predicate or "is factually accurate"),
        "Reply in JSON with `passed` (true or false) and `reason` (the deciding evidence).",
    )
    return Question(
        prompt, json_schema(shapes.Verdict), finish=_declared(shapes.Verdict)
    )


@_verb
def critique(artifact: Any, **_: Any) -> Question:
    prompt = joined(
        "Make the strongest honest case against the artifact.",
        _tagged("artifact", artifact),
        "Reply in JSON with `counter_argument`, `weaknesses` (a list of specific faults)"
        " and `strength` (how damaging your case is, from 0 to 1).",
    )
    shape = shapes.Critique
    return Question(prompt, json_schema(shape), finish=_declared(shape))


@_verb
def classify(text: Any, categories: Any, criteria: Any = None, **_: Any) -> Question:
    described = categories
    if isinstance(categories, dict):
        described = [f"{name}: {as_text(about)}" for name, about in categories.items()]
    prompt = joined(
        "Put the text in exactly one of the categories.",
        _tagged("text", text),
        _tagged("categories", _listed(described)),
        _tagged("criteria", _listed(criteria)),
        "Reply in JSON with `category` (spelled as listed), `confidence` (from 0 to 1)"
        " and `reason`.",
    )
    shape = shapes.Classification
    schema = _with_members(shape, "category", list(categories))
    return Question(prompt, schema, finish=_declared(shape), prose_field="reason")


@_verb
def choose(
    options: list[Any], context: Any = None, criteria: Any = None, **_: Any
) -> Question:
    by_label = {as_text(option): option for option in options}
    prompt = joined(
        "Choose the best of the options.",
        _tagged("options", _listed(list(by_label))),
        _tagged("context", context),
        _tagged("criteria", _listed(criteria)),
        "Reply in JSON with `choice` (a string: the option, exactly as listed) and"
        " `reason`.",
    )

    def finish(value: Any) -> shapes.Choice:
        return {"choice": by_label[value["choice"]], "reason": value["reason"]}

    schema = _with_members(shapes.Choice, "choice", list(by_label))
    return Question(prompt, schema, finish=finish, prose_field="reason")


@_verb
def find(items: list[Any], criteria: Any, **_: Any) -> Question:
    numbered = (f"{index}. {as_text(item)}" for index, item in enumerate(items))
    prompt = joined(
        "Find every item that meets the criteria.",
        _tagged("items", "\n".join(numbered)),
        _tagged("criteria", _listed(criteria)),
        "Reply in JSON with `indices` (the numbers of those items, as listed; empty if"
        " there are none) and `reason`.",
    )
    finish = partial(shapes.found_among, count=len(items))
    return Question(prompt, json_schema(shapes.Found), finish=finish)


@_verb
def decompose(task: Any, **_: Any) -> Question:
    prompt = joined(
        "Break the task into a few subtasks that together complete it. Make each one"
        " concrete and able to stand alone, and put them in order.",
        _tagged("task", task),
        "Reply in JSON with a list of strings.",
    )
    return Question(prompt, json_schema(list[str]))


@_verb
def extract(
    content: Any, schema: dict[str, Any], instructions: Any = None, **_: Any
) -> Question:
    prompt = joined(
        "Extract data from the content. Use only what it says, and invent nothing.",
        _tagged("content", content),
        _tagged("instructions", _listed(instructions)),
        "Reply with only JSON that fits the schema.",
    )
    return Question(prompt, schema)


@_verb
def synthesize(
    artifacts: list[Any],
    schema: dict[str, Any] | None = None,
    goal: Any = None,
    **_: Any,
) -> Question:
    wanted = "the result" if schema is None else "JSON that fits the schema"
    prompt = joined(
        "Combine the artifacts into one coherent whole. Merge what repeats, and resolve"
        " or point out what conflicts.",
        *(_tagged("artifact", artifact) for artifact in artifacts),
        _tagged("goal", goal),
        f"Reply with only {wanted}.",
    )
    return Question(prompt, schema)


@_verb
def ground(artifact: Any, source: Any, **_: Any) -> Question:
    prompt = joined(
        "Find what the source says about the artifact. Use nothing but the source.",
        _tagged("artifact", artifact),
        _tagged("source", source),
        "Reply in JSON with `content` (the passage that bears on it), `source` (a short"
        " name for the source), `direction` (supports, refutes or neutral) and `strength`"
        " (from 0 to 1).",
    )
    shape = shapes.Evidence
    return Question(prompt, json_schema(shape), finish=_declared(shape))
