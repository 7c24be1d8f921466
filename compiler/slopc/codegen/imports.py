"""The names that a module imports: only those that it uses."""

from collections import defaultdict

import libcst as cst

from slopc import ir
from slopc.codegen.names import Names, unused
from slopc.codegen.syntax import Expression, dotted

OPS = "slop_runtime.ops"
RUNTIME = "slop_runtime"


class Imports:
    """When the author has taken a name, the import gives way, not the variable."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._imported: defaultdict[str, set[str]] = defaultdict(set)
        self._qualifies_builtins = False
        self.bound: set[str] = set()

    def of(self, module: str, name: str) -> Expression:
        local = unused(name, self._names.taken)
        if local != name and module == OPS:
            self._imported[RUNTIME].add("ops")
            return dotted(f"ops.{name}")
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
        if name not in self._names.taken:
            return cst.Name(name)
        self._qualifies_builtins = True
        return dotted(f"builtins.{name}")

    def slop(self, path: str) -> Expression:
        self._imported[RUNTIME].add("builtins as slop")
        return dotted(f"slop.{path}")

    def code(self) -> str:
        """In the order that isort gives."""
        standard = ["import builtins"] if self._qualifies_builtins else []
        own: list[str] = []
        for module, names in sorted(self._imported.items()):
            ordered = sorted(
                names, key=lambda n: (not n.isupper(), n.islower(), n.lower())
            )
            plain = ", ".join(name for name in ordered if " as " not in name)
            groups = [plain] * bool(plain) + [
                name for name in ordered if " as " in name
            ]
            lines = own if module.startswith(RUNTIME) else standard
            lines += [f"from {module} import {group}" for group in groups]
        return "\n\n".join("\n".join(lines) for lines in (standard, own) if lines)
