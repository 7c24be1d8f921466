"""The Responses API of OpenAI and Azure. Nothing is stored there."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from slop_runtime.llm.attachments import PDF_NAME, media_of
from slop_runtime.llm.backends import native_schema, tool_forms
from slop_runtime.llm.backends.assembly import ResponseEvents
from slop_runtime.llm.backends.choices import Form
from slop_runtime.llm.backends.failures import BAD_GATEWAY, Failure, inside_a_200
from slop_runtime.llm.backends.reasoning import CALL, TEXT, in_order, layout_of
from slop_runtime.llm.backends.wire import Json, Wire, count, thinking_forms
from slop_runtime.llm.messages import LLMReply, Message, as_text, joined, text_of

LEAST_MAX_TOKENS = 16
_BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}
_NEVER_REASONS = re.compile(r"(ft:)?(chat)?gpt-[34]")
_CACHES_UNMARKED = re.compile(r"(ft:)?(o\d|(chat)?gpt-([34]|5(\.[0-5])?(-|$)))")
"""Before gpt-5.6, OpenAI caches every prefix by itself, and refuses a mark."""


class Responses(Wire):
    state_name = "responses"
    assembly = ResponseEvents

    def call(self, client: Any) -> Callable[..., Any]:
        ask, system = self.ask, self.ask.system
        more = self.choices.temperature(ask.temperature, known_refused=False)
        more["max_output_tokens"] = max(self.max_tokens, LEAST_MAX_TOKENS)
        if self.max_tokens < LEAST_MAX_TOKENS:
            self.choices.losses.append(
                f"takes no `max_tokens` below {LEAST_MAX_TOKENS}, so it was raised"
            )
        if ask.thinking is not None:
            forms = thinking_forms(ask.thinking, [_effort("none")], _effort)
            more |= self.choices.pick("thinking", *forms)
        if self.schema is not None:
            schema = native_schema.as_object(self.schema)
            system = joined(system, native_schema.instruction(schema))
            if form := native_schema.for_openai(schema, self.choices):
                more["text"] = {"format": {"type": "json_schema", **form}}
        if ask.tools:
            more |= self._tools()
        items = [
            item
            for message, state in zip(ask.messages, self.states())
            for item in _items(message, state or {})
        ]
        # The end of the conversation is marked by default, but not what calls share.
        if (
            system
            and not _CACHES_UNMARKED.match(ask.model or "")
            and self.wants_cache()
        ):
            marked = {"type": "input_text", "text": system, **_BREAKPOINT}
            items.insert(0, {"role": "developer", "content": [marked]})
        elif system:
            more["instructions"] = system
        create = client.responses.create
        return partial(
            create, model=ask.model, input=items, store=False, extra_body=more
        )

    def _tools(self) -> Json:
        # Left to itself, the API makes a tool strict, and so each parameter required.
        tools = [
            {"type": "function", "strict": False, **spec}
            for spec in tool_forms.offered(self.ask, self.choices)
        ]
        if _NEVER_REASONS.match(self.ask.model or ""):
            return {"tools": tools}
        include = Form({"include": ["reasoning.encrypted_content"]})
        return {"tools": tools, **self.choices.pick("include", include, Form({}))}

    def usage(self, response: Json) -> LLMReply:
        usage = response.get("usage")
        prompt = count(usage, "input_tokens")
        return LLMReply(
            input_tokens=prompt,
            output_tokens=max(
                count(usage, "output_tokens"), count(usage, "total_tokens") - prompt
            ),
            cache_read_tokens=count(usage, "input_tokens_details", "cached_tokens"),
            cache_write_tokens=count(
                usage, "input_tokens_details", "cache_write_tokens"
            ),
            thinking_tokens=count(usage, "output_tokens_details", "reasoning_tokens"),
        )

    def failure(self, response: Json) -> Failure | None:
        status = response.get("status")
        if status in (None, "completed", "incomplete"):
            return super().failure(response)
        ending = f"the response has the status `{status}`"
        return inside_a_200(response.get("error") or ending, BAD_GATEWAY)

    def read(self, response: Json, usage: LLMReply) -> LLMReply:
        output = response["output"]
        said = [item for item in output if item["type"] == "message"]
        # Remarks on the way to an answer are no part of it.
        said = [item for item in said if item.get("phase") != "commentary"] or said
        parts = [part for item in said for part in item["content"]]
        refusal = "".join(part.get("refusal") or "" for part in parts)
        calls = [
            tool_forms.tool_call(item["call_id"], item["name"], item["arguments"])
            for item in output
            if item["type"] == "function_call"
        ]
        reason = "refusal" if refusal else "tool_calls" if calls else "stop"
        if response.get("status") == "incomplete":
            why = (response.get("incomplete_details") or {}).get("reason")
            reason = "refusal" if why == "content_filter" else "length"
        text = refusal or "".join(part.get("text") or "" for part in parts)
        reply = replace(usage, text=text, tool_calls=calls, finish_reason=reason)
        state = {
            "layout": layout_of(list(filter(None, map(_layout_entry, output)))),
            "phase": said[-1].get("phase") if said else None,
        }
        if not any(state.values()):
            return reply
        return replace(reply, reasoning={self.state_name: state})


def _effort(level: str) -> Json:
    return {"reasoning": {"effort": level}}


def _layout_entry(item: Json) -> Any:
    """Reasoning goes back only in its encrypted form, since its id was not stored."""
    if item["type"] == "reasoning" and item.get("encrypted_content"):
        kept = ("type", "id", "encrypted_content")
        return {name: item[name] for name in kept} | {
            "summary": item.get("summary", [])
        }
    return {"message": TEXT, "function_call": CALL}.get(item["type"])


def _items(message: Message, state: Json) -> list[Json]:
    role, content = message["role"], message["content"]
    if not isinstance(content, str):
        content = text_of(message) if role == "assistant" else list(map(_part, content))
    if role == "tool":
        answers = tool_forms.safe_id(message["tool_call_id"])
        return [{"type": "function_call_output", "call_id": answers, "output": content}]
    said = {"role": role, "content": content}
    if state.get("phase"):
        said["phase"] = state["phase"]
    calls = [
        {
            "type": "function_call",
            "call_id": tool_forms.safe_id(call["id"]),
            "name": call["name"],
            "arguments": as_text(call["arguments"]),
        }
        for call in message.get("tool_calls", ())
    ]
    text = [said] if content or not calls else []
    return in_order(state.get("layout") or [], text, calls)


def _part(part: Json) -> Json:
    if part["type"] == "text":
        return {"type": "input_text", "text": part["text"]}
    media = media_of(part)
    if not media.is_pdf:
        detail = part.get("image_url", {}).get("detail", "auto")
        return {"type": "input_image", "image_url": media.url, "detail": detail}
    if media.data is None:
        return {"type": "input_file", "file_url": media.url}
    return {"type": "input_file", "filename": PDF_NAME, "file_data": media.url}
