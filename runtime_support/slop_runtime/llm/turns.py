"""One turn of a conversation, as it crosses the seam in both directions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from slop_runtime.base.context import active_run
from slop_runtime.base.errors import ModelError, ScriptError
from slop_runtime.base.requests import Request
from slop_runtime.llm import text_tools
from slop_runtime.llm.messages import LLMReply, LLMRequest
from slop_runtime.llm.shapes import Chat
from slop_runtime.schemas import conform
from slop_runtime.values.plain import export

if TYPE_CHECKING:
    from slop_runtime.core.run import Run


class _Call(TypedDict):
    id: NotRequired[str]
    name: str
    arguments: NotRequired[dict[str, Any]]
    unreadable: NotRequired[str]
    reasoning: NotRequired[dict[str, Any]]


class _Turn(TypedDict, total=False):
    """What any host may answer. It may also answer with the text alone."""

    text: str
    tool_calls: list[_Call]
    input_tokens: int
    output_tokens: int
    finish_reason: str
    model: str
    reasoning: dict[str, Any]


_PLAIN_TURNS = [
    dict(
        text=str,
        tool_calls=list,
        input_tokens=int,
        output_tokens=int,
        finish_reason=str,
        model=model,
    )
    for model in (str, type(None))
]


def offered_calls(calls: Any, request: Request) -> list[dict[str, Any]]:
    """The calls of tools that the request offered, each with an id and arguments."""
    if not calls:
        return []
    offered = {tool["name"] for tool in request.kwargs.get("tools", ())}
    stem = "call_" + request.id.replace(".", "_")
    return [
        {
            "id": call.get("id") or f"{stem}_{index}",
            "name": call["name"],
            "arguments": call.get("arguments", {}),
            **{key: call[key] for key in ("unreadable", "reasoning") if key in call},
        }
        for index, call in enumerate(_fit({"tool_calls": calls}, request)["tool_calls"])
        if call["name"] in offered
    ]


def turn_answer(reply: LLMReply) -> dict[str, Any]:
    answer = {name: getattr(reply, name) for name in _Turn.__annotations__}
    if not reply.reasoning:
        del answer["reasoning"]
    return answer


def chat_answer(reply: LLMReply) -> Chat:
    calls: Any = reply.tool_calls
    if calls and reply.reasoning:
        # A program repeats the calls in its next message, and so sends this back.
        calls = [{**calls[0], "reasoning": reply.reasoning}, *calls[1:]]
    return {
        "reply": None if calls else reply.text,
        "tool_calls": calls or None,
        "finish_reason": "tool_calls" if calls else reply.finish_reason,
        "model": reply.model,
        "metrics": {
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
        },
    }


def _fit(answer: Any, request: Request) -> Any:
    try:
        return conform(answer, _Turn)
    except ScriptError as misfit:
        raise ModelError(
            f"the answer to {request.name} does not fit: {misfit.message}"
        ) from None


def _is_plain_text(answer: Any) -> bool:
    """Whether it is the usual `turn_answer`, which is quick to tell without the validator."""
    if type(answer) is not dict or answer.get("tool_calls") != []:
        return False
    kinds = {key: type(value) for key, value in answer.items()}
    return kinds in _PLAIN_TURNS


def as_reply(answer: Any, request: Request) -> LLMReply:
    """The reply in an answer: text, a `turn_answer` or a `chat_answer`."""
    if isinstance(answer, str):
        rules = active_run().rules
        calls = text_tools.written_calls(answer, request.id, rules)
        return LLMReply(answer, tool_calls=offered_calls(calls, request))
    if _is_plain_text(answer):
        return LLMReply(**answer)
    if isinstance(answer, dict) and "text" not in answer:
        metrics = answer.get("metrics")
        counts = metrics if isinstance(metrics, dict) else {}
        answer = {**counts, **answer, "text": answer.get("reply")}
    turn = _fit(answer, request)
    if "text" not in turn and "tool_calls" not in turn:
        raise ModelError(f"the answer to {request.name} has no text and no tool calls")
    fields = {key: turn[key] for key in _Turn.__annotations__ if key in turn}
    fields["tool_calls"] = offered_calls(turn.get("tool_calls"), request)
    return LLMReply(**fields)


async def take_turn(run: Run, name: str, ask: LLMRequest) -> LLMReply:
    """The program's side: one request, whose answer is checked whoever gave it."""
    request = turn_request(run, name, ask)
    return as_reply(await request, request)


def turn_request(run: Run, name: str, ask: LLMRequest, **more: Any) -> Request:
    given = {
        key: value
        for key, value in vars(ask).items()
        if value is not None and value != [] and key != "agent"
    }
    kwargs = export({**given, **more}, run.max_size)
    args = (kwargs.pop("messages"),) if name == "models.chat" else ()
    return Request(name, args, kwargs, "llm", agent=ask.agent)
