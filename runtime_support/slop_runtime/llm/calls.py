"""`llm` as a program sees it. The compiler reads these signatures, and trusts them."""

from typing import TYPE_CHECKING, Any, TypeVar, Unpack, overload

from slop_runtime.base.errors import ScriptError
from slop_runtime.llm.agent_loop import Models, Tools
from slop_runtime.llm.arguments import Options, as_list, data, spells_out_options, wrong
from slop_runtime.llm.asking import Asker
from slop_runtime.llm.messages import LLMReply, LLMRequest
from slop_runtime.llm.turns import take_turn
from slop_runtime.llm.verbs import shapes
from slop_runtime.llm.verbs.table import DEFAULT_ITERATIONS, MAX_FIND_ITEMS, VERBS
from slop_runtime.schemas.checker import checker_for, json_checker
from slop_runtime.values.printing import text as printed

if TYPE_CHECKING:
    from slop_runtime.core.run import Run

__all__ = ["ModelCalls", "Models", "Tools"]

T = TypeVar("T")


class ModelCalls:
    METHODS = frozenset({"call", *VERBS})

    def __init__(self, run: "Run") -> None:
        self.asker = Asker(run)

    async def turn(self, request: LLMRequest, once: bool = False) -> LLMReply:
        """One turn of a flow's agent. With `once`, any retry is left to the caller."""
        tries = {"attempts": 1} if once else {}
        return await take_turn(self.asker.run, "llm.stake", request, **tries)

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

    @overload
    async def call(
        self, prompt: Any, schema: None = None, **options: Unpack[Options]
    ) -> str: ...

    @overload
    async def call(
        self, prompt: Any, schema: type[T], **options: Unpack[Options]
    ) -> T: ...

    @overload
    async def call(
        self, prompt: Any, schema: Any, **options: Unpack[Options]
    ) -> Any: ...

    @spells_out_options
    async def call(
        self, prompt: Any, schema: Any = None, **options: Unpack[Options]
    ) -> Any:
        """The model's text or, given a schema, a value that fits it."""
        result = None if schema is None else checker_for(schema)
        kwargs = {"prompt": printed(prompt), "schema": result and result.json_schema()}
        return await self.asker.ask("llm.call", (), kwargs, options, result)

    @spells_out_options
    async def ask(
        self, artifact: Any, question: Any, **options: Unpack[Options]
    ) -> str:
        answer: str = await self._verb("ask", [artifact, question], {}, options)
        return answer

    @spells_out_options
    async def instruct(
        self, directive: Any, context: Any = None, **options: Unpack[Options]
    ) -> str:
        kwargs = {"context": context}
        answer: str = await self._verb("instruct", [directive], kwargs, options)
        return answer

    @spells_out_options
    async def refine(
        self, artifact: Any, feedback: Any, **options: Unpack[Options]
    ) -> str:
        answer: str = await self._verb("refine", [artifact, feedback], {}, options)
        return answer

    @spells_out_options
    async def constrain(self, text: Any, rules: Any, **options: Unpack[Options]) -> str:
        if not rules:
            return printed(text)
        answer: str = await self._verb("constrain", [text, rules], {}, options)
        return answer

    @spells_out_options
    async def verify(
        self, artifact: Any, predicate: Any = None, **options: Unpack[Options]
    ) -> shapes.Verdict:
        args = [artifact] if predicate is None else [artifact, predicate]
        verdict: shapes.Verdict = await self._verb(
            "verify", args, {}, options, shapes.Verdict
        )
        return verdict

    @spells_out_options
    async def critique(
        self, artifact: Any, **options: Unpack[Options]
    ) -> shapes.Critique:
        case: shapes.Critique = await self._verb(
            "critique", [artifact], {}, options, shapes.Critique
        )
        return case

    @spells_out_options
    async def classify(
        self,
        text: Any,
        categories: Any,
        criteria: Any = None,
        **options: Unpack[Options],
    ) -> shapes.Classification:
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

    @spells_out_options
    async def choose(
        self,
        options: Any,
        context: Any = None,
        criteria: Any = None,
        **settings: Unpack[Options],
    ) -> shapes.Choice:
        options = as_list("llm.choose", "options", options)
        if not options:
            raise ScriptError("`llm.choose` needs at least one option")
        kwargs = {"context": context, "criteria": criteria}
        shape = json_checker(shapes.choice_among(options))
        choice: shapes.Choice = await self._verb(
            "choose", [options], kwargs, settings, shape
        )
        return choice

    @spells_out_options
    async def find(
        self, items: Any, criteria: Any, **options: Unpack[Options]
    ) -> shapes.Found:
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

    @spells_out_options
    async def decompose(self, task: Any, **options: Unpack[Options]) -> list[str]:
        steps: list[str] = await self._verb("decompose", [task], {}, options, list[str])
        return steps

    @overload
    async def extract(
        self,
        content: Any,
        schema: type[T],
        instructions: Any = None,
        **options: Unpack[Options],
    ) -> T: ...

    @overload
    async def extract(
        self,
        content: Any,
        schema: Any,
        instructions: Any = None,
        **options: Unpack[Options],
    ) -> Any: ...

    @spells_out_options
    async def extract(
        self,
        content: Any,
        schema: Any,
        instructions: Any = None,
        **options: Unpack[Options],
    ) -> Any:
        if schema is None:
            raise wrong("llm.extract", "schema", "a schema", schema)
        kwargs = {"instructions": instructions}
        return await self._verb("extract", [content], kwargs, options, schema)

    @overload
    async def synthesize(
        self,
        artifacts: Any,
        schema: None = None,
        goal: Any = None,
        **options: Unpack[Options],
    ) -> str: ...

    @overload
    async def synthesize(
        self,
        artifacts: Any,
        schema: type[T],
        goal: Any = None,
        **options: Unpack[Options],
    ) -> T: ...

    @overload
    async def synthesize(
        self, artifacts: Any, schema: Any, goal: Any = None, **options: Unpack[Options]
    ) -> Any: ...

    @spells_out_options
    async def synthesize(
        self,
        artifacts: Any,
        schema: Any = None,
        goal: Any = None,
        **options: Unpack[Options],
    ) -> Any:
        if (schema is None) == (goal is None):
            raise ScriptError(
                "`llm.synthesize` needs either `schema` or `goal`, not both"
            )
        artifacts = as_list("llm.synthesize", "artifacts", artifacts)
        return await self._verb(
            "synthesize", [artifacts], {"goal": goal}, options, schema
        )

    @spells_out_options
    async def ground(
        self, artifact: Any, sources: Any, **options: Unpack[Options]
    ) -> list[shapes.Evidence]:
        artifact = data(artifact)
        return [
            await self._verb("ground", [artifact, source], {}, options, shapes.Evidence)
            for source in as_list("llm.ground", "sources", sources)
        ]

    @spells_out_options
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
        from slop_runtime.llm.verbs.complete import TaskLoop

        loop = TaskLoop(
            self.asker, task, tools, bool(confirm), bool(classifier), finish, options
        )
        return await loop.run(max_iterations)
