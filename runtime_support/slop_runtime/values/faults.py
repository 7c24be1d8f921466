"""The words for failures that a helper and a native Python operation can both meet."""

from slop_runtime.base.errors import ScriptError


def _also_named(message: str, *aliases: str) -> ScriptError:
    error = ScriptError(message)
    error.aliases = aliases
    return error


def wrong_kind(message: str) -> ScriptError:
    error = ScriptError(message)
    error.about_kinds = True
    return error


def division_by_zero() -> ScriptError:
    return _also_named("division by zero", "ZeroDivisionError")


def out_of_range(kind: str) -> ScriptError:
    return _also_named(f"{kind} index is out of range", "IndexError")


def float_overflow() -> ScriptError:
    return ScriptError("this number is too large for a float")


def bad_operands(operator: str, *operands: str) -> ScriptError:
    return wrong_kind(f"`{operator}` cannot be used on {' and '.join(operands)}")


def not_callable(what: str) -> ScriptError:
    return ScriptError(f"{what} cannot be called: it is not a function")


def not_iterable(what: str) -> ScriptError:
    return wrong_kind(f"cannot loop over {what}")


def not_indexable(what: str) -> ScriptError:
    hint = "; `?[` gives none instead" if what == "none" else ""
    return wrong_kind(f"cannot index {what}{hint}")


def not_assignable(what: str) -> ScriptError:
    return wrong_kind(f"cannot assign to an element of {what}")


def zero_step(what: str) -> ScriptError:
    return ScriptError(f"the step of a {what} cannot be 0")


def bad_index(kind: str, what: str) -> ScriptError:
    return wrong_kind(f"a {kind} index must be an int, not {what}")


def not_unpackable(what: str) -> ScriptError:
    return wrong_kind(f"cannot unpack {what}: it is not a list")


def wrong_count(amount: str, names: int) -> ScriptError:
    return ScriptError(f"too {amount} values to unpack into {names} names")


def unknown_argument(function: str, name: str) -> ScriptError:
    return ScriptError(f"{function} has no parameter `{name}`")


def function_label(qualified_name: str) -> str:
    name = qualified_name.rpartition(".")[2]
    return "the lambda" if name == "<lambda>" else f"`{source_name(name)}`"


def source_name(name: str) -> str:
    """The author's name, without the underscore that a clash in Python added."""
    return name if name.endswith("__") else name.removesuffix("_") or name


def negative_root() -> ScriptError:
    return ScriptError("`sqrt` is not defined for a negative number")


def not_finite() -> ScriptError:
    return ScriptError("only a finite number can become an int")
