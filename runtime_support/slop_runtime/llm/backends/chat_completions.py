"""Chat completions: OpenRouter, Gemini, vLLM, llama.cpp, Ollama and their like."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from slop_runtime.base.errors import ModelError
from slop_runtime.llm.attachments import PDF_NAME, media_of
from slop_runtime.llm.backends import native_schema, tool_forms
from slop_runtime.llm.backends.assembly import ChatChunks
from slop_runtime.llm.backends.choices import Form
from slop_runtime.llm.backends.failures import BAD_GATEWAY, Failure, inside_a_200
from slop_runtime.llm.backends.wire import (
    CACHE_MARK,
    Json,
    Wire,
    amount,
    count,
    has_thought,
    thinking_forms,
)
from slop_runtime.llm.messages import LLMReply, Message, as_text, joined, text_of

_FINISH_REASONS = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "refusal",
    "safety": "refusal",
    "sensitive": "refusal",
    "tool_calls": "tool_calls",
    "function_call": "tool_calls",
}
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource", "malformed")
_STATE_FIELDS = ("reasoning_details", "reasoning_content", "reasoning", "extra_content")
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""Gemini's own stand-in, for a call that it did not sign."""


class ChatCompletions(Wire):
    state_name = "chat"
    assembly = ChatChunks
    fetches_pdfs = False
    caps = ("max_tokens", "max_completion_tokens")
    """OpenAI's newer models refuse the old name, and some servers know only that one."""

    def call(self, client: Any) -> Callable[..., Any]:
        ask, system = self.ask, self.ask.system
        more = self.choices.temperature(ask.temperature, known_refused=False)
        more[self.choices.pick("cap", *map(Form, self.caps))] = self.max_tokens
        if ask.thinking is not None:
            more |= self.thinking(ask.thinking)
        if self.schema is not None:
            schema = native_schema.as_object(self.schema)
            system = joined(system, native_schema.instruction(schema))
            if form := native_schema.for_openai(schema, self.choices):
                more["response_format"] = {"type": "json_schema", "json_schema": form}
        if ask.tools:
            more["tools"] = [
                {"type": "function", "function": spec}
                for spec in tool_forms.offered(ask, self.choices)
            ]
        turns = [{"role": "system", "content": system}] if system else []
        turns += self._turns()
        if self.needs_cache_marks() and self.wants_cache():
            _mark_for_cache(turns)
        if self.streams and self.choices.pick("usage", Form(True), Form(False)):
            more["stream_options"] = {"include_usage": True}
        create = client.chat.completions.create
        return partial(create, model=ask.model, messages=turns, extra_body=more)

    def thinking(self, wanted: bool | str) -> Json:
        forms = thinking_forms(wanted, [self.effort("none")], self.effort)
        chosen: Json = self.choices.pick("thinking", *forms)
        return chosen

    def effort(self, level: str) -> Json:
        return {"reasoning_effort": level}

    def needs_cache_marks(self) -> bool:
        """Claude does, behind any gateway. The others cache by themselves."""
        return "claude" in (self.ask.model or "")

    def _turns(self) -> list[Message]:
        turns = list(map(_turn, self.ask.messages, self.states()))
        for turn in turns:
            if isinstance(turn["content"], list):
                turn["content"] = list(map(self._part, turn["content"]))
        # A history may come from another model, or from a journal that kept no state.
        said = [turn for turn in turns if turn["role"] == "assistant"]
        calls = [turn["tool_calls"][0] for turn in said if "tool_calls" in turn]
        if calls and self.choices.pick("no signature", Form(False), Form(True)):
            for call in calls:
                call.setdefault("extra_content", _NO_SIGNATURE)
        if said and self.choices.pick("no reasoning", Form(False), Form(True)):
            for turn in said:
                turn.setdefault("reasoning_content", "")
        return turns

    def _part(self, part: Json) -> Json:
        if part["type"] == "text":
            return part
        media = media_of(part, images=None)
        if not media.is_pdf:
            return {
                "type": "image_url",
                "image_url": part.get("image_url") or {"url": media.url},
            }
        if media.data is None and not self.fetches_pdfs:
            raise ModelError("this backend takes a PDF as `data`, and not by its `url`")
        return {"type": "file", "file": {"filename": PDF_NAME, "file_data": media.url}}

    def usage(self, response: Json) -> LLMReply:
        usage = response.get("usage")
        prompt, shown = count(usage, "prompt_tokens"), count(usage, "completion_tokens")
        thought = count(usage, "completion_tokens_details", "reasoning_tokens")
        # Gemini and xAI leave reasoning out of `completion_tokens`.
        hidden = max(count(usage, "total_tokens") - prompt - shown, 0)
        if thought > shown and not hidden:
            hidden = thought
        return LLMReply(
            input_tokens=prompt,
            output_tokens=shown + hidden,
            cache_read_tokens=count(usage, "prompt_tokens_details", "cached_tokens"),
            cache_write_tokens=count(
                usage, "prompt_tokens_details", "cache_write_tokens"
            ),
            thinking_tokens=thought or hidden,
        )

    def failure(self, response: Json) -> Failure | None:
        choice = (response.get("choices") or [{}])[0]
        reason = str(choice.get("finish_reason")).lower()
        error = choice.get("error") or response.get("error")
        if choice.get("error") or any(word in reason for word in _BROKEN_OFF):
            ending = f"the reply ended with the finish reason `{reason}`"
            return inside_a_200(error or ending, BAD_GATEWAY)
        return super().failure(response)

    def read(self, response: Json, usage: LLMReply) -> LLMReply:
        choice = response["choices"][0]
        message = choice["message"]
        calls = message.get("tool_calls") or []
        reason = _FINISH_REASONS.get(str(choice.get("finish_reason")).lower(), "stop")
        reply = replace(
            usage,
            text=message.get("refusal") or text_of(message),
            tool_calls=list(map(_call, calls)),
            finish_reason="refusal" if message.get("refusal") else reason,
        )
        if isinstance(parts := message.get("content"), list):
            if any(part["type"] == "thinking" for part in parts):
                reply = has_thought(reply)
        return self.with_reasoning(reply, _state(message, calls))


