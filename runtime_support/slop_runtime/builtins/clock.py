"""Time. A time is an RFC 3339 string, and layouts and durations are Go's."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

from slop_runtime.base.context import active_run
from slop_runtime.base.durations import SECOND, parse_duration, parse_nanoseconds
from slop_runtime.base.errors import ScriptError
from slop_runtime.builtins.checks import need_float, need_string
from slop_runtime.spec.builtins import builtin
from slop_runtime.values.printing import shown
from slop_runtime.values.sizes import sized

if TYPE_CHECKING:
    from slop_runtime.builtins.time_layouts import Moment


RFC_3339 = "2006-01-02T15:04:05Z07:00"
LONGEST_LAYOUT = 1000
LONGEST_SLEEP = 10**9


def _layout(function: str, layout: Any) -> str:
    if len(need_string(function, layout)) > LONGEST_LAYOUT:
        raise ScriptError(f"a time layout has at most {LONGEST_LAYOUT:,} characters")
    return str(layout)


def _read(function: str, text: Any, layout: str = RFC_3339) -> Moment:
    from slop_runtime.builtins.time_layouts import read

    moment = read(need_string(function, text), layout)
    if moment is not None:
        return moment
    wanted = f"a time that follows the layout {shown(layout)}"
    if layout == RFC_3339:
        wanted = (
            'a time such as "2031-03-04T17:05:09Z"; `time_parse` with a layout such as'
            ' "2006-01-02" reads other forms'
        )
    raise ScriptError(f"`{function}` cannot read {shown(text)}: it needs {wanted}")


def _write(nanoseconds: int, offset: int = 0, layout: str = RFC_3339) -> str:
    from slop_runtime.builtins.time_layouts import Moment, write

    return write(Moment(nanoseconds, offset), layout)


@builtin("Time", "now()", impure=True)
def now() -> str:
    """The current time in UTC, such as `2031-03-04T17:05:09Z`."""
    return _write(active_run().observe("clock", time.time_ns))


@builtin("Time", "today()", impure=True)
def today() -> str:
    """The current date in UTC, such as `2031-03-04`."""
    return now()[:10]


@builtin("Time", 'time_parse("4 Mar 2031", "2 Jan 2006")')
def time_parse(text: Any, layout: Any = RFC_3339) -> str:
    """Read a time, and give it in UTC. A layout spells `Mon Jan 2 15:04:05 MST 2006`."""
    return _write(_read("time_parse", text, _layout("time_parse", layout)).nanoseconds)


@builtin("Time", 'time_format("2031-03-04T17:05:09Z", "Monday 3:04 PM")')
def time_format(time: Any, layout: Any) -> str:
    """Write a time in a layout, which spells `Mon Jan 2 15:04:05 MST 2006` as wanted."""
    moment = _read("time_format", time)
    return sized(_write(*moment, _layout("time_format", layout)))


@builtin("Time", 'time_add("2031-03-04T17:05:09Z", "1h30m")')
def time_add(time: Any, duration: Any) -> str:
    """The time that is a duration later. The units are ns, us, ms, s, m and h."""
    start = _read("time_add", time).nanoseconds
    if type(duration) in (
        int,
        float,
    ):  # A literal such as `30s` is a number of seconds.
        return _write(start + round(duration * SECOND))
    return _write(start + parse_nanoseconds(need_string("time_add", duration)))


@builtin("Time", 'time_diff("2031-03-04T17:00:00Z", "2031-03-04T16:58:30Z")')
def time_diff(later: Any, earlier: Any) -> float:
    """The seconds from the second time to the first."""
    end, start = _read("time_diff", later), _read("time_diff", earlier)
    return (end.nanoseconds - start.nanoseconds) / SECOND


@builtin("Time", "sleep(0.01)", awaited=True)
async def sleep(seconds: Any) -> None:
    """Wait for a number of seconds, or for a duration such as `"250ms"`."""
    if type(seconds) is str:
        seconds = parse_duration(seconds)
    if not 0 <= need_float("sleep", seconds) <= LONGEST_SLEEP:
        raise ScriptError(
            f"`sleep` needs 0 to {LONGEST_SLEEP:,} seconds, not {shown(seconds)}"
        )
    await active_run().sleep(float(seconds))
