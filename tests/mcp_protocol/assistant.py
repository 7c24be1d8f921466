"""The SDK's real client on a `slopc mcp` process, for tests that do not await."""

import json
import sys
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters


class Assistant:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def raw(self, tool, **arguments):
        return self.portal.call(self.client.call_tool, tool, arguments, 120)

    def call(self, tool, **arguments):
        result = self.raw(tool, **arguments)
        report = json.loads(result.content[0].text)
        assert result.is_error == ("error" in report)
        return report

    def run(self, script, **arguments):
        return self.call("run_slop", script=script, **arguments)


@contextmanager
def connected(folder, *flags, env=None, **client_settings):
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "slopc", "mcp", *map(str, flags)],
        env={"SLOPC_HOME": str(folder / "home"), **(env or {})},
        cwd=folder,
    )
    with start_blocking_portal() as portal:
        opening = Client(server, **client_settings)
        with portal.wrap_async_context_manager(opening) as client:
            yield Assistant(portal, client)
