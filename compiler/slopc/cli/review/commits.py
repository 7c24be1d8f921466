"""Puts the sources of a commit in a folder, and leaves the repository as it is."""

import os
import subprocess
from pathlib import Path

from slop_runtime.cli.command import CommandError
from slopc.cli.sources import is_source
from slopc.project import FILE_NAME

_LINK = "120000"


def _git(*words: str, given: bytes = b"", **environment: str) -> str:
    try:
        done = subprocess.run(
            ["git", *words],
            input=given,
            capture_output=True,
            env=os.environ | environment,
        )
    except FileNotFoundError:
        raise CommandError("`slopc review` needs Git, which is not installed") from None
    if done.returncode:
        reason = os.fsdecode(done.stderr).strip().removeprefix("fatal: ")
        raise CommandError(f"git: {reason}")
    return os.fsdecode(done.stdout)


def top_folder() -> str:
    return _git("rev-parse", "--show-toplevel").removesuffix("\n")


def commit_named(revision: str) -> str:
    try:
        words = ("--verify", "--end-of-options", f"{revision}^{{commit}}")
        return _git("rev-parse", *words).strip()
    except CommandError:
        raise CommandError(
            f"`{revision}` is no commit of this repository;"
            " in CI, fetch it first, as with `fetch-depth: 0`"
        ) from None


def check_out(commit: str, top: str, scratch: Path) -> Path:
    """Gives the copy of `top`. Only sources, project files and links are in it."""
    index, copy = str(scratch / "index"), scratch / "files"
    copy.mkdir()
    git = ("-C", top, "-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false")
    _git(*git, "read-tree", commit, GIT_INDEX_FILE=index)
    rows = _git(*git, "ls-files", "--stage", "-z", GIT_INDEX_FILE=index).split("\0")
    wanted = [
        path
        for about, _, path in (row.partition("\t") for row in rows)
        if is_source(path) or Path(path).name == FILE_NAME or about.startswith(_LINK)
    ]
    words = ("checkout-index", "-z", "--stdin", f"--prefix={copy.as_posix()}/")
    given = b"".join(os.fsencode(path) + b"\0" for path in wanted)
    _git(*git, *words, given=given, GIT_INDEX_FILE=index)
    return copy
