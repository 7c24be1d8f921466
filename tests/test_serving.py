"""What docs/serving.md says of its service, beyond the walk-through that test_docs runs."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, closing
from runpy import run_path
from uuid import uuid4

import httpx
import pytest

from tests.support import wait_until
from tests.test_docs import ROOT, Reader, tokens_of

PDF = {"media_type": "application/pdf", "data": "JVBERi0xLjQ="}
REFUND = {"order_id": "A-7", "text": "I was charged twice", "invoice": PDF}
# The page's host, but files in its folder make it wait or fail.
TROUBLE = """
import time
from pathlib import Path


async def troubled(request):
    try:
        async for piece in stand_in(request):
            yield piece
            if Path("outage").exists():
                raise OSError("no route to /secret")
            while Path("slow").exists():
                await asyncio.sleep(0.01)
    except asyncio.CancelledError:
        Path("hung up").touch()
        raise


class Troubled(Orders):
    def refund(self, id: str, amount: Decimal) -> None:
        Path("paying").touch()
        while Path("slow").exists():
            time.sleep(0.01)
        super().refund(id, amount)
        if Path("outage").exists():
            raise TimeoutError


HOST.update(llm=troubled, services={"orders": Troubled()})
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serving")
    with chdir(folder):
        for token in tokens_of(ROOT / "docs" / "serving.md"):
            if "file=" in token.info:
                Reader().follow(f"{token.info} compile-only", token.content)
    with (folder / "host.py").open("a", encoding="utf-8") as host:
        host.write(TROUBLE)
    return folder


@pytest.fixture(scope="module")
def workers(folder):
    worker = run_path(str(folder / "workers.py"))["worker"]
    with chdir(folder), worker() as first, worker() as second:
        yield first, second


@pytest.fixture
def desk(folder, workers):
    for name in ("outage", "slow", "hung up", "paying", "payments.db"):
        (folder / name).unlink(missing_ok=True)
    yield Desk(folder, *workers)
    (folder / "slow").unlink(missing_ok=True)


class Desk:
    def __init__(self, folder, first, second):
        self.folder, self.first, self.second = folder, first, second
        self.ticket = f"/tickets/{uuid4()}"

    def open(self, **changes):
        return self.first.put(self.ticket, json=REFUND | changes)

    def post(self, route, **body):
        return self.second.post(f"{self.ticket}/{route}", json=body)

    def state(self):
        return self.second.get(self.ticket).json()

    def paid(self):
        if not (file := self.folder / "payments.db").exists():
            return 0
        with closing(sqlite3.connect(file)) as payments:
            return payments.execute("SELECT count(*) FROM paid").fetchone()[0]


def pause_of(response):
    return response.json()["pause"]["id"]


def events_of(response):
    blocks = [block.splitlines() for block in response.text.strip().split("\n\n")]
    return [(kind[7:], json.loads(data[6:])) for kind, data in blocks]


def test_what_is_no_ticket(desk):
    assert desk.first.get(desk.ticket).status_code == 404
    assert desk.post("approval", pause="x", approved=True).status_code == 404
    assert desk.post("messages", pause="x", text="Hi").status_code == 404
    assert desk.first.put("/tickets/host.py", json=REFUND).status_code == 422
    for misfit in (
        {"text": "x" * 4001},
        {"invoice": PDF | {"data": "JVBERi0xLjQ"}},
        {"invoice": PDF | {"media_type": "text/html"}},
    ):
        assert desk.open(**misfit).status_code == 422
    assert desk.first.get(desk.ticket).status_code == 404
    published = desk.first.get("/openapi.json").json()["components"]["schemas"]
    assert published["Input"]["properties"]["text"]["maxLength"] == 4000


def test_only_a_yes_to_its_own_pause_pays(desk):
    opened = desk.open()
    pause = pause_of(opened)
    assert (opened.status_code, desk.open().status_code) == (201, 409)
    assert desk.post("messages", pause=pause, text="true").status_code == 422
    assert desk.post("approval", pause=pause, approved="yes").status_code == 422
    for other in ("", "x", f"{pause}0"):
        assert desk.post("approval", pause=other, approved=True).status_code == 409
    assert desk.post("retry").json() == desk.state() == opened.json()
    assert desk.post("approval", pause=pause, approved=False).status_code == 200
    assert desk.paid() == 0


def test_clicks_on_both_workers_at_once_pay_once(desk):
    body = {"pause": pause_of(desk.open()), "approved": True}
    with ThreadPoolExecutor() as pool:
        clicks = pool.map(
            lambda client: client.post(f"{desk.ticket}/approval", json=body),
            [desk.first, desk.second] * 2,
        )
        states = [(click.status_code, click.json()) for click in clicks]
    assert states == [(200, desk.state())] * 4
    assert (desk.paid(), desk.state()["pause"]["reason"]) == (1, "Your message")


def test_a_payment_outlasts_its_client(desk):
    body = {"pause": pause_of(desk.open()), "approved": True}
    (desk.folder / "slow").touch()
    with pytest.raises(httpx.ReadTimeout):
        desk.first.post(f"{desk.ticket}/approval", json=body, timeout=0.5)
    wait_until((desk.folder / "paying").exists)
    assert desk.first.get(desk.ticket).json()["status"] == "running"
    assert desk.post("retry").status_code == 409
    (desk.folder / "slow").unlink()
    wait_until(lambda: desk.state()["status"] == "paused")
    assert desk.paid() == 1


def test_a_retry_after_an_outage_pays_once(desk):
    pause = pause_of(desk.open())
    (desk.folder / "outage").touch()
    assert desk.post("approval", pause=pause, approved=True).status_code == 500
    assert desk.state()["status"] == "failed"
    (desk.folder / "outage").unlink()
    assert desk.post("retry").json()["pause"]["reason"] == "Your message"
    assert desk.paid() == 1


def test_a_reader_who_leaves_stops_the_model_and_can_ask_again(desk):
    message = {"pause": pause_of(desk.open(text="Hello")), "text": "Any news?"}
    (desk.folder / "slow").touch()
    with desk.first.stream("POST", f"{desk.ticket}/messages", json=message) as response:
        assert next(response.iter_lines()) == "event: text"
    wait_until(lambda: desk.state()["status"] == "cancelled")
    assert (desk.folder / "hung up").exists()
    (desk.folder / "slow").unlink()
    *pieces, done = events_of(desk.post("messages", **message))
    reply = "".join(text for kind, text in pieces if kind == "text")
    assert reply == "Thank you for writing. Nothing was refunded. "
    assert done == ("done", desk.state())
    assert events_of(desk.post("messages", **message)) == [done]
    assert desk.post("messages", **message | {"text": "Other"}).status_code == 409


def test_a_failure_in_mid_reply_ends_the_stream_with_an_error(desk):
    pause = pause_of(desk.open(text="Hello"))
    (desk.folder / "outage").touch()
    response = desk.post("messages", pause=pause, text="Any news?")
    assert [kind for kind, _ in events_of(response)] == ["text", "retract", "error"]
    assert "secret" not in response.text
