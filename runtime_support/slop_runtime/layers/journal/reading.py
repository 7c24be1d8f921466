"""What a journal says of its run, without running or writing anything."""

from slop_runtime.base.result import Result
from slop_runtime.core.approvals import mark_paused
from slop_runtime.layers.journal.encoding import decode_request, decode_result
from slop_runtime.layers.journal.history import History
from slop_runtime.layers.journal.journal_file import JournalFile
from slop_runtime.spec.options import FilePath


def read_journal(path: FilePath) -> Result:
    """The result so far. A failed run gives the status `failed`, and raises nothing."""
    return look_at(path)[1]


def look_at(path: FilePath) -> tuple[History, Result]:
    entries, is_held = JournalFile(path).peek()
    history = History(entries)
    return history, result_of(history, is_held)


def result_of(history: History, is_held: bool = False) -> Result:
    """`is_held` says that a run has the journal open."""
    endings, end = history.of_kind("end"), history.end
    # Outputs are only recorded when a session ends.
    result = decode_result(endings[-1]) if endings else Result()
    result.run_id = history.start["run"]
    if end is None:
        result.status, result.usage = (
            "running" if is_held else "cancelled"
        ), history.usage
        result.reason = None if is_held else "its process died"
    elif "error" in end:
        result.reason = end["error"]["message"]
    elif history.is_paused:
        mark_paused(result, list(map(decode_request, history.waiting())))
    return result
