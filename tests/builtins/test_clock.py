from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slop_runtime import RunError
from slop_runtime.base.durations import parse_duration
from slop_runtime.builtins import time_add, time_diff, time_format, time_parse
from tests.support import build, outputs

MOMENT = "2031-03-04T17:05:09.120Z"


@pytest.mark.parametrize(
    "layout, written",
    [
        ("Mon Jan _2 15:04:05 MST 2006", "Tue Mar  4 17:05:09 UTC 2031"),
        ("Monday, January 2", "Tuesday, March 4"),
        ("1/2/06 3:4:5pm", "3/4/31 5:5:9pm"),
        ("03:04 PM", "05:05 PM"),
        ("05.000 05.999999 05,00", "09.120 09.12 09,12"),
        ("002|__2|_2006", "063| 63|_2031"),
        ("Z07:00 -0700 -07 -07:00:00", "Z +0000 +00 +00:00:00"),
        ("Janet, Month", "Janet, Month"),
        ("2006.01.02", "2031.03.04"),
    ],
)
def test_layouts_are_written_as_go_writes_them(layout, written):
    assert time_format(MOMENT, layout) == written


def test_formatting_keeps_the_offset_and_arithmetic_drops_it():
    time = "2031-03-04T01:00:00+05:30"
    assert time_format(time, "15:04 Z0700 MST") == "01:00 +0530 +0530"
    assert time_add(time, "0") == time_parse(time) == "2031-03-03T19:30:00Z"


@pytest.mark.parametrize(
    "text, layout, time",
    [
        ("4 mar 2031", "2 Jan 2006", "2031-03-04T00:00:00Z"),
        ("12:30AM", "3:04PM", "0000-01-01T00:30:00Z"),
        ("12/31/69 12:00 pm", "01/02/06 3:04 pm", "1969-12-31T12:00:00Z"),
        ("20310304170509", "20060102150405", "2031-03-04T17:05:09Z"),
        ("2032 366", "2006 002", "2032-12-31T00:00:00Z"),
        (
            "Tue, 04 Mar 2031 10 -0800",
            "Mon, 02 Jan 2006 15 -0700",
            "2031-03-04T18:00:00Z",
        ),
        ("Mar  4 GMT", "Jan _2 MST", "0000-03-04T00:00:00Z"),
    ],
)
def test_layouts_are_read(text, layout, time):
    assert time_parse(text, layout) == time


@pytest.mark.parametrize(
    "text",
    [
        "2031-02-29T00:00:00Z",
        "2031-01-01T24:00:00Z",
        "2031-01-01",
        "soon",
        MOMENT + "!",
    ],
)
def test_a_time_that_never_was_is_refused(text):
    with pytest.raises(RunError, match="cannot read"):
        time_parse(text)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.datetimes(datetime(1000, 1, 1), timezones=st.just(UTC)))
def test_times_agree_with_the_calendar(moment):
    moment = moment.replace(microsecond=0)
    time, layout = f"{moment:%Y-%m-%dT%H:%M:%SZ}", "Monday 02 January 2006 03:04:05 PM"
    written = time_format(time, layout)
    assert written == f"{moment:%A %d %B %Y %I:%M:%S %p}"
    assert time_parse(written, layout) == time
    assert time_diff(time, "1970-01-01T00:00:00Z") == moment.timestamp()


def test_a_sum_past_the_last_year_is_refused():
    with pytest.raises(RunError, match="years 0 to 9999"):
        time_add("9999-12-31T23:00:00Z", "1h")


@pytest.mark.parametrize(
    "text, seconds",
    [("1h30m", 5400), ("-45s", -45), ("1.5h", 5400), ("250ms", 0.25), (".5s", 0.5)],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    "text", ["", "5", "1d", "h", "1h 30m", "--1s", ".s", "9" * 9999]
)
def test_bad_durations(text):
    with pytest.raises(RunError, match="is not a duration"):
        parse_duration(text)


def test_now_is_the_current_time_in_utc():
    before = datetime.now(UTC).replace(microsecond=0)
    (now,) = outputs("emit(now())")
    assert before <= datetime.fromisoformat(now) <= datetime.now(UTC)


def test_a_duration_literal_can_be_added():
    assert outputs('emit(time_add("2031-01-01T00:00:00Z", 90s))') == [
        "2031-01-01T00:01:30Z"
    ]


def test_sleep_is_a_request():
    handle = build('sleep("2m")\nemit("up")').start()
    assert (handle.request.name, handle.request.args) == ("sleep", (120.0,))
    handle.answer(None)
    assert handle.result.outputs == ["up"]


def test_sleep_refuses_a_negative_time():
    with pytest.raises(RunError, match="`sleep` needs 0 to"):
        outputs("sleep(-1)")
