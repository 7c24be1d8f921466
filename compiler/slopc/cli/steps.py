"""The steps of a recorded run, as data and as text."""

from collections.abc import Iterator
from typing import Any

from slop_runtime.base.requests import OWN, Request
from slop_runtime.cli.summary import counted, shown
from slop_runtime.layers.journal.encoding import Record, decode, decode_request
from slop_runtime.layers.journal.history import History
from slop_runtime.llm.attachments import parts_in, summary_of
from slop_runtime.llm.messages import Message, text_of
from slop_runtime.llm.questions import opening, question_for
from slop_runtime.spec.model_calls import TURNS
from slop_runtime.values.json_text import dumps

Step = dict[str, Any]


def steps_of(history: History) -> list[Step]:
    """One for each request, in the order in which they were first made."""
    answers = history.answers()
    return [
        _step(request, answers.get(id, {}), history.start["source"])
        for id, request in history.requests().items()
        if request["kind"] not in OWN
    ]


def _step(asked: Record, answer: Record, file: str | None) -> Step:
    request = decode_request(asked)
    step = {name: asked.get(name) for name in ("id", "kind", "name", "agent", "line")}
    step |= {"file": asked.get("file", file), "source": asked.get("source")}
    step |= {"args": list(request.args), "kwargs": request.kwargs}
    if request.kind == "llm":
        step["model"] = answer.get("model") or request.kwargs.get("model")
        latest = _latest(request)
        step["prompt"] = "\n\n".join(map(text_of, latest))
        step["attachments"] = list(map(summary_of, parts_in(latest)))
    if "error" in answer:
        step["error"] = answer["error"]["message"]
    elif answer:
        step["answer"] = decode(answer["value"])
    return step | {"usage": answer.get("usage", {})}


def _latest(request: Request) -> list[Message]:
    """Of a conversation, only what came after the model last spoke."""
    if request.name in TURNS:
        messages = request.args[0] if request.args else request.kwargs["messages"]
    else:
        messages = opening(question_for(request).prompt, request.kwargs)
        messages += request.kwargs.get("feedback", ())
    spoke = [n for n, message in enumerate(messages) if message["role"] == "assistant"]
    return list(messages[spoke[-1] + 1 :] if spoke else messages)


def lines_of(step: Step) -> Iterator[str]:
    place = ":".join(str(part) for part in (step["file"], step["line"]) if part)
    yield f"{step['id']}  {place}  {(step['source'] or '').strip()}".rstrip()
    for label, value in _parts(step):
        yield f"    {label}: {shown(value)}".replace("\n", "\n        ")


def _parts(step: Step) -> Iterator[tuple[str, Any]]:
    kind, usage = step["kind"], step["usage"]
    if step["agent"]:
        yield "agent", step["agent"]
    if kind == "llm":
        yield "call", " on ".join(filter(None, (step["name"], step["model"])))
        if system := step["kwargs"].get("system"):
            yield "system", system
        yield "prompt", step["prompt"]
        yield from (("attached", each) for each in step["attachments"])
    elif kind == "pause":
        yield "pause", step["args"][0]
    else:
        named = (f"{name}: {dumps(value)}" for name, value in step["kwargs"].items())
        yield "call", f"{step['name']}({', '.join([*map(dumps, step['args']), *named])})"
    if "answer" not in step:
        yield ("error", step["error"]) if "error" in step else ("answer", "(not given)")
    elif kind == "llm":
        yield from _reply(step["name"], step["answer"])
    elif kind != "sleep":
        yield "answer", dumps(step["answer"])
    if kind == "llm" and usage:
        cost = f", ${usage['cost']:.4f}" if usage.get("cost") else ""
        tries = counted(usage.get("llm_calls", 0), "model call")
        yield "spent", f"{tries}, {counted(usage.get('tokens', 0), 'token')}{cost}"


def _reply(name: str, answer: Any) -> Iterator[tuple[str, Any]]:
    if name not in TURNS or type(answer) is not dict:
        yield "reply", answer
        return
    if text := answer.get("text") or answer.get("reply"):
        yield "reply", text
    for call in answer.get("tool_calls") or ():
        yield "asks for", f"{call['name']}({dumps(call.get('arguments', {}))})"
