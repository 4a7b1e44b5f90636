"""Parsing server-sent events, as the HTML standard defines them."""

import re
from collections.abc import Iterator

from .events import Event
from .lines import LineReader

_DELAY = re.compile(r"[0-9]{1,100}")


class EventReader:
    """An incremental parser, which yields each event with its data as text.

    A browser drops what it cannot use. Where that would lose data, this raises ValueError.
    """

    def __init__(self, max_size: int, until: str | None, is_labelled: bool) -> None:
        """`is_labelled` says that the Content-Type is that of server-sent events."""
        self.done = False
        """Whether the body has ended, or the event whose data is `until` has come."""
        self._lines = LineReader(max_size)
        self._until, self._is_labelled = until, is_labelled
        self._data: list[str] = []
        self._type = ""
        self._id: str | None = None
        self._retry: int | None = None

    def feed(self, chunk: bytes) -> Iterator[Event[str]]:
        """Yield the events that `chunk` completes. An empty chunk ends the body."""
        for line in () if self.done else self._lines.feed(chunk):
            # The standard allows only UTF-8, and replaces the bytes that are not.
            if text := line.decode(errors="replace").removesuffix("\n"):
                self._read_field(text)
            else:
                yield from self._dispatch()
            if self.done:
                return
            if not self._data:
                self._lines.end_record()
        if not (chunk or self.done):
            self.done = True
            if self._is_error:  # A server that is failing may not finish the event.
                yield from self._dispatch()
            elif (self._data or self._type) and not self._is_last:
                raise ValueError("it ends in the middle of an event")

    @property
    def _is_error(self) -> bool:
        return self._type.lower() == "error"

    @property
    def _is_last(self) -> bool:
        if len(self._data) != 1 or self._is_error:
            return False
        return self._until in (self._data[0], self._data[0].strip())

    def _read_field(self, line: str) -> None:
        name, _, value = line.partition(":")
        value = value.removeprefix(" ")
        if name == "data":
            self._data.append(value)
        elif name == "event":
            self._type = value
        elif name == "error" and value not in ("", "null"):
            # The standard ignores this field, but some servers report a failure in it.
            self._type = name
            self._data.append(value)
        elif name == "id":
            self._id = self._id if "\0" in value else value
        elif name == "retry":
            self._retry = int(value) if _DELAY.fullmatch(value) else self._retry
        elif name.startswith(("{", "<")) or (name and not self._is_labelled):
            raise ValueError("it is not a stream of events")

    def _dispatch(self) -> Iterator[Event[str]]:
        if self._is_last:
            self.done = True
        elif self._data or self._is_error:
            data = "\n".join(self._data)
            yield Event(data, self._type or "message", self._id, self._retry)
        # The type holds for one event, while the id and the delay carry over.
        self._data, self._type = [], ""
