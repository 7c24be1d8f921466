"""`slopc parse`."""

import argparse
import json

from slop_runtime.cli import streams
from slop_runtime.cli.command import SUCCESS, add_report_flags
from slopc import pipeline
from slopc.cli import sources
from slopc.source.deep_stack import on_deep_stack


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources.add_source_file(parser)
    add_report_flags(parser)


def main(args: argparse.Namespace) -> int:
    tree = pipeline.parse_tree(sources.source_text(args.file), args.file)
    layout = None if args.json else 2
    written = on_deep_stack(lambda: json.dumps(tree, indent=layout, ensure_ascii=False))
    streams.write_file_text(written + "\n")
    return SUCCESS
