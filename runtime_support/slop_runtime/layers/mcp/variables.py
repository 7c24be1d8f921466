"""Fills in the `${...}` of an MCP config, as Claude, VS Code and Cursor write them."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from slop_runtime.base.errors import InputError

_VARIABLE = re.compile(
    r"\$\{(?:env:)?(?P<name>[A-Za-z_]\w*|/)(?::-(?P<default>[^}]*))?\}"
    r"|\$\{(?:input|command|config|workspaceFolder):[^}]*\}"
)
_SHORTEST_SECRET = 6


def workspace_of(config: Path) -> Path:
    """The project that a file belongs to. A user's own file serves the current one."""
    folder = config.absolute().parent
    if folder.name in (".vscode", ".cursor"):
        folder = folder.parent
    is_users_own = folder == Path.home() or folder.name == "User"  # VS Code's profile.
    return Path.cwd() if is_users_own else folder


def expand(text: str, workspace: Path) -> str:
    predefined = {
        "workspaceFolder": str(workspace),
        "CLAUDE_PROJECT_DIR": str(workspace),
        "workspaceFolderBasename": workspace.name,
        "userHome": os.path.expanduser("~"),
        "pathSeparator": os.sep,
        "/": os.sep,
    }

    def value(found: re.Match[str]) -> str:
        name, default = found.groups()
        if name is None:
            raise InputError(
                f"only an editor can fill in {found[0]}: write ${{env:NAME}} in its"
                " place, and set that environment variable"
            )
        if default is not None:
            return os.environ.get(name) or predefined.get(name, default)
        known = os.environ.get(name, predefined.get(name))
        if known is None:
            raise InputError(f"the environment variable {name} is not set")
        return known

    return _VARIABLE.sub(value, text)


def redact(message: str, texts: Iterable[str], from_file: dict[str, str]) -> str:
    """Put `${NAME}` back wherever a message repeats its value, which may be a key."""
    names = [name for name, _ in _VARIABLE.findall("\n".join(texts))]
    used = [(name, os.environ.get(name, "")) for name in names]
    for name, value in (*used, *from_file.items()):
        if len(value) >= _SHORTEST_SECRET:
            message = message.replace(value, f"${{{name}}}")
    return message
