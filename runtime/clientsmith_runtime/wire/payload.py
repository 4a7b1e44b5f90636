"""A request body that is read as it is sent."""

from __future__ import annotations

import inspect
import io
import os
import stat
from collections.abc import AsyncGenerator, AsyncIterable, Iterable
from contextlib import ExitStack
from typing import Any

from ..base.drivers import CHUNK_SIZE, Driver, Sync
from ..errors import ArgumentError, ConfigError
from .uploads import BYTES, File, is_chunks


class _Piece:
    """One source of a payload, which knows its length and how to start over."""

    def __init__(self, file: File) -> None:
        source: Any = file.content
        if isinstance(source, str):
            source = source.encode()
        if isinstance(source, io.TextIOBase):
            raise ArgumentError('a file to upload must be opened with "rb"')
        self.source, self.size, self.start = source, file.size, None
        self.once = self.begun = False
        self.is_async = inspect.iscoroutinefunction(getattr(source, "read", None))
        if isinstance(source, BYTES) or is_chunks(source):
            self.source = [source] if isinstance(source, BYTES) else source
            self.size = sum(memoryview(chunk).nbytes for chunk in self.source)
        elif isinstance(source, os.PathLike):
            status = os.stat(source)
            self.once = not stat.S_ISREG(status.st_mode)
            self.size = file.size if self.once else status.st_size
        elif not self.is_async and hasattr(source, "seekable") and source.seekable():
            self.start = source.tell()
            source.seek(0, os.SEEK_END)
            self.size = source.tell() - self.start
            source.seek(self.start)
        else:
            self.once = True

    async def chunks(self, driver: Driver) -> AsyncGenerator[Any, None]:
        self.begun, source = True, self.source
        awaits = self.is_async or isinstance(source, AsyncIterable)
        if awaits and isinstance(driver, Sync):
            raise ConfigError("an async upload needs AsyncClient, not Client")
        with ExitStack() as opened:
            if isinstance(source, os.PathLike):
                source = opened.enter_context(open(source, "rb"))
            elif self.start is not None:
                source.seek(self.start)
            if self.is_async:
                while chunk := await source.read(CHUNK_SIZE):
                    yield chunk
            elif hasattr(source, "read"):
                while chunk := await driver.blocking(source.read, CHUNK_SIZE):
                    yield chunk
            elif isinstance(source, AsyncIterable):
                async for chunk in source:
                    yield chunk
            elif isinstance(source, list | tuple):
                for chunk in source:
                    yield chunk
            else:
                rest = iter(source)
                while (chunk := await driver.blocking(next, rest, rest)) is not rest:
                    yield chunk


class Payload:
    """A request body that is read as it is sent."""

    def __init__(self, files: Iterable[File]) -> None:
        try:
            self._pieces = [_Piece(file) for file in files]
        except (OSError, ValueError) as error:
            raise ArgumentError(f"cannot read the upload: {error}") from None
        sizes = [piece.size for piece in self._pieces if piece.size is not None]
        self.size = sum(sizes) if len(sizes) == len(self._pieces) else None

    @property
    def replayable(self) -> bool:
        return not any(piece.once and piece.begun for piece in self._pieces)

    async def chunks(self, driver: Driver) -> AsyncGenerator[bytes, None]:
        for piece in self._pieces:
            sent = 0
            try:
                async for chunk in piece.chunks(driver):
                    if not isinstance(chunk, BYTES):
                        raise ArgumentError("an upload's iterator must give bytes")
                    view = memoryview(chunk).cast("B")
                    sent += len(view)
                    if piece.size is not None and sent > piece.size:
                        break
                    for start in range(0, len(view), CHUNK_SIZE):
                        yield bytes(view[start : start + CHUNK_SIZE])
                    view.release()  # the iterator may resize its buffer
            except OSError as error:  # or it would pass for a fault of the network
                raise ArgumentError(f"cannot read the upload: {error}") from error
            if piece.size not in (None, sent):
                raise ArgumentError(
                    f"an upload was to have {piece.size} bytes, but has another size"
                )
