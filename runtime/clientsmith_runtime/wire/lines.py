"""Splitting a body that arrives in chunks into lines."""

import codecs
import re
from collections.abc import Iterator

from ..errors import ReplyTooLargeError

_LINE_END = re.compile(rb"\r\n|\r|\n")


class LineReader:
    """Yields lines as soon as they end, and bounds the size of the record they form."""

    def __init__(self, max_size: int) -> None:
        self._max_size, self._record_size = max_size, 0
        self._line = bytearray()
        self._is_first, self._ended_in_cr = True, False

    def feed(self, chunk: bytes) -> Iterator[bytes]:
        """Yield the lines that `chunk` completes, each ending in one line feed.

        An empty chunk ends the body, whose last line may lack the line feed.
        """
        if not chunk and self._line:
            yield self._take_line(b"")
        # A chunk may end between the CR and the LF of one line end.
        rest = chunk.removeprefix(b"\n") if self._ended_in_cr else chunk
        self._ended_in_cr = chunk.endswith(b"\r")
        for index, piece in enumerate(_LINE_END.split(rest)):
            if index:
                yield self._take_line(b"\n")
            self._line += piece
            self._record_size += len(piece)
            if self._record_size > self._max_size:
                raise ReplyTooLargeError("one record or event is over max_reply_size")

    def end_record(self) -> None:
        """Count the size of a record anew from the next line."""
        self._record_size = 0

    def _take_line(self, end: bytes) -> bytes:
        line, self._line = bytes(self._line) + end, bytearray()
        is_first, self._is_first = self._is_first, False
        return line.removeprefix(codecs.BOM_UTF8) if is_first else line
