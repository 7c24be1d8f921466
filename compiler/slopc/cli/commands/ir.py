"""`slopc ir`."""

import argparse

from slopc.cli.views import add_view_arguments, show_view
from slopc.ir.printer import print_module

add_arguments = add_view_arguments


def main(args: argparse.Namespace) -> int:
    return show_view(args, "ir", lambda analysis: print_module(analysis.module))
