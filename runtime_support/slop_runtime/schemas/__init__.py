"""Schemas: Python types or plain data that say what a value must look like."""

from collections.abc import Callable
from typing import Any

from slop_runtime.base.context import ACTIVE_RUN
from slop_runtime.base.errors import ScriptError
from slop_runtime.schemas.constraint import Constraint
from slop_runtime.values.sizes import measure, size_limit

__all__ = ["Constraint", "conform", "json_schema", "output_checker"]

# A generated module imports `Constraint` as it loads, so the rest loads on first use.


def conform(value: Any, schema: Any) -> Any:
    """The value with each number in its declared type, or a ScriptError saying why not."""
    from slop_runtime.schemas.checker import checker_for

    if type(value) in (list, dict):
        measure(value, size_limit())  # Shared parts can make a small value vast.
    return checker_for(schema).conform(value)


def json_schema(schema: Any) -> dict[str, Any]:
    from slop_runtime.schemas.checker import checker_for

    return checker_for(schema).json_schema()


def output_checker(schema: Any) -> Callable[[Any], Any]:
    """A function that refuses an output which does not fit. A dry run only warns.

    It gives the output to emit, in which whatever is declared a decimal is one.
    """
    from slop_runtime.schemas.checker import checker_for

    def check(output: Any) -> Any:
        try:
            fitted = conform(output, schema)
            return fitted if checker_for(schema).holds_decimals else output
        except ScriptError as problem:
            message = f"the output does not fit: {problem.message}"
            run = ACTIVE_RUN.get(None)
            if run is None or not run.options.get("dry"):
                raise ScriptError(message) from None
            # A guessed answer may be to blame, and later calls are still to be listed.
            run.warn(f"with placeholders for answers, {message}")
            return output

    return check
