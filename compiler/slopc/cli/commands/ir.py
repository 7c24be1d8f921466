"""`slopc ir`."""

import argparse
from collections.abc import Iterable

from slopc import ir
from slopc.cli.views import add_view_arguments, show_view
from slopc.facts.analysis import Analysis
from slopc.ir.printer import print_module

add_arguments = add_view_arguments
_LOOPS = (ir.For, ir.While, ir.Comprehension)


def main(args: argparse.Namespace) -> int:
    return show_view(args, "ir", lambda a: print_module(a.module, _guard_labels(a)))


def _guard_labels(analysis: Analysis) -> dict[ir.Node, list[str]]:
    guards = analysis.guards
    nodes = ir.walk(*(entry.function for entry in analysis.module.entries))
    loops = {node for node in nodes if isinstance(node, _LOOPS)}
    in_one_go = {loop for loop, guard in guards.hot.items() if guard != "compress"}
    guarded: dict[str, Iterable[ir.Node]] = {
        "charged each round": loops - in_one_go,
        "charged in one go": in_one_go,
        "charged by element": guards.keyed,
        "rounds overlap": guards.concurrent,
        "size checked": {*guards.sized, *guards.checked_integers},
        "depth checked": guards.passes_depth | guards.tracks_depth,
    }
    labels: dict[ir.Node, list[str]] = {}
    for label, group in guarded.items():
        for node in group:
            labels.setdefault(node, []).append(label)
    return labels
