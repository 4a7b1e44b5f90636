"""Streaming request bodies from memory, files and iterators."""

from __future__ import annotations

import hashlib
import inspect
import io
import os
import stat
import tempfile
import weakref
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
        # `start` is the position to which an open file is rewound for each attempt.
        self.source, self.size, self.start = source, file.size, None
        self.is_single_use = self.is_started = False
        self.is_async = inspect.iscoroutinefunction(getattr(source, "read", None))
        if isinstance(source, BYTES) or is_chunks(source):
            self.source = [source] if isinstance(source, BYTES) else source
            self.size = sum(memoryview(chunk).nbytes for chunk in self.source)
        elif isinstance(source, os.PathLike):
            status = os.stat(source)
            self.is_single_use = not stat.S_ISREG(status.st_mode)
            self.size = file.size if self.is_single_use else status.st_size
        elif not self.is_async and hasattr(source, "seekable") and source.seekable():
            self.start = source.tell()
            source.seek(0, os.SEEK_END)
            self.size = source.tell() - self.start
            source.seek(self.start)
        else:
            self.is_single_use = True

    async def chunks(self, driver: Driver) -> AsyncGenerator[Any, None]:
        """Yield the source's chunks from its start, without checking them."""
        self.is_started, source = True, self.source
        needs_async = self.is_async or isinstance(source, AsyncIterable)
        if needs_async and isinstance(driver, Sync):
            raise ConfigError("an async upload needs AsyncClient, not Client")
        with ExitStack() as stack:
            if isinstance(source, os.PathLike):
                source = stack.enter_context(open(source, "rb"))
            elif self.start is not None:
                source.seek(self.start)
            if self.is_async:
                while chunk := await source.read(CHUNK_SIZE):
                    yield chunk
            elif hasattr(source, "read"):
                while chunk := await driver.run_blocking(source.read, CHUNK_SIZE):
                    yield chunk
            elif isinstance(source, AsyncIterable):
                async for chunk in source:
                    yield chunk
            elif isinstance(source, list | tuple):
                for chunk in source:
                    yield chunk
            else:
                items, end = iter(source), object()
                while (chunk := await driver.run_blocking(next, items, end)) is not end:
                    yield chunk


class Payload:
    """A request body that is read as it is sent, from one file after another.

    `size` is its length in bytes, or None if that is not known beforehand.
    """

    def __init__(self, files: Iterable[File]) -> None:
        try:
            self._pieces = [_Piece(file) for file in files]
        except (OSError, ValueError) as error:
            raise ArgumentError(f"cannot read the upload: {error}") from None
        sizes = [piece.size for piece in self._pieces if piece.size is not None]
        self.size = sum(sizes) if len(sizes) == len(self._pieces) else None

    @property
    def replayable(self) -> bool:
        """Whether the body can still be sent from its start."""
        return not any(
            piece.is_single_use and piece.is_started for piece in self._pieces
        )

    async def load(self, driver: Driver) -> bytes:
        """Return the content, and keep it in memory so that it can be sent again."""
        content = b"".join([chunk async for chunk in self.chunks(driver)])
        self._pieces, self.size = [_Piece(File(content))], len(content)
        return content

    async def spool(self, driver: Driver) -> None:
        """Copy content that can be read only once to a file, so that it can be read again."""
        if not any(piece.is_single_use for piece in self._pieces):
            return
        try:
            file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, file.close)
            async for chunk in self.chunks(driver):
                await driver.run_blocking(file.write, chunk)
            file.seek(0)
        except OSError as error:
            raise ArgumentError(f"cannot keep the upload in a file: {error}") from error
        self._pieces = [_Piece(File(file))]
        self.size = self._pieces[0].size

    async def chunks(self, driver: Driver) -> AsyncGenerator[bytes, None]:
        """Yield the content. Raise ArgumentError if it is unreadable or changes size."""
        # What is left of a spent stream would pass for the whole body.
        if not self.replayable:
            raise ArgumentError("the upload is a stream that was read already")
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
                    view.release()  # The iterator may want to resize its buffer.
            except OSError as error:  # It must not be mistaken for a network failure.
                raise ArgumentError(f"cannot read the upload: {error}") from error
            if piece.size not in (None, sent):
                raise ArgumentError(
                    f"an upload was to have {piece.size} bytes, but has another size"
                )


async def hash_content(
    content: bytes | Payload, algorithm: str, driver: Driver
) -> bytes:
    """Return the digest of a request's content, which can still be sent afterwards."""
    digest = hashlib.new(algorithm, usedforsecurity=False)
    if isinstance(content, bytes):
        digest.update(content)
    else:
        await content.spool(driver)
        async for chunk in content.chunks(driver):
            digest.update(chunk)
    return digest.digest()
