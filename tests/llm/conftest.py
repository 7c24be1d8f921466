import pytest

from slop_runtime.core.host import Host
from tests.llm.loopback import ScriptedServer

PROVIDER_VARIABLES = [
    f"{provider}_{setting}"
    for provider in ("ANTHROPIC", "OPENAI", "OPENROUTER")
    for setting in ("API_KEY", "BASE_URL", "AUTH_TOKEN", "CUSTOM_HEADERS")
]


@pytest.fixture(autouse=True)
def no_real_provider(monkeypatch):
    for variable in PROVIDER_VARIABLES:
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def server():
    with ScriptedServer() as scripted:
        yield scripted


@pytest.fixture
def waits(monkeypatch):
    """The waits before retries, which take no time."""
    asked = []

    async def note(self, seconds):
        asked.append(seconds)

    monkeypatch.setattr(Host, "sleep", note)
    return asked
