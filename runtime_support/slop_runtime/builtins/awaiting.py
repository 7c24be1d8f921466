"""`slop.awaiting.map` and so on: the builtins, for callbacks that have to be awaited."""

from typing import TYPE_CHECKING, Any, Protocol

from slop_runtime.base import parts
from slop_runtime.spec.builtins import Callback, row_spelled

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    T = TypeVar("T", default=Any)

    class Awaiting(Protocol):
        """Its result has the type that the compiler wrote where the result goes."""

        async def __call__(self, *args: Callback, **kwargs: Callback) -> T: ...


def __getattr__(name: str) -> "Awaiting":
    row = row_spelled(name)
    if not row.calls_back:
        raise AttributeError(f"`{name}` takes no callback")
    function: Awaiting = parts.callbacks.awaiting_form(row)
    globals()[name] = function
    return function
