import os
import shutil
import sys
from pathlib import Path

import pytest

SERVERS = Path(__file__).parent / "servers"


def own_server(name, **settings):
    return {
        "command": sys.executable,
        "args": [str(SERVERS / f"{name}.py")],
        **settings,
    }


def third_party(command, *args):
    folders = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    found = shutil.which(command, path=folders)
    if found is None:
        pytest.skip(f"{command} is not installed")
    return {"command": found, "args": list(args)}


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True
