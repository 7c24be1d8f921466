"""`llm` as a program sees it. The compiler reads these signatures, and trusts them."""

from typing import TYPE_CHECKING, Any, TypeVar, Unpack, overload

from slop_runtime.llm.arguments import Options, spells_out_options
from slop_runtime.llm.asking import Asker
from slop_runtime.schemas.checker import checker_for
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
