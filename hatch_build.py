"""Compiles the sources of an editable install to bytecode, as pip does for any other.

Where Python may not cache bytecode itself, as in many containers, start-up would double.
"""

import compileall
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Bytecode(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            for package in self.build_config.packages:
                compileall.compile_dir(Path(self.root, package), quiet=1)
