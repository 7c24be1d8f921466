"""What the events of a journal add up to."""

from __future__ import annotations

from dataclasses import replace
from math import inf

from slop_runtime.base.errors import AnswerError
from slop_runtime.base.limits import Limits, Usage
from slop_runtime.base.requests import WAITS
from slop_runtime.layers.journal.encoding import Record, decode_limits
from slop_runtime.layers.journal.journal_file import Entry, JournalFile
from slop_runtime.layers.journal.observations import Readings, has_effects
from slop_runtime.spec.options import FilePath

UNFINISHED = ("paused", "cancelled", "failed")


class History:
    def __init__(self, entries: list[Entry]) -> None:
        self.start = entries[0].body
        self.end = entries[-1].body if entries[-1].kind == "end" else None
        """How the latest session ended, unless its process died."""
        self.clock: float = entries[-1].body["clock"]
        self.setup: Record = self.start["setup"]
        self.usage = Usage()
        """All that was spent, on failed calls that were then tried again too."""
        self.entries = entries
        self.rewordings: dict[str, list[Record]] = {}
        """By id, the other forms of a request that a `reworded` resume has accepted."""
        for entry in entries:
            if entry.kind == "answer":
                self.usage.add(entry.body["usage"])
            elif entry.kind == "end":
                self.usage = replace(Usage(**entry.body["usage"]), iterations=0)
            elif entry.kind == "resume":
                self.setup = entry.body["setup"]
                self.forget(entry.body["forget"])
                for request in entry.body.get("reworded", ()):
                    self.rewordings.setdefault(request["id"], []).append(request)

    @property
    def limits(self) -> Limits:
        return decode_limits(self.setup["limits"])

    @property
    def is_finished(self) -> bool:
        return self.end is not None and self.end["status"] not in UNFINISHED

    @property
    def is_paused(self) -> bool:
        return self.end is not None and self.end["status"] == "paused"

    def of_kind(self, kind: str) -> list[Record]:
        return [entry.body for entry in self.entries if entry.kind == kind]

    def requests(self) -> dict[str, Record]:
        return {request["id"]: request for request in self.of_kind("request")}

    def answers(self) -> dict[str, Record]:
        return {answer["id"]: answer for answer in self.of_kind("answer")}

    def waiting(self) -> list[Record]:
        """The pauses at which a paused run waits, oldest first."""
        if self.end is None or not self.is_paused:
            return []
        requests, answered = self.requests(), self.answers()
        ids = self.end.get("waiting") or requests  # Release 1 did not list them.
        unanswered = (
            requests[id] for id in ids if id in requests and id not in answered
        )
        return [request for request in unanswered if request["kind"] == "pause"]

    def setup_at(self, request_id: str) -> Record:
        """That of the session which first made this request."""
        setup: Record = self.start["setup"]
        for _, kind, body in self.entries:
            if kind == "resume":
                setup = body["setup"]
            elif kind == "request" and body["id"] == request_id:
                break
        return setup

    def readings(self) -> Readings:
        return Readings(self.of_kind("reading"))

    def forget(self, numbers: list[int]) -> None:
        gone = set(numbers)
        for number, kind, body in self.entries if gone else ():
            if kind == "request" and number in gone:
                self.rewordings.pop(body["id"], None)
        self.entries = [entry for entry in self.entries if entry.number not in gone]

    def refusals(self) -> list[int]:
        """The answers to forget so that calls which a limit refused are made again."""
        return [
            number
            for number, kind, body in self.entries
            if kind == "answer" and "limit" in body.get("error", ())
        ]

    def outage(self) -> list[int]:
        """The events to forget so that a failed run tries its failed calls again.

        A failure stays if a call that was sent after it has succeeded, since that call
        may depend on it. For an agent, or a round of a parallel loop that the failure
        ended, only its own later calls can.
        """
        if self.end is None or "error" not in self.end or "limit" in self.end["error"]:
            return []
        requests, latest = self.requests(), self._latest_successes()
        cuts: dict[str, int] = {}
        retried = set()
        for number, kind, body in self.entries:
            if kind == "answer" and "error" in body:
                if (
                    body["error"]["class"] == AnswerError.__name__
                ):  # The call did happen.
                    continue
                request = requests[body["id"]]
                alone = request["agent"] or body["id"] in self.end["failed_requests"]
                scope = _branch_of(body["id"]) if alone else ""
                if latest.get(scope, 0) < number:
                    cuts.setdefault(scope, number)
                    retried.add(body["id"])

        def follows_cut(number: int, branch: str) -> bool:
            return any(cuts.get(scope, inf) < number for scope in _scopes(branch))

        retried.update(
            body["id"]
            for number, kind, body in self.entries
            if kind == "request" and follows_cut(number, _branch_of(body["id"]))
        )
        return [
            number
            for number, kind, body in self.entries
            if (kind in ("request", "answer") and body["id"] in retried)
            or (kind == "reading" and follows_cut(number, body["branch"]))
        ]

    def _latest_successes(self) -> dict[str, int]:
        """By branch: when the last effect that took place at or under it began."""
        sent: dict[str, Entry] = {}
        latest: dict[str, int] = {}
        for entry in self.entries:
            number, kind, body = entry
            if kind == "request":
                sent[body["id"]] = entry
                continue
            if kind == "answer" and "error" not in body:
                if sent[body["id"]].body["kind"] in WAITS:
                    continue
                number, branch = sent[body["id"]].number, _branch_of(body["id"])
            elif kind == "reading" and has_effects(body["name"]):
                branch = body["branch"]
            else:
                continue
            for scope in _scopes(branch):
                latest[scope] = max(latest.get(scope, 0), number)
        return latest


def read_history(journal: FilePath) -> History:
    return History(JournalFile(journal).open(alone=False))


def _branch_of(request_id: str) -> str:
    return request_id[: request_id.rfind(".") + 1]


def _scopes(branch: str) -> list[str]:
    """A branch, such as `2.1.`, and those that hold it."""
    return ["", *(branch[: at + 1] for at, mark in enumerate(branch) if mark == ".")]
