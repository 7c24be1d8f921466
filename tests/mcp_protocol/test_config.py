import json
import os

import pytest

from slop_runtime import InputError, ServiceError
from slop_runtime.layers.mcp.config import read_config
from tests.mcp_protocol.helpers import own_server
from tests.support import build, outputs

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
        ('{"mcpServers": {,}}', "not valid JSON .*line 1: .*column 1[78]"),
        ("[]", 'expected {"mcpServers"'),
    ],
)
def test_a_bad_config_fails_before_the_program_starts(tmp_path, text, words):
    path = tmp_path / "mcp.json"
    if text is not None:
        path.write_text(text)
    with pytest.raises(InputError, match=f"mcp.json: .*{words}") as failure:
        outputs("emit(1)", mcp_config=path)
    assert failure.value.result.outputs == []


@pytest.mark.parametrize(
    "text, words",
    [
        ('{"mcpServers": {"a": {}}}', 'server `a`: it needs a "command" or a "url"'),
        ('{"a": {"command": "x", "args": "-v"}}', '"args" must be a list'),
        ('{"a": {"command": ["x"]}}', '"command" must hold text'),
        ('{"a": {"type": "ws", "url": "x"}}', '"type" must be'),
        ('{"a": {"command": "x", "timeout": "soon"}}', '"timeout" must be seconds'),
    ],
)
def test_an_entry_that_cannot_be_used_fails_only_when_called(tmp_path, text, words):
    path = tmp_path / "mcp.json"
    path.write_text(text)
    with pytest.raises(ServiceError, match=f"mcp.json: .*{words}") as failure:
        outputs("emit(1)\na.look()", mcp_config=path)
    assert failure.value.result.outputs == [1]


def look(config, result=None, **settings):
    pytest.importorskip("mcp", reason="the mcp extra is not installed")
    if config is None:
        entry = own_server("circling", **settings)
        entry["args"] += [json.dumps(result)] if result else []
        config = {"mcpServers": {"s": entry}}
    return build("emit(s.look())").run(mcp_config=config)


@pytest.mark.parametrize("place", [".vscode/mcp.json", ".cursor/mcp.json", ".mcp.json"])
def test_an_editors_file_is_read(tmp_path, place, monkeypatch):
    monkeypatch.setenv("OUTER", "outer")
    env = {
        "T_ROOT": "${workspaceFolder}${/}${workspaceFolderBasename}",
        "T_OUTER": "${env:OUTER} // not a comment",
        "T_BOTH": "from env",
        "T_GONE": None,
    }
    entry = json.dumps(own_server("circling", env=env, envFile=".env"))
    (tmp_path / ".env").write_text(
        '# keys\r\nT_FILE="a ${b}"\r\nT_BOTH=file\r\nT_GONE=1\r\n', "utf-8-sig"
    )
    path = tmp_path / place
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        f'// ours\n{{"inputs": [], "servers": {{/* one */ "s": {entry},}},}}'
    )
    assert look(path).outputs == [
        {
            "T_ROOT": f"{tmp_path}{os.sep}{tmp_path.name}",
            "T_OUTER": "outer // not a comment",
            "T_BOTH": "from env",
            "T_FILE": "a ${b}",
        }
    ]


def test_the_users_own_file_serves_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".cursor").mkdir()
    (tmp_path / ".cursor/mcp.json").write_text('{"a": {"command": "x"}}')
    server = read_config("~/.cursor/mcp.json")["a"]
    assert (
        server.expand("${workspaceFolder} ${userHome}") == f"{os.getcwd()} {tmp_path}"
    )


@pytest.mark.parametrize(
    "settings, words",
    [
        ({"env": {"T": "Bearer ${input:api-key}"}}, "only an editor .*input:api-key"),
        ({"args": ["${command:pick}"]}, "only an editor"),
        ({"envFile": "absent.env"}, '"envFile" .*absent.env: cannot read it'),
    ],
)
def test_a_server_does_not_start_without_its_settings(settings, words):
    with pytest.raises(ServiceError, match=words):
        look(None, **settings)


def test_a_key_from_the_env_file_stays_out_of_errors(tmp_path):
    (tmp_path / "keys").write_text("KEY=very-secret")
    dies = ["-c", "import os, sys; sys.exit(os.environ['KEY'])"]
    with pytest.raises(ServiceError, match=r"last wrote: \$\{KEY\}"):
        look(None, args=dies, envFile=str(tmp_path / "keys"))


def test_a_timeout_that_looks_like_milliseconds_gets_a_warning():
    [warning] = look(None, timeout=30000, startupTimeout="3600s").warnings
    assert "milliseconds" in warning and '"30s"' in warning


@pytest.mark.parametrize(
    "block, lost",
    [
        ({"type": "image", "data": "UA==", "mimeType": "image/png"}, ["image"]),
        ({"type": "text", "text": "Only the first page."}, ["text"]),
        ({"type": "text", "text": '{\n "size": 6, "name": "a"}'}, []),
        ({"type": "text", "text": "a"}, []),
    ],
)
def test_what_a_structured_result_lacks_gets_a_warning(block, lost):
    value = {"size": 6, "name": "a"}
    result = look(None, {"content": [block], "structuredContent": value})
    assert result.outputs == [value]
    assert [warning.rpartition(": ")[2] for warning in result.warnings] == lost
