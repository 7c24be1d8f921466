"""The memory that each of 10,000 concurrent `arun`s takes while it waits on a model."""

import asyncio
import gc
import resource
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

RUNS = 10_000
SOURCE = """
notes = []
for step in range(3):
    verdict = llm.call("Step {step} of {input.task}: {notes}", schema: {note: string})
    notes.append(verdict.note)
emit(notes)
"""


def peak_kilobytes():
    """Of the whole process. On Linux `ru_maxrss` would include the parent's peak."""
    gc.collect()
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


async def kilobytes_each(agent):
    waiting, go_on, all_waiting = 0, asyncio.Event(), asyncio.Event()

    async def model(request):
        nonlocal waiting
        waiting += 1
        if waiting == RUNS:
            all_waiting.set()
        await go_on.wait()
        return '{"note": "ok"}'

    await agent.arun({"task": "warm up"}, llm="echo")
    before = peak_kilobytes()
    runs = asyncio.gather(*(agent.arun({"task": n}, llm=model) for n in range(RUNS)))
    await all_waiting.wait()
    during = peak_kilobytes()
    go_on.set()
    assert all(result.outputs == [["ok"] * 3] for result in await runs)
    return (during - before) / RUNS


def rows():
    import slopc

    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "waiter.py").write_text(slopc.compile_source(SOURCE))
        # In a fresh process, where no memory that was freed earlier hides the growth.
        each = float(subprocess.check_output([sys.executable, __file__, scratch]))
    yield f"KB for each of {RUNS:,} runs waiting on a model", each, "<=", 30


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.path.insert(0, sys.argv[1])
        print(asyncio.run(kilobytes_each(import_module("waiter"))))
    else:
        for name, value, sign, goal in rows():
            print(f"{name}: {value:.1f} (goal {sign} {goal})")
