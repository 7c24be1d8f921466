"""Chooses the form of each part of a request, and learns from a provider's refusals.

Models differ in what they take, and new ones come faster than a table could follow. So a
part that can be sent in several forms is sent in the best one that has not been refused.
"""

import re
from collections.abc import Hashable
from typing import Any, NamedTuple

MOST_REMEMBERED = 1024

_SIGNS = [
    ("gateway's api", r"/responses|responses api"),
    ("api", r"/responses|responses api|^404 (?!.*(model|deployment))"),
    ("tools", r"function_?declarations|tools\W+\d|input_schema|schema for function"),
    ("schema", r"schema|(response|output|config|text).format|grammar|structured.out"),
    (
        "no signature",
        r"missing.*thought.signature|thought.signature.*(missing|required)",
    ),
    ("no reasoning", r"missing.*reasoning_content"),
    ("no reasoning", r"reasoning_content.*(must be passed|is missing|is required)"),
    ("reasoning", r"signature|encrypted.content|reasoning_(content|details)"),
    ("reasoning", r"(messages|input)\W+\d.*(reasoning|thinking)|thinking\W+block"),
    ("reasoning", r"type 'reasoning'|'reasoning' item"),
    ("include", r"encrypted.content|\binclude\b"),
    # A value that is out of range is the program's mistake, and stays an error.
    ("temperature", r"^(?!.*(range|maximum|between|than or equal)).*temperature"),
    ("cap", r"max_completion_tokens"),
    ("template", r"chat_template_kwargs"),
    ("thinking", r"thinking|reasoning|effort"),
    ("cache", r"cache_control|prompt_cache"),
    ("usage", r"stream_options|include_usage"),
    ("stream", r"\bstream"),
    # Gemini says no more than this.
    ("schema", r"invalid argument|output_config"),
    ("tools", r"invalid argument"),
]
"""What a refusal of each part says. A schema's comes first, as it may quote any word."""
_UNKNOWN_PARAMETER = re.compile(
    r"(unsupported|unknown|unrecognized) (parameter|field|name|request arg)|extra inputs",
    re.I,
)

Refusals = dict[Hashable, None]
"""The forms that were refused, oldest first."""


class Form(NamedTuple):
    value: Any
    loss: str = ""
    """For the warning that this form deserves, as in "takes no `temperature`"."""


class Choices:
    """Those of one request. `scope` is what a refusal holds for, such as the model."""

    def __init__(self, refusals: Refusals, scope: Hashable) -> None:
        self._refusals = refusals
        self._scope = scope
        self._open: dict[str, list[Hashable]] = {}
        """For each part that has a fallback: the form sent, then the others to try."""
        self.losses: list[str] = []

    def pick(self, part: str, *forms: Form) -> Any:
        """The value of the first form that was not refused, or else of the last."""
        keyed = [((self._scope, part, hash(repr(f.value))), f) for f in forms[:-1]]
        left = [(key, form) for key, form in keyed if key not in self._refusals]
        if left:
            self._open[part] = [key for key, _ in left]
        chosen = left[0][1] if left else forms[-1]
        if chosen.loss:
            self.losses.append(chosen.loss)
        return chosen.value

    def temperature(self, wanted: float | None, known_refused: bool) -> dict[str, Any]:
        if wanted is None:
            return {}
        without = Form(False, "takes no `temperature` here, so it was left out")
        forms = [without] if known_refused else [Form(True), without]
        return {"temperature": wanted} if self.pick("temperature", *forms) else {}

    def learn(self, status: int, said: str) -> bool:
        """Whether the refusal names a part that the next request will send otherwise."""
        for part, sign in _SIGNS:
            if part in self._open and re.search(sign, f"{status} {said}", re.I):
                # No other value will do for a parameter that the server does not know.
                count = None if _UNKNOWN_PARAMETER.search(said) else 1
                self._refusals.update(dict.fromkeys(self._open[part][:count]))
                for oldest in list(self._refusals)[:-MOST_REMEMBERED]:
                    self._refusals.pop(oldest, None)
                return True
        return False
