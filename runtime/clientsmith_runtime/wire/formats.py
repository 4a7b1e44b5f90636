"""Decoding a body that is not one JSON document, or not what its spec declares."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs

from ..schema.model_shapes import ANY_SHAPE
from ..schema.shapes import ArrayShape, Shape
from .media import STREAMED, Family, best_match, essence, family
from .responses import UndeclaredRecords, declared_for, decode_json, decode_text
from .text import (
    array_in,
    field_shapes,
    is_text,
    json_types_of,
    parse_fields,
    parse_value,
)

_Decoded = tuple[Any, Shape]
_FILES: set[Family] = {"binary", "text", "multipart"}
_JSON_STARTS = (b'{"', b"{\n", b"[{", b"[\n")


def _resembles(data: Any, shape: Shape) -> bool:
    """Return whether data is of the declared kind, with or without drift."""
    if isinstance(data, dict) and (names := field_shapes(shape).keys()):
        return len(names & data.keys()) >= min(len(names), len(data)) / 2
    json_types = json_types_of(shape)
    return type(data) in json_types or (type(data) is int and float in json_types)


@dataclass
class BodyDecoder:
    """Decodes one body.

    `content` has the shapes that the spec declares, by media type, and `accept` is the
    request's Accept header.
    """

    body: bytes
    content_type: str
    content: dict[str, Shape]
    charset: str | None
    accept: str = ""
    is_success: bool = True

    def __post_init__(self) -> None:
        self._media_type, self._shape = declared_for(self.content_type, self.content)
        self._received = family(self.content_type)
        self._declared = family(self._media_type)
        self._is_html = essence(self.content_type) == "text/html"
        names = map(essence, self.accept.split(","))
        self._accepted = {name for name in names if family(name) != "any"}

    def decode(self) -> _Decoded:
        """Return the body's data, and the shape that the data should have.

        A body that is not what it claims to be raises ValueError or LookupError, and a
        success that reports an error in its stream raises ReportedFailure.
        """
        if getattr(self._shape, "annotation", None) is bytes:
            return self.body, ANY_SHAPE
        files = self._files_asked_for()
        # XML is data, unless the caller asked for a file and the spec has no XML.
        is_xml_file = files and self._received == "xml" and self._declared != "xml"
        if self._received not in {*_FILES, "any"} and not is_xml_file:
            return self._decode_as(self._choose_format())
        # A vendor's type or plain text may be only another name for the declared JSON.
        if files and not any("/vnd." in name or name == "text/plain" for name in files):
            return self._as_file(files)
        try:
            data, shape = self._decode_as(self._choose_format())
            if not files or _resembles(data, shape):
                return data, shape
        except (ValueError, LookupError):
            is_cut_json = self.body.lstrip().startswith(_JSON_STARTS)
            if is_cut_json or not (files or self._is_undescribed()):
                raise
        return self._as_file(files)

    def _files_asked_for(self) -> set[str]:
        """Return the types of file that the caller asked for and that the body may be."""
        chosen = essence(self._media_type)
        if chosen == essence(self.content_type) or not self.is_success:
            return set()
        files = {name for name in self._accepted - {chosen} if family(name) in _FILES}
        if match := best_match(self.content_type, files):
            return {match}
        return files if files == self._accepted and not self._is_html else set()

    def _is_undescribed(self) -> bool:
        """Return whether the spec says nothing of the body, and it is no login page."""
        is_open = self._shape is ANY_SHAPE or not self._media_type
        return is_open and not (self._declared in STREAMED or self._is_html)

    def _as_file(self, asked_for: set[str]) -> _Decoded:
        """Return text if the label and the caller both mean text, and otherwise bytes."""
        if {self._received, *map(family, asked_for)} == {"text"}:
            with suppress(ValueError, LookupError):
                return decode_text(self.body, self.charset), ANY_SHAPE
        return self.body, ANY_SHAPE

    def _choose_format(self) -> Family:
        """Decide how to read a body whose Content-Type may disagree with the spec."""
        received, declared = self._received, self._declared
        shape = self._shape if self._media_type else ANY_SHAPE
        if declared in STREAMED:
            return declared
        if received == "json" and declared in ("json", "any"):
            return "json"
        if is_text(shape):
            # This is a mislabelled JSON string, or an HTML page to refuse.
            is_json = declared == "json" and self.body.startswith((b'"', b"<"))
            return "json" if is_json else "text"
        is_document = self.body.lstrip().startswith((b"{", b"["))
        if received == "events" and declared == "json" and not is_document:
            return "events"
        for candidate in (received, declared):
            if candidate in ("json", "lines", "xml", "form"):
                return candidate
        if shape is ANY_SHAPE:
            return "text" if received in ("text", "events") else "binary"
        if not json_types_of(shape) & {dict, list}:
            return "text"
        return "events" if received == "events" and not is_document else "json"

    def _decode_as(self, read_as: Family) -> _Decoded:
        body, shape, charset = self.body, self._shape, self.charset
        if read_as in STREAMED:
            return self._decode_records()
        if read_as == "text" and (body or is_text(shape)):
            return parse_value(decode_text(body, charset), shape), shape
        if not body or (body.isspace() and read_as != "binary"):
            return None, ANY_SHAPE
        if read_as == "json":
            return self._decode_json()
        if read_as == "xml":
            from . import xml

            document = decode_text(body, charset) if charset else body
            return xml.read(document, shape, self.is_success), shape
        if read_as == "form":
            return parse_fields(self._decode_form(), shape), shape
        return body, ANY_SHAPE

    def _decode_json(self) -> _Decoded:
        """Parse JSON, but accept several values, or a string without its quotes."""
        try:
            return decode_json(self.body, self.charset), self._shape
        except json.JSONDecodeError as error:
            start = self.body.lstrip(b"\xef\xbb\xbf \t\r\n")[:1]
            if is_text(self._shape) and start not in b'"{[<':
                return decode_text(self.body, self.charset), self._shape
            if start == b"\x1e" or (start == b"{" and error.msg == "Extra data"):
                return self._decode_records()
            raise

    def _decode_records(self) -> _Decoded:
        from .records import RecordReader, record_shape

        body, received, declared = self.body, self._received, self._declared
        shape = record_shape(self._media_type, self._shape, received)
        reader = RecordReader(declared, received, shape, self.charset, len(body))
        # The body of a failure is expected to report an error.
        read = reader.records if self.is_success else reader.feed
        items = [event.data for chunk in (body, b"") for event in read(chunk)]
        if declared not in STREAMED and self._media_type:
            if self._shape is ANY_SHAPE or array_in(self._shape):
                return items, self._shape
            if len(items) < 2 and received != "events":
                return (items[0], self._shape) if items else (None, ANY_SHAPE)
        # A call's type is that of the first media type, unless the caller chose another.
        first_type, first_shape = next(iter(self.content.items()), ("", ANY_SHAPE))
        asked_for = set(map(family, self._accepted))
        is_expected = (
            list in json_types_of(first_shape)
            or not first_type
            or family(first_type) in STREAMED
            or (bool(asked_for) and asked_for <= STREAMED)
        )
        return items, (ArrayShape if is_expected else UndeclaredRecords)(shape)

    def _decode_form(self) -> dict[str, list[str]]:
        text = decode_text(self.body, self.charset).strip()
        if text.startswith(("<", "{")):
            raise ValueError("it is not a form")
        return parse_qs(text, True, encoding=self.charset or "utf-8", errors="strict")
