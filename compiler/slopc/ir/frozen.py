"""The decorator of IR nodes."""

from dataclasses import MISSING, FrozenInstanceError, dataclass, fields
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
    names = tuple(defaults)
    required = sum(default is MISSING for default in defaults.values())

    def initialise(self: Any, *args: Any, **kwargs: Any) -> None:
        if len(args) > len(names):
            raise TypeError(f"{cls.__name__} has only {len(names)} fields")
        for name in kwargs:
            if name not in names[len(args) :]:
                raise TypeError(f"{cls.__name__} has no field {name!r} left to fill")
        for name in names[len(args) : required]:
            if name not in kwargs:
                raise TypeError(f"{cls.__name__} needs the field {name!r}")
        values = vars(self)
        values.update(defaults)
        values.update(zip(names, args), **kwargs)

    made.__init__ = initialise
    made.__setattr__ = made.__delattr__ = _refuse
    return cls


def _refuse(self: Any, name: str, value: Any = None) -> NoReturn:
    raise FrozenInstanceError(f"cannot change the field {name!r} of a node")
