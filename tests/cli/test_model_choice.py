import os

import pytest

from slop_runtime.llm import backends


@pytest.fixture
def chosen(slopc, write, monkeypatch):
    """Runs a script that calls nothing, and gives what the backend was made from."""
    write("a.slop", "emit(1)\n")
    made = []

    def resolve(name, **settings):
        made.append(
            {"name": name, **{k: v for k, v in settings.items() if v is not None}}
        )
        return backends.Echo()

    def choose(*flags, **environment):
        os.environ.update(environment)
        assert slopc("run", "a.slop", *flags).code == 0
        return made.pop() if made else None

    monkeypatch.setattr(backends, "resolve", resolve)
    return choose


def test_a_flag_beats_the_environment_which_beats_the_env_file(chosen, write):
    write(
        ".env",
        "SLANG_ADAPTER=openai\nSLANG_MODEL=file\nSLANG_API_KEY='file key'\nSLANG_BASE_URL=file\n",
    )
    assert chosen("--model", "flag", SLANG_MODEL="env", SLANG_BASE_URL="env") == {
        "name": "openai",
        "model": "flag",
        "base_url": "env",
        "api_key": "file key",
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_env_file_saved_on_windows(chosen, write, encoding):
    write(".env", "SLANG_ADAPTER=echo\r\nexport SEARCH_KEY=k\r\n".encode(encoding))
    assert chosen() == {"name": "echo"}
    assert os.environ["SEARCH_KEY"] == "k"


def test_a_folder_named_env_is_no_env_file(chosen):
    os.mkdir(".env")
    assert chosen() is None


def test_settings_for_one_provider_do_not_reach_another(chosen):
    settings = {"SLANG_ADAPTER": "openai", "SLANG_API_KEY": "k", "SLANG_BASE_URL": "u"}
    assert chosen("--llm", "anthropic", **settings) == {"name": "anthropic"}


def test_only_the_anthropic_key_selects_a_provider(chosen):
    assert chosen(OPENAI_API_KEY="o", SLANG_API_KEY="s") is None
    assert chosen(ANTHROPIC_API_KEY="a") == {"name": "anthropic"}


def test_nothing_falls_back_to_echo(slopc, write):
    write("a.slop", 'emit(llm.call(prompt: "hi"))\n')
    done = slopc("run", "a.slop")
    assert (
        (done.code, done.out) == (1, "") and "--llm" in done.err and "echo" in done.err
    )


def test_an_unknown_adapter_in_the_environment(slopc, write):
    write("a.slop", "emit(1)\n")
    write(".env", "SLANG_ADAPTER=opnai\n")
    done = slopc("run", "a.slop")
    assert done.code == 1 and "SLANG_ADAPTER is `opnai`" in done.err
