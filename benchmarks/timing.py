"""Timing that is fair on a busy machine."""

import gc
import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import slopc


def race(*jobs, rounds=7, clock=time.perf_counter):
    """The best time of each job, run in turn so that noise falls on all alike."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for number, job in enumerate(jobs):
            start = clock()
            job()
            best[number] = min(best[number], clock() - start)
    return best


def processor_time():
    """Of this process, and of those that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def race_for_processor(*jobs, rounds=7):
    """What is already in the process is frozen, so that no job pays to collect it."""
    gc.collect()
    gc.freeze()
    return race(*jobs, rounds=rounds, clock=processor_time)


def same(*jobs):
    first, *others = [job() for job in jobs]
    if any(other != first for other in others):
        raise SystemExit(f"the jobs give different results: {[first, *others]}")


def loaded(source, suffix=".slop"):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"agent{suffix}")
        path.write_text(source)
        return slopc.load(path)


def process(*command, cwd=None):
    """A job that starts a process. Python may cache bytecode, as after `pip install`."""
    env = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    return lambda: subprocess.run(
        command, cwd=cwd, env=env, check=True, capture_output=True
    )
