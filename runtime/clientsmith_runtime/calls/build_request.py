"""From a call to the request that it makes."""

from __future__ import annotations

import re
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import httpx

from ..base.headers import COOKIE_SAFE, check_header
from ..base.masking import SECRET_NAME
from ..base.urls import field_name, origin_of
from ..errors import ArgumentError, ConfigError
from ..messages.request import Request
from ..operations import Body, Call, Operation, Parameter
from ..schema.json_data import KeyPath, to_json_data, with_value
from ..schema.model import raise_for_problems
from ..schema.model_shapes import ANY_SHAPE
from ..schema.shapes import Shape, ValidationContext
from ..wire import styles
from ..wire.bodies import encode_body, form_text
from ..wire.media import best_match, family
from ..wire.text import array_in, objects_in
from ..wire.uploads import UPLOAD, File, as_file, is_chunks, is_upload

if TYPE_CHECKING:
    from .settings import Settings

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_PATH_KEY = re.compile(r"((?:\{[^{}]*\}|[^?#])*)(?:\?((?:\{[^{}]*\}|[^#])*))?")
_PATH_SAFE = "/%:@!$&'()*+,;="
_STANDARD_HEADERS = {"Accept-Encoding": "gzip, deflate", "User-Agent": "clientsmith"}


@dataclass(frozen=True)
class Changes:
    """What the server, not the caller, asks a request to carry. It is not checked."""

    query: Mapping[str, Any] = field(default_factory=dict)
    headers: Mapping[str, Any] = field(default_factory=dict)
    body: tuple[tuple[KeyPath, Any], ...] = ()
    url: str | None = None


NO_CHANGES = Changes()


def build_request(
    call: Call[Any, Any, Any, Any], settings: Settings, changes: Changes = NO_CHANGES
) -> Request:
    try:
        return _build(call, settings, changes)
    except UnicodeEncodeError as error:
        problem = f"a value has a character that {error.encoding} cannot hold"
    except RecursionError:
        problem = "a value contains itself, or is nested too deeply"
    except ArgumentError as error:
        problem = str(error)
    raise ArgumentError(f"{call.name}: {problem}")


def _build(
    call: Call[Any, Any, Any, Any], settings: Settings, changes: Changes
) -> Request:
    operation = call.operation
    shapes = call._endpoint.shapes if call._endpoint else {}
    if settings.check_requests:
        _check(call.arguments, shapes)
    values: dict[str, list[tuple[Parameter, Any]]] = {}
    for argument, parameter in operation.parameters.items():
        value = call.arguments.get(argument)
        if value is not None or parameter.location == "path":
            values.setdefault(parameter.location, []).append(
                (parameter, to_json_data(value))
            )

    base = settings.base_url_for(operation)
    url = changes.url or _url(call, base, values, settings, changes)
    # Default headers and cookies may be credentials, like `auth`.
    at_home = settings.trusts(url, operation)
    headers = httpx.Headers(
        {"Accept": settings.accept or _accept(operation), **_STANDARD_HEADERS},
        encoding="utf-8",
    )
    request = Request(call.name, operation.method, url, headers, _call=call)
    if at_home:
        request.secrets.update(settings.secrets)
        for name, value in settings.headers.items():
            headers[name] = value
        for name, value in settings.cookies.items():
            request.set_cookie(name, value)
    for parameter, value in values.get("header", ()):
        value = _media(parameter, value)
        text = styles.join_value(parameter.name, value, bool(parameter.explode), str)
        check_header(parameter.name, text)
        headers[parameter.name] = text
    for name, value in changes.headers.items():
        check_header(name, styles.text_of(value))
        headers[name] = styles.text_of(value)
    for parameter, value in values.get("cookie", ()):
        # Outside the spec, a cookie is most likely one that the server has set.
        as_it_is = parameter.style == "cookie" or call._url is not None
        _add_cookies(headers, parameter, value, str if as_it_is else _escape_cookie)
    for parameter, value in (pair for found in values.values() for pair in found):
        if isinstance(value, str) and SECRET_NAME.search(parameter.name):
            request.secrets.add(value)
    if operation.idempotency_header:
        headers.setdefault(operation.idempotency_header, str(uuid.uuid4()))
    if operation.body or changes.body:
        _add_body(request, call, shapes.get("body", ANY_SHAPE), settings, changes)
    if "Content-Length" in headers and isinstance(request.content, bytes | None):
        headers["Content-Length"] = str(len(request.content or b""))
    return request


def _check(arguments: dict[str, Any], shapes: Mapping[str, Shape]) -> None:
    for name, shape in shapes.items():
        if not (name == "body" and is_upload(arguments[name])):
            reading = ValidationContext(request=True)
            shape.read(arguments[name], reading)
            raise_for_problems(name, reading.problems)


def _accept(operation: Operation) -> str:
    return next(iter(operation.success), "") or "*/*"


def _media(parameter: Parameter, value: Any) -> Any:
    """A parameter that is declared by media type is one text."""
    if parameter.media_type is None:
        return value
    if family(parameter.media_type) == "json":
        return styles.json_text(value)
    return styles.text_of(value)


def _pairs(
    parameter: Parameter, value: Any, escaped: styles.Escape
) -> list[tuple[str, str]]:
    style = parameter.style or "form"
    default = style in ("form", "cookie")
    explode = default if parameter.explode is None else parameter.explode
    value = _media(parameter, value)
    return styles.form_pairs(parameter.name, value, style, explode, escaped)


def _escape_cookie(text: str) -> str:
    return styles.escape(text, COOKIE_SAFE)


