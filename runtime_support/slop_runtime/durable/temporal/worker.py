"""The released path of `slop_runtime.temporal.worker`."""

from slop_runtime.temporal.worker import GRACE, LOST_AFTER_SECONDS, serve

__all__ = ["GRACE", "LOST_AFTER_SECONDS", "serve"]
