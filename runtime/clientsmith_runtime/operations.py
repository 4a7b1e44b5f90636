"""An API and its operations as data, and a call as a value that does no I/O."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import (
    Any,
    ClassVar,
    Generic,
    Literal,
    Protocol,
    TypedDict,
    Unpack,
)

from typing_extensions import TypeVar

from .paging.protocol import Style
from .schema.json_data import MISSING
from .schema.markers import Xml
from .schema.model_shapes import shape_of
from .schema.shapes import Shape

Result = TypeVar("Result", covariant=True, default=Any)
Error = TypeVar("Error", covariant=True, default=Any)
Headers = TypeVar("Headers", covariant=True, default=None)
Item = TypeVar("Item", covariant=True, default=Any)
Record = TypeVar("Record", covariant=True, default=Any)

JSON = "application/json"
Security = Sequence[Mapping[str, Sequence[str]]]
"""Alternatives, each naming the schemes that it needs together, with their scopes."""


@dataclass(frozen=True)
class Parameter:
    location: ClassVar[str]

    name: str
    _: KW_ONLY
    style: str | None = None
    explode: bool | None = None
    allow_reserved: bool = False
    media_type: str | None = None


class Path(Parameter):
    location = "path"


class Query(Parameter):
    location = "query"


class Header(Parameter):
    location = "header"


class Cookie(Parameter):
    location = "cookie"


class QueryString(Parameter):
    """The whole query as one value."""

    location = "querystring"


@dataclass(frozen=True, kw_only=True)
class Part:
    """How one field of a form or multipart body is written."""

    content_type: str | None = None
    style: str | None = None
    explode: bool | None = None


class Body:
    """The media types that a request may have; the first is the default."""

    def __init__(
        self,
        *media_types: str,
        required: bool = True,
        parts: Mapping[str, Part] | None = None,
        xml: Xml | None = None,
    ) -> None:
        self.media_types = media_types or (JSON,)
        self.required = required
        self.parts = parts or {}
        self.xml = xml


@dataclass(frozen=True)
class Server:
    url: str
    _: KW_ONLY
    description: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Scheme:
    """A way to authenticate that the spec declares."""

    kind: Literal[
        "basic", "digest", "bearer", "apiKey", "oauth2", "openIdConnect", "other"
    ]
    _: KW_ONLY
    header: str | None = None
    query: str | None = None
    cookie: str | None = None
    flows: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For OAuth 2: each flow's URLs, under the spec's own keys."""
    discovery_url: str | None = None

    @property
    def takes_bearer(self) -> bool:
        # Swagger 2 has no bearer scheme, so specs write one as a key in this header.
        as_key = (self.header or "").lower() == "authorization"
        return as_key or self.kind in ("bearer", "oauth2", "openIdConnect")


@dataclass(frozen=True, kw_only=True)
class Api:
    servers: Sequence[Server] = ()
    schemes: Mapping[str, Scheme] = field(default_factory=dict)
    security: Security | None = None
    env_prefix: str = "CLIENTSMITH"
    operation_variables: Sequence[str] = ()
    """The variables of the servers that single operations name."""

    @property
    def variables(self) -> set[str]:
        own = {name for server in self.servers for name in server.variables}
        return own | set(self.operation_variables)


@dataclass(frozen=True, eq=False)
class Operation:
    method: str
    path: str
    _: KW_ONLY
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    """By the name of the argument."""
    body: Body | None = None
    responses: Mapping[int | str, Any] = field(default_factory=dict)
    """By status: a type read from JSON, None, or types by media type."""
    reply_headers: Any = None
    security: Security | None = None
    servers: Sequence[Server] = ()
    idempotency_header: str | None = None
    deprecated: bool = False
    pagination: Style | None = None
    routes: Mapping[Any, Any] = field(default_factory=dict)
    retry: Any = None
    rate_limit: Any = None

    def call(self, /, **arguments: Any) -> Call[Any, Any, Any, Any]:
        return Call(self, arguments)

    def paged_call(self, /, **arguments: Any) -> PagedCall[Any, Any, Any, Any]:
        return PagedCall(self, arguments)

    @cached_property
    def contents(self) -> dict[str, dict[str, Shape]]:
        """The shape of each declared reply, by status and media type."""
        return {str(status): content_of(v) for status, v in self.responses.items()}

    @cached_property
    def success(self) -> dict[str, Shape]:
        """The first success that declares a body, for successes that are undeclared."""
        found = [v for status, v in self.contents.items() if status.startswith("2")]
        if not found:
            return self.contents.get("default", {})
        return next((content for content in found if "" not in content), {})

    def content_for(self, status: int | str) -> dict[str, Shape]:
        text = str(status)
        for key in (text, f"{text[0]}XX"):
            if key in self.contents:
                return self.contents[key]
        return self.success if text[0] == "2" else self.contents.get("default", {})


def content_of(declared: Any) -> dict[str, Shape]:
    """Shapes by media type. A reply that has no body is under the empty type."""
    if not isinstance(declared, dict):
        declared = {"" if declared is None else JSON: declared}
    return {media_type: shape_of(kind) for media_type, kind in declared.items()}


class RequestParts(TypedDict, total=False):
    """What a request outside the spec may carry."""

    query: Mapping[str, Any] | None
    headers: Mapping[str, Any] | None
    cookies: Mapping[str, Any] | None
    body: Any
    content_type: str | None


class Maker(Protocol):
    """The endpoint that made a call."""

    name: str

    @property
    def shapes(self) -> dict[str, Shape]: ...


@dataclass(eq=False, repr=False)
class Call(Generic[Result, Error, Headers, Record]):
    """An operation with its arguments, for a client to run."""

    operation: Operation
    arguments: dict[str, Any]
    _endpoint: Maker | None = None
    # Set where the path is a finished URL and not a template.
    _url: str | None = None

    @staticmethod
    def to(method: str, url: str, **parts: Unpack[RequestParts]) -> Call[Any, Any]:
        """A call outside the spec. `url` is absolute, or a path under the base URL."""
        parameters: dict[str, Parameter] = {}
        arguments = {}
        given: dict[str, Any] = dict(parts)
        for key, kind in (("query", Query), ("headers", Header), ("cookies", Cookie)):
            for name, value in (given.pop(key, None) or {}).items():
                parameters[f"{kind.location}:{name}"] = kind(name)
                arguments[f"{kind.location}:{name}"] = value
        body = None
        value, media_type = given.pop("body", MISSING), given.pop("content_type", None)
        if given:
            raise TypeError(f"unexpected keyword argument {min(given)!r}")
        if value is not MISSING:
            arguments["body"] = value
            body = Body(media_type or "*/*", required=False)
        path = url.partition("?")[0]
        operation = Operation(method.upper(), path, parameters=parameters, body=body)
        return Call(operation, arguments, None, url)

    @property
    def name(self) -> str:
        """Such as "pets.get_pet"; outside the spec, the method and path."""
        if self._endpoint:
            return self._endpoint.name
        return f"{self.operation.method} {self.operation.path.rpartition('@')[2]}"

    def __repr__(self) -> str:
        return f"<Call {self.name}>"  # arguments may be secret

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self._endpoint:
            return _call_again, (self._endpoint, self.arguments)
        return super().__reduce_ex__(protocol)


class PagedCall(Call[Result, Error, Headers], Generic[Result, Error, Item, Headers]):
    """A call whose reply is one page of items."""


def _call_again(endpoint: Any, arguments: dict[str, Any]) -> Any:
    return endpoint(**arguments)
