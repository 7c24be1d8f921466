"""Turns flags into the options of a run."""

import argparse
import os
import sys
from typing import Any

from slop_runtime.cli.command import CommandError, UsageError
from slop_runtime.cli.host_files import functions_in, mapping_in, services_in
from slop_runtime.cli.inputs import named_values
from slop_runtime.cli.model_choice import choose_model, load_env_file
from slop_runtime.spec.options import RunOptions, Trait, check_options, options_with

_FILE_FLAGS = ("services", "tools", "deliverers", "mcp_config")
_MODEL_FLAGS = ("llm", "model", "base_url")
HOST_FLAGS = (*_FILE_FLAGS, *_MODEL_FLAGS, "api_key", "globals", "trace", "otel")
_FILE_OPTIONS = options_with(Trait.IN_FILE)
_WITHHELD = "withheld"


def host_options(args: argparse.Namespace, llm: Any = None) -> RunOptions:
    """All that the flags of `add_host_flags` say. `llm` stands in for their model."""
    load_env_file()
    options = services_options(args.services)
    if args.tools:
        options["tools"] = functions_in(args.tools)
    if args.deliverers:
        options["deliverers"] = functions_in(args.deliverers)
    if args.globals:
        from_file = options.get("globals") or {}
        options["globals"] = {**from_file, **named_values(args.globals)}
    if args.otel:
        _export_spans()
        options["otel"] = True
    options["llm"], options["model"] = (llm, None) if llm else choose_model(args)
    options["mcp_config"] = args.mcp_config
    options["trace"] = args.trace
    return options


def services_options(path: str | None) -> RunOptions:
    """What a `--services` file defines."""
    if not path:
        return {}
    options: RunOptions = {
        "services": services_in(path),
        "undo": mapping_in(path, "undo"),
    }
    given: Any = mapping_in(path, "run_options") or {}
    if unknown := sorted(set(given) - set(_FILE_OPTIONS)):
        known = ", ".join(_FILE_OPTIONS)
        raise CommandError(f"run_options has `{unknown[0]}`; it takes {known}", path)
    try:
        check_options(given)
    except TypeError as mistake:
        raise CommandError(f"in run_options, {mistake}", path) from None
    options.update(given)
    return options


def _export_spans() -> None:
    """Print the spans to standard error, unless something has set up an exporter."""
    try:
        from opentelemetry import trace
        from opentelemetry.sdk.trace import TracerProvider, export
    except ImportError:
        raise CommandError("--otel needs slopc's `otel` extra: install it") from None
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        provider = TracerProvider()
        exporter = export.ConsoleSpanExporter(out=sys.stderr)
        provider.add_span_processor(export.SimpleSpanProcessor(exporter))
        trace.set_tracer_provider(provider)


def launch_record(path: str, args: argparse.Namespace) -> dict[str, Any]:
    """What a journal keeps so that `slopc resume` needs no flags. Never a key."""
    record = {flag: getattr(args, flag) for flag in (*_MODEL_FLAGS, "globals")}
    if args.base_url and ("@" in args.base_url or "?" in args.base_url):
        record["base_url"] = _WITHHELD  # It may hold a password or a token.
    for flag in _FILE_FLAGS:
        if file := getattr(args, flag):
            record[flag] = os.path.abspath(file)
    record["include"] = list(map(os.path.abspath, getattr(args, "include", ())))
    record["program"], record["folder"] = os.path.abspath(path), os.getcwd()
    return {flag: value for flag, value in record.items() if value}


def recorded_folder(args: argparse.Namespace, record: dict[str, Any]) -> str:
    """Where the run began, which its services' and servers' relative paths rely on.

    The paths among the flags are made to hold there too.
    """
    folder: str = record.get("folder", os.curdir)
    if not os.path.isdir(folder) or os.path.samefile(folder, os.curdir):
        return os.curdir
    for flag in (*_FILE_FLAGS, "journal", "source", "trace"):
        if file := getattr(args, flag):
            setattr(args, flag, os.path.abspath(file))
    args.include = list(map(os.path.abspath, args.include))
    return folder


def restore_flags(args: argparse.Namespace, record: dict[str, Any]) -> None:
    """Fill in the flags that were not given again."""
    same_provider = args.llm is None or record.get("llm") in (None, args.llm)
    for flag in _FILE_FLAGS + (_MODEL_FLAGS if same_provider else ()):
        setattr(args, flag, getattr(args, flag) or record.get(flag))
    args.globals = [*record.get("globals", ()), *(args.globals or ())]
    if args.base_url == _WITHHELD:
        raise UsageError(
            "give --base-url again: it may hold a secret, so it was not kept"
        )
