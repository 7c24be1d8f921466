"""Images and documents in a message. Only the host reads files; a program has data."""

import base64
import binascii
import mimetypes
import re
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from slop_runtime.base.errors import InputError, ModelError, ScriptError
from slop_runtime.llm.messages import Message

Part = dict[str, Any]
PDF = "application/pdf"
PDF_NAME = "attachment.pdf"
"""OpenAI wants a file's name, and reads its type from that."""
IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")

_DATA_URL = re.compile(r"data:([^;,]+)[^,]*;base64,")
_WEB_URL = re.compile(r"https?://\S+", re.I)


def attachment(path: str | PathLike[str], media_type: str | None = None) -> Part:
    """A file as a map that a program can put in a call's `attachments`."""
    media_type = media_type or mimetypes.guess_type(Path(path).name, strict=False)[0]
    if media_type is None:
        raise InputError(f"the name of {path} does not tell its type: give media_type=")
    try:
        content = Path(path).read_bytes()
    except OSError as failure:
        raise InputError(f"cannot read {path}: {failure.strerror}") from None
    if not content:
        raise InputError(f"{path} is empty")
    return {"media_type": media_type, "data": base64.b64encode(content).decode()}


def as_part(given: Any) -> Part:
    """An attachment as a part of a message's content, as in chat completions."""
    # `mime_type` is what an MCP tool's picture has.
    kind = type(given) is dict and given.get("media_type", given.get("mime_type"))
    if type(kind) is not str:
        raise ScriptError(
            "an attachment is a map of `media_type` with `data` (base64) or `url`;"
            " a host makes one from a file with slop_runtime.attachment(path)"
        )
    kind = kind.partition(";")[0].strip().lower()
    kind = kind.replace("image/jpg", "image/jpeg")
    match given.get("data"), given.get("url"):
        case str(data), None:
            url = f"data:{kind};base64,{_checked_base64(data)}"
        case None, str(url):
            require_remote(url)
        case _:
            raise ScriptError("an attachment needs `data` or `url`, and not both")
    if kind.startswith("image/"):
        return {"type": "image_url", "image_url": {"url": url}}
    return {"type": "file", "file": {"media_type": kind, "file_data": url}}


def _checked_base64(data: str) -> str:
    unwrapped = "".join(data.split())
    try:
        if base64.b64decode(unwrapped, validate=True):
            return unwrapped
    except (binascii.Error, ValueError):
        pass
    raise ScriptError("an attachment's `data` must be base64, and not empty")


def require_remote(url: str) -> None:
    """A model server on the host's machine would read a `file:` URL."""
    if not (_WEB_URL.fullmatch(url) or _DATA_URL.match(url)):
        raise ScriptError(
            "an attachment's `url` must start with https://, http:// or data:;"
            " only the host reads files, with slop_runtime.attachment(path)"
        )


def with_parts(content: Any, parts: list[Part]) -> Any:
    """The attachments come first, which models read best."""
    if not parts:
        return content
    if isinstance(content, str):
        content = [{"type": "text", "text": content}] if content.strip() else []
    return [*parts, *content]


def summary_of(part: Part) -> str:
    """For a person: its type and size, or its address."""
    url = url_of(part)
    if inline := _DATA_URL.match(url):
        return f"{inline[1]}, {len(url[inline.end() :].rstrip('=')) * 3 // 4:,} bytes"
    return url


class Media(NamedTuple):
    """A part that is no text, as a backend needs it."""

    is_pdf: bool
    url: str
    media_type: str | None
    data: str | None
    """In base64, unless the provider is to fetch the `url`."""


def url_of(part: Part) -> str:
    is_file = part["type"] == "file"
    return str(part["file"]["file_data"] if is_file else part["image_url"]["url"])


def media_of(part: Part, images: tuple[str, ...] | None = IMAGES) -> Media:
    """`images` are the types that the provider takes, or None if that is not known."""
    url = url_of(part)
    if inline := _DATA_URL.match(url):
        kind, data = inline[1], url[inline.end() :]
    else:
        named_pdf = url.partition("?")[0].lower().endswith(".pdf")
        kind = part.get("file", {}).get("media_type") or (PDF if named_pdf else None)
        data = None
    if kind is None:
        return Media(part["type"] == "file", url, kind, data)
    if kind != PDF and not (kind in images if images else kind.startswith("image/")):
        raise ModelError(
            f"this backend takes no attachment of type {kind}, only PDFs and images"
            f" ({', '.join(IMAGES)})"
        )
    return Media(kind == PDF, url, kind, data)


def parts_in(messages: list[Message]) -> list[Part]:
    """Those that are no text."""
    lists = (m["content"] for m in messages if isinstance(m["content"], list))
    return [part for content in lists for part in content if part["type"] != "text"]
