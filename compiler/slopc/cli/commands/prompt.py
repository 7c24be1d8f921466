"""`slopc prompt`."""

import argparse

from slop_runtime.cli import streams
from slop_runtime.cli.command import SUCCESS, add_report_flags
from slopc.slang import zero_setup_prompt


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_report_flags(parser)


def main(args: argparse.Namespace) -> int:
    if args.json:
        streams.write_json({"prompt": zero_setup_prompt()})
    else:
        streams.write_file_text(zero_setup_prompt().rstrip("\n") + "\n")
    return SUCCESS
