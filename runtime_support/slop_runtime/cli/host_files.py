"""Loads the Python files that flags name: services, tools, deliverers, compiled modules."""

import itertools
import os
import sys
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

from slop_runtime.cli.command import CommandError
from slop_runtime.cli.inputs import read_bytes
from slop_runtime.spec.services import public_methods

_numbers = itertools.count(1)
_loaded: dict[str, ModuleType] = {}


def import_file(path: str) -> ModuleType:
    """Run a file as a module that can import its neighbours."""
    code = read_bytes(path)
    # Its own name could hide a real module, as that of tools/email.py would.
    module = ModuleType(f"_slopc_file_{next(_numbers)}")
    module.__file__ = location = os.path.abspath(path)
    sys.modules[module.__name__] = module
    if (folder := os.path.dirname(location)) not in sys.path:
        sys.path.append(folder)
    try:
        exec(compile(code, location, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as failure:
        raise _load_failure(failure, path, location) from failure
    return module


def _load_failure(failure: BaseException, path: str, location: str) -> CommandError:
    import traceback

    if isinstance(failure, SyntaxError) and failure.filename in (location, None):
        message = f"this is not valid Python: {failure.msg}"
        source = (failure.text or "").rstrip()
        return CommandError(message, path, failure.lineno, failure.offset, source)
    frames = traceback.extract_tb(failure.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == location]
    message = f"loading this file failed: {type(failure).__name__}: {failure}"
    return CommandError(message.removesuffix(": "), path, lines[-1] if lines else None)


def _host_module(path: str) -> ModuleType:
    if path.endswith((".js", ".mjs", ".ts")):
        raise CommandError("slopc loads Python files: write these as Python", path)
    # One file may serve several flags. It is loaded once, so that they share its state.
    key = os.path.realpath(path)
    if key not in _loaded:
        _loaded[key] = import_file(path)
    return _loaded[key]


def mapping_in(path: str, name: str) -> Mapping[str, Any] | None:
    found = getattr(_host_module(path), name, None)
    named = isinstance(found, Mapping) and all(type(key) is str for key in found)
    return found if named else None


def services_in(path: str) -> Mapping[str, Any]:
    found = mapping_in(path, "services")
    if found is None:
        raise CommandError(
            "this file must define `services`, a mapping from names to objects,"
            ' such as services = {"web": Web()}',
            path,
        )
    return found


def functions_in(path: str) -> dict[str, Callable[..., Any]]:
    if found := public_methods(_host_module(path)):
        return found
    raise CommandError("this file defines no public function", path)
