"""A response, and the errors that carry one.

The functions after `Response` are for the rest of the runtime. They are not methods,
because every method of `Response` is a promise to users.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from http import HTTPStatus
from typing import Any, Generic, TypeAlias, TypeVar, cast

import httpx

from ..base.headers import header_items
from ..base.masking import mask_excerpt, mask_url, scrub
from ..base.urls import without_query
from ..errors import ClientsmithError, ConfigError, DriftError
from ..operations import AnyCall, Call, Error, Headers, Result
from ..schema.model_shapes import object_shape
from ..schema.shapes import Shape, ValidationContext
from ..wire import responses as decoders
from ..wire.media import charset_of, essence
from ..wire.text import array_in, parse_fields
from .drift import DriftPolicy
from .request import Request

T = TypeVar("T")
_STATUSES_WITHOUT_BODY = (204, 205, 304)


@dataclass(slots=True)
class ResponseContext:
    """What the runtime knows about a response, beyond what the server sent."""

    call: AnyCall
    declared: dict[str, Shape] = field(default_factory=dict)
    """The shape that the body should have, by media type."""
    request: Request | None = None
    secrets: set[str] = field(default_factory=set)
    drift: DriftPolicy | None = None
    default_charset: str | None = None
    note: str = ""
    """Why the request was not retried, or its redirect not followed."""
    is_skipped: bool = False
    is_streamed: bool = False
    is_in_middleware: bool = False
    decoded: tuple[Any, Shape] | None = None
    excerpt: str | None = None
    """The start of the body, masked while the secrets were known, for a pickled copy."""
    unreadable: dict[str, Exception] | None = None
    """The errors that properties raised at pickling, by the name of the property."""


class Response(Generic[Result, Error, Headers]):
    """A response of any status. Its body is read as the declared type on first use.

    `.raw(...)` and `client.request(...)` return one:

        response = client.pets.get_pet.raw(7)
        print(response.data.name if response.ok else response.error)

    Middleware may build its own, as in `Response(200, headers, b"{}")`.
    """

    status: int
    """The HTTP status code."""
    headers: Mapping[str, str]
    """The headers as received. Names ignore case."""
    url: str
    """Where the response came from, after redirects and without credentials."""
    attempts: int = 1
    """How many attempts the call had made when this response arrived."""
    ok: bool
    """Whether this is a success: a status of 2XX, unless a route says otherwise."""

    def __init__(
        self,
        status: int,
        headers: Mapping[str, str] | None = None,
        content: bytes = b"",
    ) -> None:
        if not isinstance(headers, httpx.Headers):
            headers = httpx.Headers(headers, encoding="utf-8")
        self.status, self.headers, self._content = status, headers, content
        self.url, self.ok = "", 200 <= status < 300

    @cached_property
    def _context(self) -> ResponseContext:
        """A default for a response that the user built. `bind` replaces it in a call."""
        return ResponseContext(Call.to("GET", self.url))

    @property
    def request(self) -> Request | None:
        """The request as it was sent, with its credentials. It is not pickled."""
        return self._context.request

    @property
    def is_streamed(self) -> bool:
        """Whether the body is left for `.stream(...)` to read, and is not in `content`."""
        return self._context.is_streamed

    @property
    def content_type(self) -> str:
        """The Content-Type header, or "" if there is none."""
        return self.headers.get("Content-Type", "")

    @property
    def content(self) -> bytes:
        """The body as bytes, decompressed."""
        # A cache that took the empty bytes for the body would serve them later.
        if self._context.is_streamed and self._context.is_in_middleware:
            raise ConfigError(
                "middleware cannot read a streamed body; check response.is_streamed"
            )
        return self._content

    @content.setter
    def content(self, content: bytes) -> None:
        self._content = content
        self._context.is_streamed &= not self._context.is_in_middleware
        _forget_body(self)

    @cached_property
    def data(self) -> Result | None:
        """A success's body as its declared type; None for a failure or no body.

        Raises:
            DecodeError: The body is not in its media type.
            DriftError: It breaks its schema, under strict validation.
        """
        if not self.ok:
            return None
        self._raise_if_unreadable("data")
        data = decode_models(self)
        if data is None:
            data = validate(self, *decode_body(self))
        return cast("Result", data)

    @property
    def error(self) -> Error | None:
        """A failure's body as its declared type; None for a success."""
        return None if self.ok else cast("Error", read_leniently(self))

    @cached_property
    def text(self) -> str:
        """The body as text, in its stated charset or else in UTF-8."""
        return decode_with(self, decoders.decode_text, self.content, charset_for(self))

    def json(self) -> Any:
        """Return the body as plain JSON data, whatever the spec says of it."""
        return decode_with(self, decoders.decode_json, self.content, charset_for(self))

    @cached_property
    def cookies(self) -> dict[str, str]:
        """The cookies that this response sets, by name."""
        lines = header_items(self.headers, "Set-Cookie")
        pairs = (line.partition(";")[0].partition("=") for line in lines)
        return {
            name.strip(): value.strip() for name, is_pair, value in pairs if is_pair
        }

    @cached_property
    def typed_headers(self) -> Headers:
        """The headers that the spec declares for a success, as a model."""
        self._raise_if_unreadable("typed_headers")
        model = self._context.call.operation.reply_headers
        if model is None:
            return cast("Headers", None)
        shape = object_shape(model)
        fields = {
            name: header_items(self.headers, name) if array_in(header.shape) else [text]
            for name, header in shape.properties.items()
            if (text := self.headers.get(name)) is not None
        }
        data = parse_fields(fields, shape)
        # The spec promises nothing about a failure's headers, so they cannot drift.
        if not self.ok:
            return cast("Headers", shape.read(data, ValidationContext()))
        return cast("Headers", validate(self, data, shape))

    def raise_for_status(self) -> None:
        """Raise the `ApiError` for this response, unless it is a success."""
        if not self.ok:
            raise error_for(self)

    def _raise_if_unreadable(self, name: str) -> None:
        if error := (self._context.unreadable or {}).get(name):
            raise copy.copy(error)

    def __repr__(self) -> str:
        return f"<Response {self.status} {self._context.call.name}>"

    def __getstate__(self) -> dict[str, Any]:
        # Shapes, hooks and open uploads do not pickle, so the body is read beforehand.
        names = ("status", "headers", "url", "_content", "attempts", "ok")
        state = {name: getattr(self, name) for name in names}
        unreadable: dict[str, Exception] = {}
        for name in ("data", "typed_headers"):
            try:
                state[name] = getattr(self, name)
            except (DecodeError, DriftError) as error:
                # The copy has no traceback, which would not pickle.
                unreadable[name] = copy.copy(error)
        context, operation = self._context, self._context.call.operation
        state[_LENIENT_BODY] = state.get("data") or read_leniently(self)
        state["_context"] = ResponseContext(
            Call.to(operation.method, operation.path),
            default_charset=context.default_charset,
            note=context.note,
            is_skipped=context.is_skipped,
            is_streamed=context.is_streamed,
            excerpt=_excerpt(self),
            unreadable=unreadable,
        )
        return state


