"""What a client, a workflow and its activities say to each other."""

from __future__ import annotations

from temporalio.api.common.v1 import Payload
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.common import RawValue
from temporalio.envconfig import ClientConfig
from temporalio.service import RPCError
from temporalio.workflow import NondeterminismError

from slop_runtime.base.errors import InputError, LimitExceeded
from slop_runtime.layers.journal.encoding import dumps

REQUEST_ACTIVITY = "slopc.request"
COMPUTE_ACTIVITY = "slopc.compute"
NOTE_ACTIVITY = "slopc.note"
ANSWER_SIGNAL = "answer"
RESULT_QUERY = "result"
REFUSAL_QUERY = "refusal"
NAMED_ANSWER_SIGNAL = "answer_pause"
NAMED_REFUSAL_QUERY = "pause_refusal"
PAUSES_QUERY = "pauses"
PAUSED_MEMO = "paused"
MISMATCH = "TMPRL1100"
"""Temporal's code for a history that a worker's program does not match."""

MAX_PAYLOAD_BYTES = 2_000_000
"""Just under the server's 2 MiB."""


def task_queue(program: str) -> str:
    """One for each program, so that a worker gets only what it can run."""
    return f"slopc.{program}"


async def connected(server: Client | str) -> Client:
    """Besides the address, the settings are those that the `temporal` command reads."""
    if not isinstance(server, str):
        return server
    try:
        config = ClientConfig.load_client_connect_config()
    except (RuntimeError, ValueError, OSError) as problem:
        raise InputError(f"Temporal's settings cannot be used: {problem}") from problem
    config["target_host"] = server
    try:
        return await Client.connect(**config)
    except (RuntimeError, ValueError) as problem:
        if config.get("tls") or config.get("api_key"):
            advice = f"check its TLS settings and API key ({problem})"
        else:
            advice = "`temporal server start-dev` starts one on localhost:7233"
        message = f"cannot reach a Temporal server at {server}; {advice}"
        raise InputError(message) from problem


async def check_namespace(client: Client) -> None:
    request = DescribeNamespaceRequest(namespace=client.namespace)
    try:
        await client.workflow_service.describe_namespace(request)
    except RPCError as problem:
        raise InputError(f"Temporal refuses the worker: {problem.message}") from problem


def mismatch(how: str) -> NondeterminismError:
    """Fails this worker's turn and not the run, which Temporal then offers again."""
    return NondeterminismError(f"[{MISMATCH}] {how}")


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
