"""Files and streams as request content."""

from __future__ import annotations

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
"""The classes whose instances are content that is already in memory."""
Source: TypeAlias = (
    bytes | os.PathLike[str] | IO[bytes] | Iterable[bytes] | AsyncIterable[bytes]
)
"""What an upload's content can be read from."""


@dataclass(frozen=True)
class File:
    """Content to upload, with the name and the type that the server is told.

    Bytes, a path, an open file or an iterator can also be passed without a `File`.
    The content is read as it is sent. A retry rewinds a file, but an iterator that has
    been read is never sent again.

    Example:
        File(Path("export.csv"), name="2024.csv")
        File("id,name\\n1,Rex\\n", name="pets.csv", content_type="text/csv")

    Attributes:
        content: Bytes, a `pathlib.Path`, a file opened with "rb" or an iterator of
            bytes. `AsyncClient` also takes async files and iterators. A string is the
            content itself, never a path.
        name: The file name in a multipart body. It defaults to the name of the file
            on disk, or else of the field.
        content_type: The media type. It defaults to the one that the spec declares, or
            else to a guess from the name.
        size: The length of an iterator's content in bytes, for servers that refuse
            chunked bodies. Content of another length raises `ArgumentError`.
    """

    content: Source | str = field(repr=False)
    _: KW_ONLY
    name: str | None = None
    content_type: str | None = None
    size: int | None = None


def is_upload(value: Any) -> bool:
    """Return whether `value` is content to upload, rather than JSON data."""
    # Strings, lists, dicts and models are iterable too, but they are data.
    if isinstance(value, Sized | BaseModel):
        return isinstance(value, BYTES)
    source_types = (File, os.PathLike, Iterable, AsyncIterable)
    return isinstance(value, source_types) or hasattr(value, "read")


def is_chunks(value: Any) -> bool:
    """Return whether `value` is a list or a tuple of one or more bytes objects."""
    is_list = isinstance(value, list | tuple) and bool(value)
    return is_list and all(isinstance(item, bytes) for item in value)


class _UploadShape(Shape):
    """The shape of binary content, which is accepted without being read."""

    native = False

    def read(self, value: Any, context: ValidationContext) -> Any:
        """Check that `value` can be uploaded."""
        if is_upload(value) or isinstance(value, str) or is_chunks(value):
            return value
        return context.add_wrong_type(self.describe(), value)

    def describe(self) -> str:
        """List what can be uploaded."""
        return "bytes, a Path, an open file, an iterator of bytes or a File"

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> CoreSchema:
        return core_schema.any_schema()


UPLOAD = _UploadShape()
"""The shape of `Upload`."""
Upload: TypeAlias = Annotated[Source | File, UPLOAD]
"""Binary content: bytes, a path, an open file, an iterator of bytes or a `File`."""
RawBody: TypeAlias = Annotated[bytes | File, Mark.OTHER_FORM]
"""A body that the caller has encoded already, which is sent as it is."""
