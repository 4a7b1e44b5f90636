"""Turning a stub's answer into the response that a server would send."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import httpx

from ..errors import ConfigError
from ..messages.request import Request
from ..operations import Body, Operation
from ..paging.paths import select
from ..paging.styles import Auto, BuiltIn
from ..schema.json_data import MISSING, to_json_data
from ..schema.model_shapes import ANY_SHAPE
from ..schema.shapes import ArrayShape, PydanticShape, Shape
from ..wire.bodies import encode_body
from ..wire.events import ReportedFailure
from ..wire.formats import BodyDecoder
from ..wire.media import best_match, family
from .data import DataBuilder, count_problems
from .jobs import Step, put_value
from .pages import build_page, style_to_play
from .stubs import Pages, Reply

_RECORD_STREAMS = ("lines", "events")


def build_response(
    answer: Any, operation: Operation, request: Request, examples: Mapping[str, Any]
) -> httpx.Response:
    """Return the response for a result, a `Reply` or `Pages`. Examples fill any gaps."""
    pages = answer.items_by_page if isinstance(answer, Pages) else None
    values = dict(answer.values) if isinstance(answer, Step) else {}
    if isinstance(answer, Step):
        answer = Reply(answer.status, values.pop("$", MISSING))
    reply = answer if isinstance(answer, Reply) else Reply(body=answer)
    data, style = MISSING if pages else to_json_data(reply.body), operation.pagination
    if pages and not isinstance(style, BuiltIn):
        raise ConfigError(f"{request.operation} has no pages; use returns")
    status = reply.status or _choose_success_status(operation, data)
    content, headers = operation.content_for(status), httpx.Headers(reply.headers)
    preferred = headers.get("Content-Type") or request.headers.get("Accept", "")
    media_type, shape = _choose_media_type(preferred, content)
    if data is MISSING:
        # Examples are kept under the status as the spec writes it, such as "4XX".
        spec_statuses = (k for k, v in operation.contents.items() if v is content)
        key = f"{request.operation} {next(spec_statuses, '')}"
        builder = DataBuilder(examples, [key] if key in examples else [])
        data = _build_example(builder, media_type, content, shape)
        if isinstance(style, BuiltIn) and status < 300:
            if isinstance(style, Auto):
                # This shows `Auto` that the pages go by links, even on the only one.
                headers["Link"] = '<?>; rel="first"'
                style = style_to_play(style, data)
            items = select(data, style.items)
            # Where the spec declares no list, a plain call still gets what it declares.
            if pages or isinstance(items, list) or style is operation.pagination:
                pages = pages or [items if isinstance(items, list) else []]
                data, page_headers = build_page(request, style, pages, data, shape)
                headers.update(page_headers)
    for source, value in values.items():
        data = put_value(data, headers, source, value)
    body, content_type = _encode(data, media_type, shape)
    if body:
        headers.setdefault("Content-Type", content_type)
    return httpx.Response(status, headers=headers, content=body)


def _choose_success_status(operation: Operation, data: Any) -> int:
    """Return the first successful status that can carry `data`, or else the closest."""
    successes = {
        int(k): v for k, v in operation.contents.items() if k.isdigit() and k < "3"
    }

    def count_mismatches(status: int) -> int:
        media_type, shape = next(iter(successes[status].items()))
        return not media_type if data is MISSING else count_problems(shape, data)

    return min(successes, key=count_mismatches, default=200)


def _choose_media_type(preferred: str, content: dict[str, Shape]) -> tuple[str, Shape]:
    """Return the media type to answer in, and the shape of the whole body."""
    media_type = best_match(preferred, content) if "*" not in preferred else None
    media_type = media_type or next(iter(content), "") or "*/*"
    shape = content.get(media_type, ANY_SHAPE)
    # The spec gives the shape of one record of a stream, unless the stream is raw bytes.
    if family(media_type) in _RECORD_STREAMS and not isinstance(shape, PydanticShape):
        shape = ArrayShape(shape)
    return media_type, shape


def _build_example(
    builder: DataBuilder, media_type: str, content: dict[str, Shape], shape: Shape
) -> Any:
    examples, hints = builder.examples(), builder.hints
    if not examples and shape is ANY_SHAPE and family(media_type) == "any":
        # The spec promises no body.
        return None
    if examples and isinstance(examples[0], str):
        # The example may be the text of the body, as it is sent.
        with suppress(ValueError, LookupError, ReportedFailure):
            body = examples[0].encode()
            decoded, _ = BodyDecoder(body, media_type, content, None).decode()
            hints = [{"values": [decoded]}, *hints]
    elif examples and family(media_type) in _RECORD_STREAMS:
        # The example may be one record, and not the whole stream.
        hints = [*hints, {"items": {"values": examples}}]
    return replace(builder, hints=hints).build(shape)


def _encode(data: Any, media_type: str, shape: Shape) -> tuple[bytes, str]:
    """Return the body and its Content-Type."""
    if data is MISSING or (data is None and family(media_type) != "json"):
        return b"", ""
    if isinstance(data, bytes):
        return data, "application/octet-stream" if "*" in media_type else media_type
    if family(media_type) == "events" and isinstance(data, list):
        texts = (each if isinstance(each, str) else json.dumps(each) for each in data)
        data = "".join("data: " + t.replace("\n", "\ndata: ") + "\n\n" for t in texts)
    body, content_type = encode_body(data, media_type, Body(), shape, None)
    if not isinstance(body, bytes):
        raise ConfigError("a reply's body must be data, text or bytes")
    return body, content_type
