"""Telling the records of a stream from its errors and keep-alives."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..schema.model_shapes import ANY_SHAPE
from ..schema.shapes import (
    ArrayShape,
    LiteralShape,
    Problem,
    Shape,
    ValidationContext,
    WrapperShape,
)
from .event_reader import EventReader
from .events import LAST_EVENT, Event, ReportedFailure
from .json_reader import JsonReader
from .media import STREAMED, Family, family
from .text import (
    array_in,
    field_shapes,
    is_text,
    json_types_of,
    objects_in,
    parse_value,
)

_KEEP_ALIVE = re.compile(r"ping|heart[-_]?beat|keep[-_ ]?alive", re.IGNORECASE)
_ERROR = re.compile("error", re.IGNORECASE)
_TAG_KEYS = ("type", "event", "object")


class _GuessedShape(WrapperShape):
    """The shape of a whole body, taken for that of one record."""

    def __init__(self, inner: Shape) -> None:
        self.inner, self.json_types = inner, inner.json_types
        self._names = field_shapes(inner).keys()

    def read(self, value: Any, context: ValidationContext) -> Any:
        """Leave an object as it is if it has none of the declared properties."""
        is_other = isinstance(value, dict) and value and self._names.isdisjoint(value)
        return value if is_other else self.inner.read(value, context)


def record_shape(media_type: str, shape: Shape, received: Family) -> Shape:
    """Return the shape of one record, given what the spec declares for `media_type`."""
    if getattr(shape, "annotation", None) is bytes:
        return ANY_SHAPE
    if family(media_type) in STREAMED:
        return shape
    # An API that also answers in events seldom gives them the type of its plain response.
    if received == "events":
        return ANY_SHAPE
    if array := array_in(shape):
        # The items of a tuple have several types, and together make one record.
        return array.item if type(array) is ArrayShape else shape
    return _GuessedShape(shape) if objects_in(shape) else ANY_SHAPE


class RecordReader:
    """Reads a body's chunks as events. A JSON value becomes an event with only data."""

    def __init__(
        self,
        declared: Family,
        received: Family,
        shape: Shape,
        charset: str | None,
        max_size: int,
        until: str | None = LAST_EVENT,
    ) -> None:
        """`shape` is that of one record. The families are the spec's and the label's."""
        self._shape, self._json_types = shape, json_types_of(shape)
        self._names = field_shapes(shape).keys()
        self._is_document = received == "json"
        self._parser: EventReader | JsonReader
        if "events" in (declared, received) and received != "lines":
            self._parser = EventReader(max_size, until, received == "events")
        else:
            self._parser = JsonReader(max_size, charset, received == "lines")

    @property
    def done(self) -> bool:
        """Whether the stream has ended."""
        return self._parser.done

    def feed(self, chunk: bytes) -> Iterator[Event[Any]]:
        """Yield every event that `chunk` completes. An empty chunk ends the body."""
        for item in self._parser.feed(chunk):
            if isinstance(item, Event):
                yield replace(item, data=self._parse_data(item))
            elif self._is_array_of_records(item):
                yield from map(Event, item)
            else:
                yield Event(item)

    def events(self, chunk: bytes) -> Iterator[Event[Any]]:
        """Yield what `feed` does, without keep-alives. An error raises ReportedFailure."""
        for event in self.feed(chunk):
            if self._is_error(event):
                text = json.dumps(event.data, ensure_ascii=False)
                raise ReportedFailure(text.encode(errors="replace"), event.data)
            if not self._is_keep_alive(event):
                yield event

    def records(self, chunk: bytes) -> Iterator[Event[Any]]:
        """Yield those of `events` that have data, and are not mere signals."""
        keeps_empty = is_text(self._shape) or isinstance(self._parser, JsonReader)
        return (e for e in self.events(chunk) if keeps_empty or e.data != "")

    def is_record(self, event: Event[Any]) -> bool:
        """Return whether an event is neither an error nor a keep-alive."""
        return not (self._is_error(event) or self._is_keep_alive(event))

    def _is_error(self, event: Event[Any]) -> bool:
        """Return whether an event reports that the stream has failed."""
        if event.event.lower() == "error" or self._is_tagged(event.data, _ERROR):
            return True
        error = event.data.get("error") if isinstance(event.data, dict) else None
        if not (error and isinstance(error, dict | str)):
            return False
        # A record may have an error among its fields, as a log's line or a job does.
        others = {key for key in event.data if not key.startswith("error")}
        if not others:
            return True
        if "error" in self._names:
            return False
        if isinstance(self._parser, EventReader):
            return True
        return bool(self._names) and self._names.isdisjoint(others)

    def _is_keep_alive(self, event: Event[Any]) -> bool:
        """Return whether an event only shows that the connection is open."""
        data = event.data
        # It may have a time or a count beside its tag. More than that may be data.
        if self._names and self._is_tagged(data, _KEEP_ALIVE) and len(data) <= 2:
            return True
        if isinstance(self._parser, JsonReader):
            return False
        has_only_type = isinstance(data, dict) and data.keys() == {"type"}
        if has_only_type and _KEEP_ALIVE.fullmatch(str(data["type"])):
            return True
        if _KEEP_ALIVE.fullmatch(event.event):
            return not self._is_declared_record(data)
        is_stray_text = isinstance(data, str) and str not in self._json_types
        if is_stray_text and event.event == "message":
            return not data.strip() or bool(_KEEP_ALIVE.fullmatch(data))
        return False

    def _is_tagged(self, data: Any, word: re.Pattern[str]) -> bool:
        """Return whether `word` is a tag in `data` that no declared record has."""
        for key in _TAG_KEYS if isinstance(data, dict) else ():
            if not (isinstance(data.get(key), str) and word.fullmatch(data[key])):
                continue
            if not self._names:
                # Lines with no schema are often an export, whose rows may have any type.
                return isinstance(self._parser, EventReader)
            if self._names.isdisjoint(data) or self._is_unknown_tag(data, key):
                return True
        return False

    def _is_unknown_tag(self, data: dict[str, Any], key: str) -> bool:
        # A new value of an enum is only drift in an ordinary record.
        field = field_shapes(self._shape).get(key, ANY_SHAPE)
        literals = (s for s in field.alternatives() if isinstance(s, LiteralShape))
        if any(len(each.values) > 1 for each in literals):
            return False
        return any(problem.steps == [key] for problem in self._problems_of(data))

    def _is_declared_record(self, data: Any) -> bool:
        """Return whether data is a whole record, as in a stream that is of heartbeats."""
        if not (isinstance(data, dict) and data and data.keys() <= self._names):
            return False
        return not self._problems_of(data)

    def _problems_of(self, data: Any) -> list[Problem]:
        trial = ValidationContext()
        self._shape.read(data, trial)
        return trial.problems

    def _is_array_of_records(self, value: Any) -> bool:
        is_array = self._is_document and isinstance(value, list)
        return is_array and list not in self._json_types

    def _parse_data(self, event: Event[str]) -> Any:
        text = event.data
        shape = ANY_SHAPE if event.event.lower() == "error" else self._shape
        # With no schema, "1.10" or "true" may be a fragment of text rather than JSON.
        is_plain = shape is ANY_SHAPE and not text.lstrip().startswith(("{", "["))
        try:
            return text if is_plain or is_text(shape) else json.loads(text)
        except ValueError:
            return parse_value(text, shape) if text else text
