"""The `slopc` command. Only the chosen subcommand is imported, so that start-up is quick."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from slop_runtime.cli import streams
from slop_runtime.cli.command import FAILURE, FlagParser, UsageError, execute
from slopc.cli.problems import show_compile_error
from slopc.source.diagnostics import CompileError, did_you_mean

COMMANDS = {
    "compile": "compile a file or a folder to Python (the default)",
    "check": "find mistakes without running anything",
    "plan": "show what programs can spend and reach, and hold them to the policy",
    "review": "show as Markdown how plans and the policy differ from a commit's",
    "interface": "write declarations of a host's services and MCP servers",
    "parse": "print the syntax tree as JSON",
    "ir": "print the intermediate representation",
    "graph": "print a Mermaid diagram",
    "run": "run a source file or a compiled module",
    "test": "run a flow on mock replies and check its `expect` lines",
    "resume": "finish a run that paused or was killed",
    "replay": "run a journal again, offline",
    "show": "show what a journal's run did, or which runs wait",
    "worker": "serve programs as Temporal workflows",
    "mcp": "serve slopc to an assistant over MCP",
    "lsp": "serve an editor over the Language Server Protocol",
    "init": "write a starter project",
    "prompt": "print a prompt that lets a chat model run flows by itself",
}
"""Each is a module with `add_arguments(parser)` and `main(args)`."""
_LATER_COMMANDS = ("interface", "show", "review", "lsp")
"""Before these were commands, `slopc review -o out` compiled a folder. It still does."""


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["help"]:
        words = [*words[1:2], "--help"]
    if words and words[0] in COMMANDS and not _builds_a_folder(words):
        return _run(words[0], words[1:], f"slopc {words[0]}")
    if not words and _is_in_project():
        return _run("compile", words, "slopc")
    if not words or words[0] in ("-h", "--help", "-V", "--version"):
        return execute(_overview(), _show_version, words)
    if _is_mistyped(words[0]):
        return execute(FlagParser(prog="slopc"), lambda _: _refuse(words[0]), [])
    return _run("compile", words, "slopc")


def _is_in_project() -> bool:
    from slopc.project import find_project

    try:
        return find_project() is not None
    except (CompileError, OSError):
        return True  # The command says what is wrong with it.


def _builds_a_folder(words: list[str]) -> bool:
    first, *rest = words
    if first not in _LATER_COMMANDS or not os.path.isdir(first):
        return False
    if first == "interface" and any(word.endswith(".slop") for word in rest):
        return False  # That command has the same flags, but its output is a source.
    return any(word.startswith(("-o", "--out", "--diff")) for word in rest)


def _run(name: str, words: list[str], prog: str) -> int:
    command = import_module(
        "slopc.mcp_server.command" if name == "mcp" else f"slopc.cli.commands.{name}"
    )
    purpose = COMMANDS[name]
    parser = FlagParser(prog=prog, description=f"{purpose[0].upper()}{purpose[1:]}.")
    command.add_arguments(parser)

    def act(args: argparse.Namespace) -> int:
        try:
            return command.main(args) or 0
        except CompileError as error:
            show_compile_error(error, args.json)
            return FAILURE

    return execute(parser, act, words)


def _overview() -> FlagParser:
    listing = "".join(f"  {name:11}{purpose}\n" for name, purpose in COMMANDS.items())
    parser = FlagParser(
        prog="slopc",
        usage="slopc [--diff]    (where pyproject.toml has [tool.slopc])\n"
        "       slopc FILE [-o OUT.py] [--diff]\n"
        "       slopc DIR -o DIR [--diff]\n"
        "       slopc COMMAND ...",
        description="Compile SLOP scripts and SLANG flows to Python, and run them.\n\n"
        f"commands:\n{listing}",
        epilog="`slopc COMMAND --help` lists the flags of a command.\n"
        "Exit codes: 0 completed or converged, 1 error, 2 wrong usage, 3 any other status.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("-V", "--version", action="store_true", help="show the version")
    return parser


def _show_version(args: argparse.Namespace) -> int:
    if not args.version:
        raise UsageError("name a file to compile, or a command such as `init` or `run`")
    from importlib.metadata import version

    streams.write(f"slopc {version('slopc')}\n")
    return 0


def _is_mistyped(word: str) -> bool:
    return word.isalpha() and not os.path.exists(word)


def _refuse(word: str) -> int:
    hint = did_you_mean(word, COMMANDS)
    message = f"`{word}` is neither a command nor a file or folder"
    raise UsageError(f"{message}: {hint}" if hint else message)
