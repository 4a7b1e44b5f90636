"""What a generated annotation allows, in JSON's terms."""

import datetime as dt
import types
import typing
from collections import abc
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel

from clientsmith.extract.tooling import tooling_of
from clientsmith_runtime.paging import vocabulary
from clientsmith_runtime.paging.paths import EACH, steps_of
from clientsmith_runtime.schema.json_data import KeyPath

_DEEPEST_LIST = 4
_SCALARS = {
    str: "string",
    UUID: "string",
    dt.date: "string",
    dt.datetime: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
}
_FORMATS: dict[type, str] = {dt.date: "date", dt.datetime: "date-time"}


class Shape:
    """The union of some annotations, without null."""

    def __init__(self, runtime: Any, annotations: Iterable[Any]) -> None:
        self._runtime, self._tooling = runtime, tooling_of(runtime)
        self.kinds: set[str] = set()
        """Scalars by JSON's names, "array", "object", "map", "file" and "any"."""
        self.models: list[type[BaseModel]] = []
        self.formats: set[str] = set()
        """What its strings hold: "date", "date-time", "decimal" or any "text"."""
        self.takes_any_text = False
        self.constants: list[Any] = []
        self._items: list[Any] = []
        self._values: list[Any] = []
        self._followed: set[type] = set()
        for annotation in annotations:
            self._add(annotation)

    def _add(self, annotation: Any, text_format: str = "text") -> None:
        origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
        if origin is Annotated:
            if not self._tooling.is_other_form(annotation):
                is_decimal = "decimal" in arguments[1:]
                self._add(arguments[0], "decimal" if is_decimal else text_format)
        elif origin in (typing.Union, types.UnionType):
            for member in arguments:
                self._add(member, text_format)
        elif origin is Literal:
            self.constants += arguments
            self.formats.add("text")
            self.kinds |= {_SCALARS[type(v)] for v in arguments if v is not None}
        elif origin in (list, abc.Sequence):
            self.kinds.add("array")
            self._items.append(arguments[0])
        elif origin in (dict, abc.Mapping):
            self.kinds.add("map")
            self._values.append(arguments[1])
        elif origin is None and isinstance(annotation, type):
            if _SCALARS.get(annotation) == "string":
                self.formats.add(_FORMATS.get(annotation, text_format))
            self._add_class(annotation)
        elif annotation is not None:
            self.kinds.add("any")

    def _add_class(self, cls: type) -> None:
        if cls in self._followed or cls is type(None):
            return
        self._followed.add(cls)
        referenced = self._tooling.referenced_types(cls)
        if cls in _SCALARS:
            self.kinds.add(_SCALARS[cls])
            self.takes_any_text |= _SCALARS[cls] == "string"
        elif issubclass(cls, BaseModel):
            self.kinds.add("object")
            self.models.append(cls)
        elif not referenced:
            self.kinds.add("file" if cls is self._runtime.File else "any")
        for each in referenced:
            self._add(each)

    @cached_property
    def item(self) -> "Shape":
        """The shape of the items, where this is an array."""
        return Shape(self._runtime, self._items)

    @cached_property
    def fields(self) -> dict[str, "Shape"]:
        """The shape of each field of any of the models, by wire name."""
        annotations: dict[str, list[Any]] = {}
        for model in self.models:
            for name, field in model.model_fields.items():
                key = name if field.alias is None else field.alias
                annotations.setdefault(key, []).append(field.rebuild_annotation())
        return {key: Shape(self._runtime, each) for key, each in annotations.items()}

    def at(self, path: KeyPath) -> "Shape":
        """Return the shape of the value at a path such as "data.items"."""
        if isinstance(path, str) and path in self.fields:
            return self.fields[path]
        shape = self
        for step in steps_of(path):
            shape = shape.fields.get(str(step)) or Shape(
                self._runtime, shape._items + shape._values
            )
        return shape

    def rows_at(self, path: KeyPath) -> "Shape":
        """Return the shape of the rows at a path, or for "" of any list that may be it."""
        if path == "":
            return Shape(self._runtime, self._listed_items())
        shape = self.at(path)
        # Each member that a last `*` selects is a row, even if it is a list.
        is_member = list(steps_of(path)[-1:]) == [EACH]
        return shape.item if "array" in shape.kinds and not is_member else shape

    def _listed_items(self) -> Iterator[Any]:
        """Yield the models of the items of each list that may be a reply's rows."""
        level = [self]
        for _ in range(_DEEPEST_LIST):
            yield from (model for shape in level for model in shape.item.models)
            level = [
                inner
                for shape in level
                for name, inner in shape.fields.items()
                if not vocabulary.is_named(name, vocabulary.SIDE_LISTS)
            ]
