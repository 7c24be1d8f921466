"""What the handler needs of a backend, and the backend for a plain function."""

import math
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any

from slop_runtime.base import errors
from slop_runtime.base.errors import LimitExceeded, ModelError, RateLimitError
from slop_runtime.base.requests import Request, Unanswered
from slop_runtime.core.run import Run
from slop_runtime.llm.messages import LLMReply, LLMRequest


class Transient(Exception):
    """A failure that may pass. `error` is what the program gets if it does not."""

    def __init__(self, error: ModelError, retry_after: float | None = None) -> None:
        self.error = error
        self.retry_after = retry_after


class Billed(Exception):
    """A failure in a response that took tokens all the same."""

    def __init__(self, failure: Exception, usage: LLMReply) -> None:
        self.failure = failure
        self.usage = usage


class Backend(ABC):
    """Settings only: whatever a backend opens belongs to the run."""

    model: str | None = None
    """The model that the host configured, for calls that name none."""
    fallback_model: str | None = None
    native_tools = False
    free = False
    provider: str | None = None

    def __init__(self, model: str | None = None) -> None:
        self.model = model

    def model_id(self, name: str | None) -> str | None:
        """The provider's id for a name, which may be an alias."""
        return name

    def has_list_price(self, model: str) -> bool:
        """False for a model that the host runs itself."""
        return True

    def prepare(self) -> None:
        """Fail if no call can work, before one is counted."""
        return None

    @abstractmethod
    async def reply(
        self, ask: LLMRequest, request: Request, run: Run, strict: bool
    ) -> LLMReply:
        """One exchange, with no retries. `strict` says that the schema is binding."""


class FunctionBackend(Backend):
    def __init__(
        self, function: Callable[[LLMRequest], Any], model: str | None
    ) -> None:
        super().__init__(model)
        self._function = function

    async def reply(
        self, ask: LLMRequest, request: Request, run: Run, strict: bool
    ) -> LLMReply:
        try:
            reply = await run.host.invoke(request, self._function, ask)
            if type(reply) is not str and isinstance(reply, AsyncGenerator | Generator):
                from slop_runtime.llm.backends.generators import drain

                reply = await drain(reply, bool(ask.stream), request, run)
        except RateLimitError as error:
            data = error.data if isinstance(error.data, dict) else {}
            raise Transient(error, data.get("retry_after")) from None
        except (ModelError, LimitExceeded, Unanswered):
            raise
        except Exception as failure:
            raise _as_model_error(failure) from failure
        if isinstance(reply, str):
            return LLMReply(str(reply))
        return checked_reply(reply)


def _as_model_error(failure: Exception) -> ModelError:
    """An SDK's own `RateLimitError`, say, becomes the runtime's class of that name."""
    name = type(failure).__name__
    kind = getattr(errors, name, ModelError)
    if not (isinstance(kind, type) and issubclass(kind, ModelError)):
        kind = ModelError
    return kind(f"the model failed: {str(failure) or name}")


def checked_reply(reply: Any) -> LLMReply:
    if not isinstance(reply, LLMReply) or not isinstance(reply.text, str):
        raise ModelError("the model function must return text or an LLMReply with text")
    counts = [value for name, value in vars(reply).items() if name.endswith("_tokens")]
    for count in counts:
        if type(count) is not int or count < 0:
            raise ModelError(
                "an LLMReply's token counts must be whole numbers, 0 or more"
            )
    cost = 0 if reply.cost is None else reply.cost
    if not isinstance(cost, int | float) or not 0 <= cost < math.inf:
        raise ModelError("an LLMReply's cost must be a number, 0 or more")
    return reply
