"""Kills journaled runs with SIGKILL at seeded random points, and resumes them."""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from importlib import import_module
from itertools import count
from pathlib import Path

from slop_runtime import current_request

SCRIPT = """
ticket = uuid()
total = 0
for step in range(5):
    total += work.step(step, ticket)
    emit(llm.call("Sum up {total}"))
for item in range(9) with parallel(3):
    emit(work.step(work.step(item, ticket) + total, ticket))
emit(work.step(total, ticket))
"""
FLOW = """
flow "relay" {
  agent Writer { stake draft("a") -> @Editor  stake draft("b") -> @Editor  commit }
  agent Scout { stake look("c") -> @Editor  stake look("d") -> @out  commit }
  agent Editor {
    await drafts <- @Writer (count: 2)
    await notes <- @Scout
    stake edit(drafts, notes) -> @out
    stake polish(notes) -> @out
    commit
  }
  converge when: all_committed
}
"""
PROGRAMS = {"script": ("script.slop", SCRIPT, 29), "flow": ("flow.slang", FLOW, 6)}
"""The file name, source and number of calls of each."""
MOST_IN_FLIGHT = 3


def host(folder, name, seed, fatal_call):
    """One process: start or resume the run, and die soon after the fatal call begins."""
    sys.path.insert(0, str(folder.parent))
    agent, chance, calls = import_module(name), random.Random(seed), count(1)
    ledger = os.open(folder / "ledger", os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    def call(asked, answer):
        line = json.dumps(
            [current_request().id, current_request().idempotency_key, asked]
        )
        os.write(ledger, f"{line}\n".encode())
        if next(calls) == fatal_call:
            dying = (os.getpid(), signal.SIGKILL)
            threading.Timer(chance.uniform(0, 0.006), os.kill, dying).start()
        time.sleep(chance.uniform(0, 0.003))
        return answer

    options = {
        "services": {"work": {"step": lambda n, ticket: call([n, ticket], 3 * n + 1)}},
        "llm": lambda request: call(request.prompt, request.prompt[::-1]),
    }
    journal = folder / "run.journal"
    if journal.exists():
        result = agent.resume(journal, **options)
    else:
        result = agent.run(journal=journal, **options)
    if fatal_call:  # The end of a run is a point to die at too.
        os.kill(os.getpid(), signal.SIGKILL)
    print(json.dumps([result.status, result.outputs]))


def session(folder, name, seed, fatal_call=0):
    """What one process printed, and the calls that it made."""
    (folder / "ledger").write_text("")
    command = [sys.executable, __file__, folder, name, str(seed), str(fatal_call)]
    ended = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=120)
    assert ended.returncode == (-signal.SIGKILL if fatal_call else 0), ended
    return ended.stdout, (folder / "ledger").read_text().splitlines()


def answered(journal):
    from slop_runtime.layers.journal.history import read_history

    # A copy, so that the resume itself meets the files as the kill left them.
    with tempfile.TemporaryDirectory() as scratch:
        for file in journal.parent.glob(f"{journal.name}*"):
            Path(scratch, file.name).write_bytes(file.read_bytes())
        history = read_history(Path(scratch, journal.name))
    return {answer["id"] for answer in history.of_kind("answer")}


def faults(folder, name, seed, unbroken):
    """Kill one run once or twice. Counts its wrong results, and its wrong repeats."""
    chance, calls = random.Random(seed), PROGRAMS[name][2]
    fatal_calls = [chance.randint(1, calls) for _ in range(chance.randint(1, 2))]
    folder.mkdir()
    finished, made, repeats = set(), [], 0
    for fatal_call in [*fatal_calls, 0]:
        printed, lines = session(folder, name, seed, fatal_call)
        repeats += sum(json.loads(line)[0] in finished for line in lines)
        repeats += max(len(set(made) & set(lines)) - MOST_IN_FLIGHT, 0)
        made += lines
        finished = answered(folder / "run.journal")
    # A call that was in flight comes again with the same key and the same arguments.
    return Counter(
        wrong=printed != unbroken or len(set(made)) != calls, repeats=repeats
    )


def rows(runs=100):
    import slopc

    total = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        root, unbroken = Path(scratch), {}
        for name, (filename, source, _) in PROGRAMS.items():
            (root / f"{name}.py").write_text(slopc.compile_source(source, filename))
            (root / f"whole_{name}").mkdir()
            unbroken[name], _ = session(root / f"whole_{name}", name, 0)
        for seed in range(runs):
            name = "flow" if seed % 3 == 0 else "script"
            total += faults(root / str(seed), name, seed, unbroken[name])
    yield f"wrong results in {runs} killed and resumed runs", total["wrong"], "<=", 0
    yield "finished calls that were repeated", total["repeats"], "<=", 0


if __name__ == "__main__":
    if sys.argv[1:]:
        host(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
    else:
        for name, value, sign, goal in rows():
            print(f"{name}: {value} (goal {sign} {goal})")
