"""What a generated client shows to its callers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, Literal

from clientsmith.diff.changes import Use, listed
from clientsmith_runtime import Scheme, Server
from clientsmith_runtime.operations import Security


@dataclass(frozen=True)
class Option:
    """One member of a union."""

    kind: Literal["plain", "constant", "list", "dict", "named"]
    name: str
    """A plain type's or a model's name, or a constant's repr."""
    item: Type = ()
    limits: tuple[tuple[str, Any], ...] = ()


Type = tuple[Option, ...]
ANY, NONE = Option("plain", "Any"), Option("plain", "None")


def without_none(kind: Type) -> Type:
    """Return a type without its None member."""
    return tuple(option for option in kind if option != NONE)


def nested(kind: Type) -> Iterator[Option]:
    """Yield each member of a type, and those of its items at every depth."""
    for option in kind:
        yield option
        yield from nested(option.item)


def spelled(kind: Type) -> str:
    """Return a type as an annotation for the report, with long enums cut short."""
    values = [option.name for option in kind if option.kind == "constant"]
    parts = [f"Literal[{listed(values, 5)}]"] if values else []
    for option in kind:
        if option.kind in ("list", "dict"):
            key = "str, " if option.kind == "dict" else ""
            parts.append(f"{option.kind}[{key}{spelled(option.item)}]")
        elif option.kind != "constant":
            parts.append(option.name)
    return " | ".join(dict.fromkeys(parts)) or "None"


class Presence(Enum):
    """When a model's field is there."""

    REQUIRED = "required"
    OPTIONAL = "optional"
    READ_ONLY = "read-only"
    WRITE_ONLY = "write-only"

    @property
    def use(self) -> Use:
        """The directions in which such a field travels."""
        if self is Presence.READ_ONLY:
            return Use.RECEIVED
        return Use.SENT if self is Presence.WRITE_ONLY else Use.BOTH

    @property
    def must_be_sent(self) -> bool:
        """Whether a request must have the field."""
        return self in (Presence.REQUIRED, Presence.WRITE_ONLY)

    @property
    def may_be_missing(self) -> bool:
        """Whether a response may lack the field."""
        return self in (Presence.OPTIONAL, Presence.WRITE_ONLY)


@dataclass(frozen=True)
class Field:
    """A model's field, as the generated class declares it."""

    type: Type
    presence: Presence
    wire_name: str
    deprecated: bool
    owner: str
    """The class that declares it."""


@dataclass(frozen=True)
class Tags:
    """A discriminator: its property, and the type that each of its values selects."""

    key: str
    variants: Mapping[str, Type]
    default: Type


@dataclass(frozen=True)
class Model:
    """A class or, if `alias` is set, a name for another type."""

    name: str
    alias: Type = ()
    bases: tuple[str, ...] = ()
    fields: Mapping[str, Field] = field(default_factory=dict)
    """Inherited or not."""
    additional: Type = ()
    tags: Tags | None = None
    xml: str = ""

    @property
    def is_plain(self) -> bool:
        """A name for a string, number or date, which its uses spell out."""
        return bool(self.alias) and all(each.kind == "plain" for each in self.alias)


@dataclass(frozen=True)
class Argument:
    """An argument of an endpoint's function."""

    type: Type
    required: bool
    place: str
    """How it is sent, such as `Query('limit')`."""
    from_client: str | None = None
    """The client's keyword that gives it a value when the call gives none."""
    is_needed: bool = False
    """Whether the call or the client must give it."""


@dataclass(frozen=True, kw_only=True)
class Operation:
    """An endpoint, as its generated module declares it."""

    key: str
    arguments: Mapping[str, Argument]
    positional: tuple[str, ...]
    media_types: tuple[str, ...]
    """The body's; the first is the default."""
    result: Type
    replies: Mapping[str, Mapping[str, Type]]
    """By status and media type."""
    reply_headers: Type
    pagination: Mapping[str, Any] | None
    policies: Mapping[str, str]
    """The code of its own `routes`, `retry` and `rate_limit`."""
    security: Security | None
    servers: tuple[Server, ...]
    idempotency_header: str | None
    deprecated: bool


@dataclass(frozen=True, kw_only=True)
class Surface:
    """All that callers can depend on in one version of a client."""

    operations: Mapping[str, Operation]
    models: Mapping[str, Model]
    """By every name: the names of a shared shape have the one class."""
    locations: Mapping[str, str]
    """Where each model stands in the spec, by name."""
    servers: tuple[Server, ...]
    schemes: Mapping[str, Scheme]
    security: Security | None
    defaults: Mapping[str, str]
    client_parameters: Mapping[str, Any]
    """The client's keywords for parameters, each with its default or None."""

    def expanded(self, kind: Type, inside: tuple[str, ...] = ()) -> Type:
        """`kind`, with each alias among its members replaced by what it stands for."""
        found: list[Option] = []
        for option in kind:
            alias = self.models[option.name].alias if option.kind == "named" else ()
            if not alias:
                found.append(option)
            elif option.name not in inside:
                found += self.expanded(alias, (*inside, option.name))
        return tuple(dict.fromkeys(found))

    def outline(self, kind: Type, depth: int = 4) -> frozenset[object]:
        """Equal for types that mean the same, whatever their aliases and order."""
        return frozenset(
            (replace(option, item=()), depth and self.outline(option.item, depth - 1))
            for option in self.expanded(kind)
        )