AnyResponse: TypeAlias = Response[Any, Any, Any]
_LENIENT_BODY = "_lenient_body"


def context_of(response: AnyResponse) -> ResponseContext:
    """Return what the runtime knows about a response."""
    return response._context  # noqa: SLF001


def bind(response: AnyResponse, context: ResponseContext) -> None:
    """Attach a call's context to a new response."""
    response._context = context  # noqa: SLF001


def read_as(response: AnyResponse, ok: bool, declared: dict[str, Shape]) -> None:
    """Count a response as a success or a failure, whose body has these shapes."""
    response.ok, context_of(response).declared = ok, declared
    _forget_body(response)


def _forget_body(response: AnyResponse) -> None:
    context_of(response).decoded = None
    for cached in ("data", "text", _LENIENT_BODY):
        vars(response).pop(cached, None)


def charset_for(response: AnyResponse) -> str | None:
    """Return the charset that the response states, or else the client's."""
    return charset_of(response.content_type) or context_of(response).default_charset


def decode_body(response: AnyResponse) -> tuple[Any, Shape]:
    """Return the body as data, before models are built, and the shape it should have."""
    context = context_of(response)
    if context.decoded is None:
        is_head = context.call.operation.method == "HEAD"
        if is_head or response.status in _STATUSES_WITHOUT_BODY:
            return None, Shape()
        body = response.content, response.content_type, context.declared
        charset = charset_for(response)
        context.decoded = decode_with(response, decoders.decode, *body, charset)
    return context.decoded


def decode_models(response: AnyResponse) -> Any:
    """Return the body's models by the fast path, or None if it needs `decode_body`."""
    body = response.content, response.content_type, context_of(response).declared
    return decoders.decode_valid_models(*body, charset_for(response))


