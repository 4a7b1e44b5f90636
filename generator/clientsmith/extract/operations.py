"""Finding an operation by name: one of a generated client's, or a method and a URL."""

import difflib
import importlib
import inspect
import json
import re
import typing
from collections.abc import Mapping, Sequence
from operator import attrgetter
from pathlib import Path
from types import MappingProxyType
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract import clients
from clientsmith.extract.parameters import Parameter
from clientsmith.extract.shapes import Shape
from clientsmith.extract.tooling import tooling_of
from clientsmith.extract.urls import URL_PLACEHOLDER, fill_url, starts_with_a_link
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

Arguments = Mapping[str, Any]


class Operation:
    """An endpoint or a URL, with what is known of its arguments and its result."""

    identity: str
    """A name that is the same from run to run, and holds no secrets."""
    path: str
    parameters: dict[str, Parameter]
    client_arguments: Arguments = MappingProxyType({})
    """The values that the client gives to the parameters that a call leaves out."""
    media_types: tuple[str, ...]
    """The request's media types. It is empty if the request has no body."""
    needs_body = False
    body: Shape
    result: Shape
    job_result: Shape
    """The result of the long job that it may start."""
    style: Any = None
    earlier_style: Any = None
    """As data, the style of the runs whose state does not hold their own."""
    earlier_names: Sequence[Mapping[str, str]] = ()
    """For each earlier version of the client, its other names for today's arguments."""
    is_declared = True
    """Whether a spec describes it."""
    only_accepts = False
    """Whether 202 is the only success that the spec declares."""
    has_unshared_rate = False
    """Whether it has rates of its own, which each process counts by itself."""
    origin = ""
    """The URL's origin, if the operation was given as a whole URL."""

    def parameter(self, name: str) -> Parameter:
        """Return a parameter by its Python name, its wire name, or as in "query:id"."""
        known = self.parameters.values()
        if name in self.parameters:
            return self.parameters[name]
        matches = [
            p for p in known if name in (p.wire_name, f"{p.location}:{p.wire_name}")
        ]
        if matches[1:]:
            choices = " or ".join(p.name for p in matches)
            raise InputError(f"Several parameters are named {name}; write {choices}.")
        if not matches:
            hint = did_you_mean(name, [*self.parameters, *(p.wire_name for p in known)])
            listed = f". It has: {', '.join(self.parameters) or 'none'}."
            raise InputError(
                f"{self.identity} has no parameter {name!r}{hint or listed}\n--query"
                " NAME=VALUE sends one that the spec does not declare."
            )
        return matches[0]

    def query_parameter(self, name: str) -> Parameter | None:
        """Return the parameter with this name in the query, if the operation takes it."""
        in_query = (p for p in self.parameters.values() if p.location == "query")
        return next((p for p in in_query if p.wire_name == name), None)

    def call(self, arguments: Arguments) -> Any:
        """Return the client's `Call` for these arguments, without sending it."""
        raise NotImplementedError

    def send(self, client: Any, arguments: Arguments) -> Any:
        """Send the call and return its response, whatever the status."""
        raise NotImplementedError


class _Declared(Operation):
    """An endpoint of a generated client."""

    def __init__(
        self, runtime: Any, package: Any, key: str, entry: Any, held: Arguments
    ) -> None:
        name, earlier_style = entry["name"], entry.get("earlier_pagination")
        self.earlier_style = earlier_style if isinstance(earlier_style, dict) else None
        today = entry.get("arguments", {})
        self.earlier_names = [
            {today[key]: old for key, old in names.items() if key in today}
            for names in entry.get("earlier_arguments", ())
        ]
        self._bound_to = attrgetter(name)
        module = importlib.import_module(f"{package.__name__}.api.{name}")
        self._endpoint = getattr(module, name.rpartition(".")[2])
        declared = module.OPERATION
        function = inspect.unwrap(self._endpoint)
        hints = typing.get_type_hints(function, include_extras=True)
        required = {
            each.name
            for each in inspect.signature(function).parameters.values()
            if each.default is each.empty
        }
        shapes = {key: Shape(runtime, [hints[key]]) for key in declared.parameters}
        # The parameters of an older runtime have no `from_client`.
        self.client_arguments = from_client = dict[str, Any]()
        for python_name, each in declared.parameters.items():
            if keyword := getattr(each, "from_client", None):
                if keyword in held:
                    from_client[python_name] = held[keyword]
                elif each.required and len(shapes[python_name].constants) != 1:
                    required.add(python_name)
        self.identity, self.path, self.style = key, declared.path, declared.pagination
        self.parameters = {
            python_name: Parameter(
                python_name,
                p.name,
                p.location,
                python_name in required,
                shapes[python_name],
                is_held=python_name in from_client and p.required,
            )
            for python_name, p in declared.parameters.items()
        }
        self.media_types = tuple(declared.body.media_types) if declared.body else ()
        self.needs_body = "body" in required
        limit = getattr(declared, "rate_limit", None)
        rates, quota = getattr(limit, "rates", ()), getattr(limit, "name", None)
        self.has_unshared_rate = bool(rates) and not quota
        statuses = map(str, declared.responses)
        self.only_accepts = [s for s in statuses if s.startswith("2")] == ["202"]
        self.body = Shape(runtime, [hints.get("body")])
        self.result = Shape(runtime, typing.get_args(hints["return"])[:1])
        self.job_result = Shape(runtime, typing.get_args(hints["return"])[4:] or [Any])

    def call(self, arguments: Arguments) -> Any:
        return self._endpoint(**arguments)

    def send(self, client: Any, arguments: Arguments) -> Any:
        return self._bound_to(client).raw(**arguments)


