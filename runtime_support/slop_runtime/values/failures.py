"""What a `catch` takes, and the error that a failure of Python's becomes."""

import sys
from typing import Any

from slop_runtime.base import reserve
from slop_runtime.base.context import active_run
from slop_runtime.base.errors import (
    InputError,
    LimitExceeded,
    ModelError,
    RunError,
    ScriptError,
    ServiceError,
    error_names,
)
from slop_runtime.values.kinds import ErrorValue

Catchable: tuple[type[Exception], ...] = (
    ScriptError,
    InputError,
    ModelError,
    ServiceError,
    ArithmeticError,
    LookupError,
    NameError,
    TypeError,
    ValueError,
    AttributeError,
)


def _reworded(failure: BaseException) -> RunError:
    if isinstance(failure, RecursionError):
        return LimitExceeded(
            "calls or values are nested too deeply (recursion depth)", limit="depth"
        )
    if isinstance(failure, MemoryError):
        reserve.release()
        return LimitExceeded(
            "the run ran out of memory: its values are too large", limit="value_size"
        )
    from slop_runtime.values.rewording import reworded

    return reworded(failure)


def as_error(failure: BaseException) -> RunError:
    if isinstance(failure, RunError):
        return failure
    error = _reworded(failure)
    error.__cause__ = failure
    return error


def errors_named(name: Any) -> tuple[type[Exception], ...]:
    """For `except`: the classes that take the current failure, if it has this name."""
    failure = sys.exception()
    if not isinstance(failure, Catchable):
        return ()
    error = as_error(failure)
    if isinstance(error, ScriptError):
        # Its cause shows only whether the compiler chose a native operation.
        names = {kind.__name__ for kind in type(error).__mro__}.union(error.aliases)
    else:
        names = error_names(error)
    return Catchable if name in names or name == "Error" else ()


def caught(failure: Any) -> Any:
    """The value that `catch error:` binds."""
    position = active_run().source_map.of_error(failure)
    return ErrorValue(as_error(failure), position.line if position else None)
