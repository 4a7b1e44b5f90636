"""Building the request that a call makes: its URL, headers, cookies and body."""

from __future__ import annotations

import uuid
from collections.abc import Mapping
from typing import Any, NamedTuple

import httpx

from ..base import urls
from ..base.headers import add_cookies, check_header
from ..base.masking import MIN_GUESSED_SECRET, SECRET_NAME, may_be_credential
from ..errors import ArgumentError, MissingBaseUrlError
from ..messages.request import Request
from ..operations import AnyCall, Parameter, argument_data, argument_shapes
from ..schema.json_data import KeyPath, to_json_data
from ..schema.shapes import ValidationContext, raise_for_problems
from ..wire import styles
from ..wire.paths import fill_path
from ..wire.uploads import is_upload
from .settings import Settings

_STANDARD_HEADERS = {"Accept-Encoding": "gzip, deflate"}
_ByLocation = dict[str, list[tuple[Parameter, Any]]]


class Changes(NamedTuple):
    """What a pager changes in a request, such as a cursor. No schema checks these."""

    query: Mapping[str, Any] = {}
    headers: Mapping[str, Any] = {}
    body: tuple[tuple[KeyPath, Any], ...] = ()
    url: str | None = None


NO_CHANGES = Changes()


def build_request(
    call: AnyCall, settings: Settings, changes: Changes = NO_CHANGES
) -> Request:
    """Return the unsigned request, or raise an ArgumentError that names the call."""
    path: tuple[str | int, ...] = ()
    try:
        return _build(call, settings, changes)
    except UnicodeEncodeError as error:
        problem = f"a value has a character that {error.encoding} cannot hold"
    except RecursionError:
        problem = "a value contains itself, or is nested too deeply"
    except ArgumentError as error:
        problem, path = str(error), error.path
    named = ArgumentError(f"{call.name}: {problem}")
    named.path = path
    raise named


def _build(call: AnyCall, settings: Settings, changes: Changes) -> Request:
    operation = call.operation
    if settings.check_requests:
        _check_arguments(call)
    values: _ByLocation = {}
    for argument, parameter in operation.parameters.items():
        value = call.arguments.get(argument)
        if value is not None or parameter.location == "path":
            data = argument_data(call, argument)
            if parameter.style in styles.NUMBERED:
                from ..wire.numbered import numbered_argument

                data = numbered_argument(call, argument, data)
            values.setdefault(parameter.location, []).append((parameter, data))

    url = changes.url or _build_url(call, values, settings, changes)
    accept = settings.accept or next(iter(operation.success), "") or "*/*"
    headers = httpx.Headers({"Accept": accept, **_STANDARD_HEADERS}, encoding="utf-8")
    headers["User-Agent"] = settings.api.user_agent
    request = Request(call.name, operation.method, url, headers)
    request.is_trusted = settings.trusts(url, operation)
    # The client's default headers and cookies may be credentials, just as `auth` is.
    if request.is_trusted:
        request.secrets.update(settings.secrets)
        for name, value in settings.headers.items():
            headers[name] = value
        for name, value in settings.cookies.items():
            request.set_cookie(name, value)
    for parameter, value in values.get("header", ()):
        value = styles.apply_media_type(parameter, value)
        text = styles.join_value(parameter.name, value, bool(parameter.explode), str)
        check_header(parameter.name, text)
        headers[parameter.name] = text
    for name, value in changes.headers.items():
        check_header(name, styles.text_of(value))
        headers[name] = styles.text_of(value)
    for parameter, value in values.get("cookie", ()):
        from ..wire.cookies import cookie_pairs

        add_cookies(headers, cookie_pairs(parameter, value, call.url is None))
    for parameter, value in (pair for pairs in values.values() for pair in pairs):
        # A value that the client holds is as suspect as one in its `headers` option.
        is_held = parameter.from_client and len(str(value)) >= MIN_GUESSED_SECRET
        is_secret = may_be_credential if is_held else SECRET_NAME.search
        if isinstance(value, str) and (parameter.secret or is_secret(parameter.name)):
            request.secrets.add(value)
    # A range of a compressed body cannot be decompressed, or joined to another.
    is_usual = headers["Accept-Encoding"] == _STANDARD_HEADERS["Accept-Encoding"]
    if is_usual and headers.get("Range", "").lower().startswith("bytes="):
        headers["Accept-Encoding"] = "identity"
    # Another server may ignore the key, and would then act on a repeated write twice.
    if request.is_trusted and (key_header := settings.key_header_for(operation)):
        headers.setdefault(key_header, str(uuid.uuid4()))
    if operation.body or changes.body or settings.options.get("extra_body"):
        from .request_body import add_body

        add_body(request, call, settings, changes.body)
    if "Content-Length" in headers and isinstance(request.content, bytes | None):
        headers["Content-Length"] = str(len(request.content or b""))
    return request


def _check_arguments(call: AnyCall) -> None:
    for name, shape in argument_shapes(call).items():
        if not (name == "body" and is_upload(call.arguments[name])):
            validation = ValidationContext(request=True)
            shape.read(call.arguments[name], validation)
            raise_for_problems(name, validation.problems)


def _build_url(
    call: AnyCall, values: _ByLocation, settings: Settings, changes: Changes
) -> str:
    if call.url is None:
        target = fill_path(call.operation.path, values.get("path", []))
    else:
        target = urls.without_fragment(call.url)
    base, path = settings.base_url_for(call.operation), urls.without_query(target)
    if urls.origin_of(path):
        base, path = path, ""
    elif not urls.origin_of(base):
        servers = f"only the relative server {base!r}" if base else "no server"
        raise MissingBaseUrlError(f"{call.name}: the spec names {servers}")
    url = urls.without_query(base)
    if path:
        url = url.rstrip("/") + ("" if path[0] == "/" else "/") + path

    has_defaults = settings.query and settings.trusts(url, call.operation)
    fields = urls.query_fields(base)
    # Each of these replaces the earlier fields that have the same names.
    for layer in (
        _encode_query(settings.query if has_defaults else {}),
        urls.query_fields(target),
        _encode_arguments(values),
        _encode_query(changes.query),
    ):
        if fields and layer:
            names = set(map(urls.field_name, layer))
            fields = [f for f in fields if urls.field_name(f) not in names]
        fields += layer
    return urls.with_query_fields(url, fields) if fields else url


def _encode_arguments(values: _ByLocation) -> list[str]:
    """Return the query fields for the call's own arguments."""
    fields: list[str] = []
    for parameter, value in values.get("query", ()):
        allows_reserved = parameter.allow_reserved
        escape = styles.escape_allowing_reserved if allows_reserved else styles.escape
        fields += map("=".join, styles.parameter_pairs(parameter, value, escape))
    for parameter, value in values.get("querystring", ()):
        from ..wire.bodies import whole_query

        fields += whole_query(parameter, value)
    return list(filter(None, fields))


def _encode_query(values: Mapping[str, Any]) -> list[str]:
    fields: list[str] = []
    for name, value in values.items():
        data = to_json_data(value)
        fields += map(
            "=".join, styles.form_pairs(name, data, "form", True, styles.escape)
        )
    return fields
