"""Reads text as people save it: UTF-8, or UTF-16 or UTF-32 with a byte order mark."""

import codecs

from slop_runtime.base.excerpts import source_lines

# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "UTF-32-LE"),
    (codecs.BOM_UTF32_BE, "UTF-32-BE"),
    (codecs.BOM_UTF16_LE, "UTF-16-LE"),
    (codecs.BOM_UTF16_BE, "UTF-16-BE"),
    (codecs.BOM_UTF8, "UTF-8"),
)
_SAMPLE = 256


class WrongEncoding(Exception):
    """Bytes that are not text in a known encoding, and where the trouble starts."""

    def __init__(self, message: str, before: str = "", after: str = "") -> None:
        super().__init__(message)
        lines = source_lines(before)
        self.message = message
        self.line = len(lines)
        self.column = len(lines[-1]) + 1
        self.source = lines[-1] + source_lines(after)[0]


def decode_text(data: bytes) -> str:
    """The text without its byte order mark. Line ends stay as they are."""
    mark, encoding = next(
        (known for known in _MARKS if data.startswith(known[0])), (b"", "UTF-8")
    )
    body = data[len(mark) :]
    if not mark:
        _refuse_zero_bytes(body[:_SAMPLE])
    try:
        return body.decode(encoding)
    except UnicodeDecodeError as problem:
        start = problem.start
    if encoding == "UTF-8":
        cause = (
            f"the byte 0x{body[start]:02X} is not valid UTF-8, so this is probably in"
            " an older encoding such as Latin-1 or Windows-1252"
        )
    else:
        cause = f"this starts as {encoding[:6]}, but is damaged or cut short"
    raise WrongEncoding(
        f"{cause}: save it as UTF-8",
        body[:start].decode(encoding),
        body[start : start + _SAMPLE].decode(encoding, "replace"),
    )


def _refuse_zero_bytes(sample: bytes) -> None:
    """Wide encodings of ASCII are valid UTF-8, so they need a test of their own."""
    if sample.count(0) * 4 > len(sample):
        raise WrongEncoding(
            "this is binary data, or UTF-16 or UTF-32 with no byte order mark:"
            " save it as UTF-8"
        )


def reason_of(problem: OSError | ValueError) -> str:
    """Why a file could not be used, in words that can follow a colon."""
    if isinstance(problem, FileNotFoundError):
        return "there is no such file or folder"
    if isinstance(problem, IsADirectoryError):
        return "it is a folder"
    words = getattr(problem, "strerror", None) or str(problem)
    return words[:1].lower() + words[1:]
