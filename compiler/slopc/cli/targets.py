"""Works out which module each source file becomes."""

import os
import sys
import unicodedata
from typing import NamedTuple

from slop_runtime.base.positions import MAP_SUFFIX
from slop_runtime.cli.command import CommandError, UsageError
from slopc.cli.generated_files import is_generated, is_source_map
from slopc.cli.sources import files_under, is_source, sources_at
from slopc.source.diagnostics import Diagnostic, warning
from slopc.source.ranges import Span


class Target(NamedTuple):
    source: str
    output: str

    @property
    def map(self) -> str:
        return self.output + MAP_SUFFIX


def find_targets(paths: list[str], out: str | None) -> list[Target]:
    """With no `out`, each module lies beside its source."""
    into_folder = out is not None and _names_folder(out, paths)
    by_output: dict[str, Target] = {}
    for path in paths:
        root = path if os.path.isdir(path) else os.path.dirname(path)
        for source in sources_at(path):
            output = out or _module_path(source)
            if out and into_folder:
                inside = os.path.relpath(source, root or os.curdir)
                output = os.path.normpath(os.path.join(out, _module_path(inside)))
            first = by_output.setdefault(_identity(output), Target(source, output))
            if _identity(first.source) != _identity(source):
                raise CommandError(
                    f"{first.source} and {source} would both be compiled to {output}:"
                    " rename one of them"
                )
    return list(by_output.values())


def _names_folder(out: str, paths: list[str]) -> bool:
    if os.path.isdir(out) or out.endswith(("/", os.sep)):
        return True
    if is_source(out):
        raise CommandError("-o names a source file, which slopc never writes", out)
    if len(paths) == 1 and not os.path.isdir(paths[0]):
        return False
    if os.path.exists(out) or out.endswith(".py"):
        raise UsageError(
            f"with a folder or several files, -o must name a folder, not {out}"
        )
    return True


def _module_path(source: str) -> str:
    return os.path.splitext(source)[0] + ".py"


def _identity(path: str) -> str:
    path = os.path.normcase(os.path.realpath(path))
    # macOS ignores case and the form of accents too, but its `normcase` does not.
    is_macos = sys.platform == "darwin"
    return unicodedata.normalize("NFC", path).lower() if is_macos else path


def name_clashes(target: Target) -> list[Diagnostic]:
    """Python looks in a script's own folder before it looks in the standard library."""
    name, suffix = os.path.splitext(os.path.basename(target.output))
    if suffix != ".py" or name not in sys.stdlib_module_names:
        return []
    message = (
        f"{target.output} has the name of a module in the standard library,"
        f" so `import {name}` beside it can get the wrong one"
    )
    hint = f"rename it, for instance to {name}_agent.py"
    return [warning("C103", message, Span(target.source, 1, 1), hint)]


def find_orphans(paths: list[str], out: str | None, targets: list[Target]) -> list[str]:
    """Generated files in the output folders whose source has gone.

    A map is listed only once its module has gone too.
    """
    folders = [out or path for path in paths if os.path.isdir(path)]
    files = {
        file
        for folder in folders
        if os.path.isdir(folder)
        for file in files_under(folder)
    }
    wanted = {_identity(target.output) for target in targets}
    # A module beside a source of its own belongs to some other command.
    wanted.update(_identity(_module_path(file)) for file in files if is_source(file))
    modules = {file.removesuffix(MAP_SUFFIX) for file in files}
    orphans = []
    for module in sorted(modules):
        if module.endswith(".py") and _identity(module) not in wanted:
            if is_generated(module):
                orphans.append(module)
            elif is_source_map(module + MAP_SUFFIX):
                orphans.append(module + MAP_SUFFIX)
    return orphans
