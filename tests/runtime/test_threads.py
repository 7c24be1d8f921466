"""The threads on which blocking calls run."""

import threading
from queue import SimpleQueue

from slop_runtime.drivers import threads


def test_no_job_waits_for_another_to_end():
    pool, meeting, done = threads._Pool(), threading.Barrier(40), SimpleQueue()
    for _ in range(3):
        for _ in range(40):
            pool.launch(lambda: done.put(meeting.wait(30)))
        assert sorted(done.get(timeout=30) for _ in range(40)) == list(range(40))


def test_no_job_is_lost_while_idle_threads_end(monkeypatch):
    monkeypatch.setattr(threads, "IDLE_SECONDS", 0.0001)
    pool, done = threads._Pool(), SimpleQueue()
    for number in range(500):
        pool.launch(lambda number=number: done.put(number))
        assert done.get(timeout=30) == number
