"""The one table of verbs, and the bounds that the cost planner builds on."""

from typing import Any, Literal, NamedTuple

from slop_runtime.llm.verbs import shapes
from slop_runtime.spec.model_calls import ATTEMPTS, GUARD_RETRIES, MAX_TOKENS, REPAIRS

DEFAULT_MAX_TOKENS = MAX_TOKENS
"""Output tokens in one request, where the call, its model's entry and `models.use` name no cap."""
DEFAULT_ITERATIONS = 8
"""`complete`'s rounds, when it is given no `max_iterations`."""
TOOL_CALLS_PER_ROUND = 8
MAX_FIND_ITEMS = 100
OPTIONS = ("model", "system", "temperature", "max_tokens", "guards")
"""The named arguments that `llm.call` and every verb take."""


class Verb(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    """In order; `?` marks an optional one."""
    result: Any
    help: str
    example: str
    """One SLOP expression; a test runs it."""
    repairable: bool = False
    """Its reply may have a schema, and so may be sent back for repair."""
    calls: Literal["one", "per_source", "rounds"] = "one"
    """At most one, one for each of `sources`, or as `complete_bounds` says."""


_ROWS = (
    Verb(
        "ask",
        ("artifact", "question"),
        str,
        "Answers a question about the artifact.",
        'llm.ask("x = 1", "What is x?")',
    ),
    Verb(
        "instruct",
        ("directive", "context?"),
        str,
        "Carries out an open-ended instruction.",
        'llm.instruct("Write a date parser")',
    ),
    Verb(
        "refine",
        ("artifact", "feedback"),
        str,
        "Improves the artifact, given feedback as text or a list.",
        'llm.refine("a draft", ["too vague"])',
    ),
    Verb(
        "constrain",
        ("text", "rules"),
        str,
        "Rewrites the text to obey the rules. With no rules it makes no call.",
        'llm.constrain("a draft", ["no jargon"])',
    ),
    Verb(
        "verify",
        ("artifact", "predicate?"),
        shapes.Verdict,
        "Says whether the predicate holds: by default, factual accuracy.",
        'llm.verify("f = x -> x.name", "handles none")',
        repairable=True,
    ),
    Verb(
        "critique",
        ("artifact",),
        shapes.Critique,
        "Gives the strongest case against the artifact, and its strength from 0 to 1.",
        'llm.critique("Retry forever")',
        repairable=True,
    ),
    Verb(
        "classify",
        ("text", "categories", "criteria?"),
        shapes.Classification,
        "Picks one of the categories: a list, or a map from name to description.",
        'llm.classify("It crashes", ["bug", "question"])',
        repairable=True,
    ),
    Verb(
        "choose",
        ("options", "context?", "criteria?"),
        shapes.Choice,
        "Picks the best of the options, which may be any values.",
        'llm.choose(["SQLite", "Postgres"], criteria: "simplest")',
        repairable=True,
    ),
    Verb(
        "find",
        ("items", "criteria"),
        shapes.Found,
        f"Gives the sorted indices of the matches among up to {MAX_FIND_ITEMS} items.",
        'llm.find(["oak", "trout"], "is a fish")',
        repairable=True,
    ),
    Verb(
        "decompose",
        ("task",),
        list[str],
        "Breaks a task into ordered subtasks.",
        'llm.decompose("Ship the release")',
        repairable=True,
    ),
    Verb(
        "extract",
        ("content", "schema", "instructions?"),
        Any,
        "Pulls a value that fits the schema out of the content.",
        'llm.extract("Ada, 36", {name: string, age: int})',
        repairable=True,
    ),
    Verb(
        "synthesize",
        ("artifacts", "schema?", "goal?"),
        Any,
        "Combines artifacts: into a value for `schema`, or into text for `goal`.",
        'llm.synthesize(["a", "b"], goal: "one summary")',
        repairable=True,
    ),
    Verb(
        "ground",
        ("artifact", "sources"),
        list[shapes.Evidence],
        "Weighs the artifact against each source, with one call for each.",
        'llm.ground("Tea is old", ["a history of tea"])',
        repairable=True,
        calls="per_source",
    ),
    Verb(
        "complete",
        ("task", "tools?", "max_iterations?", "confirm?", "classifier?", "finish?"),
        shapes.Completion,
        "Works on a task in a bounded loop, with the host's tools if there are any.",
        'llm.complete("Find the failing test", max_iterations: 5)',
        calls="rounds",
    ),
)
VERBS = {row.name: row for row in _ROWS}


def worst_requests(
    *, schema: bool = False, guards: bool = False, custom_guards: bool = False
) -> int:
    """The most requests that one call sends, with the default number of repairs.

    `custom_guards` says that a guard may be a function of the program's own.
    """
    exchanges = 1 + REPAIRS * schema + GUARD_RETRIES * (guards or custom_guards)
    return ATTEMPTS * exchanges * (1 + GUARD_RETRIES * custom_guards)


class CompleteBounds(NamedTuple):
    calls: int
    """Model calls, before retries and repairs."""
    requests: int
    tool_calls: int


def complete_bounds(
    max_iterations: int = DEFAULT_ITERATIONS, classifier: bool = True
) -> CompleteBounds:
    """Confirmations, nudges and guards use up rounds, so they add nothing."""
    rounds = max(max_iterations, 0)
    requests = worst_requests() + worst_requests(schema=True) * classifier
    return CompleteBounds(
        rounds * (1 + classifier), rounds * requests, rounds * TOOL_CALLS_PER_ROUND
    )
