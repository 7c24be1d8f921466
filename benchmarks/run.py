"""Measures every figure in docs/performance.md, and exits 1 if one is missing or misses its goal."""

import argparse
import operator
import shlex
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context

from peers import MissingPeer

BENCHMARKS = """records history fan_out new_scripts editing first_call
loops readability dispatch compiling flows waiting_runs crashes temporal_workers""".split()
RELATIONS = {"<=": operator.le, ">=": operator.ge}


def measure(name, reference):
    """The rows, and the package for want of which the others are left out."""
    found = []
    try:
        rows = import_module(name).rows
        for row in rows(reference) if name == "loops" else rows():
            found.append(row)
    except MissingPeer as missing:
        return found, str(missing)
    return found, None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(BENCHMARKS)}")
    parser.add_argument(
        "--reference",
        type=shlex.split,
        default=[],
        metavar="COMMAND",
        help="runs a .slop file, whose path is appended, on the upstream Go interpreter",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark called {unknown.pop()}")
    missed = 0
    for name in arguments.names or BENCHMARKS:
        # A process each, so that none pays for what another has imported.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            rows, missing = pool.submit(measure, name, arguments.reference).result()
        for label, value, relation, goal in rows:
            met = goal is None or RELATIONS[relation](value, goal)
            verdict = (
                ""
                if goal is None
                else f" (goal {relation} {goal}{'' if met else ', MISSED'})"
            )
            print(f"{label}: {value:.3g}{verdict}", flush=True)
            missed += not met
        if missing:
            print(
                f"{name}: NOT MEASURED in full: {missing} is missing (the bench extra)"
            )
            missed += 1
    return 1 if missed else 0


if __name__ == "__main__":
    raise SystemExit(main())
