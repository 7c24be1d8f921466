"""`llm` as a program sees it. The compiler reads these signatures, and trusts them."""

from typing import TYPE_CHECKING, Any, TypeVar, Unpack, overload

from slop_runtime.base.errors import ScriptError
from slop_runtime.llm.arguments import Options, spells_out_options
from slop_runtime.llm.asking import Asker
from slop_runtime.schemas.checker import checker_for
from slop_runtime.values.kinds import UNSET
from slop_runtime.values.printing import text as printed

if TYPE_CHECKING:
    from slop_runtime.core.run import Run
    from slop_runtime.llm.verbs.rows import VerbCalls as _WithVerbs
else:

    class _WithVerbs:
        """The verbs load when a program first uses one."""

        def __getattr__(self, name: str) -> Any:
            from slop_runtime.llm.verbs.rows import VerbCalls

            return getattr(VerbCalls, name).__get__(VerbCalls(self.asker))


T = TypeVar("T")


class ModelCalls(_WithVerbs):
    def __init__(self, run: "Run") -> None:
        self.asker = Asker(run)

    @property
    def METHODS(self) -> frozenset[str]:
        from slop_runtime.llm.verbs.rows import VERBS

        return frozenset({"call", *VERBS})

    @overload
    async def call(
        self, prompt: Any = None, schema: None = None, **options: Unpack[Options]
    ) -> str: ...

    @overload
    async def call(
        self, prompt: Any, schema: type[T], **options: Unpack[Options]
    ) -> T: ...

    @overload
    async def call(self, *, schema: type[T], **options: Unpack[Options]) -> T: ...

    @overload
    async def call(
        self, prompt: Any = None, schema: Any = None, **options: Unpack[Options]
    ) -> Any: ...

    @spells_out_options
    async def call(
        self, prompt: Any = UNSET, schema: Any = None, **options: Unpack[Options]
    ) -> Any:
        """The model's text or, given a schema, a value that fits it."""
        result = None if schema is None else checker_for(schema)
        asked = _prompt(prompt, options.get("messages"))
        kwargs = {"prompt": asked, "schema": result and result.json_schema()}
        return await self.asker.ask("llm.call", (), kwargs, options, result)


def _prompt(prompt: Any, messages: Any) -> Any:
    """Text, a list of parts, or None if the last of the `messages` is the question."""
    if prompt is UNSET or (prompt is None and messages):
        match messages:
            case [*_, {"role": "user"}]:
                return None
        raise ScriptError(
            "`llm.call` needs a `prompt`, or `messages` that end with a user's"
        )
    if type(prompt) in (list, dict):
        from slop_runtime.llm.conversation import prompt_parts

        return prompt_parts(prompt) or printed(prompt)
    return printed(prompt)
