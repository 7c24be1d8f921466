"""What the operator decides for the server."""

from dataclasses import dataclass, field

from slop_runtime.base.limits import Limits
from slop_runtime.spec.backends import BACKENDS

SCRIPT_SECONDS = 60
FLOW_SECONDS = 300
SAMPLING = "sampling"
ADAPTERS = (SAMPLING, *BACKENDS)


@dataclass(frozen=True, kw_only=True)
class Caps:
    """Ceilings for each call. With no `limits.seconds`, the defaults above hold."""

    limits: Limits = field(default_factory=Limits)
    memory_mb: int = 1024
    output_characters: int = 200_000
    store_characters: int = 32 << 20
    workers: int = 8


@dataclass(frozen=True)
class ModelChoice:
    """With no `llm`, the client's own model answers, else a provider with a key."""

    llm: str | None = None
    model: str | None = None
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Settings:
    import_dir: str | None
    model: ModelChoice
    caps: Caps
