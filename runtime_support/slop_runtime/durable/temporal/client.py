"""The released path of `slop_runtime.temporal.client`."""

from slop_runtime.temporal.client import *  # noqa: F403
