"""Undoing Content-Encoding, in bounded pieces and never silently in part."""

import zlib
from collections.abc import Iterator

from ..base.drivers import CHUNK_SIZE
from ..errors import NetworkError


class Inflater:
    def __init__(self, coding: str) -> None:
        self._coding = coding
        self._stream: zlib._Decompress | None = None

    def feed(self, data: bytes) -> Iterator[bytes]:
        if data and self._coding not in ("gzip", "x-gzip", "deflate"):
            problem = f"the body is in {self._coding!r}, which cannot be decompressed"
            raise NetworkError(problem, "transfer")
        while data:
            if self._stream is None or self._stream.eof:  # gzip may have many members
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
        if self._stream and not self._stream.eof:
            raise NetworkError(f"the {self._coding} body is cut short", "transfer")