def decode_with(response: AnyResponse, decode: Callable[..., T], *arguments: Any) -> T:
    """Call a decoder, and turn its errors into a DecodeError for this response."""
    try:
        return decode(*arguments)
    except (ValueError, LookupError, RecursionError) as error:
        raise _decode_error(response, error) from None


def validate(
    response: AnyResponse, data: Any, shape: Shape, *, lenient: bool = False
) -> Any:
    """Build the models of `shape` from a response's data, and report any drift."""
    context, validation = context_of(response), ValidationContext()
    try:
        value = shape.read(data, validation)
    except RecursionError as error:
        raise _decode_error(response, error) from None
    if validation.problems and context.drift:
        context.drift.report(context.call, validation.problems, lenient=lenient)
    return value


def read_leniently(response: AnyResponse) -> Any:
    """Return the body as its declared type, or else as data, text or bytes.

    This never raises for a bad body, because any body helps to explain a failure.
    """
    if _LENIENT_BODY not in vars(response):
        try:
            body, shape = decode_body(response)
            # The empty media type stands for a response that is declared without a body.
            if "" not in context_of(response).declared:
                body = validate(response, body, shape, lenient=True)
        except DecodeError:
            try:
                body = response.text
            except DecodeError:
                body = response.content
        vars(response)[_LENIENT_BODY] = body
    return vars(response)[_LENIENT_BODY]


def describe(response: AnyResponse, problem: str) -> str:
    """Return an error message with the request, the status and the body's start."""
    context = context_of(response)
    phrase = next((s.phrase for s in HTTPStatus if s == response.status), "")
    method, url = context.call.operation.method, mask_url(without_query(response.url))
    text = f"{method} {url}: {response.status} {phrase}".rstrip()
    if context.call.is_declared:
        text = f"{context.call.name}: {text}"
    if response.attempts > 1:
        text += f" after {response.attempts} attempts"
    parts = filter(None, [text, context.note, problem, _excerpt(response)])
    return scrub("; ".join(parts), context.secrets)


def _excerpt(response: AnyResponse) -> str:
    context = context_of(response)
    if context.excerpt is not None:
        return context.excerpt
    return mask_excerpt(response.content, context.secrets)


def error_for(response: AnyResponse) -> ApiError:
    """Return the error for a response that is a failure."""
    status = response.status
    problem = "a route counts this reply as a failure" if status < 300 else ""
    error_class = ServerError if status >= 500 else _BY_STATUS.get(status, ApiError)
    return error_class(describe(response, problem), response)


def _decode_error(response: AnyResponse, cause: BaseException) -> DecodeError:
    label = essence(response.content_type) or "unlabelled"
    problem = f"the {label} body cannot be read: {cause}"
    return DecodeError(describe(response, problem), response)


class ApiError(ClientsmithError):
    """The server answered with a failure."""

    status: int
    """The HTTP status code."""
    response: AnyResponse
    """The last attempt's response."""

    def __init__(self, message: str, response: AnyResponse) -> None:
        super().__init__(message)
        self.response = response
        self.status = response.status
        self.attempts = response.attempts
        # Users' tests raise this error with a stand-in for the response.
        if isinstance(response, Response):
            self.skipped = context_of(response).is_skipped

    @property
    def body(self) -> Any:
        """The declared error model; else the body as JSON data, text or bytes."""
        return read_leniently(self.response)


class DecodeError(ApiError):
    """The body cannot be read as what it should be, such as HTML in place of JSON."""


class BadRequestError(ApiError):
    """The status is 400."""


class UnauthorizedError(ApiError):
    """The status is 401."""


class ForbiddenError(ApiError):
    """The status is 403."""


class NotFoundError(ApiError):
    """The status is 404."""


class ConflictError(ApiError):
    """The status is 409."""


class UnprocessableError(ApiError):
    """The status is 422."""


class TooManyRequestsError(ApiError):
    """The status is 429."""


class ServerError(ApiError):
    """The status is 500 or above."""


_BY_STATUS = {
    400: BadRequestError,
    401: UnauthorizedError,
    403: ForbiddenError,
    404: NotFoundError,
    409: ConflictError,
    422: UnprocessableError,
    429: TooManyRequestsError,
}
# This makes tracebacks show the name under which the runtime exports each error.
for _error_class in (ApiError, *ApiError.__subclasses__()):
    _error_class.__module__ = __name__.rsplit(".", 2)[0]
