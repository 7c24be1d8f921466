"""Writes and reads times by Go's layouts, which spell out `Mon Jan 2 15:04:05 MST 2006`."""

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from slop_runtime.base.durations import SECOND
from slop_runtime.base.errors import ScriptError

_MONTHS = (
    "January February March April May June"
    " July August September October November December"
).split()
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
_FIELD = re.compile(
    r"(January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|2006|002|0[1-6]|15|__2|_2(?!006)"
    r"|[1-5]|PM|pm|[-Z]07(?:0000|:00:00|00|:00)?|[.,](?:0+|9+)(?![0-9]))"
)
_NUMBERS = {
    # The field of a layout: what it stands for, how it is written, and how it is read.
    "2006": ("year", "04", r"\d{4}"),
    "06": ("short_year", "02", r"\d\d"),
    "01": ("month", "02", r"\d\d"),
    "1": ("month", "", r"\d\d?+"),
    "02": ("day", "02", r"\d\d"),
    "_2": ("day", "2", r" ?\d\d?+"),
    "2": ("day", "", r"\d\d?+"),
    "002": ("day_of_year", "03", r"\d{3}"),
    "__2": ("day_of_year", "3", r" {0,2}\d{1,3}+"),
    "15": ("hour", "02", r"\d\d?+"),
    "03": ("clock_hour", "02", r"\d\d"),
    "3": ("clock_hour", "", r"\d\d?+"),
    "04": ("minute", "02", r"\d\d"),
    "4": ("minute", "", r"\d\d?+"),
    "05": ("second", "02", r"\d\d"),
    "5": ("second", "", r"\d\d?+"),
}
_LARGEST = {"hour": 23, "clock_hour": 12, "minute": 59, "second": 59}
# The calendar repeats every 400 years. That gives `date` the year 0, which it lacks.
_CYCLE_DAYS = 146_097
_EPOCH = date(1970, 1, 1).toordinal()


class Moment(NamedTuple):
    nanoseconds: int
    """Since the start of 1970, in UTC."""
    offset: int = 0
    """Seconds east of UTC."""


def write(moment: Moment, layout: str) -> str:
    seconds, nanoseconds = divmod(moment.nanoseconds, SECOND)
    days, of_day = divmod(seconds + moment.offset, 86_400)
    cycles, ordinal = divmod(days + _EPOCH - 1, _CYCLE_DAYS)
    day = date.fromordinal(ordinal + 1)
    year, hour = day.year + 400 * cycles, of_day // 3600
    if not 0 <= year <= 9999:
        raise ScriptError("the time falls outside the years 0 to 9999")
    numbers = {
        "year": year,
        "short_year": year % 100,
        "month": day.month,
        "day": day.day,
        "day_of_year": day.timetuple().tm_yday,
        "hour": hour,
        "clock_hour": hour % 12 or 12,
        "minute": of_day // 60 % 60,
        "second": of_day % 60,
    }
    words = {
        "January": _MONTHS[day.month - 1],
        "Jan": _MONTHS[day.month - 1][:3],
        "Monday": _WEEKDAYS[day.weekday()],
        "Mon": _WEEKDAYS[day.weekday()][:3],
        "PM": "PM" if hour >= 12 else "AM",
        "pm": "pm" if hour >= 12 else "am",
        "MST": _write_offset(moment.offset, "-0700") if moment.offset else "UTC",
    }

    def spell(found: re.Match[str]) -> str:
        field = found[0]
        if field in _NUMBERS:
            name, style, _ = _NUMBERS[field]
            return format(numbers[name], style)
        if field in words:
            return words[field]
        if field[0] in "-Z":
            return _write_offset(moment.offset, field)
        fraction = f"{field[0]}{nanoseconds:09}"[: len(field)]
        return fraction.rstrip("0").rstrip(".,") if field[1] == "9" else fraction

    return _FIELD.sub(spell, layout)


def _write_offset(offset: int, field: str) -> str:
    if offset == 0 and field[0] == "Z":
        return "Z"
    size = abs(offset)
    parts = (size // 3600, size // 60 % 60, size % 60)[
        : len(field.replace(":", "")) // 2
    ]
    digits = (":" if ":" in field else "").join(f"{part:02}" for part in parts)
    return ("-" if offset < 0 else "+") + digits


