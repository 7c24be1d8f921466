"""JSON, text encodings and hashes. Text is UTF-8 wherever bytes are needed."""

import re
from math import isinf
from typing import Any, NoReturn

from slop_runtime.base.errors import ScriptError
from slop_runtime.builtins.checks import need_string
from slop_runtime.builtins.counts import need_count
from slop_runtime.spec.builtins import builtin
from slop_runtime.values import json_text
from slop_runtime.values.printing import shown
from slop_runtime.values.sizes import MAX_NESTING, check_size, size_limit, sized

ALGORITHMS = ("md5", "sha1", "sha256", "sha384", "sha512")
WIDEST_INDENT = 64
_STRING_OR_SMALL_NUMBER = r'"(?:[^"\\]++|\\.)*+"|(\d(?:\.\d++)?)e-0(\d)'
_HTML_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&#34;", "'": "&#39;"}


def utf8(function: str, text: Any) -> bytes:
    return need_string(function, text).encode()


def to_base64(data: bytes, url_safe: bool = False) -> str:
    import base64

    check_size((len(data) + 2) // 3 * 4)
    return base64.b64encode(data, b"-_" if url_safe else None).decode()


def from_base64(function: str, text: Any, url_safe: bool = False) -> str:
    import base64

    letters = need_string(function, text).replace("\n", "").replace("\r", "")
    if url_safe:  # Tokens and URLs usually leave the padding off.
        letters += "=" * (-len(letters) % 4)
    try:
        data = base64.b64decode(letters, b"-_" if url_safe else None, validate=True)
    except ValueError:
        raise ScriptError(f"`{function}`: {shown(text)} is not valid base64") from None
    return data.decode(errors="replace")


def digest(function: str, text: Any, algorithm: Any) -> str:
    import hashlib

    name = _algorithm(function, algorithm)
    return hashlib.new(name, utf8(function, text), usedforsecurity=False).hexdigest()


def _algorithm(function: str, algorithm: Any) -> str:
    if algorithm not in ALGORITHMS:
        raise ScriptError(
            f"`{function}` knows the algorithms {', '.join(ALGORITHMS)},"
            f" not {shown(algorithm)}"
        )
    return str(algorithm)


def _read_float(digits: str) -> int | float:
    number = float(digits)
    if isinf(number):
        raise ScriptError(f"`json_parse`: the number {digits[:40]} is too large")
    return int(number) if number.is_integer() and abs(number) < 2**63 else number


def _refuse_constant(word: str) -> NoReturn:
    raise ScriptError(f"`json_parse` got invalid JSON: {word} is not a JSON number")


@builtin("Encoding", """json_parse('{"tags": ["a", "b"]}')""", parses=True)
def json_parse(text: Any) -> Any:
    """The value in a JSON text. Whole numbers such as `2.0` become ints."""
    import json

    try:
        return json_text.loads(
            need_string("json_parse", text),
            parse_float=_read_float,
            parse_constant=_refuse_constant,
        )
    except json.JSONDecodeError as problem:
        reason = problem.msg.removesuffix(" at").removesuffix(" starting")
        raise ScriptError(
            f"`json_parse` got invalid JSON: {reason[0].lower()}{reason[1:]}"
            f" at line {problem.lineno}, column {problem.colno} of {shown(text)}"
        ) from None
    except RecursionError:
        raise ScriptError(
            f"`json_parse`: the JSON is nested more than {MAX_NESTING} levels deep"
        ) from None


@builtin("Encoding", "json_stringify({b: 1, a: [true, none]})")
def json_stringify(value: Any, indent: Any = 0) -> str:
    """JSON text with sorted keys: compact, or on lines indented by `indent` spaces."""
    width = (
        0 if indent is None else need_count("json_stringify", indent, 0, WIDEST_INDENT)
    )
    holder = json_text.jsonable([value])
    check_size(width * _tidy_numbers(holder, 0))
    written = json_text.dumps(
        holder[0],
        sort_keys=True,
        indent=width or None,
        separators=(",", ": " if width else ":"),
    )
    if "e-0" in written:
        written = re.sub(_STRING_OR_SMALL_NUMBER, _spell_small_number, written)
    return sized(written)


def _spell_small_number(found: re.Match[str]) -> str:
    """As JavaScript and Go do: `0.00001` and `1e-7`, for Python's `1e-05` and `1e-07`."""
    if found[1] is None:
        return found[0]
    places = int(found[2])
    if places > 6:
        return f"{found[1]}e-{places}"
    return "0." + "0" * (places - 1) + found[1].replace(".", "")


def _tidy_numbers(container: Any, depth: int) -> int:
    """Make whole floats ints, in place. Gives the levels of indentation on all lines."""
    levels = depth * len(container)
    places = container.items() if type(container) is dict else enumerate(container)
    for place, item in places:
        kind = type(item)
        if kind is dict or kind is list:
            levels += _tidy_numbers(item, depth + 1)
        elif kind is float and item.is_integer() and abs(item) < 1e21:
            container[place] = int(item)
        elif kind is float and item - item != 0:
            raise ScriptError(f"`json_stringify`: JSON cannot hold {shown(item)}")
    return levels


@builtin("Encoding", 'base64_encode("moon")')
def base64_encode(text: Any) -> str:
    """The text in base64."""
    return to_base64(utf8("base64_encode", text))


@builtin("Encoding", 'base64_decode("bW9vbg==")', parses=True)
def base64_decode(text: Any) -> str:
    """The text that base64 stands for. Bytes that are not UTF-8 become U+FFFD."""
    return from_base64("base64_decode", text)


@builtin("Encoding", 'url_encode("hot tea & cake")')
def url_encode(text: Any) -> str:
    """Percent-encode all but letters, digits and `-_.~`. A space is `%20`."""
    from urllib.parse import quote_from_bytes

    data = utf8("url_encode", text)
    if 3 * len(data) > size_limit():
        plain = re.findall(rb"[\w.~-]", bytes(range(128)))
        check_size(len(data) + 2 * len(data.translate(None, b"".join(plain))))
    return quote_from_bytes(data, safe="")


@builtin("Encoding", 'url_decode("hot%20tea+pot")')
def url_decode(text: Any) -> str:
    """Undo percent-encoding, and read `+` as a space."""
    from urllib.parse import unquote_plus

    if bad := re.search("%(?![0-9A-Fa-f]{2}).{0,2}", need_string("url_decode", text)):
        raise ScriptError(f"`url_decode`: {shown(bad[0])} is not a valid escape")
    return unquote_plus(text)


@builtin("Encoding", 'html_escape("<b>R&D</b>")')
def html_escape(text: Any) -> str:
    """Escape `&`, `<`, `>` and both quotes."""
    escaped = need_string("html_escape", text)
    for character, escape in _HTML_ESCAPES.items():
        check_size(len(escaped) + escaped.count(character) * (len(escape) - 1))
        escaped = escaped.replace(character, escape)
    return escaped


@builtin("Encoding", 'html_unescape("R&amp;D")')
def html_unescape(text: Any) -> str:
    """Replace named and numbered HTML entities by their characters."""
    import html

    return html.unescape(need_string("html_unescape", text))


@builtin("Encoding", 'hash_md5("kiwi")')
def hash_md5(text: Any) -> str:
    """The MD5 hash, in hex."""
    return digest("hash_md5", text, "md5")


@builtin("Encoding", 'hash_sha256("kiwi")')
def hash_sha256(text: Any) -> str:
    """The SHA-256 hash, in hex."""
    return digest("hash_sha256", text, "sha256")


@builtin("Encoding", 'hash_sha512("kiwi")')
def hash_sha512(text: Any) -> str:
    """The SHA-512 hash, in hex."""
    return digest("hash_sha512", text, "sha512")


@builtin("Encoding", 'hash_hmac("body", "secret", algorithm: "md5")')
def hash_hmac(text: Any, key: Any, algorithm: Any = "sha256") -> str:
    """The HMAC of a text, in hex. The algorithm is md5, sha1, sha256, sha384 or sha512."""
    import hmac

    name = _algorithm("hash_hmac", algorithm)
    return hmac.digest(utf8("hash_hmac", key), utf8("hash_hmac", text), name).hex()
