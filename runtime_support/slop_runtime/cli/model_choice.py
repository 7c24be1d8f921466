"""Chooses the model. A flag beats the environment, which beats `./.env`."""

import argparse
import io
import os
from typing import Any

from slop_runtime.cli.command import CommandError, UsageError
from slop_runtime.cli.inputs import read_text
from slop_runtime.spec.backends import BACKENDS, DEFAULT_PROVIDER

ENV_FILE = ".env"


def load_env_file() -> None:
    """Into the process's environment, so that services and tools find their keys too."""
    if not os.path.isfile(ENV_FILE):
        return
    from dotenv import load_dotenv

    try:
        load_dotenv(stream=io.StringIO(read_text(ENV_FILE), newline=None))
    except ValueError as problem:
        raise CommandError(f"this file cannot be used: {problem}", ENV_FILE) from None


def choose_model(args: argparse.Namespace) -> tuple[Any, str | None]:
    """The backend, if anything names one, and the model for calls that name none."""
    configured = os.environ.get("SLANG_ADAPTER", "").strip().lower()
    name = args.llm or configured
    if name and name not in BACKENDS:
        choices = ", ".join(BACKENDS)
        raise CommandError(f"SLANG_ADAPTER is `{name}`, which is not one of {choices}")
    # Settings that were written for one provider must not reach another.
    inherits = configured in (name, "", "echo")

    def setting(given: str | None, variable: str) -> str | None:
        return given or (os.environ.get(variable) if inherits else None) or None

    model = setting(args.model, "SLANG_MODEL")
    base_url = setting(args.base_url, "SLANG_BASE_URL")
    if name:
        api_key = setting(args.api_key, "SLANG_API_KEY")
    elif args.api_key:
        raise UsageError("--api-key needs --llm, to say which provider it is for")
    elif os.environ.get(BACKENDS[DEFAULT_PROVIDER].key_variable):
        name, api_key = DEFAULT_PROVIDER, None
    elif args.base_url:
        raise UsageError("--base-url needs --llm, to say which kind of server it is")
    else:
        return None, model

    from slop_runtime.llm.backends import resolve

    return resolve(name, model=model, base_url=base_url, api_key=api_key), model
