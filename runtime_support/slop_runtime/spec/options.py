"""The table of what a host can pass to `run`. docs/hosting.md explains each option."""

from collections.abc import Callable, Mapping, MutableMapping, Sequence
from enum import Enum, auto
from os import PathLike
from typing import Annotated, Any, NamedTuple, Protocol, TypedDict

from slop_runtime.base import parts
from slop_runtime.base.limits import Limits
from slop_runtime.base.requests import Middleware
from slop_runtime.base.result import Event

FilePath = str | PathLike[str]
Functions = Mapping[str, Callable[..., Any]]


class CancelFlag(Protocol):
    """What the run needs of a `threading.Event`."""

    def is_set(self) -> bool: ...


class Need(NamedTuple):
    """What an option's value must be, if it is not `None`."""

    wanted: str
    is_met: Callable[[Any], bool]


MAPPING = Need("a mapping by name", lambda v: type(v) is dict or isinstance(v, Mapping))
LIMITS = Need("a Limits", lambda v: isinstance(v, Limits))
FLAG = Need("a threading.Event", lambda v: hasattr(v, "is_set"))
FUNCTION_LIST = Need(
    "a list of functions", lambda v: isinstance(v, Sequence) and all(map(callable, v))
)


class Trait(Enum):
    RECORDED = auto()
    """A journal keeps its value, for a resume that is not given another."""
    NAMES_RECORDED = auto()
    """A journal keeps its keys, so that a resume can tell which function is missing."""
    FRESH = auto()
    """Only a new run takes it, not a resume."""
    IN_REPLAY = auto()
    """A replay takes it from its caller, and all the others from the journal."""
    ONE_RUN = auto()
    """A Temporal worker refuses it, since it serves many runs."""
    IN_ACTIVITY = auto()
    """On Temporal it acts on each call, and not on the workflow, which is replayed."""
    SENT = auto()
    """A Temporal client sends it with the input."""
    IN_FILE = auto()
    """No flag can spell it, so a `--services` file may give it in `run_options`."""


class RunOptions(TypedDict, total=False):
    llm: Any
    model: Annotated[str | None, Trait.RECORDED]
    models: Annotated[Mapping[str, Any] | None, Trait.IN_FILE]
    prices: Annotated[Mapping[str, tuple[float, float]] | None, Trait.IN_FILE]
    repairs: Annotated[int | None, Trait.IN_FILE]
    guards: Annotated[Mapping[str, Any] | None, Trait.IN_FILE]
    services: Annotated[Mapping[str, Any] | None, MAPPING]
    globals: Annotated[Mapping[str, Any] | None, MAPPING, Trait.IN_FILE]
    tools: Annotated[Functions | None, MAPPING, Trait.NAMES_RECORDED]
    deliverers: Annotated[Functions | None, MAPPING, Trait.NAMES_RECORDED]
    undo: Annotated[Functions | None, MAPPING, Trait.NAMES_RECORDED]
    mcp_config: "FilePath | Mapping[str, Any] | parts.McpServers | None"
    middleware: Annotated[
        Sequence[Middleware] | None, FUNCTION_LIST, Trait.IN_ACTIVITY, Trait.IN_FILE
    ]
    limits: Annotated[Limits | None, LIMITS, Trait.SENT]
    concurrency: Annotated[int | None, Trait.RECORDED, Trait.SENT]
    cancel: Annotated[CancelFlag | None, FLAG, Trait.IN_REPLAY, Trait.ONE_RUN]
    store: Annotated[
        MutableMapping[str, Any] | None, MAPPING, Trait.ONE_RUN, Trait.IN_FILE
    ]
    flow: Annotated[str | None, Trait.RECORDED, Trait.SENT]
    on_event: Annotated[
        Callable[[Event], object] | None, Trait.IN_REPLAY, Trait.IN_ACTIVITY
    ]
    stream: bool | None
    keep_outputs: Annotated[bool | None, Trait.IN_REPLAY]
    trace: Annotated[FilePath | None, Trait.ONE_RUN]
    otel: Annotated[Any, Trait.IN_ACTIVITY]
    dry: Annotated[bool, Trait.FRESH, Trait.ONE_RUN]
    journal: Annotated[FilePath | None, Trait.FRESH, Trait.ONE_RUN]
    launch: Mapping[str, Any] | None


_MARKS: dict[str, tuple[Need | Trait, ...]] = {
    name: getattr(hint, "__metadata__", ())
    for name, hint in RunOptions.__annotations__.items()
}


def options_with(trait: Trait) -> list[str]:
    return sorted(name for name, marks in _MARKS.items() if trait in marks)


def chosen(options: Mapping[str, Any], trait: Trait) -> Any:
    """The value of each option that has this trait, by name."""
    return {name: options.get(name) for name in options_with(trait)}


def check_options(options: RunOptions) -> None:
    """Refuse a mistake of the host's before the program starts."""
    for name, value in options.items():
        if name not in _MARKS:
            known = ", ".join(sorted(_MARKS))
            raise TypeError(f"unknown option {name} (options: {known})")
        for need in _MARKS[name]:
            if type(need) is Need and value is not None and not need.is_met(value):
                got = type(value).__name__
                raise TypeError(f"{name} must be {need.wanted}; got {got}")
    cap = options.get("concurrency")
    if cap is not None and (type(cap) is not int or cap < 1):
        raise ValueError(f"concurrency must be a whole number above 0; got {cap!r}")
