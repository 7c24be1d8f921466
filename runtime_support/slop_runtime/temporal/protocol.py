"""What a client, a workflow and its activities say to each other."""

from __future__ import annotations

from temporalio.api.common.v1 import Payload
from temporalio.client import Client
from temporalio.common import RawValue

from slop_runtime.base.errors import InputError, LimitExceeded
from slop_runtime.layers.journal.encoding import dumps

REQUEST_ACTIVITY = "slopc.request"
COMPUTE_ACTIVITY = "slopc.compute"
ANSWER_SIGNAL = "answer"
RESULT_QUERY = "result"
REFUSAL_QUERY = "refusal"
PAUSED_MEMO = "paused"

MAX_PAYLOAD_BYTES = 2_000_000
"""Just under the server's 2 MiB."""


def task_queue(program: str) -> str:
    """One for each program, so that a worker gets only what it can run."""
    return f"slopc.{program}"


async def connected(server: Client | str) -> Client:
    if not isinstance(server, str):
        return server
    try:
        return await Client.connect(server)
    except (RuntimeError, ValueError) as problem:
        raise InputError(
            f"cannot reach a Temporal server at {server};"
            " `temporal server start-dev` starts one on localhost:7233"
        ) from problem


def packed(encoded: object, what: str) -> RawValue:
    """Sent as it is, because the SDK's own JSON would sort the keys of every map."""
    data = dumps(encoded).encode()
    if len(data) > MAX_PAYLOAD_BYTES:
        raise LimitExceeded(
            f"{what} takes {len(data):,} bytes, and Temporal carries at most"
            f" {MAX_PAYLOAD_BYTES:,} in one payload: pass a reference to the data instead",
            limit="payload",
        )
    return RawValue(Payload(metadata={"encoding": b"json/plain"}, data=data))
