"""Reading a streamed body as server-sent events or JSON Lines, in their declared types."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from ..messages.response import charset_for, context_of, decode_with, validate
from ..schema.model_shapes import ANY_SHAPE
from ..schema.shapes import Shape
from ..wire.event_reader import EventReader
from ..wire.events import Event
from ..wire.media import Family, family
from ..wire.text import array_in
from .body import StreamedBody

_STREAMED_FAMILIES = {"events", "lines"}


async def read_events(
    body: StreamedBody, until: str | None
) -> AsyncGenerator[Event[Any], None]:
    """Yield each event with its data validated, up to one whose data is `until`."""
    exchange, settings = body.exchange, body.exchange.settings
    if not settings.accept and "Accept" not in settings.headers:
        media_type, _ = _streamed_type(exchange.call.operation.success, "any")
        exchange.original.headers["Accept"] = media_type
    response = await body.open()
    received = family(response.content_type)
    media_type, shape = _streamed_type(context_of(response).declared, received)
    charset, max_size = charset_for(response), settings.max_reply_size
    reader = EventReader(family(media_type), received, shape, charset, max_size, until)
    async with aclosing(body.chunks(None)) as chunks:
        while not reader.done:
            events = reader.feed(await anext(chunks, b""))
            while event := decode_with(response, next, events, None):
                yield replace(event, data=validate(response, event.data, shape))


async def read_records(
    body: StreamedBody, until: str | None
) -> AsyncGenerator[Any, None]:
    """Yield the data of each event."""
    async with aclosing(read_events(body, until)) as events:
        async for event in events:
            yield event.data


def _streamed_type(declared: dict[str, Shape], received: Family) -> tuple[str, Shape]:
    """Return the declared media type that is a stream, and the shape of one record."""
    # If the spec declares several, the one that the server sent is preferred.
    for families in ({received} & _STREAMED_FAMILIES, _STREAMED_FAMILIES):
        for media_type, shape in declared.items():
            if family(media_type) in families:
                return media_type, shape
    # A spec may declare a JSON array where the server sends its items as lines.
    shape = next(iter(declared.values()), ANY_SHAPE)
    array = array_in(shape) if received == "lines" else None
    return "*/*", array.item if array else ANY_SHAPE
