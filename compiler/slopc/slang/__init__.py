"""The front end for SLANG."""

from importlib.resources import files
from typing import Any

from slopc import ir
from slopc.agents import Agents
from slopc.slang import checks, tree
from slopc.slang.findings import findings_in
from slopc.slang.imports import Linked, Linker, imported_by
from slopc.slang.lower_flows import lower_file
from slopc.slang.parser import parse
from slopc.slang.repair import finished, repair
from slopc.slang.symbols import Symbols
from slopc.slang.syntax_errors import FLOW_ITEMS, OPERATIONS, SETTINGS
from slopc.slang.wiring import wiring_of
from slopc.source.context import Context
from slopc.source.diagnostics import CompileError, fail

KEYWORDS = (
    *OPERATIONS,
    *SETTINGS,
    *FLOW_ITEMS,
    "flow",
    "until",
    "else",
    "if",
    "output",
)
__all__ = [
    "KEYWORDS",
    "finished",
    "lower",
    "outline",
    "parse_tree",
    "repair",
    "starter_files",
    "zero_setup_prompt",
]


def lower(text: str, filename: str, context: Context, agents: Agents) -> ir.Module:
    file = _parse_flows(text, filename)
    linker = Linker(context)
    wanted = file.flows[:1] if agents.is_inside else file.flows
    flows: list[Linked] = [linker.link(file, flow) for flow in wanted]
    if context.index:
        for linked in (*flows, *imported_by(*flows)):
            Symbols(linked, context.index).add()
    # A file can import its own first flow, which is then checked only once.
    everything = {each.flow.span: each.flow for each in (*flows, *imported_by(*flows))}
    errors = [*checks.errors_in_file(file), *linker.errors]
    for flow in everything.values():
        errors += checks.errors_in(flow)
    if errors:
        errors.sort(key=lambda each: (each.span.file != filename, each.span))
        raise CompileError(errors)
    for flow in everything.values():
        context.findings += findings_in(flow)
    return lower_file(flows, agents)


def parse_tree(text: str, filename: str) -> dict[str, Any]:
    return {"node": "File", "flows": tree.as_json(parse(text, filename).flows)}


def outline(text: str, filename: str) -> list[ir.FlowWiring]:
    """The wiring of each flow of a file that parses, even if it has other errors."""
    return [wiring_of(flow) for flow in _parse_flows(text, filename).flows]


def zero_setup_prompt() -> str:
    """A system prompt with which a chat model plays a flow by itself."""
    return files(__name__).joinpath("prompt.md").read_text(encoding="utf-8")


def starter_files() -> dict[str, str]:
    """The text of each file of a new project, by its name."""
    folder = files(__name__).joinpath("starter")
    names = ("hello.slang", "research.slang", "tools.py", ".env.example")
    return {
        name: folder.joinpath(f"{name.lstrip('.')}.txt").read_text(encoding="utf-8")
        for name in names
    }


def _parse_flows(text: str, filename: str) -> tree.File:
    file = parse(text, filename)
    if not file.flows:
        hint = 'a flow starts `flow "name" {`'
        fail("E400", "the file has no flow", ir.Span(filename, 1, 1), hint)
    return file
