"""Building the requests that ask for a job's status and its result."""

from __future__ import annotations

import hashlib
import inspect
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, cast

from ..base.lazy import import_submodule
from ..base.masking import SECRET_NAME
from ..base.urls import (
    field_name,
    field_value,
    query_fields,
    with_query_fields,
    without_query,
)
from ..calls.build_request import Changes, build_request
from ..calls.exchange import Exchange
from ..calls.server_links import ServerLinks, selects_data
from ..calls.session import Session
from ..errors import ConfigError
from ..messages.response import AnyResponse
from ..operations import AnyCall, argument_data, argument_shapes, set_source
from ..schema.json_data import MISSING, find, with_value
from ..schema.shapes import Shape
from .conventions import cannot_follow, data_of
from .errors import PollingError
from .rules import Fetch

# These are about the request that started the job, and would mislead a later one.
_OWN_HEADERS = re.compile("(content|if|repeatability)-.*|prefer|range", re.IGNORECASE)
UNTYPED = {"2XX": {"*/*": Any}}
POLL_SUFFIX = " (poll)"
"""Tells a request for a job's URL from the call that started it, in logs and traces."""


@dataclass
class _Source:
    name: str
    shapes: dict[str, Shape]


class JobRequests:
    """The requests that follow from the call that starts a job."""

    def __init__(self, session: Session, call: AnyCall, package: str) -> None:
        # The values in these requests are the server's own, even if its spec refuses them.
        self._session = session.with_options({"check_requests": False})
        self._package = package
        self.call = call = session.settings.complete(call)
        original = build_request(call, session.settings)
        self._own_url = original.url
        self.links = ServerLinks(session, call, original, "the job", PollingError)
        self._key_header = (
            session.settings.key_header_for(call.operation) or ""
        ).lower()
        # Some specs declare a key as a parameter of each operation.
        self._key_fields = [
            field for field in query_fields(original.url) if _is_key(field_name(field))
        ]
        self.keys = set(map(field_value, self._key_fields))
        declared = {str(k): v for k, v in call.operation.responses.items()}
        self.successes = {k: v for k, v in declared.items() if k[0] == "2"}
        self.results = {k: v for k, v in self.successes.items() if k != "202"}
        self._failures = {k: v for k, v in declared.items() if k[0] != "2"}

    def subject_digest(self) -> str:
        """Return a digest of what the call asks for, without its host and its secrets."""
        call, operation = self.call, self.call.operation
        values = {
            f"{each.location}:{each.name}": argument_data(call, name)
            for name, each in operation.parameters.items()
            if call.arguments[name] is not None
            and each.name.lower() != self._key_header
            and selects_data(each)
        }
        path = self.links.path if call.url else operation.path
        subject = [operation.method, path, values, argument_data(call, "body")]
        text = json.dumps(subject, sort_keys=True, default=_describe_upload)
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def get(self, url: str, successes: Mapping[str, Any]) -> Exchange:
        """Return a GET of a resolved link, with the call's credentials and headers."""
        operation = self.call.operation
        kept = {
            name: each
            for name, each in operation.parameters.items()
            if each.location != "header"
            or not (
                _OWN_HEADERS.fullmatch(each.name)
                or each.name.lower() == self._key_header
            )
        }
        responses: dict[Any, Any] = {**(successes or UNTYPED), **self._failures}
        operation = replace(
            operation,
            method="GET",
            path="" if self.call.is_declared else without_query(url),
            parameters=kept,
            body=None,
            responses=responses,
            idempotency_header=None,
            routes={},
            rate_limit=None,
        )
        url = self.links.to_send(url).removesuffix("?") if url else self._own_url
        present = set(map(field_name, query_fields(url)))
        missing = [each for each in self._key_fields if field_name(each) not in present]
        changes = Changes(url=with_query_fields(url, [*query_fields(url), *missing]))
        arguments = self.call.arguments | {"body": None}
        call = replace(self.call, operation=operation, arguments=arguments)
        if call.is_declared:
            set_source(call, _Source(call.name + POLL_SUFFIX, argument_shapes(call)))
        return Exchange(self._session, call, changes)

    def _endpoint(self, name: str) -> Any:
        """Return the client's endpoint of this name, or raise ConfigError."""
        module = f"{self._package}.api"
        with suppress(AttributeError, ImportError, TypeError):
            for part in name.split("."):
                found = import_submodule(module, part)
                module = found.__name__
            if callable(endpoint := getattr(found, part)):
                return endpoint
        raise ConfigError(f"polling: the client has no endpoint {name!r}")

    def read(self, source: str, response: AnyResponse) -> Any:
        """Return the value at a source, or raise PollingError if there is none."""
        if source.startswith("header:"):
            value = response.headers.get(source.removeprefix("header:"))
        elif source.startswith("argument:"):
            value = self.call.arguments.get(source.removeprefix("argument:"))
        else:
            value = find(data_of(response), source)
        if value is MISSING or value in (None, ""):
            raise cannot_follow(response, f"the job has nothing at {source}")
        return value

    def read_arguments(self, fetch: Fetch, response: AnyResponse) -> dict[str, Any]:
        """Return the values that a response has for an operation's arguments."""
        return {
            name: self.read(source, response)
            for name, source in fetch.arguments.items()
            if not source.startswith("argument:")
        }

    def build_call(self, fetch: Fetch, values: Mapping[str, Any]) -> AnyCall:
        """Return a call of a named operation. `values` has what responses have given."""
        endpoint, own = self._endpoint(str(fetch.operation)), self.call.arguments
        held = {
            k
            for k, each in self.call.operation.parameters.items()
            if each.from_client or _is_key(each.name)
        }
        known = {name: value for name, value in own.items() if name != "body"} | {
            **values
        }
        signature = inspect.signature(endpoint)
        arguments = {
            name: known[name]
            for name, each in signature.parameters.items()
            if name in known and (each.default is each.empty or name in held)
        }
        try:
            for name, source in fetch.arguments.items():
                is_own = source.startswith("argument:")
                value = (
                    own[source.removeprefix("argument:")] if is_own else values[name]
                )
                if name.startswith("body:"):
                    name, value = "body", with_value(
                        arguments.get("body"), name[5:], value
                    )
                arguments[name] = value
            signature.bind(**arguments)
        except KeyError as error:
            raise ConfigError(
                f"polling: {self.call.name} has no argument {error}"
            ) from None
        except TypeError as error:
            raise ConfigError(f"polling: {fetch.operation}: {error}") from None
        return cast("AnyCall", endpoint(**arguments))

    def send(self, call: AnyCall) -> Exchange:
        """Return the exchange for a call that only reads, whatever its method."""
        return Exchange(self._session, call, only_reads=True)


def _is_key(name: str) -> bool:
    return name in ("key", "token", "oauth_token") or bool(SECRET_NAME.search(name))


def _describe_upload(upload: Any) -> str | None:
    """Return the hash of bytes, or the name of a file, which may have been read or moved."""
    content = getattr(upload, "content", upload)
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    name = getattr(content, "name", None)
    return name if isinstance(name, str) else None
