"""What a run may spend, what it has spent, and the most that its program can."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Ceilings for one run. `None` lifts one."""

    iterations: int | None = 10_000_000
    llm_calls: int | None = 1_000
    service_calls: int | None = 100_000
    tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None
    depth: int | None = 200
    value_size: int | None = 64 << 20

    def __post_init__(self) -> None:
        for limit in fields(self):
            value = getattr(self, limit.name)
            if value is None:
                continue
            whole = limit.name not in ("cost", "seconds")
            kinds = (int,) if whole else (int, float)
            if type(value) not in kinds or not value >= 0:
                wanted = "a whole number" if whole else "a number"
                raise ValueError(
                    f"the {limit.name} limit must be {wanted}, at least 0, or None;"
                    f" got {value!r}"
                )


@dataclass
class Usage:
    """What a run, or one request, has spent. `cost` is in US dollars."""

    iterations: int = 0
    llm_calls: int = 0
    service_calls: int = 0
    tokens: int = 0
    cost: float = 0.0
    input_tokens: int = 0
    output_tokens: int = 0
    unpriced_calls: int = field(default=0, compare=False)
    """Replies whose price is unknown. Unless it is 0, `cost` is only the known part."""

    def add(self, spent: Mapping[str, float]) -> None:
        for name, amount in spent.items():
            setattr(self, name, getattr(self, name) + amount)

    def __add__(self, other: "Usage") -> "Usage":
        if not isinstance(other, Usage):
            return NotImplemented
        total = Usage(**vars(self))
        total.add(vars(other))
        return total

    def __radd__(self, other: int) -> "Usage":
        """For `sum`, which starts from 0."""
        return self + Usage() if other == 0 else NotImplemented


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Upper bounds worked out at compile time. `None` means that none is known.

    A name of `*` is worked out while the program runs, and so may be any.
    """

    iterations: int | None = 0
    llm_calls: int | None = 0
    llm_requests: int | None = None
    """With retries and repairs, as `Usage.llm_calls` counts."""
    output_tokens: int | None = None
    max_tokens: int | None = None
    """The cap on one reply, where `output_tokens` has no bound."""
    models: Mapping[str, int | None] = field(default_factory=dict)
    tools: Sequence[str] = ()
    memory: Mapping[str, str] = field(default_factory=dict)
    pauses: int | None = None
    service_calls: Mapping[str, int | None] = field(default_factory=dict)
    overridable_calls: Mapping[str, int | None] = field(default_factory=dict)
    """Dotted builtins such as `log.info`: service calls if the host has that service."""
    data_flows: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The sources of each argument that has any besides the input and globals."""

    def __post_init__(self) -> None:
        if self.llm_calls == 0:
            vars(self).update(llm_requests=0, output_tokens=0)
