"""The names that a module imports: only those that it uses."""

import sys
from collections import defaultdict

import libcst as cst

from slopc import ir
from slopc.codegen.names import Names, unused
from slopc.codegen.syntax import Expression, dotted

OPS = "slop_runtime.ops"
RUNTIME = "slop_runtime"
MOST_ON_A_LINE = 3
_WHOLE_MODULES = {
    "builtins": "builtins",
    "math": "math",
    "slop_runtime.builtins": "slop",
    "slop_runtime.flow": "slang",
}
"""Imported whole, under these names, so that using one more of theirs changes no import."""


class Imports:
    """Most of the names are reserved. Any other gives way to a variable that has it."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._imported: defaultdict[str, set[str]] = defaultdict(set)
        self._modules: dict[str, str] = {}
        self.bound: set[str] = set()

    def of(self, module: str, name: str) -> Expression:
        if module == OPS:
            return cst.Attribute(self.of(RUNTIME, "ops"), cst.Name(name))
        if module in _WHOLE_MODULES:
            local = unused(_WHOLE_MODULES[module], self._names.taken)
            return dotted(f"{self._modules.setdefault(module, local)}.{name}")
        local = unused(name, self._names.taken)
        self._imported[module].add(name if local == name else f"{name} as {local}")
        self.bound.add(local)
        return cst.Name(local)

    def runtime(self, name: ir.RuntimeName) -> Expression:
        return self.of(name.module, name.name)

    def op(self, name: str) -> Expression:
        return self.of(OPS, name)

    def typing(self, name: str) -> Expression:
        return self.of("typing", name)

    def python(self, name: str) -> Expression:
        """One of Python's own builtins."""
        return (
            self.of("builtins", name) if name in self._names.taken else cst.Name(name)
        )

    def slop(self, path: str) -> Expression:
        return self.of("slop_runtime.builtins", path)

    def code(self) -> str:
        """In the order that isort gives in a project that has installed the runtime."""
        standard: list[str] = []
        others: list[str] = []
        for module, local in sorted(self._modules.items()):
            lines = standard if module in sys.stdlib_module_names else others
            lines.append(
                f"import {module}" + (f" as {local}" if local != module else "")
            )
        for module, names in sorted(self._imported.items()):
            ordered = sorted(
                names, key=lambda n: (not n.isupper(), n.islower(), n.lower())
            )
            plain = [name for name in ordered if " as " not in name]
            groups = [", ".join(plain)] if plain else []
            if module == RUNTIME or len(plain) > MOST_ON_A_LINE:
                # One to a line: Git refuses to merge changes to neighbouring lines.
                groups = ["(\n" + "".join(f"    {name},\n" for name in plain) + ")"]
            groups += [name for name in ordered if " as " in name]
            lines = standard if module in sys.stdlib_module_names else others
            lines += [f"from {module} import {group}" for group in groups]
        return "\n\n".join("\n".join(lines) for lines in (standard, others) if lines)
