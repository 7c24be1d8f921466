"""The one table of builtins, read by the compiler, `slop_help` and the manual.

A row's signature and result type are those of its function, and its help text is the
docstring. The function's name is its spelling in generated code.
"""

from collections.abc import Callable
from keyword import iskeyword
from typing import Any, NamedTuple, TypeVar

from slop_runtime.values.faults import source_name

F = TypeVar("F", bound=Callable[..., Any])


class Builtin(NamedTuple):
    name: str
    function: Callable[..., Any]
    category: str
    example: str
    """One SLOP expression; a test runs it."""
    calls_back: bool
    """It may call a function among its arguments, one iteration for each call."""
    mutates: bool
    """It may change its first argument."""
    impure: bool
    """It reads or changes something besides its arguments: clock, store, log."""
    awaited: bool
    """It is an `async def` that makes requests."""
    method: str | None
    """Set on a row that exists only as `x.method(...)`, and differs from the function."""


BUILTINS: dict[str, Builtin] = {}
METHOD_ROWS: dict[str, Builtin] = {}
CONSTANTS = {
    word: word for word in "string number integer boolean object array".split()
}
NAMESPACES = frozenset(
    "log json base64 url html hash regex time validate random gen store".split()
)
MAP_METHODS = frozenset("keys values items get pop update clear copy merge".split())
"""These win over a function stored in the map under the same key."""


def builtin(
    category: str,
    example: str,
    *,
    name: str | None = None,
    calls_back: bool = False,
    mutates: bool = False,
    impure: bool = False,
    awaited: bool = False,
    method: str | None = None,
) -> Callable[[F], F]:
    """Add a function to the table. `name` is for when SLOP's differs from Python's.

    `def len_` is the row `len`: the underscore keeps Python's own `len` in reach.
    """

    def register(function: F) -> F:
        bare = source_name(function.__name__)
        if name is None and not iskeyword(bare):
            function.__name__ = bare
        function.__qualname__ = method or name or bare
        row = Builtin(
            name or bare,
            function,
            category,
            example,
            calls_back,
            mutates,
            impure or awaited,
            awaited,
            method,
        )
        vars(function)["builtin_row"] = row
        if method:
            METHOD_ROWS[method] = row
        else:
            BUILTINS[row.name] = row
        return function

    return register


def method_row(name: str) -> Builtin | None:
    """The row that `x.name(...)` calls, with `x` as its first argument."""
    return METHOD_ROWS.get(name) or BUILTINS.get(name)
