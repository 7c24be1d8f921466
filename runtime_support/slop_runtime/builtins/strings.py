"""Builtins that test, split and change strings. Positions count code points."""

import re
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.builtins.checks import need_int, need_position, need_string, refuse
from slop_runtime.spec.builtins import Native, builtin
from slop_runtime.values.arithmetic import multiply
from slop_runtime.values.comparison import is_in
from slop_runtime.values.printing import shown
from slop_runtime.values.sizes import FREE_PIECES, check_pieces, check_size, most_pieces

_WORD_START = r"(?<![0-9A-Za-z_\x80-\U0010ffff])\w|(?<=\s)\w"


@builtin(
    "Strings", 'upper("hello")', method_of="string", native=[Native("method", "string")]
)
def upper(text: Any) -> str:
    """The string in upper case."""
    return need_string("upper", text).upper()


@builtin(
    "Strings", 'lower("HELLO")', method_of="string", native=[Native("method", "string")]
)
def lower(text: Any) -> str:
    """The string in lower case."""
    return need_string("lower", text).lower()


@builtin("Strings", 'title("new york CITY")')
def title(text: Any) -> str:
    """Raises the first letter of each word, and leaves the others as they are."""
    return re.sub(_WORD_START, lambda m: m[0].title(), need_string("title", text))


@builtin("Strings", 'capitalize("hELLO")', native=[Native("method", "string")])
def capitalize(text: Any) -> str:
    """The first character in upper case, and the rest in lower case."""
    return need_string("capitalize", text).capitalize()


def _characters(name: str, chars: Any) -> str | None:
    return None if chars is None else need_string(name, chars)


@builtin(
    "Strings",
    'strip("  hi  ")',
    method_of="string",
    native=[Native("method", "string, string string")],
)
def strip(text: Any, chars: Any = None) -> str:
    """Removes white space, or any of `chars`, from both ends."""
    if type(text) is str and chars is None:
        return text.strip()
    return need_string("strip", text).strip(_characters("strip", chars))


@builtin(
    "Strings",
    'lstrip("007", "0")',
    method_of="string",
    native=[Native("method", "string, string string")],
)
def lstrip(text: Any, chars: Any = None) -> str:
    """Removes white space, or any of `chars`, from the start."""
    return need_string("lstrip", text).lstrip(_characters("lstrip", chars))


@builtin(
    "Strings",
    'rstrip("done...", ".")',
    method_of="string",
    native=[Native("method", "string, string string")],
)
def rstrip(text: Any, chars: Any = None) -> str:
    """Removes white space, or any of `chars`, from the end."""
    return need_string("rstrip", text).rstrip(_characters("rstrip", chars))


@builtin(
    "Strings",
    'split("a,b,c", ",")',
    method_of="string",
    length="pieces",
    native=[Native("method", "string, string literal")],
)
def split(text: Any, sep: Any = None) -> list[str]:
    """The parts between each `sep`, or between white space. "" gives the characters."""
    if type(text) is not str:
        raise refuse("split", "a string", text)
    if sep is None or need_string("split", sep):
        return text.split(sep)
    return list(text)


@builtin("Strings", r'lines("one\ntwo")', length="pieces")
def lines(text: Any) -> list[str]:
    """The parts between line feeds. A final line feed leaves an empty string last."""
    return need_string("lines", text).split("\n")


@builtin("Strings", 'words("one, two!")', length="pieces")
def words(text: Any) -> list[str]:
    """The runs of letters, digits and underscores."""
    if len(need_string("words", text)) > FREE_PIECES:
        check_pieces(re.subn(r"\w+", "", text, count=most_pieces() + 1)[1])
    return re.findall(r"\w+", text)


@builtin(
    "Strings",
    '"one, two!".words()',
    method="words",
    native=[Native("method", "string", "split")],
)
def split_words(text: Any) -> list[str]:
    """The parts between white space, with their punctuation."""
    return need_string("words", text).split()


