"""The verbs: each is one method, whose signature, docstring and row serve programs,
Python's `Verbs`, the compiler and the docs.
"""

import inspect
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar, Unpack, overload

from slop_runtime.base.errors import ScriptError
from slop_runtime.llm.arguments import (
    F,
    Options,
    as_list,
    data,
    spells_out_options,
    wrong,
)
from slop_runtime.llm.asking import Asker
from slop_runtime.llm.verbs import shapes
from slop_runtime.schemas.checker import checker_for, json_checker
from slop_runtime.values.printing import text as printed

T = TypeVar("T")
Calls = Literal["one", "per_source", "rounds"]

DEFAULT_ITERATIONS = 8
TOOL_CALLS_PER_ROUND = 8
MAX_FIND_ITEMS = 100


class Verb(NamedTuple):
    name: str
    signature: inspect.Signature
    """Without `self` and the options that every verb takes."""
    help: str
    example: str
    """One SLOP expression; a test runs it."""
    repairable: bool
    """Its reply may have a schema, and so may be sent back for repair."""
    calls: Calls
    """At most one, one for each of `sources`, or as `complete_bounds` says."""


VERBS: dict[str, Verb] = {}


def verb(
    example: str, repairable: bool = False, calls: Calls = "one"
) -> Callable[[F], F]:
    def register(method: F) -> F:
        name, whole = method.__name__, inspect.signature(method)
        own = whole.replace(parameters=list(whole.parameters.values())[1:-1])
        VERBS[name] = Verb(name, own, method.__doc__ or "", example, repairable, calls)
        return spells_out_options(method)

    return register


