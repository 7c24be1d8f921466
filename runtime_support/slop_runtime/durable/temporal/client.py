"""The released path of `slop_runtime.temporal.client`."""

from slop_runtime.temporal.client import QUERY_TIMEOUT, TASK_SECONDS, RemoteRun, start

__all__ = ["QUERY_TIMEOUT", "TASK_SECONDS", "RemoteRun", "start"]