def _add_cookies(
    headers: httpx.Headers, parameter: Parameter, value: Any, escaped: styles.Escape
) -> None:
    pairs = _pairs(parameter, value, escaped)
    for name, text in pairs:
        if not name or re.search(r"[;\x00-\x1f\x7f]|^ | $| =|= ", f"{name}={text}"):
            raise ArgumentError(
                f"the cookie {parameter.name} has an empty name, a ';', a control"
                " character or a space at one end"
            )
    replaced = {"", *dict(pairs)}
    earlier = headers.get("Cookie", "").split("; ")
    kept = [pair for pair in earlier if pair.partition("=")[0] not in replaced]
    if pairs:
        headers["Cookie"] = "; ".join([*kept, *map("=".join, pairs)])


def _url(
    call: Call[Any, Any, Any, Any],
    base: str,
    values: dict[str, list[tuple[Parameter, Any]]],
    settings: Settings,
    changes: Changes,
) -> str:
    if call._url is None:
        path, fixed = _fill(call.operation.path, values.get("path", []))
    else:
        path, _, fixed = call._url.partition("#")[0].partition("?")
    address, _, base_query = base.partition("?")
    if origin_of(path):
        address, base_query = path, ""
    elif not origin_of(base):
        said = f"only the relative server {base!r}" if base else "no server"
        raise ConfigError(f"{call.name}: the spec names {said}; pass base_url")
    elif path:
        address = address.rstrip("/") + ("" if path[0] == "/" else "/") + path

    given = []
    for parameter, value in values.get("query", ()):
        escaped = (
            styles.escape_unreserved if parameter.allow_reserved else styles.escape
        )
        given += ["=".join(pair) for pair in _pairs(parameter, value, escaped)]
    for parameter, value in values.get("querystring", ()):
        if family(parameter.media_type or "") == "form":
            given += form_text(value, {}).split("&")
        else:
            given.append(styles.escape(styles.text_of(_media(parameter, value))))
    defaults = settings.query if settings.trusts(address, call.operation) else {}
    layers = [base_query.split("&"), _query(defaults), fixed.split("&"), given]
    pairs: list[str] = []
    for layer in (*layers, _query(changes.query)):
        if layer := [pair for pair in layer if pair]:
            names = set(map(field_name, layer)) if pairs else set()
            pairs = [pair for pair in pairs if field_name(pair) not in names] + layer
    return f"{address}?{'&'.join(pairs)}" if pairs else address


def _query(values: Mapping[str, Any]) -> list[str]:
    return [
        "=".join(pair)
        for name, value in values.items()
        for pair in styles.form_pairs(
            name, to_json_data(value), "form", True, styles.escape
        )
    ]


def _fill(key: str, values: list[tuple[Parameter, Any]]) -> tuple[str, str]:
    """The path and the fixed query of a path key; a fragment is never sent."""
    texts = {}
    for parameter, value in values:
        escaped = partial(styles.escape, safe="/:" if parameter.allow_reserved else "")
        style, explode = parameter.style or "simple", bool(parameter.explode)
        value = _media(parameter, value)
        text = styles.path_segment(parameter.name, value, style, explode, escaped)
        if not text or {".", ".."} & set(text.split("/")):
            raise ArgumentError(
                f"the path parameter {parameter.name} cannot be empty, '.' or '..':"
                " the request would reach another resource"
            )
        texts[parameter.name] = text

    def filled(template: str, safe: str) -> str:
        pieces = enumerate(_PLACEHOLDER.split(template))
        return "".join(texts[p] if i % 2 else quote(p, safe=safe) for i, p in pieces)

    parts = _PATH_KEY.match(key)
    assert parts
    path = filled(parts[1], _PATH_SAFE)
    if key.startswith("/{"):  # a value that is itself a path brings its own slash
        path = "/" + path.lstrip("/")
    return path, filled(parts[2], _PATH_SAFE + "?[]") if parts[2] else ""


def _add_body(
    request: Request,
    call: Call[Any, Any, Any, Any],
    shape: Shape,
    settings: Settings,
    changes: Changes,
) -> None:
    body = call.operation.body or Body(required=False)
    data = to_json_data(call.arguments.get("body"))
    for path, value in changes.body:
        data = with_value(data, path, value)
    if data is None and not body.required:
        return
    media_type = _suited(data, body.media_types)
    wanted = settings.content_type or request.headers.get("Content-Type")
    if wanted and (settings.content_type or best_match(wanted, body.media_types)):
        media_type = wanted
    if family(media_type) == "multipart" and isinstance(data, dict):
        data = _with_files(data, shape)
    request.content, content_type = encode_body(
        data, media_type, body, shape, settings.charset
    )
    check_header("Content-Type", content_type)
    request.headers["Content-Type"] = content_type


def _suited(data: Any, media_types: tuple[str, ...]) -> str:
    """The first media type, unless only another can carry `data`."""
    if len(media_types) == 1:
        return media_types[0]
    own = as_file(data).content_type if is_upload(data) else None
    if own in media_types:
        return own
    fields = data.values() if isinstance(data, dict) else ()
    items = [item for v in fields for item in (v if isinstance(v, list) else [v])]
    needed = "text" if isinstance(data, str) else "binary" if is_upload(data) else None
    if any(map(is_upload, items)):
        needed = "multipart"
    return next((m for m in media_types if family(m) == needed), media_types[0])


def _with_files(data: dict[str, Any], shape: Shape) -> dict[str, Any]:
    """In a file field, text or a list of chunks is one file, and None is no file."""
    files = {}
    for model in objects_in(shape):
        for key in model.properties.keys() & data.keys():
            value, kind = data[key], model.properties[key].shape
            array = array_in(kind)
            if UPLOAD in (array.item if array else kind).options():
                items = value if array and isinstance(value, list) else [value]
                files[key] = [
                    File(v) if isinstance(v, str) or is_chunks(v) else v
                    for v in items
                    if v is not None
                ]
    return data | files
