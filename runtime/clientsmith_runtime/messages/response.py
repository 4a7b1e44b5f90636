"""A reply, with its body read as the declared types on first use."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

import httpx

from ..base.masking import masked_fields, masked_url, scrub
from ..errors import ApiError, DecodeError, DriftError, error_class
from ..operations import Call, Error, Headers, Result
from ..schema.model_shapes import object_shape
from ..schema.shapes import Shape, ValidationContext
from ..wire import responses as replies
from ..wire.media import charset_of, essence
from ..wire.text import array_in, parse_fields

if TYPE_CHECKING:
    from .drift import DriftPolicy

T = TypeVar("T")
_NEVER_A_BODY = (204, 205, 304)
_PICKLED = "status headers url content attempts ok _charset _note _skip"


@dataclass(eq=False, repr=False)
class Response(Generic[Result, Error, Headers]):
    """A reply of any status."""

    status: int
    headers: Mapping[str, str]
    url: str
    """Where the reply came from, after redirects and without credentials."""
    content: bytes
    _call: Call[Any, Any, Any, Any]
    _drift: DriftPolicy
    _charset: str | None
    _secrets: set[str]
    attempts: int = 1
    ok: bool = field(init=False)
    """Whether this is a success: a status of 2XX, unless a route says otherwise."""
    _declared: dict[str, Shape] = field(init=False)
    # Why no more attempts were made, and whether a route asked for a skip.
    _note: str = ""
    _skip: bool = False
    # What pickling worked out beforehand: errors by property, and a masked excerpt.
    _unreadable: dict[str, Exception] | None = None
    _masked_excerpt: str | None = None

    def __post_init__(self) -> None:
        self.ok = 200 <= self.status < 300
        self._declared = self._call.operation.content_for(self.status)

    @cached_property
    def data(self) -> Result | None:
        """A success's body as its declared type; None for a failure or no body."""
        if not self.ok:
            return None
        self._check_readable("data")
        sound = self._directly()
        return cast("Result", self._read(*self._decoded) if sound is None else sound)

    @property
    def error(self) -> Error | None:
        """A failure's body as its declared type; None for a success."""
        return None if self.ok else cast("Error", self._error_body)

    @cached_property
    def text(self) -> str:
        return self._decoding(replies.decode_text, self.content, self._text_charset)

    def json(self) -> Any:
        """The body as plain JSON data, whatever the spec says of it."""
        return self._decoding(replies.decode_json, self.content, self._text_charset)

    @cached_property
    def cookies(self) -> dict[str, str]:
        lines = self._header_items("Set-Cookie")
        pairs = (line.partition(";")[0].partition("=") for line in lines)
        return {
            name.strip(): value.strip() for name, is_pair, value in pairs if is_pair
        }

    @cached_property
    def typed_headers(self) -> Headers:
        """The headers that the spec declares for a success, as a model."""
        self._check_readable("typed_headers")
        model = self._call.operation.reply_headers
        if model is None:
            return cast("Headers", None)
        shape = object_shape(model)
        fields = {
            key: self._header_items(key) if array_in(found.shape) else [text]
            for key, found in shape.properties.items()
            if (text := self.headers.get(key)) is not None
        }
        data = parse_fields(fields, shape)
        if not self.ok:  # the spec promises nothing of a failure's headers
            return cast("Headers", shape.read(data, ValidationContext()))
        return cast("Headers", self._read(data, shape))

    def _header_items(self, name: str) -> list[str]:
        is_cookie = name.lower() == "set-cookie"  # its dates have commas
        items = httpx.Headers(self.headers).get_list(name, split_commas=not is_cookie)
        return [item for item in items if item]

    def raise_for_status(self) -> None:
        if not self.ok:
            raise self._failure()

    def _check_readable(self, name: str) -> None:
        if self._unreadable and name in self._unreadable:
            raise copy.copy(self._unreadable[name])

    def _read_as(self, ok: bool, declared: dict[str, Shape]) -> None:
        self.ok, self._declared = ok, declared
        for cached in ("data", "_decoded", "_error_body"):
            self.__dict__.pop(cached, None)

    @property
    def _content_type(self) -> str:
        return self.headers.get("Content-Type", "")

    @property
    def _text_charset(self) -> str | None:
        return charset_of(self._content_type) or self._charset

    @cached_property
    def _decoded(self) -> tuple[Any, Shape]:
        if self.status in _NEVER_A_BODY or self._call.operation.method == "HEAD":
            return None, Shape()
        arguments = self.content, self._content_type, self._declared
        return self._decoding(replies.decode, *arguments, self._text_charset)

    def _directly(self) -> Any:
        arguments = self.content, self._content_type, self._declared
        return replies.decode_directly(*arguments, self._text_charset)

    def _read(self, data: Any, shape: Shape, *, lenient: bool = False) -> Any:
        reading = ValidationContext()
        try:
            value = shape.read(data, reading)
        except RecursionError as error:
            raise self._undecodable(error) from None
        if reading.problems:
            self._drift.report(self._call, reading.problems, lenient=lenient)
        return value

    def _decoding(self, decode: Callable[..., T], *arguments: Any) -> T:
        try:
            return decode(*arguments)
        except (ValueError, LookupError, RecursionError) as error:
            raise self._undecodable(error) from None

    def _undecodable(self, error: BaseException) -> DecodeError:
        label = essence(self._content_type) or "unlabelled"
        return DecodeError(
            self._message(f"the {label} body cannot be read: {error}"), self
        )

    @cached_property
    def _error_body(self) -> Any:
        # Never raises: the failure is the news, and whatever was sent helps explain it.
        try:
            data, shape = self._decoded
            if "" in self._declared:  # the spec says that there is no body
                return data
            return self._read(data, shape, lenient=True)
        except DecodeError:
            try:
                return self.text
            except DecodeError:
                return self.content

    def _failure(self) -> ApiError:
        problem = "a route counts this reply as a failure" if self.status < 300 else ""
        return error_class(self.status)(self._message(problem), self)

    def _message(self, problem: str) -> str:
        phrase = next((s.phrase for s in HTTPStatus if s == self.status), "")
        method, address = self._call.operation.method, self.url.partition("?")[0]
        text = f"{method} {masked_url(address)}: {self.status} {phrase}".rstrip()
        if self._call._endpoint:
            text = f"{self._call.name}: {text}"
        if self.attempts > 1:
            text += f" after {self.attempts} attempts"
        parts = filter(None, [text, self._note, problem, self._excerpt()])
        return scrub("; ".join(parts), self._secrets)

    def _excerpt(self) -> str:
        if self._masked_excerpt is not None:
            return self._masked_excerpt
        text = scrub(self.content[:8000].decode(errors="replace"), self._secrets)
        if title := re.search(r"<title>(.*?)</title>", text, re.I | re.S):
            text = f"an HTML page titled {title[1].strip()!r}"
        text = masked_fields(" ".join(text.split())[:400])
        return "".join(filter(str.isprintable, text))[:300]

    def __repr__(self) -> str:
        return f"<Response {self.status} {self._call.name}>"

    def __getstate__(self) -> dict[str, Any]:
        # Shapes, hooks and open uploads do not pickle, so the body is read beforehand.
        state = {name: getattr(self, name) for name in _PICKLED.split()}
        unreadable: dict[str, Exception] = {}
        for name in ("data", "typed_headers"):
            try:
                state[name] = getattr(self, name)
            except (DecodeError, DriftError) as error:
                unreadable[name] = copy.copy(error)  # without its traceback
        return state | {
            "_error_body": state.get("data") or self._error_body,
            "_call": Call.to(self._call.operation.method, self._call.operation.path),
            "_unreadable": unreadable,
            "_masked_excerpt": self._excerpt(),
            "_secrets": set(),
        }
