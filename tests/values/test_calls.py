import pytest

from slop_runtime import LimitExceeded, ScriptError, ServiceError, ops
from slop_runtime import builtins as slop
from slop_runtime.base.context import active_run
from tests.values.running import failure, in_run, run_with


def greet(name, from_="me", *, captured=0):
    return f"{name} {from_} {captured}"


async def double(number):
    return number * 2


def test_named_arguments_reach_renamed_parameters():
    assert ops.call(greet, "a", **{"from": "b"}) == "a b 0"
    assert in_run(lambda: ops.call(slop.min, ["aa", "b"], key=slop.len)) == "b"


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda: ops.call(greet), "`greet` needs a value for `name`"),
        (lambda: ops.call(greet, 1, 2, 3), "takes at most 2 arguments, but got 3"),
        (lambda: ops.call(greet, 1, captured=2), "has no parameter `captured`"),
        (lambda: ops.call(greet, 1, name=2), "got two values for `name`"),
        (lambda: ops.call(lambda x: x, 1, 2), "the lambda takes 1 argument, but got 2"),
        (lambda: ops.call(slop.len), "`len` needs a value for `value`"),
        (lambda: ops.call("f"), "a string cannot be called"),
        (lambda: ops.call(None, a=1), "none cannot be called"),
        (lambda: ops.call(double, 1), "cannot be called here"),
        (lambda: ops.call_method(None, "upper"), "cannot call `upper` on none"),
        (lambda: ops.call_method("a", "__len__"), "has no method `__len__`"),
        (lambda: ops.call_method({"go": 1}, "go"), "which is an int"),
        (lambda: ops.call_method([], "sort", 1, 2, 3), "`sort` takes at most 3"),
    ],
)
def test_wrong_calls(call, words):
    assert words in failure(call).message


def test_a_method_is_the_types_then_the_maps_then_the_builtin():
    holder = {"keys": lambda: "mine", "len": lambda: "mine"}
    assert ops.call_method(holder, "keys") == ["keys", "len"]
    assert ops.call_method(holder, "len") == "mine"
    assert ops.call_method({"len": 7}, "len") == 1
    assert ops.call_method("a, b", "words") == ["a,", "b"]


def test_awaiting_calls_take_any_function():
    assert in_run(lambda: ops.await_call(double, 2)) == 4
    assert in_run(lambda: ops.await_call(greet, "a")) == "a me 0"
    assert in_run(lambda: ops.await_call(slop.map, [1, 2], double)) == [2, 4]
    assert in_run(lambda: ops.await_method([1, 2], "sum", double)) == 6
    assert in_run(lambda: ops.await_method({"go": double}, "go", 3)) == 6


def test_a_service_is_a_value():
    async def use():
        web = active_run().services.web
        found = await ops.await_method(web, "get", 1)
        again = await ops.await_call(ops.field(web, "get"), 2)
        return found, again, ops.text([web, ops.field(web, "get")]), slop.type(web)

    options = {"services": {"web": {"get": lambda n: n + 10}}}
    printed = "[<service web>, <function web.get>]"
    assert run_with(use, options=options)[0] == (11, 12, printed, "service")


def test_capture_copies_the_function():
    one, two = ops.capture(greet, captured=1), ops.capture(greet, captured=2)
    assert [one("a"), two("a"), greet("a")] == ["a me 1", "a me 2", "a me 0"]


def test_recursion_is_charged_and_limited():
    @ops.recursive
    def down(n, *, floor=0):
        return n if n == floor else down(n - 1, floor=floor)

    @ops.recursive
    async def down_slowly(n):
        return n and await down_slowly(n - 1)

    value, result = run_with(lambda: down(4) + down(4), depth=5)
    assert (value, result.usage.iterations) == (0, 10)
    assert in_run(lambda: ops.capture(down, floor=2)(4)) == 2
    assert in_run(lambda: down_slowly(4), depth=5) == 0
    assert failure(lambda: down(5), depth=5).limit == "depth"
    assert failure(lambda: down_slowly(5), depth=5).limit == "depth"


