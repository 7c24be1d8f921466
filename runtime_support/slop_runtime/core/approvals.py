"""Keeps an answer that refuses from passing a test of truth, as all text and maps do."""

import re
from typing import Any

from slop_runtime.base.errors import InputError
from slop_runtime.values.printing import shown

_REFUSALS = frozenset("""
    no n nope nah nay never not don't dont negative false f off none null nil
    deny denied reject rejected refuse refused decline declined disapprove disapproved
    unapproved disagree disallow disallowed veto vetoed block blocked forbid forbidden
    cancel canceled cancelled abort aborted stop skip
    nein non nee nej nei não nie нет いいえ 不 否 👎 ❌
    """.split())
_WORD = re.compile(r"\d+(?:\.\d+)?(?!\w)|[^\W_]+(?:'t)?|[👎❌]")
_FILLERS = ("i", "we", "do", "please")


def check_approval(answer: Any) -> None:
    """Refuse an answer that says no, but that a test of truth would take for a yes."""
    if answer and _refuses(answer):
        raise InputError(
            f"the answer {shown(answer)} seems to refuse, but the program only tests it"
            " for truth and would take it for a yes: answer true or false"
        )


def _refuses(answer: Any) -> bool:
    if type(answer) is str:
        # Also what follows a label, as in `approved: false` or JSON that came as text.
        parts = re.split(r"(?<!\d)[:=]", answer)
        return not answer.strip() or any(map(_opens_with_no, parts))
    if type(answer) not in (dict, list, set):
        return not answer
    is_map = type(answer) is dict
    if is_map and any(_opens_with_no(k) and v is True for k, v in answer.items()):
        return True
    held = list(answer.values() if is_map else answer)
    if any(item is True for item in held):  # The rest may be a comment, or an amount.
        held = [item for item in held if _may_decide(item)]
    return any(map(_refuses, held))


def _may_decide(item: Any) -> bool:
    if type(item) is str:
        return item.strip().casefold() in _REFUSALS
    return type(item) in (bool, dict, list)


def _opens_with_no(text: str) -> bool:
    words = _WORD.findall(text.casefold().replace("\u2019", "'"))
    words = [word for word in words if word not in _FILLERS]
    is_zero = len(words) == 1 and not words[0].strip("0.")
    return is_zero or bool(words) and words[0] in _REFUSALS
