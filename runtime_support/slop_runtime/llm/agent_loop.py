"""`models` and `tools` as a program sees them. The compiler trusts these signatures."""

from collections.abc import Awaitable, Callable, Iterable
from functools import cached_property, partial, wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

from slop_runtime.base.context import active_run
from slop_runtime.base.errors import ModelError, SchemaError, ScriptError, ServiceError
from slop_runtime.base.requests import Request
from slop_runtime.core.lookup import unknown
from slop_runtime.core.proxies import make_request
from slop_runtime.llm import arguments
from slop_runtime.llm.conversation import Conversations
from slop_runtime.llm.messages import LLMRequest
from slop_runtime.llm.shapes import Chat, ModelHandle
from slop_runtime.llm.tool_calls import objection_to
from slop_runtime.llm.turns import chat_answer, take_turn
from slop_runtime.schemas import conform
from slop_runtime.spec.services import public_methods
from slop_runtime.spec.versions import FIRST_RULES
from slop_runtime.values.plain import export
from slop_runtime.values.printing import text

if TYPE_CHECKING:
    from slop_runtime.core.run import Run

Method = TypeVar("Method", bound=Callable[..., Awaitable[Any]])


class _OwnService:
    NAME: str

    def __init__(self, run: "Run") -> None:
        self._run = run

    @cached_property
    def _hosts_methods(self) -> list[str]:
        """The methods of a service that the host supplies under this name."""

        def read() -> list[str]:
            services = self._run.options.get("services") or {}
            return sorted(public_methods(services.get(self.NAME, {})))

        return self._run.observe(f"services.{self.NAME}", read)


def _unless_the_host_has_it(method: Method, name: str = "") -> Method:
    own_name = name or method.__name__
    result = method.__annotations__["return"]

    @wraps(method)
    async def choose(self: _OwnService, /, *args: Any, **kwargs: Any) -> Any:
        if own_name not in self._hosts_methods:
            return await method(self, *args, **kwargs)
        name = f"{self.NAME}.{own_name}"
        answer = await make_request(self._run, "service", name, args, kwargs)
        if result is Any:
            return answer
        try:
            return None if result is None else conform(answer, result)
        except ScriptError as misfit:
            raise ServiceError(
                f"the answer to {name} does not fit: {misfit.message}"
            ) from None

    return cast(Method, choose)


class Models(_OwnService):
    NAME = "models"
    METHODS = frozenset({"use", "get", "infer", "chat"})

    def __init__(self, run: "Run") -> None:
        super().__init__(run)
        self._asker = run.llm.asker
        self._conversations = run.tools.conversations

    @cached_property
    def _catalog(self) -> dict[str, Any]:
        from slop_runtime.llm.routing import catalog

        return self._run.observe("models", lambda: catalog(self._run.options))

    def _handle(self, call: str, model: Any) -> ModelHandle:
        from slop_runtime.llm.routing import plain_handle

        name, handles = arguments.model_name(call, model), self._catalog["handles"]
        if name in handles:
            return cast(ModelHandle, dict(handles[name]))
        handle = plain_handle(name)
        if handles and handle["model_id"] == name:
            raise ModelError(unknown("model", name, handles).message)
        return handle

    @_unless_the_host_has_it
    async def use(
        self,
        name: Any,
        options: Any = None,
        *,
        temperature: Any = None,
        max_tokens: Any = None,
        thinking: Any = None,
        cache: Any = None,
    ) -> None:
        """Select the model for the rest of the script. It makes no request."""
        script = active_run().scheduler.current.script
        if script.model:
            raise ScriptError(
                f"`models.use` has already selected `{script.model['model']}`,"
                " and works once in a run; give other calls a `model` of their own"
            )
        named = {
            "temperature": temperature,
            "max_tokens": max_tokens,
            "thinking": thinking,
            "cache": cache,
        }
        given = arguments.settings(
            "models.use", _merged("models.use", options, named), tuple(named)
        )
        script.model = {
            "model": self._handle("models.use", name)["name"],
            **given,
        }

    @_unless_the_host_has_it
    async def get(self, name: Any) -> ModelHandle:
        """What the host's table says of a model. `infer` takes the result as a handle."""
        return self._handle("models.get", name)

    @_unless_the_host_has_it
    async def infer(
        self, prompt: Any, after_handle: Any = None, *, model: Any = None
    ) -> str:
        """Text from a fresh conversation: `infer(prompt)` or `infer(handle, prompt)`."""
        if after_handle is not None:
            model, prompt = prompt, after_handle
        options = {}
        if model is not None:
            options["model"] = self._handle("models.infer", model)["name"]
        elif not self._asker.selected and not self._catalog["has_default"]:
            raise ModelError(
                "no model is selected: call `models.use(name)` first, or run with --model"
            )
        answer: str = await self._asker.ask(
            "models.infer", (text(prompt),), {}, options
        )
        return answer

    @_unless_the_host_has_it
    async def chat(
        self,
        messages: Any,
        options: Any = None,
        *,
        model: Any = None,
        tools: Any = None,
        temperature: Any = None,
        max_tokens: Any = None,
        thinking: Any = None,
        cache: Any = None,
        stream: Any = None,
    ) -> Chat:
        """One stateless round. It gives `reply` or `tool_calls`, and runs no tool."""
        call = "models.chat"
        named = {
            "model": model,
            "tools": tools,
            "temperature": temperature,
            "max_tokens": max_tokens,
            "thinking": thinking,
            "cache": cache,
            "stream": stream,
        }
        given = _merged(call, options, named)
        checked = arguments.settings(call, given, tuple(named))
        if "model" in checked:
            self._handle(call, checked["model"])
        ask = LLMRequest(
            self._conversations.checked(messages),
            tools=await self._run.tools.offer(call, given.get("tools") or []),
            **self._asker.settings(call, checked),
        )
        reply = await take_turn(self._run, call, ask)
        for made in reply.tool_calls:  # A host that answers by hand gets no second try.
            if objection := objection_to(made, []):
                raise SchemaError(f"the model called `{made['name']}`, but {objection}")
        self._conversations.remember(reply.tool_calls)
        return chat_answer(reply)


