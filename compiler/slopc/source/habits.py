"""What people bring from Python and JavaScript, and how it is written here."""

import re

from slopc.source.diagnostics import rewording, suggest


def _each(words: str, value: str) -> dict[str, str]:
    return dict.fromkeys(words.split(), value)


CONSTANTS = {"True": "true", "False": "false"} | _each(
    "None null nil undefined NULL", "none"
)
_RENAMED_FUNCTIONS = {
    **_each("String repr to_string toString", "str"),
    **_each("parseInt to_int", "int"),
    **_each("parseFloat Number to_float", "float"),
    **_each("length size", "len"),
    **_each("tuple Array", "list"),
    **_each("println printf puts echo", "print"),
    **_each("mean average", "avg"),
    **_each("Exception ValueError RuntimeError Error", "error"),
    **{"typeof": "type", "callable": "is_callable", "hasattr": "has_key"},
    **{"getattr": "get", "frozenset": "set", "next": "first", "xrange": "range"},
}
_OTHER_FUNCTIONS = {
    "isinstance": "test a type with `is_string(x)`, `is_int`, `is_number`, `is_list` or `is_map`",
    "setattr": "write `m[key] = value`",
    "divmod": "write `[a / b, a % b]`",
    "defaultdict": "use a map, and read it with `get(m, key, default)`",
    "Counter": "use `group_by`, or `counts[key] = get(counts, key, 0) + 1`",
    **_each("exit quit", "end the script with `stop`"),
    **_each(
        "open fetch", "a script reaches files and the web through its host's services"
    ),
}
_RENAMED_METHODS = {
    **_each("includes has", "contains"),
    **_each("toUpperCase toUpper to_upper upcase uppercase", "upper"),
    **_each("toLowerCase toLower to_lower downcase lowercase casefold", "lower"),
    **_each("length size", "len"),
    **_each("indexOf", "index"),
    **_each("substring substr", "slice"),
    **_each("rjust padStart", "pad_left"),
    **_each("ljust padEnd", "pad_right"),
    **_each("isnumeric isdecimal", "isdigit"),
    **_each("hasOwnProperty containsKey", "has_key"),
    **{"push": "append", "trim": "strip", "trimStart": "lstrip", "trimEnd": "rstrip"},
    **{"splitlines": "lines", "toString": "str", "toFixed": "fixed", "flat": "flatten"},
    **{"some": "any", "every": "all", "entries": "items", "replaceAll": "replace"},
    **{"strftime": "time_format", "at": "nth", "charAt": "nth", "iteritems": "items"},
}
_OTHER_METHODS = {
    "setdefault": "write `m[key] = get(m, key, default)`, and then use `m[key]`",
    "zfill": 'write `pad_left(text, width, "0")`',
    "removeprefix": "write `text[len(prefix):] if startswith(text, prefix) else text`",
    "removesuffix": "write `text[:-len(suffix)] if endswith(text, suffix) else text`",
    "unshift": "write `insert(items, 0, item)`",
    **_each("shift popleft", "write `pop(items, 0)`"),
    **_each("forEach each", "write `for item in items:`"),
    **_each(
        "group groups", "`regex_match` gives the matched text; for parts, use `match`"
    ),
    **_each("isEmpty is_empty", "write `len(items) == 0`"),
}
_LIBRARIES = {
    **_each("json.loads", "json.parse"),
    **_each("json.dumps", "json.stringify"),
    **_each("re.search re.match re.fullmatch", "regex_match"),
    **_each("datetime.now datetime.utcnow Date.now time.time time.now", "now"),
    **_each("console.log", "print"),
    **{"re.findall": "regex_find_all", "re.sub": "regex_replace"},
    **{"re.split": "regex_split", "time.sleep": "sleep", "date.today": "today"},
    **{"time.strftime": "time_format", "datetime.strptime": "time_parse"},
    **{"random.random": "random.float", "random.randint": "random.int"},
    **{"Math.random": "random.float", "Object.entries": "items"},
    **{"Object.keys": "keys", "Object.values": "values", "Array.isArray": "is_list"},
    **{"logging.info": "log.info", "uuid.uuid4": "uuid", "statistics.mean": "avg"},
    **{
        f"{library}.{name}": name
        for library in ("math", "Math")
        for name in "abs ceil exp floor log max min pow round sqrt".split()
    },
}
_GENERIC_TYPES = {
    **_each("list List Sequence Array set Set tuple Tuple", "`list(string)`"),
    **_each("dict Dict Mapping Record map", "`map(string)`, or `{name: string}`"),
    "Optional": "`string?`",
    "Literal": "`enum(a, b)`",
    "Union": "`any`",
}
_STRFTIME = {
    **{"%Y": "2006", "%y": "06", "%m": "01", "%d": "02", "%e": "_2", "%j": "002"},
    **{"%H": "15", "%I": "03", "%M": "04", "%S": "05", "%f": "000000", "%p": "PM"},
    **{"%B": "January", "%b": "Jan", "%A": "Monday", "%a": "Mon", "%Z": "MST"},
    **{"%z": "-0700", "%F": "2006-01-02", "%T": "15:04:05", "%R": "15:04"},
    **{"%-d": "2", "%-m": "1", "%-I": "3", "%D": "01/02/06"},
}
_LETTER_FIELDS = {
    **{"YYYY": "2006", "yyyy": "2006", "YY": "06", "yy": "06", "MMMM": "January"},
    **{"MMM": "Jan", "MM": "01", "dddd": "Monday", "EEEE": "Monday", "ddd": "Mon"},
    **{"EEE": "Mon", "DD": "02", "dd": "02", "HH": "15", "hh": "03", "mm": "04"},
    **{"ss": "05", "SSS": "000", "SS": "05"},
}
_LETTERS = "|".join(_LETTER_FIELDS)


