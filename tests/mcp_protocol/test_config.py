import json

import pytest

from slop_runtime import InputError
from slop_runtime.layers.mcp.config import read_config
from tests.support import outputs

SERVERS = {
    "local": {"command": "run", "args": ["--port", 80], "env": {"DEBUG": True}},
    "remote": {"type": "http", "url": "https://example.org/mcp", "timeout": "5m"},
    "off": {"disabled": True},
}


@pytest.mark.parametrize("key", ["mcpServers", "servers"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_are_read_as_people_save_them(tmp_path, key, encoding):
    path = tmp_path / "mcp.json"
    path.write_text(json.dumps({key: SERVERS, "theme": "dark"}), encoding)
    local, remote = read_config(path).values()
    assert (local.args, local.env) == (["--port", "80"], {"DEBUG": "true"})
    assert (remote.transport, remote.timeout) == ("http", 300)


@pytest.mark.parametrize(
    "text, words",
    [
        (None, "cannot read it"),
        ('{"mcpServers": {,}}', "not valid JSON .*line 1, column 17"),
        ("[]", 'expected {"mcpServers"'),
        ('{"mcpServers": {"a": {}}}', 'server `a`: it needs a "command" or a "url"'),
        ('{"a": {"command": "x", "args": "-v"}}', '"args" must be a list'),
        ('{"a": {"command": ["x"]}}', '"command" must hold text'),
        ('{"a": {"type": "ws", "url": "x"}}', '"type" must be'),
        ('{"a": {"command": "x", "timeout": "soon"}}', '"timeout" must be seconds'),
    ],
)
def test_a_bad_config_fails_before_the_program_starts(tmp_path, text, words):
    path = tmp_path / "mcp.json"
    if text is not None:
        path.write_text(text)
    with pytest.raises(InputError, match=f"mcp.json: .*{words}") as failure:
        outputs("emit(1)", mcp_config=path)
    assert failure.value.result.outputs == []
