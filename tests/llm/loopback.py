"""A scripted HTTP server on loopback, and answers in each provider's wire format."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

DROP = object()
"""As an answer: close the connection without a word."""
KEY = "dummy-key-0123456789"


class Answer(NamedTuple):
    body: object
    status: int = 200
    headers: dict | None = None


class Seen(NamedTuple):
    path: str
    headers: dict
    body: dict


class ScriptedServer:
    """Plays `answers` in order, repeating the last, and keeps what it has `seen`."""

    def __init__(self):
        self.answers, self.seen = [], []
        scripted = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                headers = {name.lower(): value for name, value in self.headers.items()}
                scripted.seen.append(Seen(self.path, headers, body))
                answers = scripted.answers
                answer = answers.pop(0) if len(answers) > 1 else answers[0]
                if callable(answer):
                    answer = answer()
                if answer is not DROP:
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

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()


def failure(status, message="it failed", headers=None, **error):
    body = {"type": "error", "error": {"type": "error", "message": message, **error}}
    return Answer(body, status, {"retry-after": "0"} if headers is None else headers)


def message(text="", stop="end_turn", tools=(), **usage):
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
            "content": blocks,
            "stop_reason": "tool_use" if tools and stop == "end_turn" else stop,
            "usage": {"input_tokens": 10, "output_tokens": 5, **usage},
        }
    )


def completion(text=None, finish="stop", tools=(), refusal=None):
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
        "refusal": refusal,
        "tool_calls": calls or None,
    }
    return Answer(
        {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "model": "served",
            "choices": [{"index": 0, "message": said, "finish_reason": finish}],
            "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15},
        }
    )
