"""A pause: the question, and which answers it takes."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Sequence
from typing import Any
from unicodedata import normalize

from slop_runtime.base import parts
from slop_runtime.base.errors import InputError, PauseError, ScriptError
from slop_runtime.base.requests import Request
from slop_runtime.base.result import Pause, Result
from slop_runtime.values.plain import export, to_plain
from slop_runtime.values.printing import shown, text

_REFUSALS = frozenset("""
    no n nope nah nay never not don't dont negative false f off none null nil
    deny denied reject rejected refuse refused decline declined disapprove disapproved
    unapproved disagree disallow disallowed veto vetoed block blocked forbid forbidden
    denial denying rejection rejecting refusal refusing declining void
    cannot can't won't shouldn't mustn't
    cancel canceled cancelled abort aborted stop skip
    nein non nee nej nei não nie нет いいえ 不 否 👎 ❌
    """.split())
_WORD = re.compile(r"\d+(?:\.\d+)?(?!\w)|[^\W_]+(?:'t)?|[👎❌]")
_FILLERS = "i we do please sorry absolutely certainly definitely".split()


async def ask(run: parts.Run, reason: Any, schema: Any, yes_or_no: bool) -> Any:
    agent = run.scheduler.current.agent
    given = export(reason, run.max_size, printable=True)
    request = Request("pause", (given,), kind="pause", agent=agent)
    # Not an argument, so that a journal matches a module with it and one without.
    request.details["yes_or_no"] = yes_or_no
    # An answer comes with its decimals, since only the schema says which are meant.
    if schema is None:
        return to_plain(await request, run.max_size)
    checker = parts.checker_for(schema)
    request.kwargs["schema"] = checker.json_schema()
    # The program trusts this type, and middleware can answer with anything.
    return _fitted(checker, await request, run.max_size)


def waiting_pauses(run: parts.Run) -> list[Request]:
    return [request for request in run.scheduler.pending() if request.kind == "pause"]


def mark_paused(result: Result, waiting: Sequence[Request]) -> Result:
    """The result names the oldest of the pauses that wait."""
    result.status = "paused"
    if waiting:
        result.pause = pause = pause_of(waiting[0], result.run_id)
        result.reason = None if pause.reason is None else text(pause.reason)
    return result


def pause_of(request: Request, run_id: str) -> Pause:
    schema = request.kwargs.get("schema")
    return Pause(f"{run_id}:{request.id}", request.args[0], schema)


def request_id(pause: str, run_id: str) -> str:
    """The request that a pause's id names, or "" if it is not of this run."""
    run, _, request = pause.rpartition(":")
    return request if run == run_id else ""


def resume_command(where: list[str], pause: Pause | None) -> str:
    """`where` is the journal, or the workflow with its flags. `VALUE` is left to fill in."""
    answer = ["--answer", "VALUE", "--pause", pause.id] if pause else []
    return shlex.join(["slopc", "resume", *where, *answer])


def not_waiting(pause: str) -> PauseError:
    return PauseError(f"the run is not waiting at the pause {pause}")


def answered_otherwise(pause: str, answer: Any) -> PauseError:
    return PauseError(f"the pause {pause} has been answered, with {shown(answer)}")


def _fitted(checker: parts.Checker, answer: Any, max_size: int = sys.maxsize) -> Any:
    try:
        return checker.intake.conform(answer, max_size)
    except ScriptError as misfit:
        is_yes_or_no = checker.json_schema() == {"type": "boolean"}
        advice = ": answer true or false" if is_yes_or_no else ""
        raise InputError(f"the answer does not fit: {misfit.message}{advice}") from None


def fits(schema: Any, answer: Any) -> bool:
    """`schema` is a pause's JSON Schema."""
    try:
        _fitted(parts.json_checker(schema), answer)
    except InputError:
        return False
    return True


def check_answer(pause: Request, answer: Any) -> None:
    """An InputError if this plain answer does not fit, or the program would misread it."""
    if (schema := pause.kwargs.get("schema")) is not None:
        _fitted(parts.json_checker(schema), answer)
    check_truth(pause, answer)


def check_truth(pause: Request, answer: Any) -> None:
    """All text and every map pass a test of truth, even those that say no."""
    if pause.details.get("yes_or_no") and answer and _refuses(answer):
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
    words = _WORD.findall(normalize("NFKC", text).casefold().replace("\u2019", "'"))
    words = [word for word in words if word not in _FILLERS]
    is_zero = len(words) == 1 and not words[0].strip("0.")
    return is_zero or bool(words) and words[0] in _REFUSALS
