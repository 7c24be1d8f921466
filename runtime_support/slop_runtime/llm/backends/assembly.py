"""Puts a stream's events together into the response that they stand for."""

from abc import ABC, abstractmethod
from typing import Any

Json = dict[str, Any]


class Assembly(ABC):
    def __init__(self) -> None:
        self.response: Json = {}
        self.is_whole = False
        """False for a stream that stopped before its provider had ended it."""

    @abstractmethod
    def add(self, event: Json) -> str:
        """Gives the text that this event adds to the reply."""


class MessageEvents(Assembly):
    _FIELDS = {"partial_json": "input"}

    def add(self, event: Json) -> str:
        response = self.response
        match event["type"]:
            case "message_start":
                response |= event["message"] | {"content": []}
            case "content_block_start":
                block = event["content_block"]
                response["content"].append(block)
                return block.get("text") or ""
            case "content_block_delta":
                block, delta = response["content"][event["index"]], event["delta"]
                for name, piece in delta.items():
                    if name != "type":
                        _append(block, self._FIELDS.get(name, name), piece)
                return delta.get("text") or ""
            case "message_delta":
                response |= event["delta"]
                counts = _given(event.get("usage") or {})
                response["usage"] = response.get("usage", {}) | counts
                self.is_whole = bool(response.get("stop_reason"))
        return ""


class ChatChunks(Assembly):
    def __init__(self) -> None:
        super().__init__()
        self._message: Json = {"tool_calls": [], "reasoning_details": []}
        self._choice: Json = {"message": self._message}

    def add(self, event: Json) -> str:
        # The usage comes last, in a chunk that has no choice.
        self.response |= _given(event) | {"choices": [self._choice]}
        choice = _given((event.get("choices") or [{}])[0])
        delta = _given(choice.pop("delta", {}))
        self._choice |= choice
        self.is_whole = "finish_reason" in self._choice
        for call in delta.pop("tool_calls", ()):
            self._add_call(_given(call))
        for detail in delta.pop("reasoning_details", ()):
            self._add_detail(_given(detail))
        if isinstance(parts := delta.get("content"), list):
            delta["content"] = "".join(p["text"] for p in parts if p["type"] == "text")
        for name, piece in delta.items():
            _append(self._message, name, piece)
        return str(delta.get("content", ""))

    def _add_call(self, piece: Json) -> None:
        """Gemini gives every call the same index, so a new id also starts a call."""
        calls, function = self._message["tool_calls"], _given(piece.pop("function", {}))
        earlier = [call for call in calls if call.get("index") == piece.get("index")]
        if earlier and piece.get("id", earlier[-1].get("id")) == earlier[-1].get("id"):
            call = earlier[-1]
        else:
            calls.append(call := {"function": {}})
        _append(call["function"], "arguments", function.pop("arguments", ""))
        call["function"] |= function
        call |= piece

    def _add_detail(self, piece: Json) -> None:
        """OpenRouter sends a block of reasoning in pieces, and wants it back whole."""
        details = self._message["reasoning_details"]
        last = details[-1] if details else {}
        is_same = all(last.get(name) == piece.get(name) for name in ("type", "index"))
        if "data" in piece or not is_same:
            details.append(piece)
            return
        for name in piece.keys() & {"text", "summary"}:
            _append(last, name, piece.pop(name))
        last |= piece


class ResponseEvents(Assembly):
    def add(self, event: Json) -> str:
        match event["type"]:
            case "response.output_text.delta":
                return str(event["delta"])
            case "response.completed" | "response.incomplete" | "response.failed":
                self.response, self.is_whole = event["response"], True
            case "error":
                self.response["error"] = event
        return ""


def _given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, "")}


def _append(fields: Json, name: str, piece: Any) -> None:
    so_far = fields.get(name)
    is_text = isinstance(so_far, str) and isinstance(piece, str)
    fields[name] = so_far + piece if is_text else piece
