"""Logging, assertions and raising errors."""

from typing import Any, NoReturn

from slop_runtime.base.context import active_run
from slop_runtime.base.errors import ScriptError
from slop_runtime.builtins.formatting import joined
from slop_runtime.spec.builtins import builtin
from slop_runtime.values.comparison import equal
from slop_runtime.values.kinds import CONTAINERS, ErrorValue
from slop_runtime.values.plain import export
from slop_runtime.values.printing import shown, text, texts
from slop_runtime.values.sizes import size_limit

_LONGEST_SHOWN = 200


def _labelled(fields: dict[str, Any]) -> list[str]:
    return [f"{name}={value}" for name, value in zip(fields, texts(fields.values()))]


def _log(level: str, values: tuple[Any, ...], fields: dict[str, Any]) -> None:
    active_run().log(level, joined(" ", [*values, *_labelled(fields)]))


@builtin("Core", 'print("step", 1)', impure=True)
def print_(*values: Any) -> None:
    """Shows the values on standard error, or to the host. They are not outputs."""
    _log("print", values, {})


@builtin("Control", 'log_debug("cache miss", page: 2)', impure=True)
def log_debug(message: Any, *data: Any, **fields: Any) -> None:
    """Logs a message, and any further values, at the level "debug"."""
    _log("debug", (message, *data), fields)


@builtin("Control", 'log_info("started", {rows: 3})', impure=True)
def log_info(message: Any, *data: Any, **fields: Any) -> None:
    """Logs a message, and any further values, at the level "info"."""
    _log("info", (message, *data), fields)


@builtin("Control", 'log_warn("slow reply", seconds: 9)', impure=True)
def log_warn(message: Any, *data: Any, **fields: Any) -> None:
    """Logs a message, and any further values, at the level "warn"."""
    _log("warn", (message, *data), fields)


@builtin("Control", 'log_error("gave up")', impure=True)
def log_error(message: Any, *data: Any, **fields: Any) -> None:
    """Logs a message, and any further values, at the level "error". The program goes on."""
    _log("error", (message, *data), fields)


@builtin("Control", 'error("bad row", {row: 3}) if false else "fine"')
def error(message: Any, data: Any = None, **fields: Any) -> NoReturn:
    """Fails with this message. A `catch` can read `data`. A caught error is raised again."""
    if type(message) is ErrorValue and data is None and not fields:
        raise message.error
    words = text(message)
    if fields:
        words += f" ({joined(', ', _labelled(fields))})"
    kept = fields if fields and data is None else data
    raise ScriptError(words, data=export(kept, size_limit(), printable=True))


def _excerpt(value: Any) -> str:
    if type(value) not in CONTAINERS:
        return shown(value)
    printed = text(value)
    return printed[:_LONGEST_SHOWN] + "..." * (len(printed) > _LONGEST_SHOWN)


def _fail(message: Any, reason: str) -> NoReturn:
    failure = ScriptError(
        f"assertion failed{reason}" if message is None else text(message)
    )
    failure.aliases = ("AssertionError",)
    raise failure


@builtin("Control", 'assert(2 > 1, "order is broken")', tests_truth=True)
def assert_(condition: Any, message: Any = None) -> None:
    """Fails unless the condition is truthy."""
    if not condition:
        _fail(message, "")


@builtin("Control", "assert_eq(1 + 1, 2)")
def assert_eq(actual: Any, expected: Any, message: Any = None) -> None:
    """Fails unless the two values are equal."""
    if not equal(actual, expected):
        _fail(message, f": {_excerpt(actual)} != {_excerpt(expected)}")


@builtin("Control", "assert_ne(1, 2)")
def assert_ne(actual: Any, unexpected: Any, message: Any = None) -> None:
    """Fails if the two values are equal."""
    if equal(actual, unexpected):
        _fail(message, f": {_excerpt(actual)} == {_excerpt(unexpected)}")


@builtin("Control", "assert_true(1 < 2)")
def assert_true(value: Any, message: Any = None) -> None:
    """Fails unless the value is the bool true."""
    if value is not True:
        _fail(message, f": expected true, got {_excerpt(value)}")


@builtin("Control", "assert_false(1 > 2)")
def assert_false(value: Any, message: Any = None) -> None:
    """Fails unless the value is the bool false."""
    if value is not False:
        _fail(message, f": expected false, got {_excerpt(value)}")


@builtin("Control", "assert_none(first([]))")
def assert_none(value: Any, message: Any = None) -> None:
    """Fails unless the value is none."""
    if value is not None:
        _fail(message, f": expected none, got {_excerpt(value)}")


@builtin("Control", "assert_not_none(0)")
def assert_not_none(value: Any, message: Any = None) -> None:
    """Fails if the value is none."""
    if value is None:
        _fail(message, ": expected a value, got none")
