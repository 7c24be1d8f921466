"""`===USE: ./billing===` with `billing.run(input)`: another file's script or flow."""

import re

from slopc import ir
from slopc.agents import Agent
from slopc.slop.scopes import RUN, assigns, member_after
from slopc.slop.sections import File, Library
from slopc.source.diagnostics import fail


def members_named(module: str, file: File) -> set[str]:
    """Each word that follows `module.` in the code of a file, that in strings included."""
    in_string = re.compile(rf"\{{[^{{}}]*?(?<![\w.]){re.escape(module)}\.(\w+)")
    found: set[str] = set()
    for node in file.tree.walk():
        if node.kind == "string":
            found.update(in_string.findall(node.token.text))
        elif member := member_after(module, node):
            found.add(member)
    return found


def has_script(file: File) -> bool:
    return any(statement.kind != "def" for statement in file.main.parts)


def provides(library: Library, name: str) -> bool:
    if library.provides is None:
        return assigns(name, library.body)
    return any(each.text == name for each in library.provides)


def run_call(
    agent: Agent, span: ir.Span, args: tuple[ir.Expr, ...], kwargs: ir.Keywords
) -> ir.Expr:
    """Named arguments are the fields of the input, as they are of what `emit` gives."""
    if len(args) + bool(kwargs) > 1:
        hint = f"write `{RUN}({{id: 7}})` or `{RUN}(id: 7)`"
        fail("S201", f"`{RUN}` takes one value, the agent's input", span, hint)
    fields = tuple((ir.Const(value.span, name), value) for name, value in kwargs)
    return agent.call(span, args[0] if args else ir.MapLiteral(span, fields))
