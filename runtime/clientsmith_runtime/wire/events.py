"""Server-sent events and JSON Lines, from text that arrives in pieces."""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic

from ..errors import ReplyTooLargeError
from ..operations import Record
from ..schema.model_shapes import ANY_SHAPE
from ..schema.shapes import Shape
from .media import Family, codec_for
from .text import is_text, typed

LAST_EVENT = "[DONE]"
# Not str.splitlines, which also splits on characters that JSON strings may hold.
_LINE_END = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True)
class Event(Generic[Record]):
    """A server-sent event."""

    data: Record
    event: str = "message"
    id: str | None = None
    retry: int | None = None


@dataclass
class EventReader:
    """Turns bytes into events. A line of JSON Lines is an event with only data."""

    promised: Family
    labelled: Family
    shape: Shape
    charset: str | None
    longest: int
    until: str | None = LAST_EVENT

    def __post_init__(self) -> None:
        self.done = False
        kinds = self.promised, self.labelled
        self._has_events = "events" in kinds and self.labelled != "lines"
        self._line: list[str] = []
        self._data: list[str] = []
        self._fields: dict[str, Any] = {}
        self._size = 0  # of the event so far
        self._after_return = False

    @cached_property
    def _decoder(self) -> codecs.IncrementalDecoder:
        return codecs.getincrementaldecoder(codec_for(self.charset))()

    def feed(self, chunk: bytes) -> Iterator[Event[Any]]:
        """The events that `chunk` completes. An empty chunk ends the stream."""
        for line in () if self.done else self._lines(chunk):
            if event := self._event(line) if self._has_events else _record(line):
                yield event
            if self.done:
                return
            if not self._data:
                self._size = 0
        self.done |= not chunk
        is_open = self._data or "event" in self._fields
        if self.done and is_open and self._data != [self.until]:
            raise ValueError("it ends in the middle of an event")

    def _lines(self, chunk: bytes) -> Iterator[str]:
        text = self._decoder.decode(chunk, final=not chunk)
        if text:  # a chunk may end between CR and LF
            is_split = self._after_return and text[0] == "\n"
            self._after_return, text = text[-1] == "\r", text[is_split:]
        for index, piece in enumerate(_LINE_END.split(text)):
            if index:
                line, self._line = "".join(self._line), []
                yield line
            self._line.append(piece)
            self._size += len(piece)
            if self._size > self.longest:
                raise ReplyTooLargeError("one record or event is over max_reply_size")
        if not chunk and any(self._line):
            yield "".join(self._line)

    def _event(self, line: str) -> Event[Any] | None:
        name, _, value = line.partition(":")
        value = value.removeprefix(" ")
        if name == "data":
            self._data.append(value)
        elif name in ("event", "id"):
            self._fields[name] = value
        elif name == "retry" and value.isascii() and value.isdigit():
            self._fields[name] = int(value)
        elif name and self.labelled != "events":
            raise ValueError("it is not a stream of events")
        elif not line:
            data, self._data = self._data, []
            kind = self._fields.pop("event", "") or "message"
            self.done = data == [self.until]
            if data and not self.done:
                return Event(self._parsed("\n".join(data)), kind, **self._fields)
        return None

    def _parsed(self, text: str) -> Any:
        # With no schema, "1.10" or "true" may as well be a piece of a text.
        is_piece = self.shape is ANY_SHAPE and not text.lstrip().startswith(("{", "["))
        try:
            return text if is_piece or is_text(self.shape) else json.loads(text)
        except ValueError:
            return typed(text, self.shape)


def _record(line: str) -> Event[Any] | None:
    line = line.strip("\x1e \t")
    return Event(json.loads(line)) if line else None
