"""The operators and helpers that generated code imports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from slop_runtime.core.loops import Exit
from slop_runtime.core.meter import Depth
from slop_runtime.values.access import (
    field,
    index,
    optional_field,
    optional_index,
    set_field,
    set_index,
    sliced,
    unpack,
)
from slop_runtime.values.iteration import lazy_range, snapshot
from slop_runtime.values.kinds import UNSET
from slop_runtime.values.printing import key, text
from slop_runtime.values.sets import set_of
from slop_runtime.values.sizes import MAX_INT_BITS, int_too_large, sized

if TYPE_CHECKING:
    from slop_runtime.values.arithmetic import (
        add,
        divide,
        multiply,
        negate,
        positive,
        power,
        remainder,
        subtract,
    )
    from slop_runtime.values.calls import await_call, await_method, call, call_method
    from slop_runtime.values.comparison import (
        equal,
        greater,
        greater_equal,
        is_in,
        less,
        less_equal,
        same,
    )
    from slop_runtime.values.failures import Catchable, as_error, caught, errors_named
    from slop_runtime.values.functions import capture, named, recursive
else:

    def __getattr__(name: str) -> Any:
        """The first use of any of those loads them all. The hook then goes, because
        Python finds the names of a module faster without one.
        """
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        for home in ("arithmetic", "calls", "comparison", "failures", "functions"):
            found = vars(import_module(f"slop_runtime.values.{home}"))
            for each in found.keys() & __all__:
                globals().setdefault(each, found[each])
        globals().pop("__getattr__", None)
        return globals()[name]


__all__ = [
    "Catchable",
    "Depth",
    "Exit",
    "MAX_INT_BITS",
    "UNSET",
    "add",
    "as_error",
    "await_call",
    "await_method",
    "call",
    "call_method",
    "capture",
    "caught",
    "divide",
    "equal",
    "errors_named",
    "field",
    "greater",
    "greater_equal",
    "index",
    "int_too_large",
    "is_in",
    "key",
    "lazy_range",
    "less",
    "less_equal",
    "multiply",
    "named",
    "negate",
    "optional_field",
    "optional_index",
    "positive",
    "power",
    "recursive",
    "remainder",
    "same",
    "set_field",
    "set_index",
    "set_of",
    "sized",
    "sliced",
    "snapshot",
    "subtract",
    "text",
    "unchecked",
    "unpack",
]


def unchecked(value: Any) -> Any:
    """An argument that is not known to fit its declaration. It is passed on as it is."""
    return value
