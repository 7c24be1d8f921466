"""Where SLOP's variables are not Python's."""

import pytest

from slop_runtime import ScriptError
from tests.support import outputs

ECHO = {"api": {"echo": lambda value: value}}


def test_an_update_reaches_the_nearest_variable_that_has_a_value():
    source = """
        n = 1
        def bump(own):
            if own:
                n = 10
            n += 1
            return n
        emit(bump(true), n, bump(false), n)
    """
    assert outputs(source) == [11, 1, 2, 2]


def test_a_variable_that_may_be_unset_starts_from_the_hosts_global():
    source = "if input.reset:\n    tone = 'plain'\nemit(tone)"
    assert outputs(source, globals={"tone": "warm"}) == ["warm"]
    assert outputs(source, {"reset": True}) == ["plain"]
    with pytest.raises(ScriptError, match="`tone`") as failure:
        outputs(source)
    assert (failure.value.line, failure.value.column) == (3, 6)


def test_a_function_called_before_its_definition_fails():
    with pytest.raises(ScriptError) as failure:
        outputs("def a():\n    return b()\nemit(a())\ndef b():\n    return 1")
    assert failure.value.line == 2


def test_closures_keep_their_round_even_when_the_variable_changes():
    source = """
        later = []
        for n in [1, 2]:
            def bump():
                n += 10
            later.append(() -> n)
            bump()
            n = n * 2
        emit(later | map(f -> f()))
    """
    assert outputs(source) == [[22, 24]]


def test_a_lambda_that_awaits_keeps_its_comprehensions_variable():
    source = "emit([() -> api.echo(n) for n in [1, 2]] | map(f -> f()))"
    assert outputs(source, services=ECHO) == [[1, 2]]


def test_parallel_rounds_do_not_share_their_working_variables():
    source = """
        for n in range(5) with parallel(5):
            mine = api.echo(n)
            api.echo(0)
            emit(mine)
        emit(mine < 5)
    """
    assert outputs(source, services=ECHO, concurrency=1) == [0, 1, 2, 3, 4, True]


def test_leaving_a_parallel_loop():
    source = """
        def find_big():
            for i, n in [1, 5, 9] with parallel(2):
                if n == 1:
                    continue
                if api.echo(n) > 3:
                    return [i, n]
        total = 0
        for n in [1, 2, 3] with parallel(1):
            if api.echo(n) == 3:
                break
            total += n
        emit(find_big(), total)
    """
    assert outputs(source, services=ECHO) == [[1, 5], 3]


def test_a_service_can_be_passed_around():
    source = "def ask(service):\n    return service.echo(1)\nemit(ask(api), map([2], api.echo))"
    assert outputs(source, services=ECHO) == [1, [2]]


def test_names_of_the_module_are_free_for_the_author():
    source = """
        def run(rt, from=2):
            return rt + from
        def main():
            return run(1, from: 5)
        ﬁ = 1
        fi = 2
        emit(main(), str(run), ﬁ, fi)
    """
    assert outputs(source) == [6, "<function run>", 1, 2]


def test_operands_are_evaluated_once_and_in_order():
    source = """
        seen = []
        def see(n):
            seen.append(n)
            return n
        m = api.echo({"1": 0})
        m[see(1)] += see(2)
        m[see(4)] = see(3)
        emit([5] | filter(n -> see(n) < see(6) < see(0) < see(9)) | map(n -> n))
        emit(see("a b")?.split(" ") | map(upper), seen)
    """
    assert outputs(source, services=ECHO) == [
        [],
        ["A", "B"],
        [1, 2, 3, 4, 5, 6, 0, "a b"],
    ]


def test_a_function_reads_a_changed_loop_variable_before_it_makes_its_own():
    source = """
        for n in [1]:
            keep = () -> n
            n += 10
            def bump():
                n += 5
                n = n + 1
                return n
            emit(bump(), keep())
    """
    assert outputs(source) == [17, 16]
