"""Compile and run a program in one step."""

import textwrap

import slopc
from slopc.pipeline import import_code


def build(source, suffix=".slop", **settings):
    code = slopc.compile_source(textwrap.dedent(source), f"agent{suffix}", **settings)
    return import_code(code, "agent")


def outputs(source, input=None, **options):
    return build(source).run(input, **options).outputs
