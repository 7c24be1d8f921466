"""Turns bytes into text, and says why a file cannot be used."""

import json

from slop_runtime.base.excerpts import place_between


class WrongEncoding(ValueError):
    """Bytes that are not text, and the line, column and source line of the first one."""

    def __init__(self, problem: UnicodeDecodeError) -> None:
        data, start, encoding = problem.object, problem.start, problem.encoding
        super().__init__(
            f"the byte 0x{data[start]:02X} is not valid {encoding.upper()}, so this is"
            " cut short, or in an older encoding such as Latin-1: save it as UTF-8"
        )
        halves = (data[:start], data[start:])
        self.place = place_between(*(h.decode(encoding, "replace") for h in halves))


def decode_text(data: bytes, errors: str = "strict") -> str:
    """UTF-8, UTF-16 or UTF-32, without its byte order mark. Line ends stay as they are."""
    try:
        return data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as problem:
        raise WrongEncoding(problem) from None


def reason_of(problem: OSError | ValueError) -> str:
    """Why a file could not be used, in words that can follow a colon."""
    if isinstance(problem, FileNotFoundError):
        return "there is no such file or folder"
    if isinstance(problem, IsADirectoryError):
        return "it is a folder"
    words = getattr(problem, "strerror", None) or str(problem)
    return words[:1].lower() + words[1:]
