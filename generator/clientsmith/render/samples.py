"""The smallest values that fit their types, as code for a client's README."""

import json
import math
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from clientsmith import ir, names, patterns
from clientsmith.ir import Scalar
from clientsmith.render import python
from clientsmith.render.python import Code, literal

_FIXED = {
    Scalar.NULL: "None",
    Scalar.BOOLEAN: "True",
    Scalar.DATE: '"2030-01-31"',
    Scalar.DATETIME: '"2030-01-31T12:00:00Z"',
    Scalar.UUID: '"00000000-0000-4000-8000-000000000001"',
    Scalar.BYTES: 'b"CONTENT"',
    Scalar.UPLOAD: 'b"CONTENT"',
}
# A larger example teaches nothing, and a schema may require itself without end.
_MOST_VALUES = 60
_LONGEST_TEXT = 200


class Samples:
    """Makes up the arguments of one call."""

    def __init__(self, definitions: ir.Definitions) -> None:
        self._definitions = definitions
        self._count = 0
        self.are_valid = True
        """Whether every value so far is known to fit."""

    def code(self, kind: ir.Type, name: str, default: Any = None) -> Code:
        """Return a value of `kind`. Free text is `name` in capitals, to be replaced."""
        self._count += 1
        if self._count > _MOST_VALUES:
            self.are_valid = False
            return "..."
        if isinstance(kind, ir.Constants):
            choices = [value for value in kind.values if value is not None] or [None]
            choices.sort(key=lambda value: value in ("", []))
            return literal(
                default if json.dumps(default) in kind.texts and default else choices[0]
            )
        if kind is Scalar.STRING and isinstance(default, str) and default.strip("."):
            return literal(default)
        if isinstance(kind, ir.Union):
            self.are_valid &= bool(kind.members)
            return self.code(kind.members[0], name, default) if kind.members else "..."
        if isinstance(kind, ir.Ref):
            return self._defined(self._definitions[kind.location], name, {})
        if isinstance(kind, ir.Limited):
            return self._limited(kind.item, name, dict(kind.limits))
        return self._limited(kind, name, {})

    def _limited(self, kind: ir.Type, name: str, limits: Mapping[str, Any]) -> Code:
        if isinstance(kind, ir.Array):
            # An empty list is left out of a query, and a list of objects may be endless.
            usual = int(self._count < _MOST_VALUES // 4)
            count = min(
                limits.get("minItems") or usual, limits.get("maxItems", math.inf)
            )
            items = (
                self.code(kind.item, name) for _ in range(min(count, _MOST_VALUES))
            )
            return python.brackets("[", items, "]")
        if isinstance(kind, ir.Map) or (kind is Scalar.ANY and name == "body"):
            return "{}"
        if not isinstance(kind, Scalar):
            return self.code(kind, name)
        if kind in (Scalar.INTEGER, Scalar.NUMBER):
            return self._number(limits)
        return _FIXED.get(kind) or self._text(name, limits)

    def _number(self, limits: Mapping[str, Any]) -> Code:
        low = limits.get("minimum", limits.get("exclusiveMinimum", -math.inf))
        high = limits.get("maximum", limits.get("exclusiveMaximum", math.inf))
        excluded = [limits.get("exclusiveMinimum"), limits.get("exclusiveMaximum")]
        for value in (1, low, low + 1, high, high - 1, (low + high) / 2):
            if low <= value <= high and math.isfinite(value) and value not in excluded:
                return literal(value)
        self.are_valid = False
        return "1"

    def _text(self, name: str, limits: Mapping[str, Any]) -> Code:
        least, most = limits.get("minLength", 0), limits.get("maxLength", _LONGEST_TEXT)
        word = names.snake(name, "value").strip("_").upper()
        word = word.ljust(min(least, _LONGEST_TEXT), "X")[:most]
        pattern = limits.get("pattern", "")
        for text in (word, patterns.sample(pattern, least) or ""):
            with (
                suppress(re.error, OverflowError),
                warnings.catch_warnings(action="ignore"),
            ):
                if least <= len(text) <= most and re.search(pattern, text):
                    return literal(text)
        self.are_valid = False
        return literal(text or word)

    def _defined(
        self, definition: ir.Definition, name: str, fixed: Mapping[str, str]
    ) -> Code:
        """`fixed` has the tag by which a discriminator chooses this definition."""
        if (tags := definition.tags) and tags.key not in fixed:
            for tag, variant in tags.variants:
                if isinstance(variant, ir.Ref):
                    chosen = self._definitions[variant.location]
                    return self._defined(chosen, name, {**fixed, tags.key: tag})
        if definition.alias:
            return self.code(definition.alias, name)
        entries = []
        for field in definition.fields:
            key = field.wire_name
            if key in fixed and not isinstance(field.type, ir.Constants):
                continue
            if key in fixed or (field.required and not field.read_only):
                entries.append((key, self.code(field.type, key, fixed.get(key))))
        tagged = [(k, literal(v)) for k, v in fixed.items() if k not in dict(entries)]
        return python.mapping([*tagged, *entries])
