"""Chooses a run's model, so that a key goes only where its owner meant it to."""

import os
from argparse import Namespace
from dataclasses import asdict
from functools import partial
from typing import Any

from slop_runtime.base.errors import InputError
from slop_runtime.cli.model_choice import choose_model
from slop_runtime.llm.backends import resolve
from slop_runtime.spec.backends import PROVIDERS
from slopc.mcp_server.settings import SAMPLING, ModelChoice
from slopc.mcp_server.worker.channel import Channel
from slopc.mcp_server.worker.remotes import sample

_PROVIDER_VARIABLES = ("SLANG_", *(row.prefix for row in PROVIDERS.values()))


def backend_for(
    asked: ModelChoice, operator: ModelChoice, channel: Channel, can_sample: bool
) -> Any:
    name = asked.llm or operator.llm or SAMPLING
    is_operators = name == (operator.llm or SAMPLING)
    model = asked.model or (operator.model if is_operators else None) or None
    if (asked.base_url or asked.api_key) and name not in PROVIDERS:
        raise InputError(
            f"`base_url` and `api_key` need an `adapter` among {', '.join(PROVIDERS)}"
        )
    if not (asked.llm or operator.llm or can_sample):
        for provider, row in PROVIDERS.items():
            if os.environ.get(row.key_variable):
                return resolve(provider, model=model or os.environ.get("SLANG_MODEL"))
    if name == SAMPLING:
        return resolve(partial(sample, channel), model=model)
    if asked.base_url:
        # The SDKs also read tokens and headers from the environment by themselves.
        for variable in list(os.environ):
            if variable.startswith(_PROVIDER_VARIABLES):
                del os.environ[variable]
        key = asked.api_key or ""
        return resolve(name, model=model, base_url=asked.base_url, api_key=key)
    if not is_operators:
        return resolve(name, model=model, api_key=asked.api_key or None)
    flags = asdict(operator) | {"model": model}
    flags["api_key"] = asked.api_key or operator.api_key
    return choose_model(Namespace(**flags))[0]
