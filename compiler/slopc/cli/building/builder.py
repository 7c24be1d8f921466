"""Compiles one file. Run as a module, it does so for each order on standard input."""

import json
import sys
from argparse import Namespace

from slopc import pipeline
from slopc.cli.building.cache import toolchain
from slopc.cli.building.orders import Built, Order, digest
from slopc.cli.findings import ProgramChecker
from slopc.cli.problems import errors_in
from slopc.cli.projects import role_of
from slopc.cli.sources import rare_garbage_collection, source_text
from slopc.source.diagnostics import CompileError
from slopc.source.files import file_loader


def build(order: Order) -> Built:
    read: dict[str, str | None] = {}

    def load(path: str) -> str | None:
        read.setdefault(path, None)
        text = file_loader(path)
        read[path] = read[path] or digest(text)
        return text

    try:
        text = source_text(order.source)
        read[order.source] = digest(text)
        analysis = pipeline.analyse(
            text,
            order.source,
            loader=load,
            include_dirs=order.include_dirs,
            infer=order.infer,
        )
    except CompileError as error:
        return Built(error.diagnostics, [], [], None, read)
    built = Built([], [], [], role_of(analysis), read)
    if order.checks:
        built.findings.extend(_checker(order).for_a_build(analysis))
    if not errors_in(built.findings):
        try:
            if order.map_file:
                built.texts.extend(pipeline.generate_with_map(analysis))
            else:
                built.texts.append(pipeline.generate(analysis))
        except CompileError as error:
            built.refusals.extend(error.diagnostics)
    return built


def _checker(order: Order) -> ProgramChecker:
    named = [(name, "") for name in order.globals]
    return ProgramChecker(
        Namespace(services=None, mcp_config=None, globals=named, strict=order.strict)
    )


def _serve() -> None:
    """Its first line says which tools it has. Then it answers each line with one."""
    print(toolchain(), flush=True)
    for line in sys.stdin:
        print(build(Order(*json.loads(line))).encode().decode(), flush=True)


if __name__ == "__main__":
    with rare_garbage_collection():
        _serve()
