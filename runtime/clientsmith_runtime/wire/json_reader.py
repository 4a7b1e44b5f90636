"""Parsing JSON values that follow each other: JSON Lines, and RFC 7464's sequences."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from .lines import LineReader
from .responses import decode_json_text

_SEPARATOR = "\x1e"
# A string cannot hold a line end. One that is not closed is left for the parser to refuse.
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')


class JsonReader:
    """An incremental parser, which raises ValueError for a value that is not whole."""

    def __init__(
        self,
        max_size: int,
        charset: str | None,
        one_per_line: bool,
        loads: Callable[[str], Any] = json.loads,
    ) -> None:
        """Even with `one_per_line`, a value after a record separator may span lines."""
        self.done = False
        """Whether the body has ended."""
        self._lines = LineReader(max_size)
        self._charset, self._loads = charset, loads
        self._one_per_line, self._is_sequence = one_per_line, False
        self._unfinished: list[str] = []
        self._depth = 0

    def feed(self, chunk: bytes) -> Iterator[Any]:
        """Yield the values that `chunk` completes. An empty chunk ends the body."""
        for line in self._lines.feed(chunk):
            pieces = decode_json_text(line, self._charset).split(_SEPARATOR)
            for index, piece in enumerate(pieces):
                if index:
                    self._check_finished()
                    self._is_sequence = True
                if piece.strip(" \t\n"):
                    yield from self._read(piece)
            if not self._unfinished:
                self._lines.end_record()
        if not chunk:
            self.done = True
            self._check_finished()

    def _check_finished(self) -> None:
        if self._unfinished:
            raise ValueError("a record is cut short")

    def _read(self, text: str) -> list[Any]:
        if not self._unfinished:
            try:
                return self._parse(text)
            except json.JSONDecodeError:
                if self._one_per_line and not self._is_sequence:
                    raise
        # Parsing again after each line would take quadratic time, so brackets are counted.
        self._unfinished.append(text)
        bare = _STRING.sub("", text)
        self._depth += sum(map(bare.count, "{[")) - sum(map(bare.count, "}]"))
        if self._depth > 0:
            return []
        text, self._unfinished, self._depth = "".join(self._unfinished), [], 0
        return self._parse(text)

    def _parse(self, text: str) -> list[Any]:
        if self._is_sequence and text[-1].isdigit():
            raise ValueError("a number has no line end, so it may be cut short")
        return [self._loads(text)]


def read_values(text: str, loads: Callable[[str], Any]) -> list[Any]:
    """Return all the JSON values in a text, each parsed by `loads`."""
    body = text.encode(errors="surrogatepass")
    reader = JsonReader(len(body), None, False, loads)
    return [value for chunk in (body, b"") for value in reader.feed(chunk)]
