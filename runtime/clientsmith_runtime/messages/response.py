"""A response, and the errors that carry one.

The functions after `Response` are for the rest of the runtime. They are not methods,
because every method of `Response` is a promise to users.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Generic, TypeAlias, TypeVar, cast

import httpx

from ..base.headers import header_items
from ..base.lazy import cached_property
from ..base.masking import scrub
from ..errors import ClientsmithError, DriftError
from ..operations import AnyCall, Call, Error, Headers, Result
from ..schema.model_shapes import object_shape
from ..schema.shapes import Shape, ValidationContext
from ..wire import responses as decoders
from ..wire.events import ReportedFailure
from ..wire.media import charset_of, essence, family
from .drift import DriftPolicy
from .request import Request

T = TypeVar("T")
_STATUSES_WITHOUT_BODY = (204, 205, 304)


@dataclass(slots=True, eq=False, repr=False)
class ResponseContext:
    """What the runtime knows about a response, beyond what the server sent."""

    call: AnyCall
    request: Request | None = None
    secrets: set[str] = field(default_factory=set)
    drift: DriftPolicy | None = None
    default_charset: str | None = None
    is_bound: bool = False
    """Whether a response has taken this context as its own."""
    declared: dict[str, Shape] = field(default_factory=dict)
    """The shape that the body should have, by media type."""
    note: str = ""
    """Why the request was not retried, or its redirect not followed."""
    is_skipped: bool = False
    is_streamed: bool = False
    decoded: tuple[Any, Shape] | None = None
    excerpt: str | None = None
    """The start of the body, masked while the secrets were known, for a pickled copy."""
    unreadable: dict[str, Exception] | None = None
    """The errors that properties raised at pickling, by the name of the property."""


_NO_CALL = ResponseContext(Call.to("GET", ""), is_bound=True)


@dataclass(eq=False, repr=False)
class Response(Generic[Result, Error, Headers]):
    """A response of any status. Its body is read as the declared type on first use.

    `.raw(...)` and `client.request(...)` return one:

        response = client.pets.get_pet.raw(7)
        print(response.data.name if response.ok else response.error)

    Middleware may build its own, as in `Response(200, headers, b"{}")`.
    """

    status: int
    """The HTTP status code."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """The headers as received. Names ignore case."""
    content: bytes = b""
    """The body, decompressed."""
    _: KW_ONLY
    url: str = ""
    """Where the response came from, after redirects and without credentials."""
    attempts: int = 1
    """How many attempts the call had made when this response arrived."""
    ok: bool = field(init=False)
    """Whether this is a success: a status of 2XX, unless a route says otherwise."""
    _context: ResponseContext = _NO_CALL

    __match_args__ = ("status", "headers", "url", "content")

    def __post_init__(self) -> None:
        if not isinstance(self.headers, httpx.Headers):
            self.headers = httpx.Headers(self.headers, encoding="utf-8")
        # The default context, or one that `dataclasses.replace` passed on, is in use.
        if self._context.is_bound:
            self._context = copy.copy(self._context)
        self._context.is_bound = True
        declared = self._context.call.operation.content_for(self.status)
        read_as(self, 200 <= self.status < 300, declared)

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

    @cached_property
    def request_id(self) -> str | None:
        """The server's ID for the request, from a header such as X-Request-Id."""
        from .describing import request_id_in

        return request_id_in(self.headers, self._context.secrets)

    @cached_property
    def data(self) -> Result | None:
        """A success's body as its declared type; None for a failure or no body.

        Raises:
            DecodeError: The body is not in its media type.
            StreamError: It is a stream of records that reports an error.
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
        """The body as text, in its stated charset or else in UTF-8. JSON is UTF-8."""
        is_json = family(self.content_type) in ("json", "lines")
        decode = decoders.decode_json_text if is_json else decoders.decode_text
        return decode_with(self, decode, self.content, charset_for(self))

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
        from ..wire.header_fields import parse_headers

        shape = object_shape(model)
        data = parse_headers(self.headers, shape)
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
        names = ("status", "headers", "url", "content", "attempts", "ok", "request_id")
        state = {name: getattr(self, name) for name in names}
        unreadable: dict[str, Exception] = {}
        for name in ("data", "typed_headers"):
            try:
                state[name] = getattr(self, name)
            except (ApiError, DriftError) as error:
                # The copy has no traceback, which would not pickle.
                unreadable[name] = copy.copy(error)
        context, operation = self._context, self._context.call.operation
        state[_LENIENT_BODY] = state.get("data") or read_leniently(self)
        state["_context"] = ResponseContext(
            Call.to(operation.method, operation.path),
            default_charset=context.default_charset,
            is_bound=True,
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


def create_response(
    status: int, headers: httpx.Headers, context: ResponseContext
) -> AnyResponse:
    """Return a response of a call, as yet without its body."""
    return Response(status, headers, _context=context)


def read_as(response: AnyResponse, ok: bool, declared: dict[str, Shape]) -> None:
    """Count a response as a success or a failure, whose body has these shapes."""
    context = context_of(response)
    response.ok, context.declared, context.decoded = ok, declared, None
    for cached in ("data", _LENIENT_BODY):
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
        label, charset = response.content_type, charset_for(response)
        body = response.content, label, context.declared, charset
        context.decoded = decode_with(response, decoders.decode_declared_json, *body)
        if context.decoded is None:
            from ..wire.formats import BodyDecoder

            accept = context.request and context.request.headers.get("Accept")
            decoder = BodyDecoder(*body, accept or "", response.ok)
            context.decoded = decode_with(response, decoder.decode)
    return context.decoded


def result_in(response: AnyResponse) -> Any:
    """Return what a plain call does: the data, unless it is a list in a model's place."""
    data, decoded = response.data, context_of(response).decoded
    if (
        decoded
        and isinstance(data, list)
        and (problem := decoders.explain_list(decoded[1]))
    ):
        raise DecodeError(describe(response, problem), response)
    return data


