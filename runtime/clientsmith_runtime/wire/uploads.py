"""Files and streams as request content."""

from __future__ import annotations

import inspect
import io
import mimetypes
import mmap
import os
import stat
from collections.abc import AsyncGenerator, AsyncIterable, Iterable, Sized
from contextlib import ExitStack
from dataclasses import KW_ONLY, dataclass, field
from typing import IO, Annotated, Any, TypeAlias

from pydantic import BaseModel
from pydantic_core import CoreSchema, core_schema

from ..drivers import Driver, Sync
from ..errors import ArgumentError, ConfigError
from ..markers import Mark
from ..shapes import Reading, Shape

CHUNK_SIZE = 256 * 1024
_BYTES = (bytes, bytearray, memoryview, mmap.mmap)
Source: TypeAlias = (
    bytes | os.PathLike[str] | IO[bytes] | Iterable[bytes] | AsyncIterable[bytes]
)


@dataclass(frozen=True)
class File:
    """Content to upload, with what the server should be told about it."""

    content: Source | str = field(repr=False)
    """A string is the content itself; a file on disk is given as a `pathlib.Path`."""
    _: KW_ONLY
    name: str | None = None
    content_type: str | None = None
    size: int | None = None
    """The length of an iterator's content, for servers that refuse chunked bodies."""


def is_upload(value: Any) -> bool:
    if isinstance(value, Sized | BaseModel):
        return isinstance(value, _BYTES)
    kinds = (File, os.PathLike, Iterable, AsyncIterable)
    return isinstance(value, kinds) or hasattr(value, "read")


def is_chunks(value: Any) -> bool:
    is_list = isinstance(value, list | tuple) and bool(value)
    return is_list and all(isinstance(item, bytes) for item in value)


class _UploadShape(Shape):
    native = False

    def read(self, value: Any, reading: Reading) -> Any:
        if is_upload(value) or isinstance(value, str) or is_chunks(value):
            return value
        return reading.mismatch(self.expected(), value)

    def expected(self) -> str:
        return "bytes, a Path, an open file, an iterator of bytes or a File"

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> CoreSchema:
        return core_schema.any_schema()


UPLOAD = _UploadShape()
Upload: TypeAlias = Annotated[Source | File, UPLOAD]
RawBody: TypeAlias = Annotated[bytes | File, Mark.OTHER_FORM]


def described(value: Any) -> File:
    """`value` as a File, with the name and type that its source suggests."""
    file = value if isinstance(value, File) else File(value)
    source: Any = file.content
    path = source if isinstance(source, os.PathLike) else getattr(source, "name", None)
    name = file.name
    if name is None and isinstance(path, str | os.PathLike):
        name = os.path.basename(path)
    guessed, compression = mimetypes.guess_type(name) if name else (None, None)
    content_type = file.content_type or (None if compression else guessed)
    return File(source, name=name, content_type=content_type, size=file.size)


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
        if isinstance(source, _BYTES) or is_chunks(source):
            self.source = [source] if isinstance(source, _BYTES) else source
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
                    if not isinstance(chunk, _BYTES):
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
