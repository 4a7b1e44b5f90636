"""Replies that are read as they arrive."""

from __future__ import annotations

import dataclasses
import os
import shutil
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import aclosing
from pathlib import Path
from typing import Any, Generic, Self

from .base.drivers import invoke, iterate, run
from .calls.exchange import Exchange
from .calls.session import Session
from .errors import ArgumentError, ConfigError
from .messages.response import (
    AnyResponse,
    DecodeError,
    charset_for,
    context_of,
    decode_with,
    describe,
    validate,
)
from .operations import Call, Record
from .schema.model_shapes import ANY_SHAPE
from .schema.shapes import Shape
from .wire.event_reader import EventReader
from .wire.events import LAST_EVENT, Event
from .wire.media import Family, family
from .wire.text import array_in

Progress = Callable[[int, int | None], object]
"""Called with the bytes so far, and the total where the server states it."""


class _Streaming(Generic[Record]):
    def __init__(self, session: Session, call: Call[Any, Any, Any, Record]) -> None:
        self._session, self._call = session, call
        self._exchange = Exchange(session, call)
        self._response: AnyResponse | None = None
        self._is_spent = self._is_closed = False

    @property
    def response(self) -> AnyResponse:
        """The status and headers, inside `with` or once reading has begun."""
        if self._response is None:
            raise ConfigError("the stream has not been opened: read it, or use `with`")
        return self._response

    async def _open(self) -> AnyResponse:
        self._response = self._response or await self._exchange.open()
        return self._response

    def _spend(self) -> None:
        if self._is_spent:
            raise ConfigError("a stream can be read only once")
        self._is_spent = True

    async def _close(self) -> None:
        self._is_spent = self._is_closed = True
        await self._exchange.close()

    async def _bytes(self, progress: Progress | None) -> AsyncGenerator[bytes, None]:
        self._spend()
        response = await self._open()
        try:
            counted = _counted(self._exchange.chunks(response), response, progress)
            async with aclosing(counted):
                async for chunk in counted:
                    yield chunk
                    if self._is_closed:
                        raise ConfigError("the stream was closed before its end")
        finally:
            await self._close()

    async def _save(self, path: Path, append: bool, progress: Progress | None) -> Path:
        self._spend()
        blocking = self._session.driver.run_blocking
        path = Path(os.path.realpath(path))
        if path.exists() and not path.is_file():
            raise ArgumentError(f"cannot save to {path}: it is not a regular file")
        partial = path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.part")
        resumes = append and "Range" in self._exchange.original.headers

        async def sink(
            response: AnyResponse, chunks: AsyncGenerator[bytes, None]
        ) -> None:
            if resumes and response.status != 206:
                problem = "the server ignored Range, so nothing was appended"
                raise DecodeError(describe(response, problem), response)
            with partial.open("wb") as file:
                if path.exists() and not append:  # private content stays private
                    shutil.copymode(path, partial)
                async for chunk in _counted(chunks, response, progress):
                    await blocking(file.write, chunk)
                file.flush()
                await blocking(os.fsync, file.fileno())

        try:
            partial.touch()  # a folder that cannot be written fails before the request
            if self._response:
                await sink(self._response, self._exchange.chunks(self._response))
            else:
                self._response = await self._exchange.open(sink)
            finish = _append if append and path.exists() else os.replace
            await blocking(finish, partial, path)
        finally:
            await self._close()
            partial.unlink(missing_ok=True)
        return path

    async def _events(self, last: str | None) -> AsyncGenerator[Event[Record], None]:
        settings = self._session.settings
        if not settings.accept and "Accept" not in settings.headers:
            declared, _ = _streamed(self._call.operation.success, "any")
            self._exchange.original.headers["Accept"] = declared
        response = await self._open()
        labelled = family(response.content_type)
        declared, shape = _streamed(context_of(response).declared, labelled)
        charset, limit = charset_for(response), settings.max_reply_size
        reader = EventReader(family(declared), labelled, shape, charset, limit, last)
        async with aclosing(self._bytes(None)) as chunks:
            while not reader.done:
                events = reader.feed(await anext(chunks, b""))
                while event := decode_with(response, next, events, None):
                    data = validate(response, event.data, shape)
                    yield dataclasses.replace(event, data=data)

    async def _records(self, last: str | None) -> AsyncGenerator[Record, None]:
        async with aclosing(self._events(last)) as events:
            async for event in events:
                yield event.data


def _streamed(content: dict[str, Shape], labelled: Family) -> tuple[str, Shape]:
    """The declared media type that is a sequence, and the shape of one item."""
    for wanted in ({labelled} & {"events", "lines"}, {"events", "lines"}):
        for media_type, shape in content.items():
            if family(media_type) in wanted:
                return media_type, shape
    shape = next(iter(content.values()), ANY_SHAPE)
    array = array_in(shape) if labelled == "lines" else None
    return "*/*", array.item if array else ANY_SHAPE


async def _counted(
    chunks: AsyncGenerator[bytes, None],
    response: AnyResponse,
    progress: Progress | None,
) -> AsyncGenerator[bytes, None]:
    length = response.headers.get("Content-Length", "")
    is_known = length.isdigit() and "Content-Encoding" not in response.headers
    done = 0
    async with aclosing(chunks):
        async for chunk in chunks:
            done += len(chunk)
            if progress:
                await invoke(progress, done, int(length) if is_known else None)
            yield chunk


def _append(source: Path, target: Path) -> None:
    size = target.stat().st_size
    try:
        with source.open("rb") as reading, target.open("ab") as writing:
            shutil.copyfileobj(reading, writing)
    except BaseException:
        os.truncate(target, size)
        raise


class Stream(_Streaming[Record]):
    """A reply that is read once, as it arrives. Iterating gives its bytes."""

    def __enter__(self) -> Self:
        run(self._open())
        return self

    def __exit__(self, *_: object) -> None:
        run(self._close())

    def __iter__(self) -> Iterator[bytes]:
        return self.chunks()

    def chunks(self, *, progress: Progress | None = None) -> Iterator[bytes]:
        return iterate(self._bytes(progress))

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        append: bool = False,
        progress: Progress | None = None,
    ) -> Path:
        """Write the whole body to `path`, or leave `path` as it was."""
        return run(self._save(Path(path), append, progress))

    def events(self, *, until: str | None = LAST_EVENT) -> Iterator[Event[Record]]:
        """Server-sent events, up to one whose data is `until`."""
        return iterate(self._events(until))

    def records(self, *, until: str | None = LAST_EVENT) -> Iterator[Record]:
        """The values of JSON Lines, or the data of server-sent events."""
        return iterate(self._records(until))


class AsyncStream(_Streaming[Record]):
    """`Stream`, for `async for`, `async with` and `await`."""

    async def __aenter__(self) -> Self:
        await self._open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._close()

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self.chunks()

    def chunks(self, *, progress: Progress | None = None) -> AsyncIterator[bytes]:
        return self._bytes(progress)

    async def save(
        self,
        path: str | os.PathLike[str],
        *,
        append: bool = False,
        progress: Progress | None = None,
    ) -> Path:
        return await self._save(Path(path), append, progress)

    def events(self, *, until: str | None = LAST_EVENT) -> AsyncIterator[Event[Record]]:
        return self._events(until)

    def records(self, *, until: str | None = LAST_EVENT) -> AsyncIterator[Record]:
        return self._records(until)
