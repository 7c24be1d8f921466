"""Gives a host's function its arguments as the classes that its signature names."""

import inspect
from collections.abc import Callable
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.schemas import shapes
from slop_runtime.schemas.fitting import conformer
from slop_runtime.schemas.hints import shape_of_hint
from slop_runtime.schemas.instances import instantiate

Parameter = inspect.Parameter
NAMED = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
_PLACED = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


def parameters_of(function: Callable[..., Any]) -> list[Parameter]:
    for evaluated in (True, False):
        try:
            signature = inspect.signature(function, eval_str=evaluated)
        except Exception:  # A quoted annotation can raise anything.
            continue
        return list(signature.parameters.values())
    return [Parameter("any", Parameter.VAR_KEYWORD)]


class HostSignature:
    """With `insists`, a value that cannot become its class is a ScriptError."""

    def __init__(self, function: Callable[..., Any], insists: bool = True) -> None:
        parameters = parameters_of(function)
        self._insists = insists
        self._placed = [each for each in parameters if each.kind in _PLACED]
        self.named = {each.name: each for each in parameters if each.kind in NAMED}
        self._rest = {each.kind: each for each in parameters}
        self._converters = {p.name: _converter(p.annotation) for p in parameters}

    def wants_by_name(self, names: list[str]) -> bool:
        """Whether it has these names, or takes any name but nothing by place."""
        by_place = self._placed or Parameter.VAR_POSITIONAL in self._rest
        takes_any = Parameter.VAR_KEYWORD in self._rest and not by_place
        return takes_any or self.named.keys() >= set(names)

    def convert(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        more, more_named = map(
            self._rest.get, (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
        )
        placed = [*self._placed, *[more] * len(args)]
        return tuple(map(self._converted, args, placed)), {
            name: self._converted(value, self.named.get(name, more_named))
            for name, value in kwargs.items()
        }

    def _converted(self, value: Any, parameter: Parameter | None) -> Any:
        if parameter is None or (value is None and parameter.default is None):
            return value
        try:
            return self._converters[parameter.name](value)
        except ScriptError as misfit:
            if self._insists and _names_a_class(parameter.annotation):
                raise ScriptError(f"`{parameter.name}`: {misfit.message}") from None
            return value


def _converter(hint: Any) -> Callable[[Any], Any]:
    conform = conformer(shape_of_hint(hint))
    return lambda value: instantiate(conform(value), hint)


def _names_a_class(hint: Any) -> bool:
    """Python does not hold a caller to `int` or `list[str]`, and neither do we."""
    return any(
        part.python_type is not None and part != shapes.ANY or part == shapes.DECIMAL
        for part in shapes.parts_of(shape_of_hint(hint))
    )
