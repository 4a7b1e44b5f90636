"""Reading a streamed body as server-sent events or JSON Lines, in their declared types."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from ..messages.response import charset_for, context_of, decode_with, validate
from ..schema.model_shapes import ANY_SHAPE
from ..schema.shapes import Shape
from ..wire.events import Event
from ..wire.media import STREAMED, Family, family
from ..wire.records import RecordReader, record_shape
from .body import StreamedBody

_Select = Callable[[RecordReader, bytes], Iterator[Event[Any]]]


def read_events(
    body: StreamedBody, until: str | None, unfiltered: bool
) -> AsyncGenerator[Event[Any], None]:
    """Yield each event with its data validated, up to one whose data is `until`."""
    return _read(body, until, RecordReader.feed if unfiltered else RecordReader.events)


async def read_records(
    body: StreamedBody, until: str | None
) -> AsyncGenerator[Any, None]:
    """Yield the data of each event that has any."""
    async with aclosing(_read(body, until, RecordReader.records)) as events:
        async for event in events:
            yield event.data


async def _read(
    body: StreamedBody, until: str | None, select: _Select
) -> AsyncGenerator[Event[Any], None]:
    exchange, settings = body.exchange, body.exchange.settings
    if not settings.accept and "Accept" not in settings.headers:
        media_type, _ = _streamed_type(exchange.call.operation.success, "any")
        is_streamed = family(media_type) in STREAMED
        exchange.original.headers["Accept"] = media_type if is_streamed else "*/*"
    response = await body.open()
    received = family(response.content_type)
    media_type, shape = _streamed_type(context_of(response).declared, received)
    shape = record_shape(media_type, shape, received)
    charset, max_size = charset_for(response), settings.max_reply_size
    reader = RecordReader(family(media_type), received, shape, charset, max_size, until)
    async with aclosing(body.chunks(None)) as chunks:
        while not reader.done:
            events = select(reader, await anext(chunks, b""))
            try:
                while event := decode_with(response, next, events, None):
                    if select is not RecordReader.feed or reader.is_record(event):
                        data = validate(response, event.data, shape)
                        event = replace(event, data=data)
                    yield event
            except Exception as error:
                # The call's hooks would otherwise see a reader that only stopped early.
                await body.close(error)
                raise


def _streamed_type(declared: dict[str, Shape], received: Family) -> tuple[str, Shape]:
    """Return the declared media type that is a stream, or else the first, with its shape."""
    # If the spec declares several, the one that the server sent is preferred.
    for families in ({received} & STREAMED, STREAMED):
        for media_type, shape in declared.items():
            if family(media_type) in families:
                return media_type, shape
    return next(iter(declared.items()), ("*/*", ANY_SHAPE))
