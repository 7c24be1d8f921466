"""Runs a script or a flow inside another's run, whose limits, journal and pauses it shares."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.base.result import AgentRun, Result
from slop_runtime.core.rollback import roll_back
from slop_runtime.core.run import Run, Stop
from slop_runtime.core.scheduler import Script
from slop_runtime.schemas import output_checker
from slop_runtime.values.plain import export
from slop_runtime.values.sizes import measure

Main = Callable[[Run, Any], Awaitable[Any]]


async def run_agent(
    rt: Run, agent: Main, input: Any, *, takes: Any = None, emits: Any = None
) -> AgentRun:
    """`takes` and `emits` are its `===INPUT===` and `===OUTPUT===`.

    What it emits is collected, and its `stop` ends it alone. Its errors are the caller's.
    """
    given = _checked_input(rt, agent, {} if input is None else input, takes)
    result: Result = Result()
    branch = rt.scheduler.current
    outer, first_request = (branch.emit, branch.script), branch.count + 1
    branch.emit, branch.script = result.outputs.append, Script(result, branch.script)
    branch.script.check = None if emits is None else output_checker(emits)
    try:
        rt.keep_value(result, await agent(rt, given))
    except Stop as stop:
        if stop.rollback:
            await roll_back(rt, lambda call: branch.made(call, since=first_request))
    finally:
        branch.emit, branch.script = outer
    measure(result.outputs, rt.max_size)
    return {"status": result.status, "outputs": result.outputs, "value": result.value}


def _checked_input(rt: Run, agent: Main, input: Any, takes: Any) -> Any:
    """A copy, so that neither side sees the other change it."""
    try:
        given = export(input, rt.max_size)
        if takes is None:
            return given
        from slop_runtime.schemas.checker import checker_for

        return checker_for(takes).intake.conform(given, rt.max_size)
    except ScriptError as problem:
        message = f"the input of `{agent.__name__}` does not fit: {problem.message}"
        raise ScriptError(message) from None
