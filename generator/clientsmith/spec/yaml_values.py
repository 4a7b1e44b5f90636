"""YAML 1.2 as JSON data.

The values are built from the parser's events. PyYAML's own builder reads scalars as
YAML 1.1, and its C version overflows the stack on deep nesting.
"""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

import yaml

from clientsmith.spec import limits
from clientsmith.spec.pointers import Json

Pairs = list[tuple[str, Any]]

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"], None),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
# As in JSON, a leading zero makes no number: 007 and 01234 are codes.
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]*)|0x[0-9a-fA-F]+|0o[0-7]+")
_FLOAT = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_TYPED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null")}
_CHARACTERS_PER_VALUE = 64
# Python writes no integer of more than 4,300 digits, which 3,572 hexadecimal ones give.
_LONGEST_INTEGER = 3500


def read_yaml(content: bytes, make_object: Callable[[Pairs], Json]) -> Any:
    """The one document in `content`. An alias shares its anchor's value."""
    return _Builder(_parse(content), make_object).document()


def _parse(content: bytes) -> Iterator[Any]:
    try:
        yield from yaml.parse(content, LOADER)
    except (ValueError, OverflowError):
        # Without libyaml, PyYAML passes any \U escape to `chr`.
        raise yaml.YAMLError("an escape stands for no character") from None


def finite_float(text: str) -> float | str:
    """The number, or its text where JSON has no such number."""
    number = float(text)
    return number if math.isfinite(number) else text


class _Builder:
    def __init__(
        self, events: Iterator[Any], make_object: Callable[[Pairs], Json]
    ) -> None:
        self._events = events
        self._make_object = make_object
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._anchored_texts: dict[str, str] = {}
        self._size = 0
        self._size_from_aliases = 0

    def document(self) -> Any:
        document = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                value = self._value(next(self._events), 1)
                if document is None:
                    document = value
                elif value is not None:
                    raise _error(event, "a second YAML document starts here")
        return document

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        size_before = self._size
        self._size += 1
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value) // _CHARACTERS_PER_VALUE
            value = _scalar(event)
            if event.anchor:
                self._anchored_texts[event.anchor] = event.value
        elif depth > limits.MAX_DEPTH:
            raise _error(event, f"nested over the limit of {limits.MAX_DEPTH} levels")
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._members()]
        else:
            value = self._mapping(depth)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._size - size_before)
        return value

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int) -> Json:
        pairs: Pairs = []
        inherited: Json = {}
        for event in self._members():
            key = self._key(event, depth)
            value = self._value(next(self._events), depth + 1)
            if key != "<<" or getattr(event, "style", None):
                pairs.append((key, value))
                continue
            for parent in value if isinstance(value, list) else [value]:
                if not isinstance(parent, dict):
                    raise _error(event, "the merge key << needs a mapping")
                inherited = parent | inherited
        return inherited | self._make_object(pairs)

    def _key(self, event: Any, depth: int) -> str:
        key = self._value(event, depth + 1)
        if isinstance(key, dict | list):
            raise _error(event, "a key must be text; quote what starts with { or [")
        # A key is its text as written, so `true` and `1.10` keep their spelling.
        is_alias = isinstance(event, yaml.AliasEvent)
        return self._anchored_texts[event.anchor] if is_alias else str(event.value)

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            problem = "has no anchor before it, or is inside its own anchor"
            raise _error(event, f"the alias *{event.anchor} {problem}")
        value, size = self._anchors[event.anchor]
        self._size += size
        self._size_from_aliases += size
        if self._size_from_aliases > limits.MAX_EXPANSION:
            limit = f"the limit of {limits.MAX_EXPANSION:,} values"
            raise _error(event, f"aliases expand past {limit}; use $ref instead")
        return value


def _scalar(event: Any) -> Any:
    text: str = event.value
    is_plain = event.tag is None and not event.style
    if not is_plain and event.tag not in _TYPED_TAGS:
        return text
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        if len(text) > _LONGEST_INTEGER:
            raise _error(event, "a number is too long to read; quote it")
        return int(text, 0)
    return finite_float(text) if _FLOAT.fullmatch(text) else text


def _error(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