class OpenAIChat(ChatCompletions):
    caps = ("max_completion_tokens", "max_tokens")


class SelfHostedChat(ChatCompletions):
    def thinking(self, wanted: bool | str) -> Json:
        """llama.cpp and vLLM leave it to the chat template to turn thinking off."""
        switch = {"chat_template_kwargs": {"enable_thinking": bool(wanted)}}
        chosen: Json = self.choices.pick("template", Form(switch), Form({}))
        return chosen | super().thinking(wanted)


class OpenRouterChat(ChatCompletions):
    fetches_pdfs = True

    def effort(self, level: str) -> Json:
        return {"reasoning": {"effort": level}}

    def needs_cache_marks(self) -> bool:
        return True

    def usage(self, response: Json) -> LLMReply:
        usage, counted = response.get("usage") or {}, super().usage(response)
        if usage.get("cost") is None:
            return counted
        cost = amount(usage, "cost")
        if usage.get("is_byok"):  # The provider bills the user's own key besides.
            cost += amount(usage, "cost_details", "upstream_inference_cost")
        return replace(counted, cost=cost)


def _call(call: Json) -> Json:
    function = call["function"]
    return tool_forms.tool_call(
        call.get("id"), function["name"], function.get("arguments")
    )


def _state(message: Json, calls: list[Json]) -> Json | None:
    """The fields to send back. Gemini signs each call, in its `extra_content`."""
    fields = {name: message[name] for name in _STATE_FIELDS if message.get(name)}
    if "reasoning_details" in fields:
        fields.pop("reasoning", None)  # The same words again.
    extras = [call.get("extra_content") for call in calls]
    return {"fields": fields, "calls": extras} if fields or any(extras) else None


def _turn(message: Message, state: Json | None) -> Message:
    turn = {name: value for name, value in message.items() if name != "reasoning"}
    state = state or {}
    if calls := message.get("tool_calls"):
        turn["content"] = message["content"] or None
        turn["tool_calls"] = list(map(_sent_call, calls))
        for call, extra in zip(turn["tool_calls"], state.get("calls", ())):
            if extra:
                call["extra_content"] = extra
    return {**turn, **state.get("fields", {})}


def _sent_call(call: Json) -> Json:
    function = {"name": call["name"], "arguments": as_text(call["arguments"])}
    return {"id": call["id"], "type": "function", "function": function}


def _mark_for_cache(turns: list[Message]) -> None:
    """One mark ends what calls share, and one the conversation so far."""
    system = [turn for turn in turns if turn["role"] == "system"]
    for turn in [*system[-1:], turns[-1]]:
        if content := turn["content"]:
            is_text = isinstance(content, str)
            *others, last = [{"type": "text", "text": content}] if is_text else content
            turn["content"] = [*others, last | CACHE_MARK]
