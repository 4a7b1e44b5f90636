"""An API as the templates see it: named, typed, and free of the spec's spellings."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

from clientsmith import editions
from clientsmith_runtime import Scheme, Server, Xml
from clientsmith_runtime.operations import Part, Security
from clientsmith_runtime.paging.styles import BuiltIn
from clientsmith_runtime.polling import Polling


class Scalar(Enum):
    """Each value is the type's name in generated code."""

    ANY = "Any"
    NULL = "None"
    STRING = "str"
    INTEGER = "int"
    NUMBER = "float"
    BOOLEAN = "bool"
    DATE = "dt.date"
    DATETIME = "dt.datetime"
    UUID = "UUID"
    BYTES = "bytes"
    UPLOAD = "Upload"
    # The plain forms that an argument also takes.
    JSON_OBJECT = "JsonObject"
    ISO_TEXT = "IsoText"
    TIMEDELTA = "Timedelta"
    RAW_BODY = "RawBody"

    # Enum's own is written in Python, and a large spec calls it a million times.
    __hash__ = object.__hash__


@dataclass(frozen=True)
class Constants:
    """A type that allows only the listed values."""

    texts: tuple[str, ...]
    """The values as JSON text, in which 1 and true differ."""

    @property
    def values(self) -> list[Any]:
        """The values as Python data."""
        values: list[Any] = json.loads(f"[{','.join(self.texts)}]")
        return values


@dataclass(frozen=True)
class Array:
    """A list of items of one type."""

    item: Type
    container: str = "list"
    """In an argument, a wider type such as Sequence, which also takes narrower items."""


@dataclass(frozen=True)
class Map:
    """An object with any keys, whose values have one type."""

    item: Type
    container: str = "dict"


@dataclass(frozen=True)
class Limited:
    """A type with bounds, lengths or a pattern."""

    item: Type
    limits: tuple[tuple[str, Any], ...]
    """JSON Schema keywords with their values."""


@dataclass(frozen=True)
class Union:
    """A value of any one of several types."""

    members: tuple[Type, ...]


@dataclass(frozen=True)
class Ref:
    """A use of a class or an alias that is defined elsewhere."""

    location: str
    """Says where a definition stands in the spec, and outlives edits around it."""


@dataclass(frozen=True)
class DictRef:
    """A use of a model's twin: the TypedDict that a request takes in its place."""

    location: str
    is_base: bool = False
    """For a parent with a discriminator: its own fields, without its children's twins."""


Type = Scalar | Constants | Array | Map | Limited | Union | Ref | DictRef
NEVER = Union(())
# Python would build a union that is written in an `isinstance` at each call.
_HAS_ITEM = (Array, Map, Limited)
DURATION_TEXTS = frozenset({("format", "duration"), ("format", "seconds")})
"""Among a string's limits. They check nothing, and say how a timedelta is written."""


def rest_of_tuple(start: int) -> Limited:
    """Return the type of an open tuple's items from the index `start` on."""
    return Limited(Scalar.ANY, (("start", start),))


def members(kind: Type) -> tuple[Type, ...]:
    """Return the members of a union, or else the type alone."""
    return kind.members if isinstance(kind, Union) else (kind,)


def union(kinds: Iterable[Type]) -> Type:
    """The simplest union of `kinds`: constants first and in one, None last."""
    found: list[Type] = []
    for kind in kinds:
        found += kind.members if isinstance(kind, Union) else (kind,)
    if len(found) == 1:
        return found[0]
    flat = dict.fromkeys(found)
    if Scalar.ANY in flat:
        return Scalar.ANY
    if Scalar.NUMBER in flat:
        flat.pop(Scalar.INTEGER, None)
    texts = dict.fromkeys(t for k in flat if isinstance(k, Constants) for t in k.texts)
    found = [Constants(tuple(texts))] if texts else []
    found += [k for k in flat if k is not Scalar.NULL and not isinstance(k, Constants)]
    found += [Scalar.NULL] if Scalar.NULL in flat else []
    return found[0] if len(found) == 1 else Union(tuple(found))