class VerbCalls:
    """A method with `self: Any` has the same type on Python's `Verbs`."""

    def __init__(self, asker: Asker) -> None:
        self.asker = asker

    async def _verb(
        self,
        verb: str,
        args: list[Any],
        kwargs: dict[str, Any],
        options: Options,
        shape: Any = None,
    ) -> Any:
        result = None if shape is None else checker_for(shape)
        copies = data([args, kwargs])
        if verb in ("extract", "synthesize") and result is not None:
            copies[1]["schema"] = result.json_schema()
        return await self.asker.ask(
            f"llm.{verb}", tuple(copies[0]), copies[1], options, result
        )

    @verb('llm.ask("x = 1", "What is x?")')
    async def ask(
        self: Any, artifact: Any, question: Any, **options: Unpack[Options]
    ) -> str:
        """Answers a question about the artifact."""
        answer: str = await self._verb("ask", [artifact, question], {}, options)
        return answer

    @verb('llm.instruct("Write a date parser")')
    async def instruct(
        self: Any, directive: Any, context: Any = None, **options: Unpack[Options]
    ) -> str:
        """Carries out an open-ended instruction."""
        kwargs = {"context": context}
        answer: str = await self._verb("instruct", [directive], kwargs, options)
        return answer

    @verb('llm.refine("a draft", ["too vague"])')
    async def refine(
        self: Any, artifact: Any, feedback: Any, **options: Unpack[Options]
    ) -> str:
        """Improves the artifact, given feedback as text or a list."""
        answer: str = await self._verb("refine", [artifact, feedback], {}, options)
        return answer

    @verb('llm.constrain("a draft", ["no jargon"])')
    async def constrain(
        self: Any, text: Any, rules: Any, **options: Unpack[Options]
    ) -> str:
        """Rewrites the text to obey the rules. With no rules it makes no call."""
        if not rules:
            return printed(text)
        answer: str = await self._verb("constrain", [text, rules], {}, options)
        return answer

    @verb('llm.verify("f = x -> x.name", "handles none")', repairable=True)
    async def verify(
        self, artifact: Any, predicate: Any = None, **options: Unpack[Options]
    ) -> shapes.Verdict:
        """Says whether the predicate holds: by default, factual accuracy."""
        args = [artifact] if predicate is None else [artifact, predicate]
        verdict: shapes.Verdict = await self._verb(
            "verify", args, {}, options, shapes.Verdict
        )
        return verdict

    @verb('llm.critique("Retry forever")', repairable=True)
    async def critique(
        self, artifact: Any, **options: Unpack[Options]
    ) -> shapes.Critique:
        """Gives the strongest case against the artifact, and its strength from 0 to 1."""
        case: shapes.Critique = await self._verb(
            "critique", [artifact], {}, options, shapes.Critique
        )
        return case

    @verb('llm.classify("It crashes", ["bug", "question"])', repairable=True)
    async def classify(
        self,
        text: Any,
        categories: Any,
        criteria: Any = None,
        **options: Unpack[Options],
    ) -> shapes.Classification:
        """Picks one of the categories: a list, or a map from name to description."""
        if type(categories) is not dict:
            listed = as_list("llm.classify", "categories", categories)
            categories = list(dict.fromkeys(map(printed, listed)))
        if not categories:
            raise ScriptError("`llm.classify` needs at least one category")
        shape = {
            **shapes.Classification.__annotations__,
            "category": {"$enum": list(categories)},
        }
        found: shapes.Classification = await self._verb(
            "classify", [text, categories], {"criteria": criteria}, options, shape
        )
        return found

    @verb('llm.choose(["SQLite", "Postgres"], criteria: "simplest")', repairable=True)
    async def choose(
        self,
        options: Any,
        context: Any = None,
        criteria: Any = None,
        **settings: Unpack[Options],
    ) -> shapes.Choice:
        """Picks the best of the options, which may be any values."""
        options = as_list("llm.choose", "options", options)
        if not options:
            raise ScriptError("`llm.choose` needs at least one option")
        kwargs = {"context": context, "criteria": criteria}
        shape = json_checker(shapes.choice_among(options))
        choice: shapes.Choice = await self._verb(
            "choose", [options], kwargs, settings, shape
        )
        return choice

    @verb('llm.find(["oak", "trout"], "is a fish")', repairable=True)
    async def find(
        self, items: Any, criteria: Any, **options: Unpack[Options]
    ) -> shapes.Found:
        """Gives the sorted indices of the matches among up to 100 items."""
        items = as_list("llm.find", "items", items)
        if len(items) > MAX_FIND_ITEMS:
            raise ScriptError(
                f"`llm.find` takes at most {MAX_FIND_ITEMS} items, but got {len(items)};"
                " split them with `chunk`"
            )
        if not items:
            return {"indices": [], "reason": "There are no items."}
        found = await self._verb("find", [items, criteria], {}, options, shapes.Found)
        return shapes.found_among(found, len(items))

    @verb('llm.decompose("Ship the release")', repairable=True)
    async def decompose(self, task: Any, **options: Unpack[Options]) -> list[str]:
        """Breaks a task into ordered subtasks."""
        steps: list[str] = await self._verb("decompose", [task], {}, options, list[str])
        return steps

    @overload
    async def extract(
        self: Any,
        content: Any,
        schema: type[T],
        instructions: Any = None,
        **options: Unpack[Options],
    ) -> T: ...

    @overload
    async def extract(
        self: Any,
        content: Any,
        schema: Any,
        instructions: Any = None,
        **options: Unpack[Options],
    ) -> Any: ...

    @verb('llm.extract("Ada, 36", {name: string, age: int})', repairable=True)
    async def extract(
        self: Any,
        content: Any,
        schema: Any,
        instructions: Any = None,
        **options: Unpack[Options],
    ) -> Any:
        """Pulls a value that fits the schema out of the content."""
        if schema is None:
            raise wrong("llm.extract", "schema", "a schema", schema)
        kwargs = {"instructions": instructions}
        return await self._verb("extract", [content], kwargs, options, schema)

    @overload
    async def synthesize(
        self: Any,
        artifacts: Any,
        schema: None = None,
        goal: Any = None,
        **options: Unpack[Options],
    ) -> str: ...

    @overload
    async def synthesize(
        self: Any,
        artifacts: Any,
        schema: type[T],
        goal: Any = None,
        **options: Unpack[Options],
    ) -> T: ...

    @overload
    async def synthesize(
        self: Any,
        artifacts: Any,
        schema: Any,
        goal: Any = None,
        **options: Unpack[Options],
    ) -> Any: ...

    @verb('llm.synthesize(["a", "b"], goal: "one summary")', repairable=True)
    async def synthesize(
        self: Any,
        artifacts: Any,
        schema: Any = None,
        goal: Any = None,
        **options: Unpack[Options],
    ) -> Any:
        """Combines artifacts: into a value for `schema`, or into text for `goal`."""
        if (schema is None) == (goal is None):
            raise ScriptError(
                "`llm.synthesize` needs either `schema` or `goal`, not both"
            )
        artifacts = as_list("llm.synthesize", "artifacts", artifacts)
        return await self._verb(
            "synthesize", [artifacts], {"goal": goal}, options, schema
        )

    @verb(
        'llm.ground("Tea is old", ["a history of tea"])',
        repairable=True,
        calls="per_source",
    )
    async def ground(
        self, artifact: Any, sources: Any, **options: Unpack[Options]
    ) -> list[shapes.Evidence]:
        """Weighs the artifact against each source, with one call for each."""
        artifact = data(artifact)
        return [
            await self._verb("ground", [artifact, source], {}, options, shapes.Evidence)
            for source in as_list("llm.ground", "sources", sources)
        ]

    @verb('llm.complete("Find the failing test", max_iterations: 5)', calls="rounds")
    async def complete(
        self,
        task: Any,
        tools: Any = None,
        max_iterations: Any = DEFAULT_ITERATIONS,
        confirm: Any = True,
        classifier: Any = True,
        finish: Any = None,
        **options: Unpack[Options],
    ) -> shapes.Completion:
        """Works on a task in a bounded loop, with the host's tools if there are any."""
        from slop_runtime.llm.verbs.complete import TaskLoop

        loop = TaskLoop(
            self.asker, task, tools, bool(confirm), bool(classifier), finish, options
        )
        return await loop.run(max_iterations)
