"""Undoing Content-Encoding, in bounded pieces and never silently in part."""

from __future__ import annotations

import zlib
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from typing import Any

from ..base.drivers import CHUNK_SIZE
from ..errors import NetworkError

# Some servers put these in Content-Encoding, although they compress nothing.
_NO_COMPRESSION = ("", "identity", "none", "utf-8")


async def decompress(
    chunks: AsyncIterable[bytes], codings: list[str]
) -> AsyncIterator[bytes]:
    """Yield a body with each of the codings in its Content-Encoding undone."""
    names = [coding.lower() for coding in reversed(codings)]
    decompressors = [_Decompressor(n) for n in names if n not in _NO_COMPRESSION]
    async for chunk in chunks:
        for piece in _pass_through(decompressors, chunk):
            yield piece
    for decompressor in decompressors:
        decompressor.finish()


def _pass_through(decompressors: list[_Decompressor], chunk: bytes) -> Iterator[bytes]:
    if not decompressors:
        yield chunk
        return
    for piece in decompressors[0].feed(chunk):
        yield from _pass_through(decompressors[1:], piece)


class _Decompressor:
    """Undoes one gzip or deflate coding."""

    def __init__(self, coding: str) -> None:
        self._coding = coding
        self._stream: Any = None

    def feed(self, data: bytes) -> Iterator[bytes]:
        """Yield the bytes that `data` holds, in pieces of bounded size."""
        if data and self._coding not in ("gzip", "x-gzip", "deflate"):
            problem = f"the body is in {self._coding!r}, which cannot be decompressed"
            raise NetworkError(problem, "transfer")
        while data:
            # A gzip body may have several members, each with a stream of its own.
            if self._stream is None or self._stream.eof:
                # Some servers' "deflate" lacks the zlib header that it should have.
                bare = self._coding == "deflate" and data[0] & 0x0F != zlib.DEFLATED
                self._stream = zlib.decompressobj(-15 if bare else 47)
            try:
                while piece := self._stream.decompress(data, CHUNK_SIZE):
                    yield piece
                    data = self._stream.unconsumed_tail
                    if self._stream.eof:
                        break
            except zlib.error:
                problem = f"the {self._coding} body is corrupt"
                raise NetworkError(problem, "transfer") from None
            data = self._stream.unused_data

    def finish(self) -> None:
        """Raise NetworkError if the body ended in the middle of a stream."""
        if self._stream and not self._stream.eof:
            raise NetworkError(f"the {self._coding} body is cut short", "transfer")
