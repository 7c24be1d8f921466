"""A compile leaves the rest of its process alone."""

import gc
import sys
import threading

import pytest

import slopc
from tests.support import build


@pytest.fixture(autouse=True)
def usual_limit():
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(1000)
    yield
    sys.setrecursionlimit(before)


def compile_calling(during):
    def loader(path):
        during()
        return "x = 1"

    slopc.compile_source("===USE: lib===\nemit(lib.x)", loader=loader)


def test_the_collector_stays_on_and_the_limit_comes_back():
    seen = []
    compile_calling(lambda: seen.append(gc.isenabled()))
    assert seen == [True] and sys.getrecursionlimit() == 1000


def test_a_limit_that_the_host_sets_meanwhile_stays():
    compile_calling(lambda: sys.setrecursionlimit(5000))
    assert sys.getrecursionlimit() == 5000


def test_a_compile_that_ends_takes_no_frames_from_a_deep_run():
    module = build(
        "def f(n):\n  [n] | map(m -> f(m - 1) if m else wait())\nf(90)\nemit(1)"
    )
    compiling, deep = threading.Event(), threading.Event()

    def during():
        compiling.set()
        deep.wait(60)

    def wait():
        deep.set()
        compiler.join()
        return sys.getrecursionlimit()

    compiler = threading.Thread(target=compile_calling, args=(during,))
    compiler.start()
    compiling.wait(60)
    assert module.run(globals={"wait": wait}).outputs == [1]
    assert sys.getrecursionlimit() == 1700


def test_the_stack_is_one_that_windows_allows(monkeypatch):
    sizes, real = [], threading.stack_size
    monkeypatch.setattr(threading, "stack_size", lambda n: sizes.append(n) or real(n))
    slopc.compile_source("emit(1)")
    assert 0 < max(sizes) < 0x10000000 and sizes[-1] == 0


def test_a_python_that_cannot_recurse_so_far_gives_a_compile_error(monkeypatch):
    monkeypatch.setattr("slopc.source.deep_stack.FRAMES", 1000)
    with pytest.raises(slopc.CompileError, match="C102"):
        slopc.compile_source("emit(input" + " + input" * 1500 + ")")
