"""What tests of several folders share."""

import textwrap
import time

import slopc
from slopc.pipeline import import_code


def build(source, suffix=".slop", **settings):
    code = slopc.compile_source(textwrap.dedent(source), f"agent{suffix}", **settings)
    return import_code(code, "agent")


def outputs(source, input=None, **options):
    return build(source).run(input, **options).outputs


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
