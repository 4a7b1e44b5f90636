"""An operation by its name: one of a generated client's, or a method and a URL."""

import difflib
import importlib
import inspect
import json
import re
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from clientsmith.diagnostics import InputError
from clientsmith.extract import clients
from clientsmith.extract.parameters import Parameter
from clientsmith.extract.shapes import Shape
from clientsmith.extract.values import text_of
from clientsmith.names import snake
from clientsmith_runtime.base.checks import did_you_mean
from clientsmith_runtime.base.masking import SECRET_NAME
from clientsmith_runtime.base.urls import (
    field_name,
    has_userinfo,
    origin_of,
    query_of,
    without_query,
)

PLACEHOLDER = re.compile(r"\{([\w.-]+)\}")
Arguments = Mapping[str, Any]


class Operation:
    identity: str
    """The same from run to run, and without secrets."""
    path: str
    parameters: dict[str, Parameter]
    media_types: tuple[str, ...]
    """Those of the request; none if it has no body."""
    needs_body = False
    body: Shape
    result: Shape
    style: Any = None
    origin = ""
    """Where the operation is a whole URL."""

    def parameter(self, name: str) -> Parameter:
        """By its Python name, its wire name, or such as "query:id"."""
        known = self.parameters.values()
        if name in self.parameters:
            return self.parameters[name]
        found = [
            p for p in known if name in (p.wire_name, f"{p.location}:{p.wire_name}")
        ]
        if found[1:]:
            choices = " or ".join(p.name for p in found)
            raise InputError(f"Several parameters are named {name}; write {choices}.")
        if not found:
            hint = did_you_mean(name, [*self.parameters, *(p.wire_name for p in known)])
            listed = f". It has: {', '.join(self.parameters) or 'none'}."
            raise InputError(
                f"{self.identity} has no parameter {name!r}{hint or listed}"
            )
        return found[0]

    def call(self, arguments: Arguments) -> Any:
        raise NotImplementedError

    def reply(self, client: Any, arguments: Arguments) -> Any:
        """Of any status."""
        raise NotImplementedError


class _Declared(Operation):
    def __init__(self, runtime: Any, package: Any, key: str, name: str) -> None:
        self._group, self._name = name.split(".")
        module = importlib.import_module(f"{package.__name__}.api.{name}")
        self._endpoint, declared = getattr(module, self._name), module.OPERATION
        function = inspect.unwrap(self._endpoint)
        hints = typing.get_type_hints(function, include_extras=True)
        required = {
            each.name
            for each in inspect.signature(function).parameters.values()
            if each.default is each.empty
        }
        self.identity, self.path, self.style = key, declared.path, declared.pagination
        self.parameters = {
            own: Parameter(
                own, p.name, p.location, own in required, Shape(runtime, [hints[own]])
            )
            for own, p in declared.parameters.items()
        }
        self.media_types = tuple(declared.body.media_types) if declared.body else ()
        self.needs_body = "body" in required
        self.body = Shape(runtime, [hints.get("body")])
        self.result = Shape(runtime, typing.get_args(hints["return"])[:1])

    def call(self, arguments: Arguments) -> Any:
        return self._endpoint(**arguments)

    def reply(self, client: Any, arguments: Arguments) -> Any:
        return getattr(getattr(client, self._group), self._name).raw(**arguments)


class _Url(Operation):
    """Its placeholders are required parameters, and any other name is for the query."""

    def __init__(
        self, runtime: Any, method: str, url: str, headers: Mapping[str, str]
    ) -> None:
        self._runtime, self._method, self._url = runtime, method, url
        self._headers = headers
        self.path = without_query(url)
        if not url.startswith("/"):
            self.origin = origin_of(url)
            if not self.origin or re.match(r"\w+://[^/?]*[{\s]", url):
                raise InputError(
                    "The URL must start with http:// or https:// and a fixed host, or"
                    " be a path under --base-url."
                )
            if has_userinfo(url):
                raise InputError(
                    "The URL holds a password. Credentials come from the environment:"
                    " set CLIENTSMITH_USERNAME and CLIENTSMITH_PASSWORD."
                )
        kept = [
            p for p in query_of(url).split("&") if not SECRET_NAME.search(field_name(p))
        ]
        self.identity = f"{method} {self.path}?{'&'.join(kept)}".removesuffix("?")
        self.media_types = ("*/*",)
        self.body = self.result = self._anything = Shape(runtime, [Any])
        self.parameters = {
            name: Parameter(name, name, "path", True, self._anything)
            for name in PLACEHOLDER.findall(url)
        }

    def parameter(self, name: str) -> Parameter:
        # Under its location, so that it cannot be taken for the body.
        in_query = Parameter(f"query:{name}", name, "query", False, self._anything)
        return self.parameters.get(name, in_query)

    def _parts(self, arguments: Arguments) -> tuple[str, dict[str, Any]]:
        def filled(found: re.Match[str]) -> str:
            value = arguments[found[1]]
            if isinstance(value, list | dict) or value in ("", ".", ".."):
                raise InputError(
                    f"{found[0]} in the URL needs one value, and not '', '.' or '..'"
                )
            return quote(text_of(value), safe="", errors="surrogatepass")

        query = {
            name.removeprefix("query:"): value
            for name, value in arguments.items()
            if name.startswith("query:")
        }
        parts: dict[str, Any] = {"query": query, "headers": self._headers}
        if "body" in arguments and "body" not in self.parameters:
            parts["body"] = arguments["body"]
        return PLACEHOLDER.sub(filled, self._url), parts

    def call(self, arguments: Arguments) -> Any:
        url, parts = self._parts(arguments)
        return self._runtime.Call.to(self._method, url, **parts)

    def reply(self, client: Any, arguments: Arguments) -> Any:
        url, parts = self._parts(arguments)
        return client.request(self._method, url, **parts)


def find_operation(client: Any, name: str, headers: Mapping[str, str]) -> Operation:
    runtime, package = clients.runtime_of(client), clients.package_of(client)
    method, _, target = (part.strip() for part in name.strip().partition(" "))
    wanted = f"{method.upper()} {target}" if target else method
    if target and (package is None or origin_of(target)):
        return _Url(runtime, method.upper(), target, headers)
    if package is None:
        raise InputError(f"Without a generated client, give a method and a URL: {name}")
    names = _names(Path(package.__file__).with_name(clients.MANIFEST))
    for key, own in names.items():
        if wanted in (key, own):
            return _Declared(runtime, package, key, own)
    raise InputError(
        f"{package.__name__} has no operation {name!r}"
        + (_nearest(wanted, names) or ". Its README.md lists them.")
    )


def _nearest(wanted: str, names: dict[str, str]) -> str:
    """It may be the spec's operationId, or a path with its values filled in."""
    by_method = {own.partition(".")[2]: own for own in names.values()}
    method = snake(wanted.rpartition(".")[2])
    meant = [own for own in names.values() if own.endswith(f".{method}")]
    for key in names:
        pattern = "[^/]+".join(map(re.escape, re.split(r"\{[^{}]*\}", key)))
        if re.fullmatch(pattern, without_query(wanted)):
            meant.append(key)
    near = [by_method[each] for each in difflib.get_close_matches(method, by_method)]
    return (
        did_you_mean(wanted, meant, 0)
        or did_you_mean(wanted, [*names, *names.values()])
        or did_you_mean(wanted, near[:1], 0)
    )


def _names(manifest: Path) -> dict[str, str]:
    try:
        operations = json.loads(manifest.read_bytes())["operations"]
        return {key: entry["name"] for key, entry in operations.items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{manifest} is damaged. Generate the client again.") from None
