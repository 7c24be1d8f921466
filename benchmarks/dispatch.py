"""The cost of an agent's steps and of its start, beside LangGraph."""

import sys
import tempfile
from pathlib import Path
from typing import TypedDict

from peers import peer
from timing import process, race

import slopc

AGENT = """
found = []
for turn in range(10):
    move = desk.choose(turn)
    if move.finished:
        break
    found.append(desk.look_up(move.term))
emit(len(found))
"""
RUNS_IN_A_ROW = 20


def choose(turn):
    return {"finished": turn == 9, "term": "tides"}


def look_up(term):
    return [term]


class State(TypedDict):
    turn: int
    move: dict
    found: list


def as_a_graph():
    graphs = peer("langgraph.graph", "langgraph")
    graph = graphs.StateGraph(State)
    graph.add_node(
        "choose", lambda s: {"move": choose(s["turn"]), "turn": s["turn"] + 1}
    )
    graph.add_node(
        "look_up", lambda s: {"found": [*s["found"], look_up(s["move"]["term"])]}
    )
    graph.set_entry_point("choose")
    graph.add_conditional_edges(
        "choose", lambda s: graphs.END if s["move"]["finished"] else "look_up"
    )
    graph.add_edge("look_up", "choose")
    app = graph.compile()
    return lambda: [len(app.invoke({"turn": 0, "move": {}, "found": []})["found"])]


def repeatedly(job):
    return lambda: [job() for _ in range(RUNS_IN_A_ROW)]


def rows():
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "agent.slop")
        source.write_text(AGENT)
        source.with_suffix(".py").write_text(slopc.compile_file(source))
        agent, graph = slopc.load(source), as_a_graph()

        def compiled():
            return agent.run(
                services={"desk": {"choose": choose, "look_up": look_up}}
            ).outputs

        if compiled() != graph():
            raise SystemExit("the agent and the graph give different results")
        ours, theirs = race(repeatedly(compiled), repeatedly(graph))
        yield "LangGraph / compiled, a 19-call agent run", theirs / ours, ">=", 50
        ours, theirs = race(
            process(sys.executable, "-c", "import agent", cwd=folder),
            process(sys.executable, "-c", "import langgraph.graph"),
        )
        yield "LangGraph / compiled, process start and import", theirs / ours, ">=", 12
