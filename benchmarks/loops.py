"""Compiled loops beside the same logic in plain Python, with the default limits on."""

import runpy
from pathlib import Path
from statistics import geometric_mean

from timing import process, race

import slopc

WORKLOADS = Path(__file__).parent / "workloads"
GOALS = {"tags": 1.5, "recursion": 1.5}


def over_plain_python(path):
    compiled = slopc.load(path)
    plain = runpy.run_path(str(path.with_suffix(".py")))["main"]
    if compiled.run().outputs != [plain()]:
        raise SystemExit(f"{path.name} gives another result than plain Python")
    ours, theirs = race(compiled.run, plain, rounds=25)
    return ours / theirs


def under_reference(path, reference):
    theirs, ours = race(process(*reference, str(path)), slopc.load(path).run, rounds=3)
    return theirs / ours


def rows(reference=()):
    """`reference` is the command that runs a .slop file on the upstream interpreter."""
    for group in ("usual", "hard"):
        ratios = []
        for path in sorted((WORKLOADS / group).glob("*.slop")):
            ratios.append(over_plain_python(path))
            goal = GOALS.get(path.stem)
            yield f"{group} loops / plain Python, {path.stem}", ratios[-1], "<=", goal
        # The hard set is made of the guards' worst cases.
        mean, worst = (1.25, 1.6) if group == "usual" else (None, None)
        yield f"{group} loops / plain Python, geometric mean", geometric_mean(
            ratios
        ), "<=", mean
        yield f"{group} loops / plain Python, worst", max(ratios), "<=", worst
    if reference:
        paths = sorted((WORKLOADS / "usual").glob("*.slop"))
        mean = geometric_mean(under_reference(path, reference) for path in paths)
        yield "Go interpreter / usual loops, geometric mean", mean, ">=", 10