def leaves(kind: Type | None) -> Iterator[Scalar | Constants | Ref | DictRef]:
    """Yield the scalars, constants and references that a type is built from."""
    if isinstance(kind, Union):
        for member in kind.members:
            yield from leaves(member)
    elif isinstance(kind, _HAS_ITEM):
        yield from leaves(kind.item)
    elif kind is not None:
        yield kind


def count_containers(kind: Type | None) -> int:
    """Return the number of arrays and maps that a type's annotation spells out."""
    if isinstance(kind, Union):
        return sum(map(count_containers, kind.members))
    if isinstance(kind, _HAS_ITEM):
        return count_containers(kind.item) + (not isinstance(kind, Limited))
    return 0


def with_leaves(kind: Type, change: Callable[[Type], Type]) -> Type:
    """Return a type with `change` applied to each of its leaves."""
    if isinstance(kind, Union):
        return union(with_leaves(member, change) for member in kind.members)
    if isinstance(kind, _HAS_ITEM):
        return replace(kind, item=with_leaves(kind.item, change))
    return change(kind)


@dataclass(frozen=True)
class Field:
    """A property of a model, with its name on the wire and in Python."""

    wire_name: str
    type: Type
    required: bool = False
    read_only: bool = False
    write_only: bool = False
    deprecated: bool = False
    description: str = ""
    name: str = ""


@dataclass(frozen=True)
class Tags:
    """A discriminator."""

    key: str
    variants: tuple[tuple[str, Type], ...]
    default: Type | None = None
    implied: tuple[str, ...] = ()
    """Of several tags that name one class, the one that is its property's default."""


Condition = tuple[tuple[str, tuple[Any, ...]], ...]
"""Properties with the values that each may have; `...` stands for a missing one."""


@dataclass(frozen=True, kw_only=True)
class Definition:
    """A class or, if `alias` is set, a name for another type."""

    location: str
    name: str = ""
    module: str = ""
    description: str = ""
    alias: Type | None = None
    fields: tuple[Field, ...] = ()
    """All of them, inherited or not."""
    base: str | None = None
    additional: Type | None = None
    tags: Tags | None = None
    conditions: tuple[tuple[str, tuple[Condition, ...]], ...] = ()
    """For each property that is declared under an `if`, when its type is known to hold."""
    xml: Xml | None = None
    same_as: str | None = None
    """An identical class elsewhere, for which this is only another name."""
    is_sent: bool = False
    """Whether a request can hold it."""
    has_dict: bool = False
    """Whether it has a twin in the client's `dicts`."""
    has_rivals: bool = False
    """Whether a request can hold another sort of object in the same place."""
    renamed_from: str | None = None
    """The name that it has without the project file's `rename`, if that is another."""

    def expressions(self) -> list[Type]:
        """The types that are evaluated when its module runs, not only annotations."""
        tags = self.tags or Tags("", ())
        kinds = [
            self.alias,
            self.additional,
            tags.default,
            *dict(tags.variants).values(),
        ]
        return [kind for kind in kinds if kind is not None]

    def types(self) -> list[Type]:
        """Return every type that it uses: its base, its fields and its expressions."""
        base = [Ref(self.base)] if self.base else []
        return [*base, *(each.type for each in self.fields), *self.expressions()]


Definitions = Mapping[str, Definition]


def references(kinds: Iterable[Type | None]) -> list[str]:
    """Return the locations of the definitions that the types name, each once."""
    found = (leaf for k in kinds if type(k) is not Scalar for leaf in leaves(k))
    return list(dict.fromkeys(ref.location for ref in found if isinstance(ref, Ref)))


def options(kind: Type, definitions: Definitions) -> list[Type]:
    """What `kind` can be, seen through unions, limits and aliases."""
    if type(kind) is Scalar:
        return [kind]
    found: list[Type] = []
    pending, opened = [kind], set()
    while pending:
        kind = pending.pop()
        if isinstance(kind, Union):
            pending += reversed(kind.members)
        elif isinstance(kind, Limited):
            pending.append(kind.item)
        elif isinstance(kind, Ref) and (alias := definitions[kind.location].alias):
            pending += [] if kind in opened else [alias]
            opened.add(kind)
        else:
            found.append(kind)
    return found


