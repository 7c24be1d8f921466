"""Tools and their calls, in the forms that providers take and give."""

import re
from dataclasses import replace
from typing import Any
from zlib import crc32

from slop_runtime.llm.backends import native_schema
from slop_runtime.llm.backends.choices import Choices, Form
from slop_runtime.llm.messages import LLMReply, LLMRequest, Message, as_text
from slop_runtime.llm.tool_calls import arguments_in
from slop_runtime.schemas.translate import Node, map_nodes

# The strictest rules: OpenAI's characters and length, and Gemini's first character.
_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_-]{0,63}")
# Anthropic's, for the name of a parameter and the id of a call.
_KEY = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
_ID = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_NOT_AT_THE_TOP = frozenset({"anyOf", "oneOf", "allOf", "enum", "not"})
_PLAIN = frozenset({"type", "properties", "required", "items", "description"})


def tool_call(call_id: str | None, name: str, written: Any) -> dict[str, Any]:
    """`written` is a map or JSON text. Some servers send nothing for no arguments."""
    call = {"id": call_id or "", "name": name}
    if isinstance(written, dict):
        return call | {"arguments": written}
    return call | arguments_in("" if written in (None, "null") else as_text(written))


class Renamed:
    """A request whose tools have names that every provider takes, and the way back."""

    def __init__(self, ask: LLMRequest) -> None:
        self._tools = {_safe(tool["name"], _NAME): tool for tool in ask.tools}
        tools = [
            {**tool, "name": name, "parameters": _parameters(tool["parameters"])}
            for name, tool in self._tools.items()
        ]
        self.ask = replace(ask, tools=tools, messages=list(map(_sent, ask.messages)))

    def restored(self, reply: LLMReply) -> LLMReply:
        return replace(reply, tool_calls=list(map(self._restored, reply.tool_calls)))

    def _restored(self, call: dict[str, Any]) -> dict[str, Any]:
        tool = self._tools.get(call["name"])
        if tool is None:
            return call
        keys = {_safe(k, _KEY): k for k in tool["parameters"].get("properties", ())}
        arguments = {keys.get(k, k): value for k, value in call["arguments"].items()}
        return call | {"name": tool["name"], "arguments": arguments}


def _safe(name: str, rule: re.Pattern[str]) -> str:
    """The checksum keeps `a.b` apart from `a_b`, whatever other tools there are."""
    if rule.fullmatch(name):
        return name
    stem = re.sub(r"[^a-zA-Z0-9_]", "_", name)
    stem = stem if stem[:1].isalpha() else f"x{stem}"
    return f"{stem[:55]}_{crc32(name.encode(errors='replace')):08x}"


def safe_id(call_id: str) -> str:
    """For a call that another provider made, or a program wrote."""
    return _safe(call_id, _ID)


def _safe_keys(named: dict[str, Any]) -> dict[str, Any]:
    return {_safe(key, _KEY): value for key, value in named.items()}


def _sent(message: Message) -> Message:
    calls = [
        call
        | {
            "name": _safe(call["name"], _NAME),
            "arguments": _safe_keys(call["arguments"]),
        }
        for call in message.get("tool_calls", ())
    ]
    return message | {"tool_calls": calls} if calls else message


def _parameters(schema: Node) -> Node:
    """A map at the top, with no choice among maps there, and `items` for each list."""

    def with_items(node: Node) -> Node:
        kinds = node.get("type")
        is_list = "array" in (kinds if isinstance(kinds, list) else [kinds])
        return node | {"items": {}} if is_list and "items" not in node else node

    top = native_schema.in_words(map_nodes(schema, with_items), _NOT_AT_THE_TOP)
    top.pop("$schema", None)
    top |= {"type": "object", "properties": _safe_keys(top.get("properties", {}))}
    if "required" in top:
        top["required"] = [_safe(key, _KEY) for key in top["required"]]
    return top


def offered(ask: LLMRequest, choices: Choices) -> list[dict[str, Any]]:
    """The request's tools; in plainer schemas, for a provider that refused them."""
    if choices.pick("tools", Form(ask.tools), Form(None)):
        return ask.tools
    return [tool | {"parameters": _plain(tool["parameters"])} for tool in ask.tools]


def _plain(schema: Node) -> Node:
    """Only what Gemini's schemas can say. The model reads the rest as words."""

    def simplify(node: Node) -> Node:
        node = inlined(node)
        options = node.get("anyOf") or node.get("oneOf") or node.get("allOf") or []
        useful = [option for option in options if option.get("type") != "null"]
        kinds = node.get("type") or native_schema.type_of_members(node) or []
        kinds = [
            k
            for k in (kinds if isinstance(kinds, list) else [kinds])
            if k not in ("null", "")
        ]
        node = {"type": "string", **(useful[0] if useful else {}), **node}
        if kinds:
            node["type"] = kinds[0]
        if node["type"] == "array" and not isinstance(node.get("items"), dict):
            node["items"] = {"type": "string"}
        kept = _PLAIN | ({"enum"} if node["type"] == "string" else set())
        return native_schema.in_words(node, node.keys() - kept)

    def inlined(node: Node) -> Node:
        name = str(node.get("$ref", "")).rpartition("/")[2]
        if name not in definitions:
            return node
        target = definitions.pop(name)  # Out of reach meanwhile, so that cycles end.
        simple: Node = map_nodes(target, simplify)
        definitions[name] = target
        return simple | {key: node[key] for key in node if key != "$ref"}

    top = dict(schema)
    definitions = {**top.pop("$defs", {}), **top.pop("definitions", {})}
    plain: Node = map_nodes(top, simplify)
    return plain
