"""What the compiler trusts about each row of the table."""

import copy
import inspect
import keyword
import math
import random
import types
import typing

import pytest

from slop_runtime import LimitExceeded, RunError, ScriptError, ops
from slop_runtime import builtins as slop
from slop_runtime.spec.builtins import BUILTINS, CONSTANTS, METHOD_ROWS
from tests.values.running import PYTHON_WORDS, run_with

ROWS = [*BUILTINS.values(), *METHOD_ROWS.values()]
# Key generation is too slow to repeat, and takes no values worth varying.
PURE = [row for row in ROWS if not row.impure and "keygen" not in row.name]
CALLING = [row for row in ROWS if row.calls_back]
each = {"ids": lambda row: row.name}

UPSTREAM_NAMES = """
int float str bool list set dict type is_none is_bool is_int is_float is_number is_string
is_list is_map is_set is_callable len print range enumerate zip abs min max sum round floor
ceil pow sqrt log log2 log10 exp sin cos tan asin acos atan atan2 upper lower strip lstrip
rstrip split join replace startswith endswith contains count format pad_left pad_right slice
repeat reverse lines words title capitalize isdigit isalpha isalnum isspace ord chr append
extend insert remove pop clear index sorted reversed copy first last flatten keys values
items get has_key merge add discard union intersection difference symmetric_difference
issubset issuperset map flat_map filter reject compact unique dedup take drop take_while
drop_while nth group group_by partition chunk window reduce avg any all none find find_index
concat zip_with interleave now today time_parse time_format time_add time_diff sleep
json_parse json_stringify base64_encode base64_decode url_encode url_decode html_escape
html_unescape hash_md5 hash_sha256 hash_sha512 hash_hmac regex_match regex_find_all
regex_replace regex_split regex_test validate_email validate_url validate_uuid validate_json
match uuid random_seed random_int random_float random_choice random_choices random_shuffle
random_chance random_weighted random_uuid random_hex gen_name gen_first_name gen_last_name
gen_email gen_phone gen_word gen_words gen_sentence gen_paragraph gen_lorem gen_color gen_rgb
log_debug log_info log_warn log_error store_get store_set store_delete store_exists
store_keys assert assert_eq assert_ne assert_true assert_false assert_none assert_not_none
error crypto_password crypto_passphrase crypto_ed25519_keygen crypto_rsa_keygen
crypto_x25519_keygen crypto_sha256 crypto_sha512 crypto_hash crypto_random_bytes
crypto_random_base64 crypto_base64_encode crypto_base64_decode crypto_hex_encode
crypto_hex_decode mem_save mem_load mem_delete mem_keys mem_banks mem_info mem_list
mem_search indent dedent wrap slop_search slop_categories slop_help enum sort shuffle store
load checkpoint __mcp_call__ validate_schema format_list
""".split()

SCALARS = [None, True, False, 0, 1, 2, -1, 3, 10**30, -(10**400), 0.0, 1.0, -2.5, 1e308]
SCALARS += [
    math.inf,
    math.nan,
    "",
    "a",
    "12",
    "b a,é\n c",
    "{} {1}",
    "2024-01-15",
    "1h",
]
FUNCTIONS = [
    lambda x: x,
    lambda x: [x, x],
    lambda x: len(ops.text(x)) % 3,
    lambda a, b: ops.less(ops.text(a), ops.text(b)),
    lambda a, b: len(ops.text(a)) - len(ops.text(b)),
    slop.str,
]


def any_value(chance, depth=0):
    kind = chance.randrange(10 if depth < 2 else 4)
    count = range(chance.randrange(5))
    if kind < 4:
        return chance.choice(SCALARS)
    if kind == 4:
        return chance.choice(FUNCTIONS)
    if kind == 5:
        return {ops.key(chance.choice(SCALARS)): any_value(chance, 2) for _ in count}
    if kind == 6:
        return {chance.choice(SCALARS) for _ in count}
    if kind == 7:
        return [chance.choice([1, 2, 0.5, -3]) for _ in count]
    return [any_value(chance, depth + 1) for _ in count]


