"""Server-sent events and JSON Lines, from text that arrives in pieces."""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic

from ..errors import ReplyTooLargeError
from ..operation import Record
from ..shapes import Shape
from .text import typed

# Not str.splitlines, which also splits on characters that JSON strings may hold.
_LINE_END = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True)
class Event(Generic[Record]):
    """A server-sent event."""

    data: Record
    event: str = "message"
    id: str | None = None
    retry: int | None = None


class Lines:
    def __init__(self, charset: str, longest: int) -> None:
        is_utf8 = codecs.lookup(charset).name == "utf-8"
        self._decoder = codecs.getincrementaldecoder(
            "utf-8-sig" if is_utf8 else charset
        )()
        self._longest = longest
        self._pending: list[str] = []
        self._size = 0
        self._after_return = False

    def feed(self, chunk: bytes) -> list[str]:
        """The lines that `chunk` completes. An empty chunk ends the text."""
        text = self._decoder.decode(chunk, final=not chunk)
        if text:
            skip = self._after_return and text[0] == "\n"
            self._after_return = text[-1] == "\r"
            text = text[skip:]
        *lines, rest = _LINE_END.split(text)
        if lines:
            lines[0] = "".join([*self._pending, lines[0]])
            self._pending, self._size = [], 0
        self._pending.append(rest)
        self._size += len(rest)
        if self._size > self._longest:
            raise ReplyTooLargeError("a line of the reply is over max_reply_size")
        if not chunk and self._size:
            lines.append("".join(self._pending))
        return lines


class Records:
    """Turns lines into events; a line of JSON Lines is an event with only data."""

    def __init__(self, is_events: bool, shape: Shape, last: str | None) -> None:
        self._is_events, self._shape, self._last = is_events, shape, last
        self._fields: dict[str, Any] = {}
        self._data: list[str] = []
        self.done = False

    def feed(self, lines: list[str]) -> Iterator[Event[Any]]:
        for line in lines:
            if self.done:
                return
            if self._is_events:
                yield from self._event_line(line)
            elif line := line.strip("\x1e \t"):
                yield Event(json.loads(line))

    def _event_line(self, line: str) -> Iterator[Event[Any]]:
        name, _, value = line.partition(":")
        value = value.removeprefix(" ")
        if name == "data":
            self._data.append(value)
        elif name in ("event", "id"):
            self._fields[name] = value
        elif name == "retry" and value.isascii() and value.isdigit():
            self._fields[name] = int(value)
        elif not line:
            text, self.done = "\n".join(self._data), self._data == [self._last]
            if self._data and not self.done:
                yield Event(self._parsed(text), **self._fields)
            self._data = []
            self._fields.pop("event", None)

    def _parsed(self, text: str) -> Any:
        if all(option.json_types == {str} for option in self._shape.options()):
            return text
        try:
            return json.loads(text)
        except ValueError:
            return typed(text, self._shape)

    def finish(self) -> None:
        if self._data:
            raise ValueError("it ends in the middle of an event")
