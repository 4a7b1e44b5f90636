"""The extensions by which a spec says that a parameter belongs to the client."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from clientsmith.spec import Document

Json = dict[str, Any]
_LOCATION = "x-ms-parameter-location"
_SIGNS_OF_AUTOREST = ("x-ms-examples", "x-ms-long-running-operation")
_API_VERSION = "query:api-version"
# AutoRest's common types share these, which a spec that was made one file has inline.
_ALWAYS_SHARED = (_API_VERSION, "path:subscriptionId")
_DATED_VERSION = re.compile(r"\d{4}-\d\d-\d\d[\w.-]*")


class Mark(NamedTuple):
    """What a spec says of a parameter that the client holds."""

    label: str
    """The name that the client's keyword is made from."""
    default: Any = None


class GlobalHeader(NamedTuple):
    """A header that every operation takes, whether or not it lists the header."""

    name: str
    required: bool
    mark: Mark


class Marks:
    """The marks of AutoRest, Speakeasy and Fern in one spec."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._parameters = {
            f"{method} {path}": [
                document.follow(entry, pointer) for entry in operation["parameters"]
            ]
            for method, path, operation, pointer in document.operations()
        }
        self._states_locations = any(
            _LOCATION in spec for each in self._parameters.values() for spec, _ in each
        )
        self._is_autorest = self._states_locations or any(
            sign in operation
            for _, _, operation, _ in document.operations()
            for sign in _SIGNS_OF_AUTOREST
        )
        self.headers = list(self._global_headers())
        self._globals = dict(self._speakeasy_globals()) | {
            _identity("header", header.name): header.mark for header in self.headers
        }

    def of(self, operation_key: str) -> dict[str, Mark]:
        """Return the marks of an operation's own parameters, by "location:name"."""
        return {
            f"{spec['in']}:{spec['name']}": mark
            for spec, pointer in self._parameters[operation_key]
            if (mark := self._mark(spec, pointer))
        }

    def _mark(self, spec: Json, pointer: str) -> Mark | None:
        if variable := _text(spec.get("x-fern-sdk-variable")):
            return Mark(variable)
        listed = self._globals.get(_identity(spec["in"], spec["name"]))
        return listed or self._autorest_mark(spec, pointer)

    def _autorest_mark(self, spec: Json, pointer: str) -> Mark | None:
        """AutoRest gives the client each shared parameter that is not marked "method"."""
        if not self._is_autorest or spec.get(_LOCATION) == "method":
            return None
        key = f"{spec['in']}:{spec['name']}"
        # A spec that never says "method" has not told its filters from its settings.
        is_shared = pointer.startswith("#/components/parameters/") and (
            self._states_locations or spec["required"]
        )
        if not (is_shared or key in _ALWAYS_SHARED or spec.get(_LOCATION) == "client"):
            return None
        default = _plain(spec.get("x-ms-client-default"))
        version = self._document.data["info"]["version"]
        schema = spec.get("schema")
        is_free = isinstance(schema, dict) and not {"enum", "const", "$ref"} & {*schema}
        if key == _API_VERSION and is_free and _DATED_VERSION.fullmatch(version):
            default = default or version
        return Mark(spec["name"], default)

    def _speakeasy_globals(self) -> Iterator[tuple[str, Mark]]:
        extension = self._document.data.get("x-speakeasy-globals")
        listed = extension.get("parameters") if isinstance(extension, dict) else None
        for entry in _objects(listed):
            # No earlier stage has checked the references inside an extension.
            with suppress(LookupError, TypeError, ValueError):
                spec, _ = self._document.follow(entry, "#")
                identity = _identity(str(spec["in"]), str(spec["name"]))
                label = _text(spec.get("x-speakeasy-name-override"))
                yield identity, Mark(label or str(spec["name"]))

    def _global_headers(self) -> Iterator[GlobalHeader]:
        for entry in _objects(self._document.data.get("x-fern-global-headers")):
            if name := _text(entry.get("header")):
                literal = re.fullmatch(r'literal<"(.*)">', _text(entry.get("type")))
                default = entry.get("x-fern-default", entry.get("default"))
                default = literal[1] if literal else _text(default) or None
                mark = Mark(_text(entry.get("name")) or name, default)
                yield GlobalHeader(name, entry.get("optional") is not True, mark)


def _identity(location: str, name: str) -> str:
    return f"{location}:{name.lower() if location == 'header' else name}"


def _objects(value: Any) -> list[Json]:
    items = value if isinstance(value, list) else []
    return [item for item in items if isinstance(item, dict)]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _plain(value: Any) -> Any:
    return value if isinstance(value, str | int) else None
