"""Undoing Content-Encoding, in bounded pieces and never silently in part."""

from __future__ import annotations

import importlib
import zlib
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from contextlib import suppress
from typing import Any

from ..base.drivers import CHUNK_SIZE
from ..errors import NetworkError
from .failures import UndecodableError

_MOST_CODINGS = 5
_PADDING = b"\0\r\n\t "


async def decompress(
    chunks: AsyncIterable[bytes], codings: list[str]
) -> AsyncIterator[bytes]:
    """Yield a body with each of the compressions in its Content-Encoding undone."""
    names = compressions_in(codings)
    if len(names) > _MOST_CODINGS:
        raise UndecodableError(f"the body is compressed {len(names)} times", "transfer")
    decompressors = [_DECOMPRESSORS[name](name) for name in reversed(names)]
    async for chunk in chunks:
        for piece in _pass_through(decompressors, chunk):
            yield piece
    for decompressor in decompressors:
        if decompressor.is_cut_short():
            problem = f"the {decompressor.coding} body is cut short"
            raise NetworkError(problem, "transfer")


def compressions_in(codings: list[str]) -> list[str]:
    """Return the codings that compress. Servers put much else there, such as "utf-8"."""
    names = (coding.strip().lower() for coding in codings)
    return [name for name in names if name in _DECOMPRESSORS]


def _pass_through(decompressors: list[_Decompressor], chunk: bytes) -> Iterator[bytes]:
    if not decompressors:
        yield chunk
    elif chunk:
        for piece in decompressors[0].feed(chunk):
            yield from _pass_through(decompressors[1:], piece)


class _Decompressor:
    """Undoes one coding."""

    def __init__(self, coding: str) -> None:
        self.coding = coding
        self._stream: Any = None

    def feed(self, data: bytes) -> Iterator[bytes]:
        """Yield the bytes that `data` holds, in pieces of bounded size."""
        raise NotImplementedError

    def is_cut_short(self) -> bool:
        """Return whether the data so far ends in the middle of a stream."""
        return self._stream is not None and not self._stream.eof

    def _error(self, problem: str = "is corrupt") -> UndecodableError:
        return UndecodableError(f"the {self.coding} body {problem}", "transfer")

    def _import(self, *packages: str) -> Any:
        """Import the first of the packages that is installed."""
        for package in packages:
            with suppress(ImportError):
                return importlib.import_module(package)
        raise self._error(f"needs a package: pip install {packages[0]}")


class _Zlib(_Decompressor):
    def feed(self, data: bytes) -> Iterator[bytes]:
        while data:
            # A gzip body may have several members, each with a stream of its own.
            if self._stream is None or self._stream.eof:
                if self._stream and not data.strip(_PADDING):
                    return
                # Some servers' "deflate" lacks the zlib header that it should have.
                may_be_bare = self.coding == "deflate" and self._stream is None
                bare = may_be_bare and data[0] & 0x0F != zlib.DEFLATED
                self._stream = zlib.decompressobj(-15 if bare else 47)
            try:
                while piece := self._stream.decompress(data, CHUNK_SIZE):
                    yield piece
                    data = self._stream.unconsumed_tail
                    if self._stream.eof:
                        break
            except zlib.error:
                raise self._error() from None
            data = self._stream.unused_data


class _Brotli(_Decompressor):
    def feed(self, data: bytes) -> Iterator[bytes]:
        if self._stream is None:
            self._library = self._import("brotli", "brotlicffi")
            self._stream = self._library.Decompressor()
            # Before 1.2, brotli cannot limit the size of what it decompresses.
            if not hasattr(self._stream, "can_accept_more_data"):
                raise self._error(f"needs {self._library.__name__} 1.2 or later")
        try:
            while piece := self._stream.process(data, output_buffer_limit=CHUNK_SIZE):
                yield piece
                data = b""
                if self._stream.is_finished():
                    break
        except self._library.error:
            raise self._error() from None

    def is_cut_short(self) -> bool:
        return self._stream is not None and not self._stream.is_finished()


class _Zstandard(_Decompressor):
    # The library cannot bound its output, but this much input gives at most 8 MiB.
    _STEP = 256

    def feed(self, data: bytes) -> Iterator[bytes]:
        library = self._import("zstandard")
        for start in range(0, len(data), self._STEP):
            rest = data[start : start + self._STEP]
            while rest:
                if self._stream is None or self._stream.eof:
                    self._stream = library.ZstdDecompressor().decompressobj()
                try:
                    yield self._stream.decompress(rest)
                except library.ZstdError:
                    raise self._error() from None
                rest = self._stream.unused_data


_DECOMPRESSORS: dict[str, type[_Decompressor]] = {
    "gzip": _Zlib,
    "x-gzip": _Zlib,
    "deflate": _Zlib,
    "br": _Brotli,
    "zstd": _Zstandard,
}
