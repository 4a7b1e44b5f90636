"""Reading a reply that is a gzip file, as opposed to one with a Content-Encoding."""

import gzip
import io
import json
import re
import zlib
from typing import Any

from clientsmith.extract.clients import runtime_of
from clientsmith.extract.tooling import tooling_of
from clientsmith_runtime.wire.media import OCTET_STREAM, essence, family

_GZIP_START = b"\x1f\x8b\x08"
_XML_START = re.compile(rb"<(?!!doctype html|html)", re.IGNORECASE)


def with_unpacking(client: Any) -> Any:
    """Return a client that reads a gzip file as the data in it.

    This is middleware, so that paging and the check for drift see the data too.
    """
    runtime = runtime_of(client)
    if not hasattr(runtime, "Middleware"):
        return client
    most = tooling_of(runtime).describe_bounds(client).max_reply_size

    async def unpack(request: Any, send: Any) -> Any:
        response = await send(request)
        if not (response.ok and response.content):
            return response
        content, label = response.content, response.content_type
        if content.startswith(_GZIP_START):
            try:
                content = _decompress(content, most)
            except (OSError, EOFError, zlib.error, ValueError) as error:
                problem = f"the reply is a gzip file that cannot be read: {error}"
                raise runtime.DecodeError(problem, response) from None
        elif not _was_unpacked_in_transit(response):
            return response
        response.content = content
        response.headers["Content-Type"] = _media_type_of(content, label)
        return response

    return client.with_options(middleware=[unpack])


def _was_unpacked_in_transit(response: Any) -> bool:
    """Return whether a file came with a Content-Encoding too, as from object stores."""
    label, encoding = response.content_type, response.headers.get(
        "Content-Encoding", ""
    )
    return (
        family(label) == "binary" and "gzip" in f"{essence(label)} {encoding.lower()}"
    )


def _decompress(packed: bytes, most: int) -> bytes:
    with gzip.open(io.BytesIO(packed)) as file:
        content = bytearray()
        while piece := file.read(2**20):
            content += piece
            if len(content) > most:
                raise ValueError(f"it holds more than max_reply_size, {most:,} bytes")
    return bytes(content)


def _media_type_of(content: bytes, label: str) -> str:
    """Return the media type of a file's content, which is bytes if it is not data."""
    if family(label) in ("lines", "xml"):
        return label
    text = content.removeprefix(b"\xef\xbb\xbf").strip()
    if _XML_START.match(text):
        return "application/xml"
    if text.startswith(b"\x1e"):
        return "application/json-seq"
    if text and not text.startswith((b"{", b"[")):
        return OCTET_STREAM
    first_line, _, rest = text.partition(b"\n")
    is_lines = not text or (rest and _is_json(first_line))
    return "application/jsonl" if is_lines else "application/json"


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True
