"""Building each page's request from the caller's call and the style's `Next`."""

from __future__ import annotations

import re
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ..base.lazy import cached_property
from ..base.urls import (
    field_name,
    field_value,
    path_of,
    query_fields,
    query_items,
    query_of,
    without_query,
)
from ..calls.build_request import Changes, build_request
from ..calls.exchange import Exchange
from ..calls.extra_body import with_extra_body
from ..calls.server_links import ServerLinks, selects_data
from ..calls.session import Session
from ..errors import PaginationError
from ..messages.response import AnyResponse
from ..operations import AnyCall, argument_shapes
from ..schema.json_data import MISSING, find, split_path, to_json_data, with_value
from ..schema.shapes import Shape, ValidationContext
from ..wire.text import objects_in
from .checkpoints import digest
from .protocol import Next, parameter_name, split_parameter
from .vocabulary import is_named, stems_of

_LOOKUPS = r"search|list|query|filter|find|paginate|all|scroll|json|xml|v?\d*"


class PageRequests:
    """The requests for the pages of one call."""

    def __init__(self, session: Session, call: AnyCall) -> None:
        call = session.settings.complete(call)
        self._session, self._call = session, call
        self._extra_body = session.settings.options.get("extra_body")
        self._original = build_request(call, session.settings)
        self._query = query_fields(self._original.url)
        self._links = ServerLinks(
            session, call, self._original, "the next page", PaginationError
        )
        key_header = session.settings.key_header_for(call.operation)
        self._key_header = key_header or "Idempotency-Key"

    @cached_property
    def noun(self) -> frozenset[str]:
        """The stems of what the path says that the call lists, such as {"order"}."""
        return _noun_of(self._call.operation.path)

    @cached_property
    def given(self) -> dict[str, Any]:
        """The caller's plain values in the query and the body, by parameter."""
        in_query = {
            f"query:{name}" if ":" in name else name: value
            for name, value in _nonempty_query_items(self._original.url)
        }
        in_body = self._body_fields.items()
        return in_query | {
            p: value for p, value in in_body if isinstance(value, str | int)
        }

    @cached_property
    def _body_fields(self) -> dict[str, Any]:
        """The fields of the caller's body, and of the objects in it, by parameter."""
        found: dict[str, Any] = {}
        for name, value in self._body.items() if isinstance(self._body, dict) else ():
            if isinstance(value, dict):
                found |= {f"body:{name}.{inner}": each for inner, each in value.items()}
            else:
                found[f"body:{name}"] = value
        return found

    @cached_property
    def _body(self) -> Any:
        body = to_json_data(self._call.arguments.get("body"))
        return to_json_data(with_extra_body(self._call, body, self._extra_body))

    @property
    def has_body(self) -> bool:
        """Whether the call's arguments are in a body of fields, or would be if any."""
        call = self._call
        is_bare = (
            self._body is None and not self.given and call.operation.method == "POST"
        )
        may_have_one = bool(call.operation.body) or not call.is_declared
        return isinstance(self._body, dict) or (is_bare and may_have_one)

    @cached_property
    def parameters(self) -> list[str]:
        """The parameters that the caller has set or the operation declares."""
        declared = [
            each.name if each.location == "query" else f"header:{each.name}"
            for each in self._call.operation.parameters.values()
            if each.location in ("query", "header")
        ]
        if shape := argument_shapes(self._call).get("body"):
            models = objects_in(shape)
            declared += [f"body:{name}" for each in models for name in each.properties]
        # An empty value, as in "?cursor=", still shows that the parameter exists.
        return list(
            dict.fromkeys(
                [
                    *self.given,
                    *map(field_name, self._query),
                    *self._body_fields,
                    *declared,
                ]
            )
        )

    def find_given(self, pattern: str) -> str | None:
        """Return the first parameter with one of a pattern's names that the caller set."""
        named = (p for p in self.given if is_named(parameter_name(p), pattern))
        return next(named, None)

    @cached_property
    def filters(self) -> list[str]:
        """The call's own query fields, which are not added to a next URL in any case."""
        return [
            field
            for field in self._query
            if field_value(field) and not self._links.is_sent_everywhere(field)
        ]

    def is_on_own_path(self, url: str) -> bool:
        """Return whether a URL ends as the caller's path does, so holds no search in it."""
        paths = (without_query(url), self._links.path)
        return len({path.rstrip("/").rpartition("/")[2] for path in paths}) == 1

    def subject_digest(self) -> str:
        """Return a digest of the operation and of the arguments that select its rows.

        It leaves out the host and the secrets, so that a checkpoint still works on
        another host, and after a secret is rotated.
        """
        operation, arguments = self._call.operation, self._call.arguments
        filters = {
            f"{parameter.location}:{parameter.name}": to_json_data(arguments[name])
            for name, parameter in operation.parameters.items()
            if arguments[name] is not None
            and parameter.location != "query"
            and parameter.name.lower() != self._key_header.lower()
            and selects_data(parameter)
        }
        # A held value such as `projectKey` is masked on suspicion, but may select rows.
        # So may one that the spec marks as secret, such as an email address.
        selecting = {
            each.name
            for each in operation.parameters.values()
            if (each.from_client or each.secret)
            and each.location == "query"
            and selects_data(each)
        }
        secrets = self._original.secrets
        query = [
            field
            for field in sorted(self._query, key=field_name)
            if field_name(field) in selecting
            or not self._links.is_secret(field, secrets)
        ]
        path = path_of(operation.path) if self._call.url else operation.path
        return digest([operation.method, path, filters, query, self._body])

    def sent_value(self, request: Next, parameter: str) -> Any:
        """Return the value that a page's request has for a parameter, or None."""
        location, name = split_parameter(parameter)
        for key, value in request.values.items():
            if split_parameter(key) == (location, name):
                return value
        if location == "header":
            return self._original.headers.get(name)
        if location == "body":
            value = find(self._body, name)
            return None if value is MISSING else value
        return dict(_nonempty_query_items(request.url or self._original.url)).get(name)

    def match_body_types(self, request: Next) -> Next:
        """Turn a number in the body into text, if the schema takes it only as text."""
        values = dict(request.values)
        shape = argument_shapes(self._call).get("body")
        for key, value in request.values.items():
            location, name = split_parameter(key)
            if shape and location == "body" and not _accepts(shape, name, value):
                values[key] = str(value) if _accepts(shape, name, str(value)) else value
        return replace(request, values=values)

    def create_exchange(
        self,
        request: Next,
        start_parameters: Sequence[str],
        is_first: bool,
        only_with: Sequence[str] | None = None,
    ) -> Exchange:
        """Return the exchange that fetches a page. Nothing is sent yet.

        Args:
            request: What to change in the caller's request.
            start_parameters: Parameters whose values in the call only say where to start.
            is_first: Whether this is the first page.
            only_with: For a cursor that travels alone, the parameters that stay with it.
        """
        values: dict[str, dict[str, Any]] = {"query": {}, "header": {}, "body": {}}
        for key, value in request.values.items():
            location, name = split_parameter(key)
            values[location][name] = value
        url = None if request.url is None else self._links.to_send(request.url)
        body = tuple(values["body"].items())
        if only_with is not None and body:
            fresh = with_extra_body(self._call, {}, self._extra_body)
            body = (("$", fresh), *self._body_fields_among(only_with), *body)
        changes = Changes(values["query"], values["header"], body, url)
        exchange = Exchange(self._session, self._call, changes, only_reads=True)
        outgoing = exchange.original
        is_alone = only_with is not None and request.values and not body
        if (values["query"] or is_alone) and not request.url:
            unwanted = _query_names(start_parameters)
            if is_alone:
                unwanted |= self._argument_names - _query_names(only_with or ())
            unwanted -= values["query"].keys()
            query = _query_without(
                outgoing.url, lambda field: field_name(field) in unwanted
            )
            outgoing.url = f"{without_query(outgoing.url)}?{query}".removesuffix("?")
        if not is_first and self._key_header in outgoing.headers:
            # Under the same idempotency key, the server would replay the first page.
            outgoing.headers[self._key_header] = str(uuid.uuid4())
        if request.method and request.method != outgoing.method:
            outgoing.method, outgoing.content = request.method, None
            outgoing.headers.pop("Content-Type", None)
        return exchange

    def _body_fields_among(self, parameters: Sequence[str]) -> list[tuple[str, Any]]:
        names = [name for at, name in map(split_parameter, parameters) if at == "body"]
        values = ((name, find(self._body, name)) for name in names)
        return [(name, value) for name, value in values if value is not MISSING]

    @cached_property
    def _argument_names(self) -> set[str]:
        """The names in the query that are the caller's, and not part of the address."""
        operation = self._call.operation
        base = self._session.settings.base_url_for(operation)
        fixed = map(field_name, [*query_fields(base), *query_fields(operation.path)])
        return set(map(field_name, self.filters)) - set(fixed)

    def resolve_url(
        self, request: Next, exchange: Exchange, response: AnyResponse
    ) -> Next:
        """Resolve the URL of `request` against the page that gave it."""
        if request.url is None:
            return request
        return replace(
            request, url=self._links.resolve(request.url, exchange, response)
        )

    def without_secrets(self, request: Next | None, secrets: set[str]) -> Next | None:
        """Remove the secrets from the URLs in `request`, for a checkpoint."""
        if request is None:
            return None
        links = self._links
        url = request.url and links.to_store(request.url, secrets)
        values = {
            name: links.without_secrets(v, secrets) if isinstance(v, str) else v
            for name, v in request.values.items()
        }
        return replace(request, values=values, url=url)


@lru_cache(maxsize=256)
def _noun_of(path: str) -> frozenset[str]:
    parts = re.split("[/:.]", path_of(path))
    nouns = [part for part in parts if "{" not in part and not is_named(part, _LOOKUPS)]
    return frozenset(stems_of("".join(nouns[-1:])))


def _query_names(parameters: Sequence[str]) -> set[str]:
    return {name for at, name in map(split_parameter, parameters) if at == "query"}


def _accepts(body_shape: Shape, path: str, value: Any) -> bool:
    """Return whether a request body's schema allows `value` at `path`."""
    validation = ValidationContext(request=True)
    body_shape.read(with_value(None, path, value), validation)
    return all(problem.steps != split_path(path) for problem in validation.problems)


def _nonempty_query_items(url: str) -> list[tuple[str, str]]:
    # An empty value, as in "?cursor=", is neither a position nor a secret.
    return [(name, value) for name, value in query_items(url) if value]


def _query_without(url: str, is_unwanted: Callable[[str], bool]) -> str:
    # Unlike `query_fields`, this keeps a stray "&", so that the rest is sent unchanged.
    return "&".join(f for f in query_of(url).split("&") if not is_unwanted(f))
