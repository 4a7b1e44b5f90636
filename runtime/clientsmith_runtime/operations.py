"""An API and its operations as data, and a call as a value that does no I/O."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import (
    Any,
    ClassVar,
    Generic,
    Literal,
    Protocol,
    TypeAlias,
    TypedDict,
    Unpack,
)

from typing_extensions import TypeVar

from .base.lazy import cached_property
from .base.urls import without_query
from .schema.json_data import MISSING, KeyPath
from .schema.markers import Xml
from .schema.model_shapes import shape_of
from .schema.shapes import Shape

Result = TypeVar("Result", covariant=True, default=Any)
Error = TypeVar("Error", covariant=True, default=Any)
Headers = TypeVar("Headers", covariant=True, default=None)
Item = TypeVar("Item", covariant=True, default=Any)
Record = TypeVar("Record", covariant=True, default=Any)
JobResult = TypeVar("JobResult", covariant=True, default=Any)

JSON = "application/json"
Security = Sequence[Mapping[str, Sequence[str]]]
"""Alternatives, each naming the schemes that it needs together, with their scopes."""


@dataclass(frozen=True)
class Parameter:
    """A parameter's name on the wire, and the OpenAPI style that it is written in."""

    location: ClassVar[str]

    name: str
    _: KW_ONLY
    style: str | None = None
    explode: bool | None = None
    allow_reserved: bool = False
    media_type: str | None = None
    keeps: Literal["slashes", "reserved"] | None = None
    """What a path value holds unescaped: slashes, or also escapes and other punctuation.

    In a path, `allow_reserved` alone keeps slashes and colons.
    """
    parts: Mapping[str, Part] = field(default_factory=dict, hash=False)
    """How the fields are written, in a whole query that is a form."""
    xml: Xml | None = field(default=None, hash=False)
    """How a list or a map is laid out, in a style that numbers its members."""
    from_client: str | None = None
    """The client's keyword whose value is sent if the call gives none."""
    required: bool = False
    """Whether the call or the client must give one. It is stated with `from_client`."""
    secret: bool = False
    """Whether its value is masked in logs and errors, whatever its name."""


class Path(Parameter):
    """A parameter in the path."""

    location = "path"


class Query(Parameter):
    """A parameter in the query."""

    location = "query"


class Header(Parameter):
    """A parameter that is a header."""

    location = "header"


class Cookie(Parameter):
    """A parameter that is a cookie."""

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
    allow_reserved: bool = False


class Body:
    """The media types that a request may have; the first is the default.

    Where their schemas differ, `types` has the type of the body in each.
    """

    def __init__(
        self,
        *media_types: str,
        required: bool = True,
        parts: Mapping[str, Part] | None = None,
        xml: Xml | None = None,
        types: Mapping[str, Any] | None = None,
    ) -> None:
        self.media_types = media_types or (JSON,)
        self.required = required
        self.parts = parts or {}
        self.xml = xml
        self.types = types or {}


@dataclass(frozen=True)
class Server:
    """A server from the spec, with the defaults and choices of its variables."""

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
    aws_service: str | None = None
    """The service to sign for, if the scheme is AWS Signature Version 4."""
    aws_region: str | None = None
    """The region to sign for, where the request's host names none."""

    @property
    def takes_bearer(self) -> bool:
        """Whether a bearer token satisfies this scheme."""
        # Swagger 2 has no bearer scheme, so specs write one as a key in this header.
        as_key = (self.header or "").lower() == "authorization"
        return as_key or self.kind in ("bearer", "oauth2", "openIdConnect")


@dataclass(frozen=True, kw_only=True)
class Api:
    """What all of an API's operations share: its servers and its security."""

    servers: Sequence[Server] = ()
    schemes: Mapping[str, Scheme] = field(default_factory=dict)
    security: Security | None = None
    env_prefix: str = "CLIENTSMITH"
    operation_variables: Sequence[str] = ()
    """The variables of the servers that single operations name."""
    user_agent: str = "clientsmith"
    client_parameters: Mapping[str, Any] = field(default_factory=dict)
    """The keywords that the client takes for parameters, each with its default or None."""
    scopes: Mapping[str, Mapping[str, Sequence[str]]] = field(default_factory=dict)
    """The OAuth 2 scopes that the operations need, by scheme and by flow."""

    @property
    def variables(self) -> set[str]:
        """The names of all the servers' variables."""
        names = {name for server in self.servers for name in server.variables}
        return names | set(self.operation_variables)


class Pagination(Protocol):
    """The interface of `paging.Style`, which this lower layer cannot import."""

    @property
    def items(self) -> KeyPath:
        """Where the items are in a response."""

    def next(self, page: Any, /) -> Any:
        """Return the request for the next page, or None after the last."""


