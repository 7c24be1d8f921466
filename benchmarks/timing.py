"""Timing that is fair on a busy machine."""

import os
import subprocess
import time


def race(*jobs, rounds=7):
    """The best time of each job, run in turn so that noise falls on all alike."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for number, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[number] = min(best[number], time.perf_counter() - start)
    return best


def process(*command, cwd=None):
    """A job that starts a process. Python may cache bytecode, as after `pip install`."""
    env = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    return lambda: subprocess.run(
        command, cwd=cwd, env=env, check=True, capture_output=True
    )
