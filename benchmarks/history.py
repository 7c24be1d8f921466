"""An agent that keeps its history in the prompt, beside the same by hand and in LangGraph."""

import json
import operator
import sqlite3
import tempfile
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Annotated, Literal, TypedDict

from peers import peer
from pydantic import BaseModel, Field
from timing import loaded, race_for_processor, same

ROUNDS = 10
AGENT = f"""
history = []
for turn in range({ROUNDS}):
    choice = llm.call(prompt: "Goal: {{input.goal}}\\nSo far: {{history}}", schema: {{kind: enum(look, finish), terms: string, most: int(min: 1, max: 100)}})
    if choice.kind == "finish":
        stop
    history.append(library.find(choice.terms, most: choice.most))
emit(len(history))
"""


class Choice(BaseModel):
    kind: Literal["look", "finish"]
    terms: str
    most: int = Field(ge=1, le=100)


class State(TypedDict):
    choice: dict
    history: Annotated[list, operator.add]


def model(prompt):
    return '{"kind": "look", "terms": "comets", "most": 50}'


def find(terms, most):
    return [
        {
            "number": n,
            "title": f"Volume {n} on {terms}",
            "link": f"https://example.com/books/{n}",
            "match": n / most,
            "shelves": ["sky", "ice"],
        }
        for n in range(most)
    ]


def choose(history):
    return Choice.model_validate_json(model(f"Goal: g\nSo far: {json.dumps(history)}"))


def by_hand():
    history = []
    for _ in range(ROUNDS):
        choice = choose(history)
        history.append(find(choice.terms, choice.most))
    return len(history)


def as_a_graph(database):
    graphs = peer("langgraph.graph", "langgraph")
    savers = peer("langgraph.checkpoint.sqlite", "langgraph-checkpoint-sqlite")
    graph = graphs.StateGraph(State)
    graph.add_node("choose", lambda s: {"choice": dict(choose(s["history"]))})
    graph.add_node(
        "look", lambda s: {"history": [find(s["choice"]["terms"], s["choice"]["most"])]}
    )
    graph.set_entry_point("choose")
    graph.add_edge("choose", "look")
    graph.add_conditional_edges(
        "look", lambda s: graphs.END if len(s["history"]) == ROUNDS else "choose"
    )
    app, threads = graph.compile(savers.SqliteSaver(database)), count()

    def run():
        config = {"configurable": {"thread_id": str(next(threads))}}
        return len(app.invoke({"history": []}, config, durability="sync")["history"])

    return run


def rows():
    agent, services = loaded(AGENT), {"library": {"find": find}}

    def compiled(**options):
        return agent.run(
            {"goal": "g"}, llm=model, services=services, **options
        ).outputs[0]

    same(compiled, by_hand)
    ours, plain = race_for_processor(compiled, by_hand, rounds=20)
    yield "a 10-round agent / by hand with json and Pydantic", ours / plain, "<=", 2.5
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(sqlite3.connect(Path(folder, "graph"), check_same_thread=False)) as db,
    ):
        journals = (Path(folder, f"journal{n}") for n in count())
        jobs = lambda: compiled(journal=next(journals)), as_a_graph(db)
        same(*jobs)
        ours, theirs = race_for_processor(*jobs, rounds=10)
    yield "the same with a journal / LangGraph's SQLite checkpointer", ours / theirs, "<=", 0.8
