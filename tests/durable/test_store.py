"""A host's store that several runs share, under a journal."""

import pytest

from slop_runtime import ScriptError, ServiceError
from slop_runtime.layers.journal import recording
from slop_runtime.testing import assert_replays
from tests.support import build

COUNT = 'store_set("seen", store_get("seen", 0) + 1)\n'


@pytest.fixture(params=["recorded", "as release 1 did"])
def first_run(request, monkeypatch):
    """Release 1 kept the store at the start, and none of its uses."""

    def run(agent, **options):
        with monkeypatch.context() as patch:
            if request.param != "recorded":
                patch.setattr(recording, "RecordedStore", lambda run, start, own: own)
            return agent.run(**options)

    return run


def test_old_writes_and_deletions_are_not_made_again(journal, first_run):
    agent = build(
        COUNT + 'store_set("job", 1)\nstore_delete("lock")\npause\n'
        'emit(store_get("seen"), store_exists("job"))\nstore_set("done", true)'
    )
    store = {"lock": 1}
    first_run(agent, journal=journal, store=store)
    store.update(seen=3, lock=2)
    del store["job"]
    result = agent.resume(journal, store=store)
    assert (result.outputs, result.warnings) == ([3, False], [])
    assert store == {"seen": 3, "lock": 2, "done": True}


def test_a_later_resume_recalls_what_an_earlier_one_read(journal, first_run, web):
    agent = build(
        COUNT + 'pause\nemit(web.get(store_get("seen")), store_keys())\n'
        f'{COUNT}pause\nemit(store_get("seen"))'
    )
    host = {"store": {}, "services": {"web": web}}
    first_run(agent, journal=journal, **host)
    host["store"].update(seen=10, other=1)
    agent.resume(journal, **host)
    assert host["store"] == {"seen": 11, "other": 1}
    host["store"]["seen"] = 20
    outputs = [10, ["seen", "other"], 20]
    assert agent.resume(journal, **host).outputs == outputs
    assert (host["store"]["seen"], web.calls) == (20, [10])
    assert assert_replays(agent, journal).outputs == outputs


def test_a_retry_after_an_outage_does_not_write_again(journal, first_run, web):
    agent = build(COUNT + 'web.get(1)\nstore_set("done", true)')
    host = {"store": {}, "services": {"web": web}}
    web.down = {"1": ConnectionError("down")}
    with pytest.raises(ServiceError):
        first_run(agent, journal=journal, **host)
    web.recover()
    host["store"]["seen"] = 7
    agent.resume(journal, **host)
    assert host["store"] == {"seen": 7, "done": True}


def test_a_mended_program_makes_the_writes_that_were_never_made(journal):
    store = {}
    with pytest.raises(ScriptError):
        build(COUNT + 'store_set("n", 1 / 0)').run(journal=journal, store=store)
    store["seen"] = 7
    build(COUNT + 'store_set("n", 1)').resume(journal, store=store)
    assert store == {"seen": 7, "n": 1}


def test_a_store_that_did_not_last_is_pointed_out(journal):
    agent = build(COUNT + 'pause\nemit(store_get("seen"))\npause')
    agent.run(journal=journal, store={})
    assert "the store lacks" in agent.resume(journal, store={}).warnings[0]


def test_without_the_hosts_store_a_resume_has_the_runs_own_copy(journal):
    agent = build(COUNT + 'pause\nemit(store_get("seen"), store_get("other"))')
    agent.run(journal=journal, store={"other": [1]})
    assert agent.resume(journal).outputs == [1, [1]]


def test_a_value_that_the_run_wrote_is_not_recorded_at_each_read(journal):
    agent = build(
        'store_set("k", "x" * 50000)\nfor n in range(99):\n    store_get("k")\nemit(1)'
    )
    agent.run(journal=journal, store={})
    assert journal.stat().st_size < 50_000
