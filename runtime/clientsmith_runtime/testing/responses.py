"""From an answer to the bytes that a server would send."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import httpx

from ..errors import ConfigError
from ..messages.request import Request
from ..operations import Body, Operation
from ..paging.styles import BuiltIn
from ..schema.json_data import MISSING, find, to_json_data
from ..schema.model_shapes import ANY_SHAPE
from ..schema.shapes import ArrayShape, PydanticShape, Shape
from ..wire.bodies import encode_body
from ..wire.media import best_match, family
from ..wire.responses import decode
from .data import Maker, faults
from .pages import page_for
from .stubs import Pages, Reply


def response_for(
    answer: Any, operation: Operation, request: Request, examples: Mapping[str, Any]
) -> httpx.Response:
    pages = answer.rows if isinstance(answer, Pages) else None
    reply = answer if isinstance(answer, Reply) else Reply(body=answer)
    data, style = MISSING if pages else to_json_data(reply.body), operation.pagination
    if pages and not isinstance(style, BuiltIn):
        raise ConfigError(f"{request.operation} has no pages; use returns")
    status = reply.status or _success(operation, data)
    content, headers = operation.content_for(status), httpx.Headers(reply.headers)
    wanted = headers.get("Content-Type") or request.headers.get("Accept", "")
    media_type = best_match(wanted, content) if "*" not in wanted else None
    media_type = media_type or next(iter(content), "") or "*/*"
    shape = content.get(media_type, ANY_SHAPE)
    if family(media_type) in ("lines", "events") and not isinstance(
        shape, PydanticShape
    ):
        shape = ArrayShape(shape)
    if data is MISSING:
        declared = (k for k, v in operation.contents.items() if v is content)
        key = f"{request.operation} {next(declared, '')}"
        maker = Maker(examples, [key] if key in examples else [])
        data = _example(maker, media_type, content, shape)
        if isinstance(style, BuiltIn) and status < 300:
            rows = find(data, style.items)
            pages = pages or [rows if isinstance(rows, list) else []]
            data, paging = page_for(request, style, pages, data, shape)
            headers.update(paging)
    body, label = _encoded(data, media_type, shape)
    if body:
        headers.setdefault("Content-Type", label)
    return httpx.Response(status, headers=headers, content=body)


def _success(operation: Operation, data: Any) -> int:
    """The first successful status that can carry `data`."""
    found = {
        int(k): v for k, v in operation.contents.items() if k.isdigit() and k < "3"
    }

    def misfit(status: int) -> int:
        media_type, shape = next(iter(found[status].items()))
        return not media_type if data is MISSING else faults(shape, data)

    return min(found, key=misfit, default=200)


def _example(
    maker: Maker, media_type: str, content: dict[str, Shape], shape: Shape
) -> Any:
    given = [value for values in maker.stated("values") for value in values]
    if not given and shape is ANY_SHAPE and family(media_type) == "any":
        return None  # the spec promises no body
    if given and isinstance(given[0], str):  # perhaps the body as it is sent
        with suppress(ValueError, LookupError):
            read, _ = decode(given[0].encode(), media_type, content, None)
            maker = Maker(maker.shared, [{"values": [read]}, *maker.hints])
    elif given and family(media_type) in ("lines", "events"):  # perhaps one record
        maker = Maker(maker.shared, [*maker.hints, {"items": {"values": given}}])
    return maker.make(shape)


def _encoded(data: Any, media_type: str, shape: Shape) -> tuple[bytes, str]:
    if data is MISSING or (data is None and family(media_type) != "json"):
        return b"", ""
    if isinstance(data, bytes):
        return data, "application/octet-stream" if "*" in media_type else media_type
    if family(media_type) == "events" and isinstance(data, list):
        texts = (each if isinstance(each, str) else json.dumps(each) for each in data)
        data = "".join("data: " + t.replace("\n", "\ndata: ") + "\n\n" for t in texts)
    body, label = encode_body(data, media_type, Body(), shape, None)
    if not isinstance(body, bytes):
        raise ConfigError("a reply's body must be data, text or bytes")
    return body, label