def read(text: str, layout: str) -> Moment | None:
    """None if the text does not follow the layout, or names a time that never was."""
    pattern, fields = _reader(layout)
    found = pattern.fullmatch(text)
    if found is None:
        return None
    parts: dict[str, int] = {}
    for field, spelling in zip(fields, found.groups()):
        if spelling:
            parts.update(_meaning(field, spelling))
    if any(parts.get(name, 0) > largest for name, largest in _LARGEST.items()):
        return None
    hour = parts.get("clock_hour", parts.get("hour", 0))
    if "afternoon" in parts and hour <= 12:
        hour = hour % 12 + 12 * parts["afternoon"]
    days, offset = _days_since_epoch(parts), parts.get("offset", 0)
    if days is None or abs(offset) > 86_400:
        return None
    minutes = (days * 24 + hour) * 60 + parts.get("minute", 0)
    seconds = minutes * 60 + parts.get("second", 0) - offset
    return Moment(seconds * SECOND + parts.get("nanoseconds", 0), offset)


@lru_cache(maxsize=32)
def _reader(layout: str) -> tuple[re.Pattern[str], list[str]]:
    """A pattern with one group for each field. Nothing in it can backtrack."""
    pieces = _FIELD.split(layout)
    pattern, fields = "", []
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            pattern += " ++".join(map(re.escape, re.split(" +", piece)))
            continue
        following = "".join(pieces[index + 2 : index + 3])
        fields.append(piece)
        # Seconds may carry a fraction even when the layout shows none.
        if piece in ("05", "5") and not following.startswith((".", ",")):
            pattern += f"({_spellings(piece)})({_spellings('.9')})"
            fields.append(".9")
        else:
            pattern += f"((?>{_spellings(piece)}))"
    return re.compile(pattern, re.ASCII), fields


def _spellings(field: str) -> str:
    if field in _NUMBERS:
        return _NUMBERS[field][2]
    if field.startswith(("Jan", "Mon")):
        names = _MONTHS if field[0] == "J" else _WEEKDAYS
        return f"(?i:{'|'.join(n[:3] if len(field) == 3 else n for n in names)})"
    if field[0] in "-Z":
        digits = "[+-]" + re.sub(r"\d", r"\\d", field[1:])
        return f"Z|{digits}" if field[0] == "Z" else digits
    if field[0] in ".,":
        return r"(?:[.,]\d++)?+" if field[1] == "9" else rf"[.,]\d{{{len(field) - 1}}}"
    return {"PM": "[AP]M", "pm": "[ap]m", "MST": r"[A-Z]{3,5}|[+-]\d\d(?:\d\d)?"}[field]


def _meaning(field: str, spelling: str) -> dict[str, int]:
    if field == "06":
        return {"year": int(spelling) + (1900 if int(spelling) >= 69 else 2000)}
    if field in _NUMBERS:
        return {_NUMBERS[field][0]: int(spelling)}
    if field.startswith("Jan"):
        return {"month": [name[:3] for name in _MONTHS].index(spelling[:3].title()) + 1}
    if field in ("PM", "pm"):
        return {"afternoon": spelling[0] in "Pp"}
    if field[0] in ".,":
        return {"nanoseconds": int(spelling[1:10].ljust(9, "0"))}
    if spelling[0] in "+-":
        pairs = map(int, re.findall(r"\d\d", spelling))
        size = sum(pair * unit for pair, unit in zip(pairs, (3600, 60, 1)))
        return {"offset": -size if spelling[0] == "-" else size}
    return {}  # A weekday or the name of a zone says nothing more.


def _days_since_epoch(parts: dict[str, int]) -> int | None:
    cycles, year = divmod(parts.get("year", 0) - 1, 400)
    try:
        day = date(year + 1, parts.get("month", 1), parts.get("day", 1))
        if "day_of_year" in parts:
            first = day.replace(month=1, day=1).toordinal()
            day = date.fromordinal(first + parts["day_of_year"] - 1)
    except ValueError:
        return None
    given = (year + 1, parts.get("month", day.month), parts.get("day", day.day))
    if given != (day.year, day.month, day.day):
        return None
    return day.toordinal() + cycles * _CYCLE_DAYS - _EPOCH