@dataclass(frozen=True, eq=False)
class Operation:
    """One method and path of the spec, as its generated module states it."""

    method: str
    path: str
    _: KW_ONLY
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    """The parameters, by the names of the endpoint's arguments."""
    body: Body | None = None
    responses: Mapping[int | str, Any] = field(default_factory=dict)
    """Each status has a type to read from JSON, None for no body, or types by media type."""
    reply_headers: Any = None
    security: Security | None = None
    servers: Sequence[Server] = ()
    idempotency_header: str | None = None
    deprecated: bool = False
    pagination: Pagination | None = None
    earlier_pagination: Pagination | None = None
    """The style of the checkpoints in format 1, which do not hold their own."""
    # The classes of these four are in a layer above. The first call checks the values.
    routes: Mapping[Any, Any] = field(default_factory=dict)
    """Routes that override the client's defaults. The caller's override these."""
    retry: Any = None
    """A `Retry` that applies unless the caller gives one."""
    rate_limit: Any = None
    """A `RateLimit` that applies in addition to the client's."""
    polling: Any = None
    """A `polling.Polling`, for a long job that conventions alone cannot follow."""

    def call(self, /, **arguments: Any) -> AnyCall:
        """Return a call of this operation."""
        return Call(self, arguments)

    def paged_call(self, /, **arguments: Any) -> PagedCall[Any, Any, Any, Any]:
        """Return a call of this operation that can be paginated."""
        return PagedCall(self, arguments)

    @cached_property
    def contents(self) -> dict[str, dict[str, Shape]]:
        """The shape of each declared response, by status and media type."""
        return {str(status): content_of(v) for status, v in self.responses.items()}

    @cached_property
    def success(self) -> dict[str, Shape]:
        """The shapes of the first success with a body. Undeclared successes use them."""
        successes = [v for status, v in self.contents.items() if status.startswith("2")]
        if not successes:
            return self.contents.get("default", {})
        return next((content for content in successes if "" not in content), {})

    def content_for(self, status: int | str) -> dict[str, Shape]:
        """Return the shapes, by media type, that a response of this status should have."""
        text = str(status)
        for key in (text, f"{text[0]}XX"):
            if key in self.contents:
                return self.contents[key]
        return self.success if text[0] == "2" else self.contents.get("default", {})


def content_of(declared: Any) -> dict[str, Shape]:
    """Return shapes by media type. The media type "" stands for having no body."""
    if not isinstance(declared, dict):
        declared = {"" if declared is None else JSON: declared}
    return {media_type: shape_of(hint) for media_type, hint in declared.items()}


class RequestParts(TypedDict, total=False):
    """What a request outside the spec may carry."""

    query: Mapping[str, Any] | None
    headers: Mapping[str, Any] | None
    cookies: Mapping[str, Any] | None
    body: Any
    content_type: str | None


class CallSource(Protocol):
    """The endpoint that made a call."""

    name: str

    @property
    def shapes(self) -> dict[str, Shape]:
        """What each argument is checked against."""


@dataclass(eq=False, repr=False)
class Call(Generic[Result, Error, Headers, Record, JobResult]):
    """An operation with its arguments. It does nothing until a client runs it.

    Calling an endpoint that is imported from its module gives one:

        from petstore.api.pets.get_pet import get_pet

        pets = client.map(get_pet(pet_id) for pet_id in ids)
    """

    operation: Operation
    """The method, the path and the rest of what the spec declares."""
    arguments: dict[str, Any]
    """The values, by the names of the endpoint's arguments."""
    _endpoint: CallSource | None = None
    _url: str | None = None

    @staticmethod
    def to(method: str, url: str, **parts: Unpack[RequestParts]) -> Call[Any, Any]:
        """Return a call outside the spec, to a whole URL or a path under the base URL."""
        parameters: dict[str, Parameter] = {}
        arguments = {}
        unused: dict[str, Any] = dict(parts)
        for key, cls in (("query", Query), ("headers", Header), ("cookies", Cookie)):
            for name, value in (unused.pop(key, None) or {}).items():
                parameters[f"{cls.location}:{name}"] = cls(name)
                arguments[f"{cls.location}:{name}"] = value
        body = None
        value, media_type = unused.pop("body", MISSING), unused.pop(
            "content_type", None
        )
        if unused:
            raise TypeError(f"unexpected keyword argument {min(unused)!r}")
        if value is not MISSING:
            arguments["body"] = value
            body = Body(media_type or "*/*", required=False)
        path = without_query(url)
        operation = Operation(method.upper(), path, parameters=parameters, body=body)
        return Call(operation, arguments, None, url)

    @property
    def name(self) -> str:
        """The endpoint's name, such as "pets.get_pet"; outside the spec, "GET /path"."""
        if self._endpoint:
            return self._endpoint.name
        method, path = self.operation.method, self.operation.path
        # In a whole URL, what comes before an "@" may be a password.
        return f"{method} {path if path.startswith('/') else path.rpartition('@')[2]}"

    @property
    def is_declared(self) -> bool:
        """Whether an endpoint of the spec made this call."""
        return self._endpoint is not None

    @property
    def url(self) -> str | None:
        """The URL or path that was given to `Call.to`; None for a call in the spec."""
        return self._url

    def __repr__(self) -> str:
        # The arguments are left out, since they may be secret.
        return f"<Call {self.name}>"

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self._endpoint:
            return _call_again, (self._endpoint, self.arguments)
        return super().__reduce_ex__(protocol)


class PagedCall(Call[Result, Error, Headers], Generic[Result, Error, Item, Headers]):
    """A call whose response is one page of items."""


AnyCall: TypeAlias = Call[Any, Any, Any, Any]


def set_source(call: AnyCall, endpoint: CallSource) -> None:
    """Record the endpoint that made a call."""
    call._endpoint = endpoint  # noqa: SLF001


def argument_shapes(call: AnyCall) -> dict[str, Shape]:
    """Return what each argument is checked against. A call outside the spec has none."""
    endpoint = call._endpoint  # noqa: SLF001
    return endpoint.shapes if endpoint else {}


def argument_data(call: AnyCall, name: str) -> Any:
    """Return the JSON data that an argument is sent as."""
    if (value := call.arguments.get(name)) is None or type(value) in (str, int):
        return value
    from .schema.outgoing import to_request_data

    return to_request_data(value, argument_shapes(call).get(name))


def _call_again(endpoint: Any, arguments: dict[str, Any]) -> Any:
    """Rebuild a pickled call from its endpoint."""
    return endpoint(**arguments)
