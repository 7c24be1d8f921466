import json
from pathlib import Path

import pytest

SERVICES = """\
class Web:
    def get(self, n):
        print("fetching", n)
        return n * 2

services = {"web": Web()}
"""


@pytest.fixture
def echo_input(write):
    write("a.slop", "emit(input)\n")


def test_text_prints_as_it_is_and_the_rest_as_json(slopc, write):
    write(
        "a.slop", 'print("note")\nemit("é")\nemit({a: [1, 2.5, none]})\nemit({3, 1})\n'
    )
    assert slopc("run", "a.slop") == (0, 'é\n{"a": [1, 2.5, null]}\n[1, 3]\n', "note\n")


def test_the_last_value_prints_when_nothing_was_emitted(slopc, write):
    write("a.slop", "x = 20\nx + 1\n")
    assert slopc("run", "a.slop").out == "21\n"


def test_json_has_the_whole_result(slopc, write):
    write("a.slop", "for n in range(2):\n    emit(web.get(n))\n")
    write("host.py", SERVICES)
    done = slopc("run", "a.slop", "--services", "host.py", "--json")
    assert (done.json["status"], done.json["outputs"]) == ("completed", [0, 2])
    assert done.json["usage"]["service_calls"] == 2
    assert done.err == "fetching 0\nfetching 1\n"


def test_a_compiled_module_runs_too(slopc, write):
    write("a.slop", "emit(1)\n")
    slopc("a.slop", "-o", "a.py")
    assert slopc("run", "a.py") == (0, "1\n", "")


def test_other_python_files_are_not_run(slopc, write):
    write("a.py", "open('ran', 'w')\n")
    done = slopc("run", "a.py")
    assert (
        done.code == 1 and "did not generate" in done.err and not Path("ran").exists()
    )


def test_a_module_for_another_runtime_names_the_fix(slopc, write):
    write("a.slop", "emit(1)\n")
    write("a.py", slopc("a.slop").out.replace("contract=2", "contract=99"))
    done = slopc("run", "a.py")
    assert done.code == 1 and "compile the module again" in done.err


def test_a_failed_run_shows_what_it_emitted(slopc, write):
    write("a.slop", 'emit("first")\nzero = 0\nemit(1 / zero)\n')
    done = slopc("run", "a.slop")
    assert (done.code, done.out) == (1, "first\n")
    assert done.err.startswith("a.slop:3:") and "emit(1 / zero)" in done.err
    report = slopc("run", "a.slop", "--json").json
    assert (report["outputs"], report["error"]["line"]) == (["first"], 3)
    assert "Traceback" in slopc("run", "a.slop", "--debug").err


def test_awkward_values_still_make_json(slopc, write):
    write("a.slop", "emit(input)\nemit({2, 1})\nemit(10 ** 5000)\n")
    words = ("run", "a.slop", "--input", r'"\ud800"')
    report = json.loads(slopc(*words, "--json").out, parse_int=len)
    assert report["outputs"] == ["\ud800", [1, 1], 5001]
    assert slopc(*words).out == "\\ud800\n[1, 2]\n1" + "0" * 5000 + "\n"


def test_the_deepest_output_still_makes_json(slopc, write):
    write("a.slop", "x = 1\nwhile true:\n    x = [x]\n    emit(x)\n")
    assert len(slopc("run", "a.slop", "--json").json["outputs"]) > 200


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_input_from_a_file_or_standard_input(slopc, write, echo_input, encoding):
    saved = '{\r\n "who": "Zoë"\r\n}\r\n'.encode(encoding)
    write("in.json", saved)
    assert slopc("run", "a.slop", "--input", "@in.json").out == '{"who": "Zoë"}\n'
    assert slopc("run", "a.slop", "--input=-", stdin=saved).out == '{"who": "Zoë"}\n'


