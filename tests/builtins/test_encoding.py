import pytest

from slop_runtime import LimitExceeded, Limits, RunError
from slop_runtime import builtins as slop
from tests.support import outputs


def test_json_keeps_order_big_ints_and_fractions():
    value = slop.json_parse(
        '{"b": 2.0, "a": [1e2, 2.5, 12345678901234567890123, 1e300]}'
    )
    assert repr(value) == "{'b': 2, 'a': [100, 2.5, 12345678901234567890123, 1e+300]}"


def test_json_is_written_sorted_and_compact():
    value = {"z": {3, 1}, "a": [3.0, 0.5, None, "é<"]}
    assert slop.json_stringify(value) == '{"a":[3,0.5,null,"é<"],"z":[1,3]}'
    assert slop.json_stringify([{}], 1) == "[\n {}\n]"
    assert type(value["a"][0]) is float


@pytest.mark.parametrize(
    "call, words",
    [
        ('json_parse("[1,")', "invalid JSON: expecting value at line 1, column 4"),
        ('json_parse("NaN")', "NaN is not a JSON number"),
        ('json_parse("1e999")', "too large"),
        ('json_parse("[" * 100000)', "nested more than"),
        ("json_parse({})", "`json_parse` needs a string, not a map"),
        ("json_stringify(1, indent: -1)", "an int from 0 to 64"),
        ("json_stringify(1e308 * 10)", "JSON cannot hold|too large"),
        ('base64_decode("a$==")', "not valid base64"),
        ('base64_decode("é")', "not valid base64"),
        ('url_decode("100%zz")', '"%zz" is not a valid escape'),
        ('hash_hmac("a", "b", "crc")', "knows the algorithms md5"),
        ('crypto_hex_decode("abc")', "is not hex"),
    ],
)
def test_bad_input_is_a_catchable_error(call, words):
    with pytest.raises(RunError, match=words):
        outputs(call)
    assert outputs(f"try:\n    {call}\ncatch:\n    emit(1)") == [1]


def test_encodings_round_trip():
    text = 'a b+c/é <&> "it\'s"'
    assert slop.url_encode("a b+é") == "a%20b%2B%C3%A9"
    assert slop.html_escape("<\"&'>") == "&lt;&#34;&amp;&#39;&gt;"
    assert slop.url_decode(slop.url_encode(text)) == text
    assert slop.html_unescape(slop.html_escape(text)) == text
    assert slop.base64_decode(slop.base64_encode(text)) == text
    assert slop.crypto_hex_decode(slop.crypto_hex_encode(text)) == text
    assert slop.crypto_base64_encode("ab?>", url_safe=True) == "YWI_Pg=="
    assert slop.crypto_base64_decode("YWI_Pg", url_safe=True) == "ab?>"


def test_hmac_matches_rfc_4231():
    assert slop.hash_hmac("what do ya want for nothing?", "Jefe") == (
        "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
    )


@pytest.mark.parametrize(
    "name",
    "base64_encode url_encode html_escape json_stringify crypto_hex_encode".split(),
)
def test_an_encoding_that_feeds_itself_meets_the_size_limit(name):
    source = f"s = '\"&%'\nfor i in range(2000):\n    s = {name}(s)"
    with pytest.raises(LimitExceeded, match="in one value"):
        outputs(source, limits=Limits(value_size=2000))
