import json
import subprocess
import sys

import pytest

pytest.importorskip("mcp", reason="the mcp extra is not installed")

from tests.mcp_protocol.assistant import connected  # noqa: E402
from tests.mcp_protocol.helpers import is_running, own_server, third_party
from tests.support import wait_until


def write_config(folder, **servers):
    (folder / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    return "--mcp-config", "mcp.json"


@pytest.fixture(scope="module")
def assistant(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "local.slop").write_text("secret = 1")
    config = write_config(folder, kitchen=own_server("kitchen"))
    with connected(
        folder, *config, "--max-memory", 300, "--max-output", 9000
    ) as client:
        yield client


def test_a_script_returns_what_it_emits_and_what_it_prints(assistant):
    report = assistant.run(
        'print("{}")\nemit(sum: kitchen.get_sum(input.a, b: 2))\n7', input={"a": 1}
    )
    assert report == {
        "status": "completed",
        "outputs": [{"sum": 3}],
        "value": 7,
        "log": "{}",
    }


def test_an_optional_argument_may_be_null_and_a_script_may_look_like_json(assistant):
    assert assistant.run("[1, 2]", recipe=None, input=None)["value"] == [1, 2]


def test_only_the_store_passes_between_calls(assistant):
    assistant.run('x = 1\nstore_set("seen", [{2}, 3.0])\nstore_set("gone", 1)\n1 / 0')
    report = assistant.run(
        'store_delete("gone")\n'
        'emit(store_get("seen") | map(type), store_exists("gone"))\nemit(x)'
    )
    assert report["outputs"] == [["set", "float"], False]
    assert "`x` is not defined" in report["error"]["message"]


def test_errors_give_their_place(assistant):
    error = assistant.run("x = 1\ny = (2 +\n")["error"]
    assert (error["line"], error["source"]) == (2, "y = (2 +")
    error = assistant.run("x = 1\nx = kitchen.refuse()")["error"]
    assert (error["line"], error["column"]) == (2, 13)
    assert error["source"] == "x = kitchen.refuse()"
    assert "the oven is cold" in error["message"]


@pytest.mark.parametrize(
    "script, words",
    [
        ("while true:\n    x = 1", "10,000,000 iterations"),
        ('xs = [str(i) + "a" * 1000000 for i in range(9000)]', "memory"),
        ('while true:\n    emit("spam")', "--max-output"),
        ('"a" * 100000', "--max-output"),
        ('while true:\n    mem_save("b", uuid(), "a" * 9000000)', "the memory file"),
    ],
)
def test_a_runaway_is_stopped_and_keeps_its_outputs(assistant, script, words):
    report = assistant.run(f"emit(1)\n{script}")
    assert words in report["error"]["message"]
    assert report["outputs"][0] == 1 and len(json.dumps(report)) < 10_000


def test_endless_printing_is_cut_short(assistant):
    report = assistant.run('for i in range(20000):\n    print("spam")\nemit(1)')
    assert report["outputs"] == [1]
    assert report["log"].endswith("cut short here)") and len(report["log"]) < 1000


def test_a_pause_s_reason_keeps_its_shape(assistant):
    assert assistant.run("pause {pay: 5}")["reason"] == {"pay": 5}


def test_imports_are_off(assistant):
    error = assistant.run("===USE: local===\n===MAIN===\nemit(local.secret)")["error"]
    assert "--import-dir" in error["note"]


def test_recipes_are_listed_and_run(assistant):
    listed = assistant.call("run_slop", recipe="list")["recipes"]
    assert [r["name"] for r in listed] == ["batch_collect", "paginate", "poll_until"]
    assert all("store_set" in recipe["description"] for recipe in listed)

    def follow(recipe, **settings):
        script = """
            for key, value in items(input):
                store_set(key, value)
        """
        settings["mcp_name"] = "kitchen"
        return assistant.run(script, recipe=recipe, input=settings)["outputs"][0]

    batch = follow(
        "batch_collect", tool_name="get-sum", inputs=[{"a": 1}, {}, {"a": 3}]
    )
    assert (batch["results"], batch["total"]) == ([1, 3], 2)
    assert [failure["index"] for failure in batch["errors"]] == [1]
    pages = follow("paginate", tool_name="shelf")
    assert pages == {"items": [0, 1, 2], "pages": 3, "next_cursor": None}
    polled = follow("poll_until", tool_name="oven", until="ready", interval=0)
    assert polled == {"done": True, "attempts": 3, "last": {"status": "ready"}}
    assert "batch_collect" in assistant.run("", recipe="batch")["error"]["message"]


def test_services_are_listed_with_their_schemas(assistant):
    assert assistant.call("list_services") == {"servers": ["kitchen"]}
    tools = assistant.call("list_services", server="kitchen")["tools"]
    assert tools["get-sum"]["input_schema"]["required"] == ["a"]
    assert "error" in assistant.call("list_services", server="garage")


def test_checking_gives_findings_and_the_plan(assistant):
    report = assistant.call(
        "check_slop", script='for i in range(3):\n    kitchen.ecko(text: "a")'
    )
    assert report["plan"]["service_calls"] == {"kitchen.ecko": 3}
    (finding,) = report["diagnostics"]
    assert finding["line"] == 2 and "echo" in finding["message"]
    report = assistant.call("check_slop", script="x = (")
    assert (report["ok"], report["plan"]) == (False, None)


def test_a_cancelled_call_frees_its_worker_and_servers_end_with_the_connection(
    tmp_path,
):
    config = write_config(tmp_path, kitchen=own_server("kitchen"))
    with connected(tmp_path, *config, "--workers", 1) as assistant:
        arguments = {"script": 'kitchen.hang("started")'}
        call = assistant.portal.start_task_soon(
            assistant.client.call_tool, "run_slop", arguments
        )
        wait_until(lambda: (tmp_path / "started").exists() or call.done())
        call.cancel()
        (pid,) = assistant.run("emit(kitchen.pid())")["outputs"]
    assert not is_running(pid)


def test_time_is_capped_even_inside_one_operation(tmp_path):
    with connected(tmp_path, "--max-seconds", 1) as assistant:
        error = assistant.run("x = 1\nsleep(1000)")["error"]
        assert (error["line"], error["code"]) == (2, "E540")
        # One search, which takes minutes: the pattern has too many states to tabulate.
        slow = 'regex_test("[0-7].{900}" * 8 + "z", random_hex(30000000))'
        report = assistant.run(f"emit(1)\n{slow}")
        assert "--max-seconds" in report["error"]["message"] and report["outputs"] == [
            1
        ]


def test_a_third_party_server_memory_and_imports(tmp_path):
    config = write_config(tmp_path, time=third_party("mcp-server-time"))
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "zones.slop").write_text('home = "Asia/Tokyo"')
    (tmp_path / "outside.slop").write_text("secret = 1")
    (tmp_path / "lib" / "link.slop").symlink_to(tmp_path / "outside.slop")
    with connected(tmp_path, *config, "--import-dir", "lib") as assistant:
        report = assistant.run(
            "===USE: zones===\n===MAIN===\n"
            'there = time.convert_time("UTC", "12:00", zones.home)\n'
            'store_set("k", 1)\nmem_save("trips", "gap", there.time_difference)'
        )
        assert report == {"status": "completed", "outputs": []}
        for path in ("../outside", "link"):
            error = assistant.run(f'===USE: "{path}"===\n===MAIN===\nemit(1)')["error"]
            assert "only from the folder" in error["note"]
    with connected(tmp_path) as assistant:
        report = assistant.run('emit(mem_load("trips", "gap"), store_keys())')
        assert report["outputs"] == ["+9.0h", []]


@pytest.mark.parametrize(
    "flags, code, words",
    [
        (["--mcp-config", "absent.json"], 1, "absent.json: cannot read it"),
        (["--import-dir", "absent"], 1, "is not a folder"),
        (["--workers", "0"], 2, "at least 1"),
        (["--api-key", "k"], 2, "need --llm"),
    ],
)
def test_bad_flags_fail_at_the_start(tmp_path, flags, code, words):
    command = [sys.executable, "-m", "slopc", "mcp", *flags]
    done = subprocess.run(
        command, cwd=tmp_path, input="", capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (code, "") and words in done.stderr
