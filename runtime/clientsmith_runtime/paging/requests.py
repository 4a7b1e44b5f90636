"""The request for a page: the caller's, changed as the style says."""

from __future__ import annotations

import re
import uuid
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, unquote_plus, urljoin, urlsplit

from ..base.masking import SECRET_NAME
from ..base.urls import field_name, origin_of
from ..calls.build_request import Changes, build_request
from ..calls.exchange import Exchange
from ..calls.session import Session
from ..errors import PaginationError
from ..messages.response import AnyResponse
from ..operations import Call, Parameter, argument_shapes
from ..schema.json_data import MISSING, find, keys_of, to_json_data, with_value
from ..schema.shapes import Shape, ValidationContext
from .checkpoints import digest
from .protocol import Next, located

# `secret_id` and `credential_type` pick rows, and are no secrets themselves.
_LABEL = re.compile("(id|name|type|kind|status|version|arn)s?$", re.IGNORECASE)


def _picks_rows(parameter: Parameter) -> bool:
    is_secret = SECRET_NAME.search(parameter.name) and not _LABEL.search(parameter.name)
    return parameter.location == "path" or not is_secret


class PageRequests:
    def __init__(self, session: Session, call: Call[Any, Any, Any, Any]) -> None:
        self._session, self._call = session, call
        self._first = build_request(call, session.settings)
        address, _, query = self._first.url.partition("?")
        self._query = [pair for pair in query.split("&") if pair]
        parts = urlsplit(address)
        self._home, self._path = f"{parts.scheme}://{parts.netloc}", parts.path or "/"
        self._key_header = call.operation.idempotency_header or "Idempotency-Key"
        self._filters = {
            str(call.arguments[name])
            for name, parameter in call.operation.parameters.items()
            if SECRET_NAME.search(parameter.name) and _LABEL.search(parameter.name)
        }

    def subject(self) -> str:
        """The same for the same rows: on any host, and after a secret is rotated."""
        operation, arguments = self._call.operation, self._call.arguments
        given = {
            f"{parameter.location}:{parameter.name}": to_json_data(arguments[name])
            for name, parameter in operation.parameters.items()
            if arguments[name] is not None
            and parameter.location != "query"
            and parameter.name.lower() != self._key_header.lower()
            and _picks_rows(parameter)
        }
        query = sorted(
            (p for p in self._query if not self._is_secret(p, self._first.secrets)),
            key=field_name,
        )
        path = urlsplit(operation.path).path if self._call.url else operation.path
        return digest(
            [operation.method, path, given, query, to_json_data(arguments.get("body"))]
        )

    def _is_secret(self, pair: str, secrets: set[str]) -> bool:
        return unquote_plus(pair.partition("=")[2]) in secrets - {"", *self._filters}

    def sent(self, request: Next, parameter: str) -> Any:
        location, name = located(parameter)
        for key, value in request.values.items():
            if located(key) == (location, name):
                return value
        if location == "header":
            return self._first.headers.get(name)
        if location == "body":
            value = find(to_json_data(self._call.arguments.get("body")), name)
            return None if value is MISSING else value
        query = (request.url or self._first.url).partition("?")[2]
        return dict(parse_qsl(query)).get(name)

    def as_declared(self, request: Next) -> Next:
        """With a count as text, where the body's schema takes no number for it."""
        values = dict(request.values)
        shape = argument_shapes(self._call).get("body")
        for key, value in request.values.items():
            location, name = located(key)
            if shape and location == "body" and self._refuses(shape, name, value):
                is_text = not self._refuses(shape, name, str(value))
                values[key] = str(value) if is_text else value
        return replace(request, values=values)

    @staticmethod
    def _refuses(shape: Shape, path: str, value: Any) -> bool:
        reading = ValidationContext(request=True)
        shape.read(with_value(None, path, value), reading)
        return any(p.steps == list(keys_of(path)) for p in reading.problems)

    def exchange(self, request: Next, replaced: list[str], is_first: bool) -> Exchange:
        """`replaced` are the style's parameters: the caller's value is for the start only."""
        values: dict[str, dict[str, Any]] = {"query": {}, "header": {}, "body": {}}
        for key, value in request.values.items():
            location, name = located(key)
            values[location][name] = value
        changes = Changes(
            values["query"],
            values["header"],
            tuple(values["body"].items()),
            self._address(request),
        )
        exchange = Exchange(self._session, self._call, changes, only_reads=True)
        outgoing = exchange.original
        if values["query"] and not request.url:
            stale = {
                name for where, name in map(located, replaced) if where == "query"
            } - values["query"].keys()
            address, _, query = outgoing.url.partition("?")
            outgoing.url = f"{address}?{'&'.join(p for p in query.split('&') if field_name(p) not in stale)}"
        if not is_first and self._key_header in outgoing.headers:
            # Under the same key, the server would replay the first page.
            outgoing.headers[self._key_header] = str(uuid.uuid4())
        if request.method and request.method != outgoing.method:
            outgoing.method, outgoing.content = request.method, None
            outgoing.headers.pop("Content-Type", None)
        return exchange

    def _address(self, request: Next) -> str | None:
        if request.url is None:
            return None
        settings = self._session.settings
        url = self._path + request.url if request.url.startswith("?") else request.url
        url = self._home + url if url.startswith("/") else url
        if origin_of(url) not in (origin_of(self._home), *settings.trusted_origins):
            raise PaginationError(
                f"the next page is on another origin, {origin_of(url) or 'not HTTP'}."
                " Without credentials it could give fewer rows and no error, so list it"
                " in trusted_origins, or in alias_origins if it means the base URL"
            )
        # The client's own query values are not the server's to know, and checkpoints
        # leave secrets out.
        present = set(map(field_name, url.partition("?")[2].split("&")))
        missing = [
            pair
            for pair in self._query
            if field_name(pair) not in present
            and (
                field_name(pair) in settings.query
                or self._is_secret(pair, self._first.secrets)
            )
        ]
        return (
            url + ("&" if "?" in url else "?") + "&".join(missing) if missing else url
        )

    def resolved(
        self, request: Next, exchange: Exchange, response: AnyResponse
    ) -> Next:
        """With its URL made whole; on the caller's origin, as a path from the root."""
        if request.url is None:
            return request
        settings, given = self._session.settings, request.url.partition("#")[0]
        base = settings.base_url_for(self._call.operation).partition("?")[0].rstrip("/")
        # The request hook will route the next page too, so undo what it did to this one.
        asked, routed = exchange.original.url, exchange.routed.url
        here = asked if response.url == routed else response.url
        homes = {origin_of(self._home), *settings.alias_origins}
        if origin_of(asked) in homes and urlsplit(routed).path == urlsplit(asked).path:
            homes.add(origin_of(routed))
        # Some servers write paths from the base URL on, not from the root.
        under_base = f"{base}/{given.lstrip('/')}"
        is_same_path = urlsplit(under_base).path == urlsplit(here).path
        try:
            url = (
                under_base
                if base and is_same_path and not given.startswith("?")
                else urljoin(here, given)
            )
            parts = urlsplit(url)
        except ValueError:
            raise PaginationError("the next page's URL cannot be read") from None
        if origin_of(url) in homes:
            url = "/" + url.partition(parts.netloc)[2].removeprefix("/")
        return replace(request, url=url)

    @staticmethod
    def secrets_of(exchange: Exchange) -> set[str]:
        """Those of the request as it was sent, with any that a hook put in its query."""
        built, sent = (
            set(parse_qsl(request.url.partition("?")[2]))
            for request in (exchange.original, exchange.sent)
        )
        added = {value for name, value in sent - built if SECRET_NAME.search(name)}
        return exchange.sent.secrets | added

    def without_secrets(self, request: Next | None, secrets: set[str]) -> Next | None:
        """Servers echo API keys in their links. Signing puts them back."""
        if request is None or request.url is None:
            return request
        address, mark, query = request.url.partition("?")
        kept = [pair for pair in query.split("&") if not self._is_secret(pair, secrets)]
        if address == self._path:  # which may hold a key too
            address, mark = "", "?"
        return replace(request, url=address + mark + "&".join(kept))
