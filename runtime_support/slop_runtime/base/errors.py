"""The ways in which a run fails."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from slop_runtime.base.excerpts import render_problem
from slop_runtime.base.result import Result

_UNITS = {
    "iterations": "{:,} iterations",
    "llm_calls": "{:,} model calls",
    "service_calls": "{:,} service calls",
    "tokens": "{:,} tokens",
    "cost": "${:g} of model cost",
    "seconds": "{:g} seconds",
    "depth": "{:,} nested calls (recursion depth)",
    "value_size": "{:,} characters or elements in one value",
}


class RunError(Exception):
    """Every failure of a run. `result` holds the outputs and usage so far."""

    code = "E500"
    file: str | None = None
    line: int | None = None
    column: int | None = None
    source: str | None = None
    caret: int | None = None
    hint: str | None = None
    aliases: tuple[str, ...] = ()
    """More names that a `catch` may use: those of a cause that was only recorded."""
    request_ids: tuple[str, ...] = ()
    """The failed requests behind this error, which a resume tries again."""

    def __init__(
        self, message: str = "", *, code: str | None = None, data: Any = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.data = data
        if code is not None:
            self.code = code

    @cached_property
    def result(self) -> Result:
        """Empty, unless the error ends a run that has begun."""
        return Result("failed")

    def as_json(self) -> dict[str, Any]:
        names = ("code", "message", "file", "line", "column", "source")
        hint = {"hint": self.hint} if self.hint else {}
        return {name: getattr(self, name) for name in names} | hint

    def __str__(self) -> str:
        if self.file is None:
            return f"{self.message}; {self.hint}" if self.hint else self.message
        words = f"error[{self.code}]: {self.message}"
        return render_problem(
            words, self.file, self.line, self.column, self.source, self.hint, self.caret
        )


class ScriptError(RunError):
    """The program did something that its language does not allow, or called `error`."""

    code = "E501"
    about_kinds = False
    """It would fail alike for any other values of the same kinds."""


class InputError(RunError):
    """The input, or something else that the host supplied, cannot be used."""

    code = "E510"


class PauseError(InputError):
    """The run is not waiting at that pause, or the pause has another answer already."""


class ModelError(RunError):
    code = "E520"


class TokenLimitError(ModelError):
    """The reply was cut off, or the prompt does not fit the model's context."""

    code = "E521"


class RateLimitError(ModelError):
    code = "E522"


class RefusalError(ModelError):
    code = "E523"


class SchemaError(ModelError):
    """The reply still did not fit its schema after the last repair."""

    code = "E524"


class OutputGuardError(ModelError):
    """The reply still broke a guard after the last retry."""

    code = "E525"


class ServiceError(RunError):
    code = "E530"


class AnswerError(ServiceError):
    """An answer broke its declaration. The call did happen, so nothing tries it again."""

    code = "E531"


class LimitExceeded(RunError):
    """A limit of the host's was reached. No `catch` takes this."""

    code = "E540"

    def __init__(self, message: str = "", *, limit: str = "") -> None:
        super().__init__(message)
        self.limit = limit


def limit_exceeded(name: str, ceiling: float) -> LimitExceeded:
    flag, amount = name.replace("_", "-"), _UNITS[name].format(ceiling)
    if ceiling == 1:
        amount = f"{amount} ".replace("s ", " ").rstrip()
    return LimitExceeded(
        f"the run reached its limit of {amount};"
        f" raise it with --max-{flag} or Limits({name}=...)",
        limit=name,
    )


class JournalError(RunError):
    """A journal cannot be used, or the program no longer matches it."""

    code = "E550"


class JournalInUse(JournalError):
    """Another run has the journal: it holds the file open, or began it."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a run. `result` holds what it had done by then."""

    result: Result


class Exited(SystemExit):
    """The host's code called `sys.exit`. `error` says where, and holds the result so far."""

    def __init__(self, code: Any = None) -> None:
        super().__init__(code)
        self.error = ServiceError(
            f"the host's code called sys.exit({code!r}) during the run"
        )


def _with_causes(error: BaseException | None) -> list[BaseException]:
    chain: list[BaseException] = []
    while error is not None and not any(error is earlier for earlier in chain):
        chain.append(error)
        error = error.__cause__
    return chain


def error_names(error: BaseException) -> set[str]:
    """The names that `catch Name` matches: each class of the error and of its causes."""
    names: set[str] = set()
    for link in _with_causes(error):
        names.update(kind.__name__ for kind in type(link).__mro__)
        if isinstance(link, RunError):
            names.update(link.aliases)
    return names - {"object"}


def is_spent_budget(error: BaseException | None) -> bool:
    """Whether this is a limit that refuses further calls, and need not cut off others."""
    budgets = ("llm_calls", "service_calls", "tokens", "cost")
    return isinstance(error, LimitExceeded) and error.limit in budgets


def requests_behind(error: BaseException | None) -> list[str]:
    links = (link for link in _with_causes(error) if isinstance(link, RunError))
    return [request_id for link in links for request_id in link.request_ids]
