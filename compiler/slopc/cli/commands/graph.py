"""`slopc graph`."""

import argparse

from slopc.cli.views import add_view_arguments, show_view

add_arguments = add_view_arguments


def main(args: argparse.Namespace) -> int:
    from slopc.analysis.graph import mermaid

    return show_view(args, "mermaid", mermaid)
