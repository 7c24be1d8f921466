"""`slopc parse`."""

import argparse

from slop_runtime.cli import streams
from slop_runtime.cli.command import SUCCESS, add_report_flags
from slopc import pipeline
from slopc.cli import sources


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources.add_source_file(parser)
    add_report_flags(parser)


def main(args: argparse.Namespace) -> int:
    tree = pipeline.parse_tree(sources.source_text(args.file), args.file)
    streams.write_json(tree, indent=None if args.json else 2)
    return SUCCESS