def calls_of(row, amount):
    """Seeded argument lists, most of them of a length that the builtin takes."""
    chance = random.Random(row.name)
    most = len(inspect.signature(row.function).parameters)
    for _ in range(amount):
        length = chance.choice([most, most, chance.randrange(most + 2)])
        if chance.random() < 0.3:
            yield [chance.choice(SCALARS[3:]) for _ in range(length)]
        else:
            args = [any_value(chance) for _ in range(length)]
            if row.calls_back and args[1:] and chance.random() < 0.5:
                args[chance.randrange(1, length)] = chance.choice(FUNCTIONS)
            yield args


def fits(value, hint):
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return any(fits(value, part) for part in parts)
    if hint is typing.Any:
        if type(value) in (list, dict, set):
            inner = (str, typing.Any) if type(value) is dict else typing.Any
            return fits(value, type(value)[inner])
        return (
            value is None or type(value) in (bool, int, float, str) or callable(value)
        )
    if type(value) is not (origin or hint):
        return False
    if origin is dict:
        return all(type(k) is str and fits(v, parts[1]) for k, v in value.items())
    return origin is None or all(fits(item, parts[0]) for item in value)


def attempt(call):
    """The value or the error, and the iterations that it took."""
    try:
        value, result = run_with(call, value_size=10_000)
    except RunError as error:
        return error, error.result.usage.iterations
    return value, result.usage.iterations


def test_every_upstream_name_is_there():
    assert set(UPSTREAM_NAMES) - set(BUILTINS) == set()
    assert set(CONSTANTS) == set("string number integer boolean object array".split())


@pytest.mark.parametrize("row", ROWS, **each)
def test_a_row_is_documented_and_reachable(row):
    assert getattr(slop, row.function.__name__) is row.function
    assert row.function.__doc__ and row.example
    assert keyword.iskeyword(row.name) or row.function.__name__.rstrip("_") in row.name


@pytest.mark.parametrize("row", PURE, **each)
def test_any_arguments_give_the_declared_type_or_a_clear_error(row):
    hint = typing.get_type_hints(row.function)["return"]
    for args in calls_of(row, 250):
        given = copy.deepcopy(args)
        value, iterations = attempt(lambda given=given: ops.call(row.function, *given))
        assert row.calls_back or not iterations
        unchanged = slice(int(row.mutates), None)
        assert ops.text(given[unchanged]) == ops.text(args[unchanged])
        if isinstance(value, RunError):
            assert type(value) in (ScriptError, LimitExceeded), args
            assert not PYTHON_WORDS.search(value.message), (args, value.message)
            continue
        assert fits(value, hint), (args, value)
        if typing.get_origin(hint) in (list, dict, set):
            assert all(value is not arg for arg in given[unchanged]), args


def slowed(function, calls):
    """An async function that does the same, and a plain one; both record their calls."""

    def plain(*args):
        calls.append(ops.text(list(args)))
        return function(*args)

    async def one(a):
        return plain(a)

    async def two(a, b):
        return plain(a, b)

    if len(inspect.signature(function).parameters) == 1:
        return (lambda a: plain(a)), ops.named("<lambda>")(one)
    return (lambda a, b: plain(a, b)), ops.named("<lambda>")(two)


@pytest.mark.parametrize("row", CALLING, **each)
def test_a_twin_agrees_with_its_original(row):
    twin = getattr(slop.awaiting, row.function.__name__)
    assert inspect.signature(twin) == inspect.signature(row.function)
    called_back = 0
    for args in calls_of(row, 300):
        seen = []
        for side, call in enumerate((ops.call, ops.await_call)):
            calls = []
            given = [
                slowed(a, calls)[side] if callable(a) else a
                for a in copy.deepcopy(args)
            ]
            value, iterations = attempt(lambda c=call, g=given: c(row.function, *g))
            failed = isinstance(value, RunError)
            seen.append(
                (value.message if failed else ops.text(value), calls, iterations)
            )
            assert failed or iterations == len(calls)
        assert seen[0] == seen[1], args
        called_back += bool(calls) and not failed
    assert called_back