@pytest.mark.parametrize(
    "given, said",
    [
        (
            "{“a”: 1}",
            "--input:1:2: error[E510]: the input is not valid JSON: “ is a curly",
        ),
        ("{'a': 1}", "double quotes"),
        ('{\n"a": 1,\n}', "no comma before }"),
        ('{"a": ', "ends too soon"),
        ("-", "<stdin>:1:1: error[E510]: the input is not valid JSON: it is empty"),
        ("```json\n1\n```", "Markdown fence"),
        ("1 2", "more after the first value"),
        ("in.json", "write @in.json"),
        ("@gone.json", "gone.json: error[E510]: cannot read this file"),
        ("@in.json", "UTF-8"),
        ("[NaN]", "not a finite number"),
        ("1e999", "not a finite number"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("9" * 400_000, "bits", id="long"),
    ],
)
def test_bad_input_names_the_cause(slopc, write, echo_input, given, said):
    write("in.json", '"é"'.encode("latin-1"))
    done = slopc("run", "a.slop", "--input", given)
    assert done.code == 1 and said in done.err and len(done.err) < 1000
    assert (
        slopc("run", "a.slop", "--input", given, "--json").json["error"]["code"]
        == "E510"
    )


def test_params_and_globals_are_json_or_else_text(slopc, write):
    write("a.slop", "emit(input, who, size)\n")
    done = slopc(
        *("run", "a.slop", "--json", "--input", '{"a": 0, "b": 0}'),
        *("--param", "b=2", "--param", "c=x=y", "--param", 'd="3"', "--param", "e=NaN"),
        *("--global", "who=Ann Lee", "--global", "size=[1]"),
    )
    given = {"a": 0, "b": 2, "c": "x=y", "d": "3", "e": "NaN"}
    assert done.json["outputs"] == [given, "Ann Lee", [1]]


def test_limits_can_be_set_and_lifted(slopc, write):
    write(
        "a.slop",
        "def down(n):\n    return 0 if n == 0 else down(n - 1)\nemit(down(250))\n",
    )
    assert "--max-depth" in slopc("run", "a.slop").err
    assert slopc("run", "a.slop", "--max-depth", "none").out == "0\n"
    assert "5 iterations" in slopc("run", "a.slop", "--max-iterations=5").err


@pytest.mark.parametrize(
    "content, said",
    [
        ("services = {\n", "host.py:1:12: error[E510]: this is not valid Python"),
        (
            "x = 1\nimport not_installed\n",
            "host.py:2: error[E510]: loading this file failed",
        ),
        ("raise SystemExit(0)\n", "loading this file failed"),
        ("services = [1]\n", "must define `services`"),
        ("services = {}\nrun_options = {'colour': 1}\n", "`colour`"),
        ("services = {}\nrun_options = {'middleware': 1}\n", "list of functions"),
        (b"\xff\xfe\0\0", "host.py"),
        (None, "no such file"),
    ],
)
def test_a_broken_services_file(slopc, write, echo_input, content, said):
    if content is not None:
        write("host.py", content)
    done = slopc("run", "a.slop", "--services", "host.py")
    assert done.code == 1 and said in done.err


def test_a_service_that_exits_fails_the_run(slopc, write):
    write("a.slop", "emit(1)\napp.quit(0)\n")
    write("host.py", "import sys\nservices = {'app': {'quit': sys.exit}}\n")
    done = slopc("run", "a.slop", "--services", "host.py", "--json")
    assert done.code == 1 and "sys.exit(0)" in done.json["error"]["message"]
    assert (done.json["status"], done.json["outputs"]) == ("failed", [1])
    assert done.json["error"]["line"] == 2


def test_a_failed_line_gets_the_checkers_guess_at_a_misspelling(slopc, write):
    write("a.slop", 'v = llm.classify("a", ["b"])\nemit(v.confidnce >= 0.7)\n')
    done = slopc("run", "a.slop", "--llm", "echo")
    assert done.code == 1 and "did you mean `confidence`?" in done.err


def test_a_services_file_can_import_its_neighbours_and_give_more(slopc, write):
    write("host/neighbouring_web.py", SERVICES)
    write(
        "host/email.py",
        "from neighbouring_web import services\n"
        "undo = {'web.get': lambda answer, n: print('undone', answer)}\n"
        "run_options = {'globals': {'half': lambda n: n // 2}}\n",
    )
    write("a.slop", "emit(web.get(half(8)))\nstop with rollback\n")
    assert (
        slopc("run", "a.slop", "--services", "host/email.py").out
        == "fetching 4\n8\nundone 8\n"
    )


def test_a_flow_shows_progress_and_ends_with_a_summary(slopc, write):
    write(
        "f.slang",
        'flow "f" (topic: "string") {\n  agent A {\n    stake go(topic) -> @out\n'
        '    commit "fine"\n  }\n  deliver: save(name: "x")\n}\n',
    )
    write(
        "out.py", "def save(output, args):\n    open(args['name'], 'w').write(output)\n"
    )
    words = (
        "run",
        "f.slang",
        "--adapter",
        "echo",
        "--param",
        "topic=tides",
        "--deliverers",
        "out.py",
    )
    done = slopc(*words)
    output = Path("x").read_text() + "\n"
    assert done.code == 0 and "tides" in output
    assert "[round 1] A running: go\n" in done.err
    assert done.out == output + (
        "converged\n  1 round, 1 model call, 0 tokens, 1 service call\n  A  committed: fine\n"
    )
    assert slopc(*words, "--quiet") == (0, output, "")
    assert slopc(*words, "--json").json["agents"]["A"]["status"] == "committed"


def test_other_statuses_exit_3_with_their_reason(slopc, write):
    write(
        "f.slang",
        'flow "f" {\n  agent A {\n    escalate @Human reason: "too dear"\n  }\n}\n',
    )
    done = slopc("run", "f.slang", "-q")
    assert (done.code, done.err) == (3, "escalated: too dear\n")
    done = slopc("run", "f.slang")
    assert "escalated: too dear" in done.out and "escalated: too dear" in done.err


def test_one_of_several_flows_is_chosen_by_name(slopc, write):
    write(
        "f.slang",
        "".join(f'flow "{n}" {{ agent A {{ commit "{n}" }} }}\n' for n in "ab"),
    )
    assert "--flow" in slopc("run", "f.slang").err
    assert slopc("run", "f.slang", "--flow", "b", "-q").out == "b\n"


def test_tools_come_from_a_file(slopc, write):
    write("a.slop", 'emit(tools.call("add", {a: 1, b: 2}))\ntools.call("join", {})\n')
    write(
        "kit.py",
        "from os.path import join\ndef add(a, b):\n    return {'sum': a + b}\n",
    )
    done = slopc("run", "a.slop", "--tools", "kit.py")
    assert done.out == '{"sum": 3}\n' and "no tool `join`" in done.err


def test_a_dry_run_lists_calls_and_makes_none(slopc, write):
    write("a.slop", "web.get(7)\n")
    write("host.py", SERVICES)
    done = slopc("run", "a.slop", "--services", "host.py", "--dry")
    assert done.code == 0 and "web.get(7)" in done.out
    assert slopc("run", "a.slop", "--dry", "--json").json["calls"] == [
        "line 1: web.get(7)"
    ]
    assert "fetching" not in done.out + done.err


def test_a_trace_has_a_line_for_each_request(slopc, write):
    write("a.slop", 'llm.call(prompt: "a")\nllm.call(prompt: "b")\n')
    assert slopc("run", "a.slop", "--llm", "echo", "--trace", "t.jsonl").code == 0
    assert [
        json.loads(line)["line"] for line in Path("t.jsonl").read_text().splitlines()
    ] == [1, 2]
    refused = slopc("run", "a.slop", "--llm", "echo", "--trace", "gone/t.jsonl")
    assert refused.code == 1 and "gone/t.jsonl" in refused.err


def test_strict_stops_a_typo_before_any_call(slopc, write):
    write("a.slop", "emit(web.get(1))\nemit(web.gte(2))\n")
    write("host.py", SERVICES)
    done = slopc("run", "a.slop", "--services", "host.py", "--strict")
    assert (done.code, done.out) == (1, "") and done.err.startswith("a.slop:2:")
