"""Loads what most jobs need, once, so that no fork of this process has to."""

from importlib import import_module

from slop_runtime.spec.builtins import BUILTINS
from slopc import pipeline
from slopc.analysis.check import check

_SAMPLES = {
    "script.slop": """
def label(row):
    return "{row.name}: {len(row.tags) + 1}"
seen = {}
for row in db.rows(limit: 5) | filter(r -> r.score > 1 and r.name != ""):
    if row.name not in seen:
        seen[row.name] = llm.call(prompt: label(row), schema: {ok: bool})
emit(sorted(keys(seen)))
""",
    "flow.slang": 'flow "f" { agent A { stake go(topic: "t") -> @out commit } }',
}
_PARTS = ("drivers.background", "layers.trace", "llm.handler", "llm.turn_handler")


def rehearse() -> None:
    """Nothing is run: a run may leave idle threads, which a fork would not have."""
    BUILTINS.get("none such")
    for part in _PARTS:
        import_module(f"slop_runtime.{part}")
    for name, source in _SAMPLES.items():
        analysis = pipeline.analyse(source, name)
        check(analysis)
        pipeline.import_program(analysis, "rehearsal")
