"""The decorator of IR nodes."""

from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, dataclass, fields
from itertools import count
from typing import Any, ClassVar, NoReturn, TypeVar, dataclass_transform

T = TypeVar("T")
_bits = count()
_INITIALISER = """\
def __init__(self, {parameters}):
    set_fields(self, {{{entries}}})
    children = []
    set_kinds(self, own_kinds{collect})
    set_children(self, children or none)
"""


class Frozen:
    """What a node knows of the tree below it, so that no walk has to work it out."""

    __slots__ = ("__dict__", "known_children", "kinds_within")

    known_children: list[Any]
    kinds_within: int
    """The `kind_bit` of each class that this node, or one below it, belongs to."""
    kind_bit: ClassVar[int]


@dataclass_transform(frozen_default=True, eq_default=False)
def node(cls: type[T]) -> type[T]:
    """A frozen dataclass that compares by identity.

    `dataclass` would compile methods for each class, a tenth of the compiler's start-up.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__
    made: Any = dataclass(init=False, eq=False, repr=False)(cls)

    def first_initialise(self: Any, *args: Any, **kwargs: Any) -> None:
        made.__init__ = _initialiser(made)
        made.__init__(self, *args, **kwargs)

    made.kind_bit = 1 << next(_bits)
    made.__init__ = first_initialise
    made.__setattr__ = made.__delattr__ = _refuse
    return cls


def _initialiser(cls: Any) -> Callable[..., None]:
    defaults = {field.name: field.default for field in fields(cls)}
    parts = "".join(f"{name}, " for name in defaults if name != "span")
    code = _INITIALISER.format(
        parameters=", ".join(
            name if default is MISSING else f"{name}=defaults[{name!r}]"
            for name, default in defaults.items()
        ),
        entries=", ".join(f"{name!r}: {name}" for name in defaults),
        collect=f" | collect(({parts}), children)" if parts else "",
    )
    scope: dict[str, Any] = {
        "defaults": defaults,
        "own_kinds": sum(vars(base).get("kind_bit", 0) for base in cls.__mro__),
        "collect": _collect,
        "none": [],  # Most nodes are leaves, and share this.
        "set_fields": vars(Frozen)["__dict__"].__set__,
        "set_kinds": vars(Frozen)["kinds_within"].__set__,
        "set_children": vars(Frozen)["known_children"].__set__,
    }
    exec(code, scope)
    initialise: Callable[..., None] = scope["__init__"]
    initialise.__qualname__ = cls.__name__
    return initialise


def _collect(values: tuple[Any, ...], found: list[Any]) -> int:
    """Add the nodes among the values to `found`, and give the kinds within them."""
    kinds = 0
    for value in values:
        if type(value) is tuple:
            kinds |= _collect(value, found)
        elif isinstance(value, Frozen):
            found.append(value)
            kinds |= value.kinds_within
    return kinds


def _refuse(self: Any, name: str, value: Any = None) -> NoReturn:
    raise FrozenInstanceError(f"cannot change the field {name!r} of a node")
