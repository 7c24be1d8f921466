"""The worker's end of its pipes to the server."""

import os
import threading
from concurrent.futures import Future
from itertools import count
from typing import Any

from slop_runtime.base.errors import LimitExceeded
from slopc.mcp_server import wire
from slopc.mcp_server.wire import Message


class Channel:
    def __init__(self) -> None:
        self._incoming = open(os.dup(0), "rb")
        self._outgoing = open(os.dup(1), "wb")
        os.dup2(
            2, 1
        )  # Whatever else writes to standard output cannot garble a message.
        self._one_writer = threading.Lock()
        self._numbers = count()
        self._unanswered: dict[int, Future[Any]] = {}

    def await_job(self) -> Message:
        self.send({"ready": True})
        job = self._receive()
        threading.Thread(target=self._take_answers, daemon=True).start()
        return job

    def send(self, message: Message) -> None:
        line = wire.encode(message)
        if len(line) > wire.LONGEST_LINE:
            raise LimitExceeded(
                f"a value of over {wire.LONGEST_LINE >> 20} MB cannot leave the script"
            )
        try:
            with self._one_writer:
                self._outgoing.write(line)
                self._outgoing.flush()
        except BrokenPipeError:
            os._exit(1)

    def ask(self, kind: str, *arguments: Any) -> Future[Any]:
        number, answer = next(self._numbers), Future[Any]()
        answer.set_running_or_notify_cancel()  # It cannot be cancelled from here on.
        self._unanswered[number] = answer
        self.send({"ask": kind, "id": number, "with": list(arguments)})
        return answer

    def _receive(self) -> Message:
        line = self._incoming.readline()
        if not line:  # The server has gone, and nobody is left to read a result.
            os._exit(1)
        return wire.decode(line)

    def _take_answers(self) -> None:
        try:
            while True:
                reply = self._receive()
                answer = self._unanswered.pop(reply["id"])
                if "failure" in reply:
                    answer.set_exception(wire.unpack_error(reply["failure"]))
                else:
                    answer.set_result(reply["answer"])
        finally:
            os._exit(1)  # An answer too large for memory would leave the run waiting.