def _merged(call: str, options: Any, named: dict[str, Any]) -> dict[str, Any]:
    if options is not None and type(options) is not dict:
        raise arguments.wrong(call, "options", "a map", options)
    given = {name: value for name, value in named.items() if value is not None}
    return {**(options or {}), **given}


class Tools(_OwnService):
    NAME = "tools"
    METHODS = frozenset({"call"})

    def __init__(self, run: "Run") -> None:
        super().__init__(run)
        self._attempts: dict[str, int] = {}
        self._listed: dict[str, dict[str, Any] | None] = {}
        self.conversations = Conversations()

    @cached_property
    def _supplied(self) -> dict[str, dict[str, Any]]:
        from slop_runtime.llm.tool_specs import describe_all

        functions = self._run.options.get("tools")
        return self._run.observe("tools", lambda: describe_all(functions))

    @property
    def calls(self) -> dict[str, int]:
        """How often each tool has been called, failures included."""
        offered = filter(self.service_behind, self._listed)
        return dict.fromkeys([*self._supplied, *offered], 0) | self._attempts

    def specs(self, names: Iterable[str]) -> list[dict[str, Any]]:
        """Describe those of the named tools that the host supplies, or has listed."""
        known = self._listed | self._supplied
        found = [
            spec | {"name": name}
            for name in dict.fromkeys(names)
            if (spec := known.get(name))
        ]
        copies: list[dict[str, Any]] = export(found, self._run.max_size)
        return copies

    def is_service(self, name: str) -> bool:
        """Whether a name stands for a service's method, and not for one of `tools=`."""
        run = self._run
        service, dot, _ = name.partition(".")
        if not dot or run.rules == FIRST_RULES or name in self._supplied:
            return False
        return service in run.host.service_names or bool(
            run.declared and name in run.declared.methods
        )

    def for_a_flow(self, names: Iterable[str]) -> list[str]:
        """The names to look up. A flow may give an MCP tool's without its server's."""
        run = self._run
        names = [name for name in names if name not in self._supplied]
        bare = [name for name in names if "." not in name and run.rules != FIRST_RULES]
        if bare and not run.observe("mcp", lambda: run.host.mcp is not None):
            bare = []
        return [name for name in names if name in bare or self.is_service(name)]

    async def look_up(self, names: Iterable[str]) -> None:
        """Ask the host for the schemas of service methods and MCP tools, once each."""
        if new := tuple(name for name in names if name not in self._listed):
            found = await Request("tools.list", new, kind="listing")
            self._listed |= dict.fromkeys(new) | found

    async def offer(self, call: str, names: Any) -> list[dict[str, Any]]:
        """As `specs`, for a program's list: none means all, and a stray name fails."""
        if names is None:
            return self.specs(self._supplied)
        run = self._run
        names = list(dict.fromkeys(map(text, arguments.as_list(call, "tools", names))))
        methods = list(filter(self.is_service, names))
        strays = [n for n in names if n not in self._supplied and n not in methods]
        if run.options.get("dry"):  # It needs no services.
            methods += [name for name in strays if "." in name]
            strays = [name for name in strays if "." not in name]
        if strays and not run.observe("by_hand", lambda: run.host.by_hand):
            services = (f"{service}.*" for service in run.host.service_names)
            raise unknown("tool", strays[0], [*self._supplied, *services])
        await self.look_up(methods)
        from slop_runtime.llm.tool_specs import undescribed

        return self.specs(names) + list(map(undescribed, strays))

    def service_behind(self, name: str) -> str | None:
        """The service call that a tool which was looked up makes."""
        spec = self._listed.get(name)
        return spec["name"] if spec else None

    async def send(self, request: Request) -> Any:
        answer, declared = await request, self._run.declared
        return declared.checked(request, answer) if declared else answer

    async def perform(
        self, alias: str, args: dict[str, Any], by_model: bool, is_named: bool = False
    ) -> Any:
        self._attempts[alias] = self._attempts.get(alias, 0) + 1
        named = alias if is_named and self.is_service(alias) else None
        if method := self.service_behind(alias) or named:
            request = make_request(self._run, "service", method, (), args)
        else:
            request = make_request(self._run, "tool", "tools.call", (alias, args), {})
        request.by_model = by_model
        return await self.send(request)

    @_unless_the_host_has_it
    async def call(self, alias: Any, args: Any = None) -> Any:
        """Call one of the host's `tools`, or a service method that a model was offered."""
        return await self._call(alias, args, False)

    @partial(_unless_the_host_has_it, name="call")
    async def call_named(self, alias: Any, args: Any = None) -> Any:
        """`call`, where the source spells the name out, so it may be any service's."""
        return await self._call(alias, args, True)

    async def _call(self, alias: Any, args: Any, is_named: bool) -> Any:
        if type(alias) is not str:
            raise arguments.wrong("tools.call", "alias", "a string", alias)
        if args is not None and type(args) is not dict:
            raise arguments.wrong("tools.call", "args", "a map", args)
        if not (is_named or self._listed.get(alias)) and self.is_service(alias):
            raise ServiceError(
                f"there is no tool `{alias}`: a computed name reaches a service"
                " only after a model's `tools` list has held it"
            )
        args = args or {}
        passed_on = self._run.rules != FIRST_RULES and self.conversations.has_call(
            alias, args
        )
        return await self.perform(alias, args, passed_on, is_named)
