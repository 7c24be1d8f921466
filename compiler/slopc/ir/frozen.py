"""The decorator of IR nodes."""

from dataclasses import FrozenInstanceError, dataclass, fields
from typing import Any, NoReturn, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, eq_default=False)
def node(cls: type[T]) -> type[T]:
    """A frozen dataclass that compares by identity.

    `dataclass` would compile methods for each class, a tenth of the compiler's start-up.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__
    made: Any = dataclass(init=False, eq=False, repr=False)(cls)
    defaults = {field.name: field.default for field in fields(made)}

    def initialise(self: Any, *args: Any, **kwargs: Any) -> None:
        values = vars(self)
        values.update(defaults)
        values.update(zip(defaults, args), **kwargs)

    made.__init__ = initialise
    made.__setattr__ = made.__delattr__ = _refuse
    return cls


def _refuse(self: Any, name: str, value: Any = None) -> NoReturn:
    raise FrozenInstanceError(f"cannot change the field {name!r} of a node")