@builtin(
    "Strings",
    'replace("hello", "l", "L")',
    gives="replaced",
    native=[Native("method", "string literal any")],
)
def replace(text: Any, old: Any, new: Any, count: Any = -1) -> str:
    """Replaces every `old` with `new`, or only the first `count` of them."""
    if not type(text) is type(old) is type(new) is str:
        for part in (text, old, new):
            need_string("replace", part)
    count = need_position("replace", count)
    if (growth := len(new) - len(old)) > 0:
        found = text.count(old)
        check_size(len(text) + growth * (found if count < 0 else min(found, count)))
    return str.replace(text, old, new, count)


@builtin(
    "Strings",
    'startswith("hello", "he")',
    method_of="string",
    native=[Native("method", "string string")],
)
def startswith(text: Any, prefix: Any) -> bool:
    """Whether the string starts with `prefix`."""
    return need_string("startswith", text).startswith(need_string("startswith", prefix))


@builtin(
    "Strings",
    'endswith("hello", "lo")',
    method_of="string",
    native=[Native("method", "string string")],
)
def endswith(text: Any, suffix: Any) -> bool:
    """Whether the string ends with `suffix`."""
    return need_string("endswith", text).endswith(need_string("endswith", suffix))


@builtin(
    "Strings",
    'contains("hello", "ell")',
    method_of="string",
    native=[Native("contains", "string any, map any, any_list any")],
)
def contains(container: Any, part: Any) -> bool:
    """Whether a string has this substring, or a collection this element or key."""
    if type(container) is str:
        return need_string("contains", part) in container
    if type(container) not in (list, dict, set):
        raise refuse("contains", "a string, list, map or set", container)
    return is_in(part, container)


def _padding(name: str, text: Any, width: Any, fill: Any) -> str:
    missing = need_int(name, width) - len(need_string(name, text))
    pattern = need_string(name, fill) or " "
    if missing <= 0:
        return ""
    check_size(width)
    return (pattern * -(-missing // len(pattern)))[:missing]


@builtin("Strings", 'pad_left("7", 3, "0")', gives="bulk")
def pad_left(text: Any, width: Any, fill: Any = " ") -> str:
    """Puts `fill` before the string until it is `width` long."""
    return _padding("pad_left", text, width, fill) + str(text)


@builtin("Strings", 'pad_right("ab", 5, ".")', gives="bulk")
def pad_right(text: Any, width: Any, fill: Any = " ") -> str:
    """Puts `fill` after the string until it is `width` long."""
    padding = _padding("pad_right", text, width, fill)
    return str(text) + padding


@builtin("Strings", 'repeat("ab", 3)', gives="bulk")
def repeat(text: Any, count: Any) -> str:
    """The string `count` times over."""
    if need_int("repeat", count) < 0:
        raise ScriptError(f"`repeat` needs a count of at least 0, not {shown(count)}")
    return str(multiply(need_string("repeat", text), count))


@builtin("Strings", 'isdigit("123")', native=[Native("method", "string", "isdecimal")])
def isdigit(text: Any) -> bool:
    """Whether the string has characters, and all are decimal digits."""
    return need_string("isdigit", text).isdecimal()


@builtin("Strings", 'isalpha("abc")', native=[Native("method", "string")])
def isalpha(text: Any) -> bool:
    """Whether the string has characters, and all are letters."""
    return need_string("isalpha", text).isalpha()


@builtin("Strings", 'isalnum("abc123")', native=[Native("method", "string")])
def isalnum(text: Any) -> bool:
    """Whether the string has characters, and all are letters or digits."""
    return need_string("isalnum", text).isalnum()


@builtin("Strings", 'isspace(" ")', native=[Native("method", "string")])
def isspace(text: Any) -> bool:
    """Whether the string has characters, and all are white space."""
    return need_string("isspace", text).isspace()


@builtin("Strings", 'ord("A")', bounds=(0, 0x10FFFF))
def ord_(character: Any) -> int:
    """The code point of a string of one character."""
    if len(need_string("ord", character)) != 1:
        raise ScriptError(f"`ord` needs one character, not {shown(character)}")
    return ord(character)


@builtin("Strings", "chr(65)")
def chr_(code: Any) -> str:
    """The character with this code point. A surrogate gives U+FFFD."""
    if not 0 <= need_int("chr", code) <= 0x10FFFF:
        raise ScriptError(f"`chr` needs an int from 0 to 1114111, not {shown(code)}")
    return "\ufffd" if 0xD800 <= code <= 0xDFFF else chr(code)