def decode_models(response: AnyResponse) -> Any:
    """Return the body's models by the fast path, or None if it needs `decode_body`."""
    body = response.content, response.content_type, context_of(response).declared
    return decoders.decode_valid_models(*body)


def decode_with(response: AnyResponse, decode: Callable[..., T], *arguments: Any) -> T:
    """Call a decoder, and turn its errors into ours for this response."""
    try:
        return decode(*arguments)
    except ReportedFailure as failure:
        from .describing import mask_excerpt

        text, vars(response)[_LENIENT_BODY] = failure.args
        said = mask_excerpt(text, context_of(response).secrets)
        problem = f"the stream reports an error: {said}"
        raise StreamError(describe(response, problem), response) from None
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
        context.drift.report(context.call.name, validation.problems, lenient=lenient)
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
        except StreamError:
            return vars(response)[_LENIENT_BODY]
        except DecodeError:
            try:
                body = response.text
            except DecodeError:
                body = response.content
        vars(response)[_LENIENT_BODY] = body
    return vars(response)[_LENIENT_BODY]


def describe(response: AnyResponse, problem: str) -> str:
    """Return an error message with the request, the status and the body's start."""
    from .describing import headline

    context = context_of(response)
    text = headline(context.call, response.url, response.status, response.attempts)
    request_id = response.request_id and f"request ID {response.request_id}"
    parts = filter(None, [text, context.note, problem, _excerpt(response), request_id])
    return scrub("; ".join(parts), context.secrets)


def _excerpt(response: AnyResponse) -> str:
    from .describing import mask_excerpt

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
        self._is_real = issubclass(type(response), Response)
        self.skipped = self._is_real and context_of(response).is_skipped

    # Unlike a plain property, this lets a user's subclass set an attribute of its name.
    @cached_property
    def request_id(self) -> str | None:
        """The server's ID for the request, which its support will ask for."""
        return self.response.request_id if self._is_real else None

    @property
    def body(self) -> Any:
        """The declared error model; else the body as JSON data, text or bytes."""
        return read_leniently(self.response) if self._is_real else self.response.error


class DecodeError(ApiError):
    """The body cannot be read as what it should be, such as HTML in place of JSON."""


class StreamError(ApiError):
    """A stream that began as a success reports an error, whose data is in `body`."""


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
