"""Output guards: a check on a reply, and what to tell the model when it fails."""

import re
import unicodedata
from collections.abc import Callable, Coroutine, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from slop_runtime.base.errors import (
    InputError,
    ModelError,
    OutputGuardError,
    RunError,
    ScriptError,
)
from slop_runtime.schemas.reasons import show
from slop_runtime.spec.model_calls import GUARD_RETRIES


@dataclass(frozen=True)
class Guard:
    """`check` gets the result, or its `field`, and gives a true value to let it pass."""

    check: Callable[[Any], Any]
    retry: str = "That reply was not accepted. Try a different one."
    name: str = "custom"
    field: str | None = None

    def __call__(self) -> "Guard":
        """So that `no_emoji()` may be written as `max_length(80)` is."""
        return self

    def subject(self, result: Any) -> Any:
        if self.field is None:
            return result
        if not isinstance(result, dict):
            raise ScriptError(
                f"a guard names the field `{self.field}`, but the result has no fields"
            )
        return result.get(self.field)

    def passes_now(self, result: Any) -> bool:
        """For where nothing can be awaited."""
        try:
            verdict = self.check(self.subject(result))
        except RunError:
            raise
        except Exception as failure:
            raise ModelError(f"the guard `{self.name}` failed: {failure}") from failure
        if isinstance(verdict, Coroutine):
            verdict.close()
            raise InputError(
                f"the guard `{self.name}` is async, which cannot be used here"
            )
        return bool(verdict)


@dataclass(frozen=True)
class EveryText:
    """A check of a text, or of each text in a list or map. It never blocks."""

    accepts: Callable[[str], bool]

    def __call__(self, value: Any) -> bool:
        return all(map(self.accepts, _texts(value)))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _without(pattern: str) -> EveryText:
    return EveryText(lambda text: not re.search(pattern, text))


_PREAMBLE = (
    r"(?i)\A\s*(?:(?:sure|sure thing|certainly|of course|absolutely|okay|ok|alright"
    r"|no problem|got it|great|(?:that['’]s a )?(?:great|good) question)\s*[,.!:—]"
    r"|(?:here(?:['’]s| is| are| you go)|below (?:is|are)|as an ai|as requested"
    r"|i(?:['’]d| would|['’]ll| am|['’]m) (?:be )?(?:happy|glad) to"
    r"|let me|i can help|i['’]ll help|happy to help)\b)"
)
_EMOJI = (
    "[\U0001f000-\U0001faff\u2600-\u27bf\u2b1b\u2b1c\u2b50\u2b55"
    "\u231a\u231b\u23e9-\u23fa\ufe0f\u20e3]"
)
_MARKDOWN = (
    r"(?m)^ {0,3}(?:#{1,6} |[-*+] |> |```)|\*\*[^*\n]+\*\*|`[^`\n]+`"
    r"|\[[^\[\]\n]+\]\([^()\n]+\)"
)


def _is_latin(text: str) -> bool:
    """It tests the script of the letters, so `€` and `café` pass, and so does French."""
    return text.isascii() or all(
        unicodedata.name(letter, "").startswith(("LATIN", "MICRO", "MODIFIER"))
        for letter in set(unicodedata.normalize("NFKD", text.replace("µ", "")))
        if letter.isalpha()
    )


no_preamble = Guard(
    _without(_PREAMBLE),
    "Start with the answer itself, with no greeting or introduction.",
    "no_preamble",
)
no_emoji = Guard(_without(_EMOJI), "Use no emoji.", "no_emoji")
no_markdown = Guard(
    _without(_MARKDOWN), "Write plain text, with no Markdown.", "no_markdown"
)
english_only = Guard(EveryText(_is_latin), "Write in English only.", "english_only")
ascii_only = Guard(EveryText(str.isascii), "Use only ASCII characters.", "ascii_only")


def max_length(characters: int) -> Guard:
    if type(characters) is not int or characters < 0:
        raise ScriptError(f"max_length takes a whole number, got {show(characters)}")
    return Guard(
        EveryText(lambda text: len(text) <= characters),
        f"Shorten it to at most {characters} characters.",
        "max_length",
    )


BUILT_IN = {
    guard.name: guard
    for guard in (no_preamble, no_emoji, no_markdown, english_only, ascii_only)
}


def named_guard(spec: Any, hosts: Mapping[str, Any] | None) -> Guard:
    """The guard for `"name"`, `{name: ...}` or `{max_length: N}`; maps take a `field`."""
    written: Any = spec
    if isinstance(spec, str):
        capped = re.fullmatch(r"max_length\(([0-9]{1,18})\)", spec)
        written = {"max_length": int(capped[1])} if capped else {"name": spec}
    keys = set(written) - {"field"} if isinstance(written, dict) else None
    if keys == {"max_length"}:
        guard = max_length(written["max_length"])
    elif keys == {"name"} and isinstance(written["name"], str):
        guard = _by_name(written["name"], hosts or {})
    else:
        raise ScriptError(
            f"{show(spec)} is not a guard: write a name, {{max_length: N}},"
            ' or {check: function, retry: "..."}'
        )
    return replace(guard, field=str(written["field"])) if "field" in written else guard


def _by_name(name: str, hosts: Mapping[str, Any]) -> Guard:
    if name in hosts:
        return replace(host_guard(hosts[name]), name=name)
    if name not in BUILT_IN:
        known = ", ".join([*BUILT_IN, "{max_length: N}", *hosts])
        raise ScriptError(f"there is no guard `{name}` (guards: {known})")
    return BUILT_IN[name]


def host_guard(given: Any) -> Guard:
    match given:
        case Guard():
            return given
        case (check, str() as retry) if callable(check):
            return Guard(check, retry)
    if not callable(given):
        raise InputError("a guard is a Guard, a function, or (function, instruction)")
    return Guard(given)


def instruction(broken: list[Guard], retries_so_far: int) -> str:
    """What the model is told. The wording hardens on the second try."""
    opening = "That still breaks a firm rule." if retries_so_far else "Reply again."
    return " ".join([opening, *(guard.retry for guard in broken)])


def gave_up(broken: list[Guard], result: Any) -> OutputGuardError:
    names = ", ".join(f"`{guard.name}`" for guard in broken)
    return OutputGuardError(
        f"the reply still broke the guard {names} after {GUARD_RETRIES} retries:"
        f" {show(result)}",
        data={"guards": [guard.name for guard in broken], "reply": result},
    )
