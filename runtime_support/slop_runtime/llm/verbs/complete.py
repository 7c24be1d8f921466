"""The loop behind `complete`. It runs on the program's side, one request at a time."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from slop_runtime.base.errors import (
    ModelError,
    SchemaError,
    ScriptError,
    ServiceError,
    TokenLimitError,
)
from slop_runtime.llm import arguments, guards
from slop_runtime.llm.asking import Asker, content_of, split_guards
from slop_runtime.llm.messages import (
    LLMReply,
    LLMRequest,
    as_text,
    assistant,
    joined,
    user,
)
from slop_runtime.llm.questions import opening
from slop_runtime.llm.tool_calls import objection_to, tool_message
from slop_runtime.llm.turns import take_turn
from slop_runtime.llm.verbs import steering
from slop_runtime.llm.verbs.rows import TOOL_CALLS_PER_ROUND
from slop_runtime.llm.verbs.shapes import Classification, Completion
from slop_runtime.schemas.checker import checker_for
from slop_runtime.spec.model_calls import GUARD_RETRIES
from slop_runtime.spec.versions import FIRST_RULES
from slop_runtime.values.printing import text

CALL = "llm.complete"
MAX_PROMPT_NUDGES = 3
"""Rounds running in which a lost tool call is answered without asking the classifier."""
TOKENS_PER_TOOL = 50
"""A prompt with fewer input tokens than this for each tool cannot have held them."""

Reason = Literal["completed", "failed", "limit_reached"]


class TaskLoop:
    def __init__(
        self,
        asker: Asker,
        task: Any,
        tools: Any,
        confirm: bool,
        classifier: bool,
        finish: Any,
        options: Mapping[str, Any],
    ) -> None:
        self._asker, self._run = asker, asker.run
        self._confirm, self._classifier = confirm, classifier
        self._finish = None if finish is None else text(finish)
        self._settings = asker.settings(CALL, options)
        if self._settings.get("stream"):
            raise ScriptError(
                f"`{CALL}` cannot stream: any of its rounds may be the last"
            )
        self._named_guards, self._own_guards = split_guards(CALL, options.get("guards"))
        self._tool_names = tools
        self._checks = self._run.rules != FIRST_RULES
        self._task = as_text(arguments.data(task))
        self._history = opening(self._task, content_of(CALL, options))
        self._round = 0
        self._output = ""
        self._terminal_data: dict[str, Any] | None = None
        self._claimed = False
        """Whether the last round said "done", and this one is to confirm it."""
        self._next_nudge = 1
        self._prompt_nudges = 0
        self._guard_retries = 0

    async def run(self, max_iterations: Any) -> Completion:
        self._tools = await self._run.tools.offer(CALL, self._tool_names)
        # Not our own finishing tool, whose arguments `steering` reads in many forms.
        self._checked_tools = list(self._tools) if self._checks else []
        if self._finish and all(tool["name"] != self._finish for tool in self._tools):
            self._tools.append(steering.finishing_tool(self._finish))
        rounds = arguments.whole_number(CALL, "max_iterations", max_iterations)
        self._broken_named_guards(None)  # A misspelt guard fails before the first call.
        reason: Reason | None = None
        while reason is None and self._round < rounds:
            self._round += 1
            reason = await self._play_round()
        return {
            "completed": reason == "completed",
            "output": self._output,
            "reason": reason or "limit_reached",
            "iterations": self._round,
            "history": self._history,
            "terminal_data": self._terminal_data if reason else None,
        }

    async def _play_round(self) -> Reason | None:
        system = joined(steering.SYSTEM, self._settings.get("system"))
        ask = LLMRequest(self._history, tools=self._tools, **self._settings)
        reply = await take_turn(self._run, CALL, replace(ask, system=system))
        self._warn_if_tools_ignored(reply)
        said = reply.text or ("" if reply.tool_calls else "(nothing)")
        self._history.append(assistant(said, reply.tool_calls, reply.reasoning))
        confirming, self._claimed = self._claimed, False
        if reply.tool_calls:
            self._prompt_nudges = 0
            return await self._answer_calls(reply, confirming)
        if self._nudged_at_once(reply.text):
            return None
        if confirming and self._finish is None:
            if steering.says_more_remains(reply.text):
                self._say(steering.CONTRADICTED)
                return None
            return "completed"
        self._output = reply.text
        return await self._answer_text(reply.text)

    def _say(self, words: str) -> None:
        self._history.append(user(words))

    def _warn_if_tools_ignored(self, reply: LLMReply) -> None:
        if self._tools and not reply.tool_calls:
            least = min(
                TOKENS_PER_TOOL * len(self._tools), len(as_text(self._tools)) // 4
            )
            if 0 < reply.input_tokens < least:
                self._run.warn(
                    "the server seems to ignore tools: it counted too few input tokens"
                    " for their definitions to have reached the model"
                )

    # A reply with tool calls

    async def _answer_calls(self, reply: LLMReply, confirming: bool) -> Reason | None:
        reason = None
        # Other work in the same round means that the model has not seen its results.
        alone = len(reply.tool_calls) == 1
        finishing = next(
            (c for c in reply.tool_calls if c["name"] == self._finish), None
        )
        for number, call in enumerate(reply.tool_calls):
            if objection := objection_to(call, self._checked_tools):
                said = f"Error: {objection}"
            elif call is finishing:
                reason, said = await self._finishing_call(
                    call, reply, confirming and alone
                )
            elif number >= TOOL_CALLS_PER_ROUND or call["name"] == self._finish:
                said = steering.NOT_RUN
            else:
                said = await self._tool_result(call)
            self._history.append(tool_message(call, said))
        return reason

    async def _tool_result(self, call: dict[str, Any]) -> str:
        try:
            result = await self._run.tools.perform(
                call["name"], call["arguments"], self._checks
            )
        except (ServiceError, ModelError) as failure:
            return f"Error: {failure.message}"
        return as_text(arguments.data(result))

    async def _finishing_call(
        self, call: dict[str, Any], reply: LLMReply, confirming: bool
    ) -> tuple[Reason | None, str]:
        """How the loop ends, if it does, and the tool's result."""
        self._terminal_data = given = arguments.data(call["arguments"])
        self._output = steering.output_of(given, reply.text)
        failed = steering.has_failed(given)
        if not failed and (complaint := await self._guard_complaint()):
            return None, complaint
        if self._confirm and not confirming:
            self._claimed = True
            return None, f"If that is final, call `{self._finish}` again to confirm it."
        words = reply.text.partition("TOOL_CALL:")[0]
        if confirming and not failed and steering.says_more_remains(words):
            return None, steering.CONTRADICTED
        return ("failed" if failed else "completed"), "Accepted."

    # A reply of text alone

    def _nudged_at_once(self, reply: str) -> bool:
        names = [tool["name"] for tool in self._tools]
        empty = not reply.strip()
        if not empty and not steering.writes_a_call(reply, names):
            self._prompt_nudges = 0
            return False
        if not empty and self._prompt_nudges >= MAX_PROMPT_NUDGES:
            return False
        self._prompt_nudges += 1
        self._say(steering.EMPTY if empty else steering.WRITTEN_CALL)
        return True

    async def _answer_text(self, reply: str) -> Reason | None:
        state = await self._state_of(reply) if self._classifier else "completed"
        if state != "completed" or self._finish is not None:
            self._nudge(state)
        elif complaint := await self._guard_complaint():
            self._say(complaint)
        elif self._confirm:
            self._claimed = True
            self._say(steering.CONFIRM)
        else:
            return "completed"
        return None

    async def _state_of(self, reply: str) -> str:
        criteria = (
            f"The text is an agent's latest message about this task: {self._task}"
        )
        shape = {
            **Classification.__annotations__,
            "category": {"$enum": list(steering.STATES)},
        }
        names = ("model", "max_tokens", "thinking")
        shared = {name: self._settings.get(name) for name in names}
        try:
            found = await self._asker.ask(
                "llm.classify",
                (reply, dict(steering.STATES)),
                {"criteria": criteria},
                shared,
                checker_for(shape),
            )
        except (SchemaError, TokenLimitError):
            return "wants_continue"
        return str(found["category"])

    def _nudge(self, state: str) -> None:
        if self._round < self._next_nudge:
            self._say(steering.GO_ON)
            return
        self._next_nudge = self._round + steering.NUDGE_EVERY
        finishing = f"If you are done, call `{self._finish}` with the result."
        self._say(steering.NUDGES.get(state, finishing))

    # Guards on the output

    async def _guard_complaint(self) -> str | None:
        if self._run.options.get("dry"):
            return None
        broken = self._broken_named_guards(self._output)
        broken += await self._asker.broken_guards(self._own_guards, self._output)
        if not broken:
            return None
        if self._guard_retries >= GUARD_RETRIES:
            raise guards.gave_up(broken, self._output)
        self._guard_retries += 1
        return guards.instruction(broken, self._guard_retries - 1)

    def _broken_named_guards(self, output: str | None) -> list[guards.Guard]:
        if not self._named_guards:
            return []

        def read() -> list[list[str]]:
            hosts = self._run.options.get("guards")
            found = [guards.named_guard(spec, hosts) for spec in self._named_guards]
            return [
                [guard.name, guard.retry]
                for guard in found
                if output is not None and not guard.passes_now(output)
            ]

        # The host's guards are not there in a replay.
        verdicts = self._run.observe("guards", read)
        return [guards.Guard(bool, retry, name) for name, retry in verdicts]
