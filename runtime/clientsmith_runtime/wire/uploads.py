"""Files and streams as request content."""

from __future__ import annotations

import mimetypes
import mmap
import os
from collections.abc import AsyncIterable, Iterable, Sized
from dataclasses import KW_ONLY, dataclass, field
from typing import IO, Annotated, Any, TypeAlias

from pydantic import BaseModel
from pydantic_core import CoreSchema, core_schema

from ..schema.markers import Mark
from ..schema.shapes import Shape, ValidationContext

BYTES = (bytes, bytearray, memoryview, mmap.mmap)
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
        return isinstance(value, BYTES)
    kinds = (File, os.PathLike, Iterable, AsyncIterable)
    return isinstance(value, kinds) or hasattr(value, "read")


def is_chunks(value: Any) -> bool:
    is_list = isinstance(value, list | tuple) and bool(value)
    return is_list and all(isinstance(item, bytes) for item in value)


class _UploadShape(Shape):
    native = False

    def read(self, value: Any, reading: ValidationContext) -> Any:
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


def as_file(value: Any) -> File:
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
