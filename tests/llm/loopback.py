"""A scripted HTTP server on loopback, and answers in each provider's wire format."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from slop_runtime.llm.backends import resolve

DROP = object()
"""As an answer: close the connection without a word."""
KEY = "dummy-key-0123456789"


class Answer(NamedTuple):
    body: object
    status: int = 200
    headers: dict | None = None


class Stream(NamedTuple):
    events: list
    """Each is sent as JSON. A function is called with the socket, and may give one."""


class Seen(NamedTuple):
    path: str
    headers: dict
    body: dict


class ScriptedServer:
    """Plays `answers` in order, repeating the last, and keeps what it has `seen`.

    `rules` gives the refusal of a request, if it deserves one.
    """

    def __init__(self):
        self.answers, self.seen = [], []
        self.rules = lambda path, body: None
        scripted = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"  # So that clients keep connections open.
            disable_nagle_algorithm = True

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                headers = {name.lower(): value for name, value in self.headers.items()}
                scripted.seen.append(Seen(self.path, headers, body))
                answer = scripted.rules(self.path, body) or scripted.next_answer()
                if answer is DROP:
                    self.close_connection = True
                elif isinstance(answer, Stream):
                    self.stream(answer.events)
                else:
                    self.send(answer)

            def send(self, answer):
                payload = json.dumps(answer.body).encode()
                self.send_response(answer.status)
                self.send_header("content-type", "application/json")
                self.send_header("content-length", str(len(payload)))
                for name, value in (answer.headers or {}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(payload)

            def stream(self, events):
                self.send_response(200)
                self.send_header("content-type", "text/event-stream")
                self.send_header("transfer-encoding", "chunked")
                self.end_headers()
                for event in events:
                    if callable(event):
                        event = event(self.connection)
                    if event is DROP:
                        self.close_connection = True
                        return
                    if event is not None:
                        name = f"event: {event['type']}\n" if "type" in event else ""
                        data = f"{name}data: {json.dumps(event)}\n\n".encode()
                        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
                self.wfile.write(b"0\r\n\r\n")

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def next_answer(self):
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        return answer() if callable(answer) else answer

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()


def on(server, name="anthropic", **settings):
    """A backend that talks to the server. `azure` gives the Responses API."""
    if name == "azure":
        from openai import AsyncAzureOpenAI

        client = AsyncAzureOpenAI(
            azure_endpoint=server.url, api_key=KEY, api_version="v"
        )
        return resolve(client, **{"model": "gpt-6-luna", **settings})
    return resolve(name, **{"base_url": server.url, "api_key": KEY, **settings})


def failure(status, message="it failed", headers=None, **error):
    body = {"type": "error", "error": {"type": "error", "message": message, **error}}
    return Answer(body, status, {"retry-after": "0"} if headers is None else headers)


def message(text="", stop="end_turn", tools=(), thinking=(), **usage):
    """Anthropic's format."""
    blocks = [{"type": "text", "text": text}] if text else []
    blocks += [
        {"type": "tool_use", "id": f"toolu_{n}", "name": name, "input": arguments}
        for n, (name, arguments) in enumerate(tools)
    ]
    return Answer(
        {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": "served",
            "content": [*thinking, *blocks],
            "stop_reason": "tool_use" if tools and stop == "end_turn" else stop,
            "usage": {"input_tokens": 10, "output_tokens": 5, **usage},
        }
    )


def completion(text=None, finish="stop", tools=(), usage=None, **fields):
    """OpenAI's format."""
    calls = [
        {
            "id": f"call_{n}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        for n, (name, arguments) in enumerate(tools)
    ]
    said = {
        "role": "assistant",
        "content": text,
        "tool_calls": calls or None,
        **fields,
    }
    return Answer(
        {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "model": "served",
            "choices": [{"index": 0, "message": said, "finish_reason": finish}],
            "usage": {"prompt_tokens": 10, "completion_tokens": 5, **(usage or {})},
        }
    )


def response(text="", tools=(), thinking=(), usage=None, **fields):
    """The format of OpenAI's Responses API."""
    part = {"type": "output_text", "text": text, "annotations": []}
    said = [{"type": "message", "id": "msg_1", "role": "assistant", "content": [part]}]
    calls = [
        {
            "type": "function_call",
            "id": f"fc_{n}",
            "call_id": f"call_{n}",
            "name": name,
            "arguments": json.dumps(arguments),
        }
        for n, (name, arguments) in enumerate(tools)
    ]
    return Answer(
        {
            "id": "resp_1",
            "object": "response",
            "model": "served",
            "status": "completed",
            "output": [*thinking, *(said if text else []), *calls],
            "usage": {"input_tokens": 10, "output_tokens": 5, **(usage or {})},
            **fields,
        }
    )


REPLIES = {
    "anthropic": message,
    "openai": completion,
    "openrouter": completion,
    "azure": response,
}
