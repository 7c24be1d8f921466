"""Runs as Temporal workflows. `worker.serve` serves programs, and `client` starts them."""

from slop_runtime.base.errors import InputError
from slop_runtime.base.extras import require


class SdkMissing(InputError, ImportError):
    """The command line reports it, and a host's import fails as any other would."""


require("temporalio", SdkMissing)
