"""`slopc lsp`."""

import argparse
import os
from importlib.util import find_spec

from slop_runtime.cli.command import CommandError
from slopc.cli import sources
from slopc.cli.findings import add_global_flag


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources.add_include_flag(parser)
    add_global_flag(parser)
    parser.add_argument("--debug", action="store_true", help="show Python tracebacks")
    # Some editors add it by themselves.
    parser.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)


def main(args: argparse.Namespace) -> None:
    if find_spec("pygls") is None:
        raise CommandError("this needs the extra slopc[lsp]: pip install pygls")
    from slopc.lsp.server import serve
    from slopc.lsp.workspace import Workspace

    folders = tuple(map(os.path.abspath, args.include))
    names = tuple(name for name, _ in args.globals or ())
    with sources.rare_garbage_collection():
        serve(Workspace(sources.sources_at, folders, names))