class _Url(Operation):
    """A method and a URL. Placeholders are required, and other names go in the query."""

    is_declared = False

    def __init__(
        self, client: Any, method: str, url: str, headers: Mapping[str, str]
    ) -> None:
        runtime = self._runtime = clients.runtime_of(client)
        self._method, self._url, self._headers = method, url, headers
        self._base_url = client.base_url
        self._bounds = tooling_of(runtime).describe_bounds(client)
        self.path = without_query(url)
        if starts_with_a_link(url):
            if not origin_of(self._base_url):
                raise InputError(
                    f"{url} needs --base-url, the server that the credentials are for."
                )
        elif not url.startswith("/"):
            self.origin = origin_of(url)
            if not self.origin or re.match(r"\w+://[^/?]*[{\s]", url):
                raise InputError(
                    "The URL must start with http:// or https:// and a fixed host, or"
                    " be a path under --base-url. {+NAME} takes either from a record."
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
        self._anything = Shape(runtime, [Any])
        self.body = self.result = self.job_result = self._anything
        self.parameters = {
            name: Parameter(name, name, "path", True, self._anything)
            for _, name in URL_PLACEHOLDER.findall(url)
        }

    def parameter(self, name: str) -> Parameter:
        return self.parameters.get(name) or self.query_parameter(name)

    def query_parameter(self, name: str) -> Parameter:
        # The prefix keeps a query parameter named "body" apart from the body.
        return Parameter(f"query:{name}", name, "query", False, self._anything)

    def _build_parts(self, arguments: Arguments) -> tuple[str, dict[str, Any]]:
        query = {
            name.removeprefix("query:"): value
            for name, value in arguments.items()
            if name.startswith("query:")
        }
        parts: dict[str, Any] = {"query": query, "headers": self._headers}
        if "body" in arguments and "body" not in self.parameters:
            parts["body"] = arguments["body"]
        return fill_url(self._url, arguments, self._base_url, self._bounds), parts

    def call(self, arguments: Arguments) -> Any:
        url, parts = self._build_parts(arguments)
        return self._runtime.Call.to(self._method, url, **parts)

    def send(self, client: Any, arguments: Arguments) -> Any:
        url, parts = self._build_parts(arguments)
        return client.request(self._method, url, **parts)


def find_operation(client: Any, name: str, headers: Mapping[str, str]) -> Operation:
    """Return the operation that `name` stands for, or raise InputError."""
    runtime, package = clients.runtime_of(client), clients.package_of(client)
    method, _, target = (part.strip() for part in name.strip().partition(" "))
    wanted = f"{method.upper()} {target}" if target else method
    if target and (package is None or origin_of(target)):
        return _Url(client, method.upper(), target, headers)
    if package is None:
        raise InputError(f"Without a generated client, give a method and a URL: {name}")
    entries = _read_entries(Path(package.__file__).with_name(clients.MANIFEST))
    for key, entry in entries.items():
        if wanted in (key, entry["name"]):
            held = tooling_of(runtime).client_parameters(client)
            return _Declared(runtime, package, key, entry, held)
    if starts_with_a_link(target) or "{+" in target:
        return _Url(client, method.upper(), target, headers)
    raise InputError(
        f"{package.__name__} has no operation {name!r}"
        + (_suggest(wanted, entries) or ". Its README.md lists them.")
    )


def _suggest(wanted: str, entries: dict[str, Any]) -> str:
    """Return a hint for a wrong name, such as an operationId or a path with values."""
    names = {key: entry["name"] for key, entry in entries.items()}
    by_method = {name.rpartition(".")[2]: name for name in names.values()}
    method = snake(wanted.rpartition(".")[2])
    meant = [name for name in names.values() if name.endswith(f".{method}")]
    for key, entry in entries.items():
        if snake(str(entry.get("id"))) in (method, snake(wanted)):
            meant.append(entry["name"])
        pattern = "[^/]+".join(map(re.escape, re.split(r"\{[^{}]*\}", key)))
        if re.fullmatch(pattern, without_query(wanted)):
            meant.append(key)
    near = [by_method[each] for each in difflib.get_close_matches(method, by_method)]
    return (
        did_you_mean(wanted, meant, 0)
        or did_you_mean(wanted, [*names, *names.values()])
        or did_you_mean(wanted, near[:1], 0)
    )


def _read_entries(manifest: Path) -> dict[str, Any]:
    """Return what the manifest says of each operation, by its method and path."""
    try:
        operations = json.loads(manifest.read_bytes())["operations"]
        return {key: entry for key, entry in operations.items() if entry["name"]}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{manifest} is damaged. Generate the client again.") from None
