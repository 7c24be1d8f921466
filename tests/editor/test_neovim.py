"""A real client, with the set-up that the manual gives."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(not shutil.which("nvim"), reason="needs nvim")
@pytest.mark.parametrize(
    "name, after, typed, wrong, right, definition",
    [
        (
            "react.slop",
            "if move.action ==",
            '        emit("😀", move.acton)',
            "acton",
            "action",
            "move =",
        ),
        (
            "flow_review.slang",
            "await verdict",
            'set draft = ["😀", verdict.nots]',
            "verdict.nots",
            "verdict",
            "await verdict",
        ),
    ],
)
def test_a_finding_a_completion_and_a_definition(
    tmp_path, name, after, typed, wrong, right, definition
):
    [set_up] = re.findall(
        r"(?s)```lua\n(.*?)```", (ROOT / "docs/editors.md").read_text()
    )
    (tmp_path / "init.lua").write_text(set_up)
    lines = Path(shutil.copy(ROOT / "golden" / name, tmp_path)).read_text().split("\n")

    def number(words):
        return next(n for n, line in enumerate(lines) if words in line)

    homes = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
    environment = os.environ | dict.fromkeys(homes, str(tmp_path))
    environment["PATH"] = os.pathsep.join(
        [str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    environment |= {"TYPED": typed, "LINE": str(number(after) + 1)}
    shutil.copy(Path(__file__).with_name("neovim.lua"), tmp_path)
    command = [
        "nvim",
        "--headless",
        "-u",
        "init.lua",
        name,
        "+luafile neovim.lua",
        "+qa!",
    ]
    ran = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, timeout=200
    )
    assert ran.stdout, ran.stderr
    seen = json.loads(ran.stdout)
    assert seen["finding"] == wrong and "did you mean" in seen["message"]
    assert right in seen["completions"]
    assert seen["definition"] == number(definition)
