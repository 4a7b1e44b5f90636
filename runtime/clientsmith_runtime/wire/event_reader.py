"""Parsing server-sent events and JSON Lines from a body that arrives in chunks."""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..errors import ReplyTooLargeError
from ..schema.model_shapes import ANY_SHAPE
from ..schema.shapes import Shape
from .events import LAST_EVENT, Event
from .media import Family, codec_for
from .text import is_text, parse_value

# str.splitlines would also split on characters that JSON strings may hold.
_LINE_END = re.compile(r"\r\n|\r|\n")


@dataclass
class EventReader:
    """An incremental parser. A line of JSON Lines becomes an event with only data.

    Attributes:
        declared: The family of the media type in the spec.
        received: The family of the response's Content-Type.
        shape: The shape of each event's data.
        charset: The body's charset, if it is known.
        max_size: The most characters that one event or line may have.
        until: The data of the event that ends the stream, if there is one.
        done: Whether the stream has ended.
    """

    declared: Family
    received: Family
    shape: Shape
    charset: str | None
    max_size: int
    until: str | None = LAST_EVENT

    def __post_init__(self) -> None:
        self.done = False
        families = self.declared, self.received
        self._is_sse = "events" in families and self.received != "lines"
        self._line_pieces: list[str] = []
        self._data_lines: list[str] = []
        self._fields: dict[str, Any] = {}
        self._event_size = 0
        self._ended_in_cr = False

    @cached_property
    def _decoder(self) -> codecs.IncrementalDecoder:
        return codecs.getincrementaldecoder(codec_for(self.charset))()

    def feed(self, chunk: bytes) -> Iterator[Event[Any]]:
        """Yield the events that `chunk` completes. An empty chunk ends the stream."""
        for line in () if self.done else self._split_lines(chunk):
            event = self._read_sse_line(line) if self._is_sse else _read_json_line(line)
            if event:
                yield event
            if self.done:
                return
            if not self._data_lines:
                self._event_size = 0
        self.done |= not chunk
        is_unfinished = self._data_lines or "event" in self._fields
        if self.done and is_unfinished and self._data_lines != [self.until]:
            raise ValueError("it ends in the middle of an event")

    def _split_lines(self, chunk: bytes) -> Iterator[str]:
        text = self._decoder.decode(chunk, final=not chunk)
        if text:  # A chunk may end between the CR and the LF of one line end.
            start = 1 if self._ended_in_cr and text[0] == "\n" else 0
            self._ended_in_cr, text = text[-1] == "\r", text[start:]
        for index, piece in enumerate(_LINE_END.split(text)):
            if index:
                line, self._line_pieces = "".join(self._line_pieces), []
                yield line
            self._line_pieces.append(piece)
            self._event_size += len(piece)
            if self._event_size > self.max_size:
                raise ReplyTooLargeError("one record or event is over max_reply_size")
        if not chunk and any(self._line_pieces):
            yield "".join(self._line_pieces)

    def _read_sse_line(self, line: str) -> Event[Any] | None:
        """Take in one line, and return an event if it is the blank line after one."""
        name, _, value = line.partition(":")
        value = value.removeprefix(" ")
        if name == "data":
            self._data_lines.append(value)
        elif name in ("event", "id"):
            self._fields[name] = value
        elif name == "retry" and value.isascii() and value.isdigit():
            self._fields[name] = int(value)
        elif name and self.received != "events":
            raise ValueError("it is not a stream of events")
        elif not line:
            lines, self._data_lines = self._data_lines, []
            # The type holds for one event, while "id" and "retry" carry over.
            event_type = self._fields.pop("event", "") or "message"
            self.done = lines == [self.until]
            if lines and not self.done:
                data = self._parse_data("\n".join(lines))
                return Event(data, event_type, **self._fields)
        return None

    def _parse_data(self, text: str) -> Any:
        # With no schema, "1.10" or "true" may be a fragment of text rather than JSON.
        is_plain = self.shape is ANY_SHAPE and not text.lstrip().startswith(("{", "["))
        try:
            return text if is_plain or is_text(self.shape) else json.loads(text)
        except ValueError:
            return parse_value(text, self.shape)


def _read_json_line(line: str) -> Event[Any] | None:
    line = line.strip("\x1e \t")  # Each record of a JSON sequence starts with 0x1E.
    return Event(json.loads(line)) if line else None
