"""What generated annotations say beyond the plain types."""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Annotated, Any, ClassVar, TypeAlias, TypeVar

from pydantic_core import CoreSchema, core_schema

T = TypeVar("T")


class Mark(Enum):
    READ_ONLY = "required in replies only"
    WRITE_ONLY = "required in requests only"
    # For type checkers: the value is checked against the type that stands beside it.
    OTHER_FORM = "another way to give the same value"


ReadOnly: TypeAlias = Annotated[T, Mark.READ_ONLY]
WriteOnly: TypeAlias = Annotated[T, Mark.WRITE_ONLY]
JsonObject: TypeAlias = Annotated[Mapping[str, Any], Mark.OTHER_FORM]
IsoText: TypeAlias = Annotated[str, Mark.OTHER_FORM]

ABSENT: Any = None
"""The default of a read-only field: every reply has the field, a request need not."""


@dataclass(frozen=True, eq=False)
class Tagged:
    """A discriminator: the value of the property `key` picks the class."""

    key: str
    variants: Mapping[str, Any]
    default: Any = None


@dataclass(frozen=True, eq=False)
class Xml:
    """How a model or one of its properties is written in XML."""

    name: str | None = None
    namespace: str | None = None
    prefix: str | None = None
    attribute: bool = False
    text: bool = False
    wrapped: bool = False
    items: Xml | None = None
    properties: Mapping[str, Xml] = field(default_factory=dict)


class Forward:
    """Stands for a model that is imported only when a value of it is met.

    This breaks import cycles, and spares a call from building the hundreds of models
    that its reply could hold but does not.
    """

    package: ClassVar[str]

    @classmethod
    def resolve(cls) -> Any:
        return getattr(importlib.import_module(cls.package), cls.__name__)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> CoreSchema:
        return core_schema.any_schema()


def forward(module: str, name: str) -> Any:
    """A stand-in for the model `name` of the package that holds `module`."""
    return type(name, (Forward,), {"package": module.rpartition(".")[0]})
