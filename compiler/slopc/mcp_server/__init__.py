"""`slopc mcp`: lets an assistant run and check scripts and flows. It loads on first use."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from slop_runtime.base.errors import InputError
from slop_runtime.base.extras import require
from slopc.mcp_server.settings import Caps, ModelChoice, Settings

if TYPE_CHECKING:
    from slop_runtime.layers.mcp.config import Config

__all__ = ["Caps", "ModelChoice", "serve"]


def serve(
    *,
    mcp_config: Config | None = None,
    import_dir: str | os.PathLike[str] | None = None,
    model: ModelChoice | None = None,
    caps: Caps | None = None,
) -> None:
    """Serve on standard input and output until the client hangs up."""
    from slop_runtime.layers.mcp.client import servers_for

    if import_dir is not None and not os.path.isdir(import_dir):
        raise InputError(f"{import_dir} is not a folder, so nothing can be imported")
    folder = None if import_dir is None else os.path.realpath(import_dir)
    settings = Settings(folder, model or ModelChoice(), caps or Caps())
    servers = servers_for(mcp_config or {})
    require("mcp")
    from slopc.mcp_server.tools import build_server

    build_server(settings, servers).run()
