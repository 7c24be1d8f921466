"""`stop with rollback`."""

import pytest

from slop_runtime import JournalError, Limits
from slop_runtime.testing.replay import assert_replays
from tests.support import build

TRIP = """
hotel.book("Oslo", nights: 2)
web.get("weather")
web.get("news")
web.pay(30)
try:
    hotel.book("Nowhere")
catch:
    emit("failed")
    stop with rollback
"""


class Hotel:
    def __init__(self):
        self.undone = []

    def book(self, city, nights=1):
        return {"id": {"Oslo": 7}[city]}

    def undo_book(self, booking, city, nights=1):
        self.undone.append((booking["id"], city, nights))


@pytest.fixture
def hotel():
    return Hotel()


@pytest.fixture
def options(hotel):
    return {
        "services": {"hotel": hotel, "web": {"get": str, "pay": lambda sum: "receipt"}},
        "undo": {"web.pay": lambda receipt, sum: hotel.undone.append((receipt, sum))},
    }


def test_finished_calls_are_undone_newest_first_and_the_rest_reported(hotel, options):
    result = build(TRIP).run(limits=Limits(service_calls=5), **options)
    assert (result.status, result.outputs) == ("completed", ["failed"])
    assert hotel.undone == [("receipt", 30), (7, "Oslo", 2)]
    assert result.warnings == [
        "rollback did not undo 2 calls to web.get: it has no undo handler"
    ]


def test_a_failing_undo_is_reported_and_stops_no_other(hotel, options):
    options["undo"]["web.pay"] = lambda receipt, sum: sum / 0
    result = build(TRIP).run(**options)
    assert "undo:web.pay failed: division by zero" in result.warnings[0]
    assert hotel.undone == [(7, "Oslo", 2)]


def test_a_plain_stop_undoes_nothing(hotel, options):
    build(TRIP.replace(" with rollback", "")).run(**options)
    assert hotel.undone == []


def test_a_rollback_cut_short_goes_on_and_undoes_each_call_once(
    hotel, options, journal
):
    agent = build(TRIP)

    def interrupted(*args, **kwargs):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        undo = {**options["undo"], "hotel.book": interrupted}
        agent.run(journal=journal, **{**options, "undo": undo})
    with pytest.raises(JournalError, match="undo handler for `hotel.book`"):
        agent.resume(journal, **options)
    options["undo"]["hotel.book"] = hotel.undo_book
    result = agent.resume(journal, **options)
    assert assert_replays(agent, journal) == result
    assert hotel.undone == [("receipt", 30), (7, "Oslo", 2)]
