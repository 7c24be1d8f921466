"""Runs black, on a long function in chunks: its time grows faster than the length."""

import ast

import black

CHUNK_LINES = 120
_MODE = black.Mode({black.TargetVersion.PY311})  # type: ignore[attr-defined]
_CHUNK_HEADER = "async def chunk():\n    pass\n"


def format_module(code: str, tree: ast.Module) -> str:
    """`tree` is the parsed `code`, which ends with the plan and the program."""
    lines = [f"{line}\n" for line in code.split("\n")[:-1]]
    # The plan is often the only long line, and black reads twice all that it changes.
    plan_line = tree.body[-2].lineno - 1
    lines, footer = lines[:plan_line], lines[plan_line:]
    formatted: dict[str, str] = {}
    for function in reversed(tree.body):
        if isinstance(function, (ast.FunctionDef, ast.AsyncFunctionDef)):
            cuts = _cuts(function)
            if len(cuts) > 1:
                chunks = ("".join(lines[a:b]) for a, b in zip(cuts, cuts[1:]))
                placeholder = f"    __chunks_at_{cuts[0]}__\n"
                formatted[placeholder] = "".join(map(_format_chunk, chunks))
                lines[cuts[0] : cuts[-1]] = [placeholder]
    code = black.format_str("".join(lines), mode=_MODE)
    for placeholder, chunks_code in formatted.items():
        code = code.replace(f"\n{placeholder}", f"\n{chunks_code}")
    return f"{code}\n\n{black.format_str(''.join(footer), mode=_MODE)}"


def _cuts(function: ast.FunctionDef | ast.AsyncFunctionDef) -> list[int]:
    """Line counts at which to cut; never near a `def`, where black adds empty lines."""
    if (function.end_lineno or 0) - function.lineno < 2 * CHUNK_LINES:
        return []
    cuts: list[int] = []
    for statement, following in zip(function.body[1:], function.body[2:]):
        end = following.lineno - 1 if hasattr(following, "decorator_list") else None
        if (
            end is None
            and not hasattr(statement, "body")
            and not hasattr(statement, "cases")
        ):
            if not cuts or (statement.end_lineno or 0) - cuts[-1] >= CHUNK_LINES:
                cuts.append(statement.end_lineno or 0)
    return cuts


def _format_chunk(chunk: str) -> str:
    return black.format_str(_CHUNK_HEADER + chunk, mode=_MODE).removeprefix(
        _CHUNK_HEADER
    )
