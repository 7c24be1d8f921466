"""The one table of backends, which `llm=`, `--llm` and the MCP server choose from."""

from typing import NamedTuple


class BackendRow(NamedTuple):
    location: str
    """`module:Class` in `slop_runtime.llm.backends`. It loads when it is chosen."""
    title: str
    """What an error calls it."""
    default_url: str = ""
    """Empty for a backend that reaches no server, and so takes no key."""
    prefix: str = ""
    """How the names of its environment variables start."""
    price_list: str | None = None
    """Whose price list applies, where that differs from the model's maker's."""

    @property
    def key_variable(self) -> str:
        return f"{self.prefix}API_KEY"

    @property
    def url_variable(self) -> str:
        return f"{self.prefix}BASE_URL"


BACKENDS = {
    "anthropic": BackendRow(
        "anthropic:Anthropic", "Anthropic", "https://api.anthropic.com", "ANTHROPIC_"
    ),
    "openai": BackendRow(
        "openai:OpenAI",
        "the OpenAI-compatible server",
        "https://api.openai.com/v1",
        "OPENAI_",
    ),
    "openrouter": BackendRow(
        "openai:OpenRouter",
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        "OPENROUTER_",
        price_list="openrouter",
    ),
    "echo": BackendRow("offline:Echo", "the offline echo"),
}
PROVIDERS = {name: row for name, row in BACKENDS.items() if row.default_url}
"""The backends that reach a server."""
DEFAULT_PROVIDER = "anthropic"
"""It answers when the host chooses no backend, if its key is set."""
