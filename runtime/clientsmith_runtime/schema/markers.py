"""Markers with which generated annotations say what plain types cannot."""

from __future__ import annotations

import datetime as dt
import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, TypeAlias, TypeVar

from pydantic_core import CoreSchema, core_schema

T = TypeVar("T")


class Mark(Enum):
    """The metadata behind `ReadOnly`, `WriteOnly`, `JsonObject` and the like."""

    READ_ONLY = "required in responses only"
    WRITE_ONLY = "required in requests only"
    # A union member with this mark is only for type checkers. At run time, the value
    # is checked against the union's other members.
    OTHER_FORM = "another way to give the same value"


ReadOnly: TypeAlias = Annotated[T, Mark.READ_ONLY]
"""A field that every response has, and that a request may leave out."""
WriteOnly: TypeAlias = Annotated[T, Mark.WRITE_ONLY]
"""A field that every request needs, and that a response may leave out."""
JsonObject: TypeAlias = Annotated[Mapping[str, Any], Mark.OTHER_FORM]
"""A dict by wire name, given in place of a model and checked against that model."""
IsoText: TypeAlias = Annotated[str, Mark.OTHER_FORM]
"""RFC 3339 text, such as "2024-01-31", given in place of a date or a datetime."""
Timedelta: TypeAlias = Annotated[dt.timedelta, Mark.OTHER_FORM]
"""A timedelta, given in place of the text of a duration."""
AnyKeys: TypeAlias = Annotated[Mapping[str, T], Mark.OTHER_FORM]
"""A dict, given in place of a model whose schema allows any key with such a value."""

if TYPE_CHECKING:
    from .list_like import ListLike as ListLike
    from .list_like import SequenceOrSet as SequenceOrSet
else:
    ListLike = SequenceOrSet = Sequence

ABSENT: Any = None
"""The default of a `ReadOnly` field: None, but without making its type optional."""


@dataclass(frozen=True, eq=False)
class Tagged:
    """A discriminator: the value of one property, the tag, picks the class.

    It annotates a union, or stands in a parent model's `__variants__`.

    Attributes:
        key: The wire name of the property that holds the tag.
        variants: The class for each tag. A tag that is no string is written as in JSON.
        default: The class for a tag that is missing or unknown, if there is one.
        implied: Of several tags that name one class, the one that a model is sent
            with if it has none.
    """

    key: str
    variants: Mapping[str, Any]
    default: Any = None
    implied: Sequence[str] = ()


@dataclass(frozen=True)
class FromIndex:
    """Marks the type of a list's items from `start` on, after those of a tuple."""

    start: int


class Exact:
    """An int or a float that was given as a Decimal, and is sent in its `digits`."""

    digits: Decimal


@dataclass(frozen=True, eq=False)
class Xml:
    """How a model or one of its properties is written in XML.

    Attributes:
        name: The element's or attribute's name, if not the property's or the class's.
        namespace: The URI of its namespace.
        prefix: The prefix that stands for that namespace.
        attribute: Whether the property is an attribute rather than an element.
        text: Whether the property is the text of its parent element.
        wrapped: Whether a list's items stand inside an element of their own.
        items: How each item of a list is written.
        properties: How a model's properties are written, by wire name.
        entry: For a map that is a list of entries, the names of their key and value.
        root: What a response's root element is, where it is not the model's own: an
            "envelope" around it, or its only "property".
    """

    name: str | None = None
    namespace: str | None = None
    prefix: str | None = None
    attribute: bool = False
    text: bool = False
    wrapped: bool = False
    items: Xml | None = None
    properties: Mapping[str, Xml] = field(default_factory=dict)
    entry: Sequence[str] = ()
    root: str | None = None


class Forward:
    """A reference to a model that is imported only when a value needs it.

    This breaks import cycles, and spares a call from building the hundreds of models
    that its response could hold but does not.
    """

    package: ClassVar[str]

    @classmethod
    def resolve(cls) -> Any:
        """Import and return the model class."""
        return getattr(importlib.import_module(cls.package), cls.__name__)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> CoreSchema:
        return core_schema.any_schema()


def forward(module: str, name: str) -> Any:
    """Return a `Forward` to the model `name` in the package that holds `module`."""
    return type(name, (Forward,), {"package": module.rpartition(".")[0]})