def for_name(name: str, called: bool) -> str | None:
    """The hint for a name that nothing defines."""
    if name in CONSTANTS:
        return suggest(name, CONSTANTS[name])
    if called and name in _RENAMED_FUNCTIONS:
        return suggest(name, _RENAMED_FUNCTIONS[name])
    return _OTHER_FUNCTIONS.get(name) if called else None


def for_method(name: str) -> str | None:
    if name in _RENAMED_METHODS:
        return suggest(name, _RENAMED_METHODS[name])
    return _OTHER_METHODS.get(name)


def for_library(library: str, function: str) -> str | None:
    written = f"{library}.{function}"
    if written not in _LIBRARIES:
        return None
    head, _, tail = _LIBRARIES[written].partition(".")
    if head == library and tail:
        return suggest(function, tail)
    return f"write `{_LIBRARIES[written]}(...)`"


def for_type(name: str) -> str | None:
    if name == "None":
        return "a call that answers nothing has no `->`, and `T?` may be none"
    return suggest(name, "any") if name == "Any" else for_generic_type(name)


def for_generic_type(name: str, item: str = "") -> str | None:
    """The hint for `name[item]`."""
    if name == "list" and item:
        right = f"({'string' if item == 'str' else item})"
        return rewording(f"write `list{right}`", f"[{item}]", right)
    if name in _GENERIC_TYPES:
        return f"write the type like {_GENERIC_TYPES[name]}"
    return None


def go_layout(layout: str) -> str:
    """A layout of `strftime`, or one such as `YYYY-MM-DD`. Any other stays as it is."""
    if "%" in layout:
        return re.sub(r"%-?\w", lambda found: _STRFTIME.get(found[0], found[0]), layout)

    def field(found: re.Match[str]) -> str:
        in_clock = ":" in layout[max(found.start() - 1, 0) : found.end() + 1]
        if found[0].upper() == "MM":
            return "04" if in_clock or layout[: found.start()].endswith("HH") else "01"
        return _LETTER_FIELDS[found[0]]

    words = re.findall(r"[A-Za-z]+", layout)
    if any(re.fullmatch(f"(?:{_LETTERS}|T|Z)*(?:{_LETTERS})Z?", w) for w in words):
        return re.sub(_LETTERS, field, layout)
    return layout
