"""The released path of `slop_runtime.temporal.worker`."""

from slop_runtime.temporal.worker import *  # noqa: F403