def native(source):
    try:
        exec(source, {"greet": greet, "nothing": None, "one": 1})
    except Exception as raised:
        return raised


@pytest.mark.parametrize(
    "source, helper",
    [
        ("1 // 0", lambda: ops.divide(1, 0)),
        ("1.5 % 0", lambda: ops.remainder(1.5, 0)),
        ("nothing + 1", lambda: ops.add(None, 1)),
        ("one -= nothing", lambda: ops.subtract(1, None)),
        ("nothing // 2", lambda: ops.divide(None, 2)),
        ("nothing ** 2", lambda: ops.power(None, 2)),
        ("[] + nothing", lambda: ops.add([], None)),
        ("-nothing", lambda: ops.negate(None)),
        ("nothing <= 'a'", lambda: ops.less_equal(None, "a")),
        ("[][0]", lambda: ops.index([], 0)),
        ("''[0]", lambda: ops.index("", 0)),
        ("[][0] = 1", lambda: ops.set_index([], 0, 1)),
        ("[][nothing]", lambda: ops.index([], None)),
        ("nothing[0]", lambda: ops.index(None, 0)),
        ("[][::0]", lambda: ops.sliced([], None, None, 0)),
        ("range(1, 2, 0)", lambda: ops.lazy_range(1, 2, 0)),
        ("a, b = [1]", lambda: ops.unpack([1], 2)),
        ("a, b = [1, 2, 3]", lambda: ops.unpack([1, 2, 3], 2)),
        ("a, b = nothing", lambda: ops.unpack(None, 2)),
        ("for x in nothing: pass", lambda: ops.snapshot(None)),
        ("nothing()", lambda: ops.call(None)),
        ("greet(1, x=2)", lambda: ops.call(greet, 1, x=2)),
        ("len(nothing)", lambda: slop.len(None)),
        ("[].pop()", lambda: slop.pop([])),
        ("10.0 ** 400", lambda: ops.power(10.0, 400)),
    ],
)
def test_native_failures_read_like_the_helpers(source, helper):
    raised = native(source)
    error = ops.as_error(raised)
    assert isinstance(raised, ops.Catchable) and error.__cause__ is raised
    assert error.message == failure(helper).message


def test_other_native_failures():
    assert ops.as_error(native("total_")).message == "`total` has no value yet"
    assert 'no entry "k"' in ops.as_error(native("{}['k']")).message
    assert ops.as_error(RecursionError()).limit == "depth"
    assert ops.as_error(MemoryError()).limit == "value_size"
    for final in (LimitExceeded(), RecursionError(), MemoryError()):
        assert not isinstance(final, ops.Catchable)


def is_caught(raised, name):
    try:
        try:
            raise raised
        except ops.errors_named(name):
            return True
    except Exception:
        return False


def test_catching_by_name():
    offline = ServiceError("offline")
    offline.__cause__ = ConnectionResetError()
    assert is_caught(offline, "OSError") and is_caught(offline, "ServiceError")
    assert not is_caught(offline, "ModelError")
    assert not is_caught(LimitExceeded(), "RunError")


@pytest.mark.parametrize("name", ["ScriptError", "ZeroDivisionError", "TypeError"])
def test_a_name_catches_native_and_helper_alike(name):
    by_helper = failure(lambda: ops.divide(1, 0))
    assert is_caught(native("1 / 0"), name) == is_caught(by_helper, name)
    by_helper = failure(lambda: ops.add(None, 1))
    assert is_caught(native("nothing + 1"), name) == is_caught(by_helper, name)


def test_a_caught_error_is_falsy_and_has_fields():
    error = in_run(lambda: ops.caught(ScriptError("jam", data={"row": 3})))
    fields = [ops.field(error, name) for name in ("message", "type", "data", "error")]
    assert not error and fields == ["jam", "ScriptError", {"row": 3}, None]
