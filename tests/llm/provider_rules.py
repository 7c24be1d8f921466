"""What providers refuse, in words like their own, for a scripted server to enforce."""

import json
import re

from tests.llm.loopback import Answer, failure

NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


def enforce(*rules):
    """A rule yields its complaints about a request."""

    def refusal(path, body):
        for rule in rules:
            for complaint in rule(path, body):
                return (
                    complaint if type(complaint) is Answer else failure(400, complaint)
                )

    return refusal


def maps_in(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from maps_in(inner)


def claude(*thinking_types, temperature=False):
    def rule(path, body):
        if "temperature" in body and not temperature:
            yield "`temperature` is deprecated for this model."
        thinking = body.get("thinking", {})
        if thinking and thinking["type"] not in thinking_types:
            yield f'"thinking.type.{thinking["type"]}" is not supported for this model.'
        if (
            not 1024
            <= thinking.get("budget_tokens", 1024)
            < max(body["max_tokens"], 1025)
        ):
            yield "`max_tokens` must be greater than `thinking.budget_tokens`"
        schema = body.get("output_config", {}).get("format", {}).get("schema", {})
        if sum("anyOf" in node for node in maps_in(schema)) > 16:
            yield "Schemas contains too many parameters with union types"
        members = [m for node in maps_in(schema) for m in node.get("enum", ())]
        if any(isinstance(member, dict | list) for member in members):
            yield "output_config.format.schema: complex types in enums are not supported"
        for tool in body.get("tools", ()):
            if not NAME.fullmatch(tool["name"]):
                yield "name: String should match pattern '^[a-zA-Z0-9_-]{1,64}$'"
            if not all(map(str.isascii, tool["input_schema"]["properties"])):
                yield "Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'"
        for block in maps_in(body["messages"]):
            if block.get("type") == "tool_use" and not NAME.fullmatch(block["id"]):
                yield "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'"

    return rule


def openai(path, body):
    """A model of the gpt-6 family."""
    if "temperature" in body:
        yield "Unsupported parameter: 'temperature' is not supported with this model."
    if "chat/completions" in path:
        if "tools" in body:
            yield "Function tools with reasoning_effort are not supported for gpt-6-luna in /v1/chat/completions. Use /v1/responses."
        if "max_tokens" in body:
            yield "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        return
    if body["store"] is not False:
        yield "this organization may store nothing"
    if body["max_output_tokens"] < 16:
        yield "Invalid 'max_output_tokens': integer below minimum value."
    form = body.get("text", {}).get("format", {})
    for node in maps_in(form["schema"] if form.get("strict") else {}):
        if "enum" in node and "type" not in node:
            yield "Invalid schema for response_format 'reply': schema must have a 'type' key."
        if any('"' in str(member) for member in node.get("enum", ())):
            yield "Invalid schema for response_format 'reply': \" is not allowed in string literals"
    for tool in body.get("tools", ()):
        if not NAME.fullmatch(tool["name"]):
            yield "Invalid name: string does not match pattern."
        if any(n.get("type") == "array" and "items" not in n for n in maps_in(tool)):
            yield "array is missing items"
    for item in body["input"]:
        if "id" in item and not item.get("encrypted_content"):
            yield failure(404, f"Item with id '{item['id']}' not found.")


def gemini(path, body):
    def refusal(words):
        return Answer([{"error": {"code": 400, "message": words}}], 400)

    for tool in body.get("tools", ()):
        if not re.match("[a-zA-Z_]", tool["function"]["name"]):
            yield refusal("Invalid function name. Must start with a letter.")
        for word in re.findall(
            r'"(\$ref|anyOf|const|additionalProperties)":', json.dumps(tool)
        ):
            yield refusal(
                f"Unknown name \"{word}\" at 'tools[0].function_declarations[0]'"
            )
    for turn in body["messages"]:
        if "tool_calls" in turn and "extra_content" not in turn["tool_calls"][0]:
            yield refusal(
                "Function call is missing a thought_signature in functionCall parts."
            )


def deepseek(path, body):
    if "response_format" in body:
        yield "This response_format type is unavailable now"
    for turn in body["messages"]:
        if (
            turn["role"] == "assistant"
            and "tools" in body
            and "reasoning_content" not in turn
        ):
            yield "The `reasoning_content` in the thinking mode must be passed back to the API."