@dataclass(frozen=True)
class ModelModule:
    """One file of models, and what it needs from the others."""

    name: str
    definitions: tuple[Definition, ...]
    """In the order that they are written."""
    imported: tuple[Definition, ...]
    deferred: tuple[Definition, ...]
    """From other modules, and imported only when a value is met."""
    ahead: tuple[Definition, ...]
    """Its own, used above the place that defines them."""


@dataclass(frozen=True, kw_only=True)
class Parameter:
    """A value in a request's path, query, headers or cookies."""

    name: str
    wire_name: str
    location: str
    type: Type
    required: bool
    description: str = ""
    deprecated: bool = False
    default: Any = None
    style: str | None = None
    explode: bool | None = None
    allow_reserved: bool = False
    media_type: str | None = None
    keeps: str | None = None
    parts: Mapping[str, Part] = field(default_factory=dict, hash=False)
    xml: Xml | None = field(default=None, hash=False)
    constant: str | int | float | None = None
    """Its one legal value, if that is its argument's default."""
    from_client: str | None = None
    """The client's keyword that gives it a value when the call gives none."""
    is_needed: bool = False
    """Whether the server requires it, though a constant or the client lets a call omit it."""
    by_keyword: bool = False
    """Whether it takes up no position, even if it is in the path."""
    is_secret: bool = False
    """Whether the spec marks its value as a password."""

    @property
    def is_positional(self) -> bool:
        """Whether a call may give it by position."""
        return self.location == "path" and not self.by_keyword

    @property
    def key(self) -> str:
        """Its name in the manifest, such as "query:limit"."""
        return f"{self.location}:{self.wire_name}"


@dataclass(frozen=True)
class ClientParameter:
    """A keyword of the client, which gives its value to the parameters that name it."""

    name: str
    type: Type
    """It refers to no model, so that making a client imports none."""
    description: str = ""
    default: Any = None


@dataclass(frozen=True)
class Content:
    """A body in one media type."""

    media_type: str
    type: Type
    """For a sequence of events or lines, the type of one."""
    is_sequence: bool = False

    @property
    def whole(self) -> Type:
        """The type of the whole body, which for a sequence is an array."""
        return Array(self.type) if self.is_sequence else self.type


@dataclass(frozen=True, kw_only=True)
class Body:
    """A request body, in each media type that the operation takes."""

    contents: tuple[Content, ...]
    """The default comes first."""
    required: bool
    description: str = ""
    parts: Mapping[str, Part] = field(default_factory=dict)
    xml: Xml | None = None

    @property
    def type(self) -> Type:
        """Another media type that has no schema is no reason to accept anything."""
        first, *others = (content.whole for content in self.contents)
        return union([first, *(kind for kind in others if kind is not Scalar.ANY)])


Hint = Mapping[str, Any]
"""Examples for a value and its parts, in the form that the runtime's fake reads."""


@dataclass(frozen=True)
class Reply:
    """The response that an operation declares for a status or a range of them."""

    status: str
    contents: tuple[Content, ...]
    is_success: bool
    hint: Hint = field(default_factory=dict, compare=False, repr=False)

    @property
    def type(self) -> Type:
        """The type of its body in the default media type, or null for no body."""
        return self.contents[0].whole if self.contents else Scalar.NULL


@dataclass(frozen=True)
class Pagination:
    """How an operation pages, the type of its items, and how that is known."""

    style: BuiltIn
    item: Type
    evidence: str
    unsettled: str = ""
    """What the style `auto` leaves to the first response."""


@dataclass(frozen=True)
class Unpaged:
    """Why an operation that looks paged has no pagination."""

    reason: str
    hint: BuiltIn | None = None
    """A style that pages it, if the user can rule out the doubt in `reason`."""


@dataclass(frozen=True, kw_only=True)
class Operation:
    """One endpoint of the API."""

    method: str
    path: str
    group: str
    name: str
    renamed_from: str | None = None
    """The full name that it has without the project file's `rename`, if another."""
    summary: str = ""
    description: str = ""
    deprecated: bool = False
    parameters: tuple[Parameter, ...] = ()
    """The positional ones come first, in the path's order."""
    body: Body | None = None
    replies: tuple[Reply, ...] = ()
    reply_headers: Type | None = None
    security: Security | None = None
    """None where it is the API's."""
    servers: tuple[Server, ...] = ()
    idempotency_header: str | None = None
    pagination: Pagination | None = None
    unpaged: Unpaged | None = None
    polling: Polling | None = None
    job_result: Type | None = None
    """The type of what a poller returns, if the operation starts a long job."""
    policies: Mapping[str, Any] = field(default_factory=dict)
    """Its own `routes`, `retry` and `rate_limit`, as the runtime's objects."""
    shared_hints: Mapping[str, Hint] = field(
        default_factory=dict, compare=False, repr=False
    )
    """Those that replies refer to by key. All operations have the same mapping."""

    @property
    def key(self) -> str:
        """Its name in the manifest and in messages, such as "GET /pets"."""
        return f"{self.method} {self.path}"

    @property
    def full_name(self) -> str:
        """Its name on the client, such as "pets.list_pets"."""
        return f"{self.group}.{self.name}"

    @property
    def result(self) -> Type:
        """The union of its success bodies, or Any if it declares no success."""
        return union([r.type for r in self.replies if r.is_success] or [Scalar.ANY])

    @property
    def error(self) -> Type:
        """The union of its typed error bodies, or Any if it has none."""
        found = [r.type for r in self.replies if r.contents and not r.is_success]
        typed = [kind for kind in found if kind is not Scalar.ANY]
        return union(typed or [Scalar.ANY])

    @property
    def record(self) -> Type | None:
        """The type of one event or line, for a reply that can be streamed as such."""
        found = (c for r in self.replies if r.is_success for c in r.contents)
        return next((content.type for content in found if content.is_sequence), None)

    def types(self) -> list[Type]:
        """Return the types of its bodies, its parameters and its response headers."""
        holders: list[Reply | Body] = [
            *self.replies,
            *([self.body] if self.body else []),
        ]
        found = [content.type for holder in holders for content in holder.contents]
        found += [parameter.type for parameter in self.parameters]
        return found + ([self.reply_headers] if self.reply_headers else [])


@dataclass(frozen=True)
class Group:
    """The operations that share an attribute of the client, such as `client.pets`."""

    name: str
    """It has dots if the group is nested, as in "checkout.sessions"."""
    class_name: str
    description: str
    operations: tuple[Operation, ...]
    """It may be empty if other groups are nested in this one."""

    @property
    def parent(self) -> str:
        """The name of the group that this one is nested in, or else empty."""
        return self.name.rpartition(".")[0]

    @property
    def attribute(self) -> str:
        """The last part of its name."""
        return self.name.rpartition(".")[2]

    @property
    def folder(self) -> str:
        """Its package's path in the client, such as "api/checkout/sessions"."""
        return f"api/{self.name.replace('.', '/')}"


@dataclass(frozen=True, kw_only=True)
class Webhook:
    """A webhook or a callback. The runtime's `Webhook` describes the evidence."""

    name: str
    summary: str = ""
    payload: Content | None = None
    is_kept: bool = True
    """False for one that a filter left out, and that must not pass for another."""
    headers: Mapping[str, list[Any]] = field(default_factory=dict)
    fields: Mapping[str, list[Any]] = field(default_factory=dict)
    likely: Mapping[str, str] = field(default_factory=dict)
    """The paths or headers that may hold its name, or may mean something else."""
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    hint: Hint = field(default_factory=dict, compare=False, repr=False)
    shared_hints: Mapping[str, Hint] = field(
        default_factory=dict, compare=False, repr=False
    )


@dataclass(frozen=True, kw_only=True)
class Api:
    """Everything that a client is generated from."""

    title: str
    version: str
    description: str
    servers: tuple[Server, ...]
    schemes: Mapping[str, Scheme]
    security: Security | None
    groups: tuple[Group, ...]
    definitions: Definitions
    """By location."""
    edition: editions.Edition = editions.FIRST
    client_parameters: tuple[ClientParameter, ...] = ()
    scopes: Mapping[str, Mapping[str, list[str]]] = field(default_factory=dict)
    """The OAuth 2 scopes that its operations need, by scheme and by flow."""
    webhooks: tuple[Webhook, ...] = ()

    @property
    def operations(self) -> list[Operation]:
        """The operations of all groups, in order."""
        return [operation for group in self.groups for operation in group.operations]
