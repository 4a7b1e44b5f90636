"""One operation: its parameters, body and replies."""

import re
from dataclasses import replace
from functools import cache
from http import HTTPStatus
from typing import Any

from clientsmith import ir, names
from clientsmith.analyze.access import schemes, servers
from clientsmith.analyze.contents import ContentReader, field_encodings
from clientsmith.analyze.examples import ExampleReader
from clientsmith.analyze.naming import argument_names, model_label
from clientsmith.analyze.path_values import kept_in_path
from clientsmith.analyze.webhooks import Declared, Header
from clientsmith.diagnostics import Diagnostics
from clientsmith.ir import Scalar
from clientsmith.manifest import Manifest
from clientsmith.models.flatten import Flattener, describe
from clientsmith.models.keywords import json_types
from clientsmith.models.naming import as_text
from clientsmith.models.nodes import Node, last_with, stated
from clientsmith.models.places import Place
from clientsmith.spec import Document, child, segments
from clientsmith_runtime.wire.styles import NUMBERED

Json = dict[str, Any]
_Replied = tuple[tuple[ir.Content, ...], ir.Hint]
_WithPattern = tuple[ir.Parameter, str | None]
_IDEMPOTENCY_KEY = re.compile(r"([\w-]+-)?idempotency[-_]?(key|token)", re.IGNORECASE)
_MANAGED_HEADERS = {
    "accept",
    "authorization",
    "content-type",
    "content-length",
    "host",
    "user-agent",
}
_RESERVED_FLAGS = ("allowReserved", "x-ms-skip-url-encoding", "x-multi-segment")
_STATUS_WORDS = {
    "2XX": "Success",
    "3XX": "Redirect",
    "4XX": "Client",
    "5XX": "Server",
    "default": "",
    # Python's phrases for these differ between its versions.
    "413": "TooLarge",
    "414": "UriTooLong",
    "416": "Range",
    "422": "Validation",
    "500": "InternalServer",
}


class OperationReader:
    """Reads operations and events from a spec, and drafts the models that they use."""

    def __init__(
        self,
        document: Document,
        flattener: Flattener,
        pins: Manifest,
        diagnostics: Diagnostics,
    ) -> None:
        self._document, self._flattener, self._pins = document, flattener, pins
        self._diagnostics = diagnostics
        self._contents = ContentReader(flattener)
        self._examples = ExampleReader(document)
        self._replied: dict[tuple[str, Place], _Replied] = {}
        self._read: dict[tuple[str, Place], _WithPattern] = {}
        self._credentials = {
            f"{location}:{name}".lower()
            for scheme in schemes(document.data).values()
            for location in ("header", "query", "cookie")
            if (name := getattr(scheme, location))
        }

    def operation(
        self, method: str, path: str, spec: Json, pointer: str, group: str, name: str
    ) -> ir.Operation:
        """Return the operation at `pointer`, as yet without pagination or policies."""
        label = model_label(method, path, spec, f"{group} {name}", self._pins)
        place = Place(f"{method} {path}", label)
        parameters = self._parameters(spec, pointer, place, path)
        security, root = spec.get("security"), self._document.data
        own_servers = servers(spec)
        keys = (p.wire_name for p in parameters if p.location == "header")
        return ir.Operation(
            method=method,
            path=path,
            group=group,
            name=name,
            summary=spec.get("summary", "").strip(),
            description=spec.get("description", "").strip(),
            deprecated=spec.get("deprecated") is True,
            parameters=parameters,
            body=self._body(spec, pointer, place, "Request"),
            replies=self._replies(spec, pointer, place, method),
            reply_headers=self._reply_headers(spec, pointer, place),
            security=None if security == (root.get("security") or None) else security,
            servers=() if own_servers == servers(root) else own_servers,
            idempotency_header=next(filter(_IDEMPOTENCY_KEY.fullmatch, keys), None),
            shared_hints=self._examples.shared,
        )

    def event(
        self, method: str, name: str, spec: Json, pointer: str, is_kept: bool
    ) -> Declared:
        """Return a webhook or a callback, as yet without what tells it from others."""
        label = names.capitalized(spec.get("operationId") or name)
        body = self._body(
            spec, pointer, Place(pointer.removeprefix("#/"), label), "Payload"
        )
        contents = body.contents if body else ()
        declared_body, _ = self._document.follow(spec.get("requestBody", {}), pointer)
        webhook = ir.Webhook(
            name=name,
            summary=(spec.get("summary") or spec.get("description", "")).strip(),
            payload=contents[0] if contents else None,
            is_kept=is_kept,
            hint=self._examples.hint(declared_body, contents),
            shared_hints=self._examples.shared,
        )
        headers = []
        for index, entry in enumerate(spec["parameters"]):
            at = child(pointer, "parameters", index)
            parameter, at = self._document.follow(entry, at)
            if parameter["in"] == "header":
                parts = self._flattener.nodes.parts([self._value(parameter, at)[0]])
                constant, listed = stated(parts, "const"), stated(parts, "enum")
                values = listed if constant is None else [constant]
                example = parameter.get("example", stated(parts, "example"))
                headers.append(Header(parameter["name"], values, example))
        types = [content.type for content in contents]
        return Declared(webhook, spec, pointer, types, headers)

    def _follow(
        self, node: Any, pointer: str, place: Place, noun: str
    ) -> tuple[Json, str, Place]:
        """What the spec shares under a name is named for that, not for its first user."""
        target, at = self._document.follow(node, pointer)
        keys = segments(at)
        if len(keys) == 3 and keys[0] == "components":
            label = names.capitalized(keys[2])
            label = label if label[0].isupper() else noun + label
            place = Place(at.removeprefix("#/components/"), label, suffix=noun)
        return target, at, place

    def _value(self, holder: Json, pointer: str) -> tuple[Node, str | None]:
        """The schema of a parameter or header, and its media type if it has one."""
        nodes, content = self._flattener.nodes, holder.get("content")
        if "schema" in holder or not isinstance(content, dict) or not content:
            return nodes.node(holder.get("schema"), child(pointer, "schema")), None
        media_type, media = next(iter(content.items()))
        at = child(pointer, "content", media_type, "schema")
        return (
            nodes.node(media.get("schema") if isinstance(media, dict) else None, at),
            media_type,
        )

    def _parameters(
        self, spec: Json, pointer: str, place: Place, path: str
    ) -> tuple[ir.Parameter, ...]:
        found = [
            self._parameter(entry, child(pointer, "parameters", index), place, path)
            for index, entry in enumerate(spec["parameters"])
        ]
        found.sort(
            key=lambda p: (
                path.find(f"{{{p.wire_name}}}") if p.location == "path" else len(path)
            )
        )
        declared = [self._document.follow(p, pointer)[0] for p in spec["parameters"]]
        keys = [parameter.key for parameter in found]
        chosen = argument_names(keys, declared, place.location, self._pins)
        return tuple(
            (
                each
                if each.name == chosen[each.key]
                else replace(each, name=chosen[each.key])
            )
            for each in found
        )

    def _parameter(
        self, entry: Json, pointer: str, owner: Place, path: str
    ) -> ir.Parameter:
        spec, _ = self._document.follow(entry, pointer)
        name, location = spec["name"], spec["in"]
        place = owner.step(f"{location}:{name}", owner.label + names.capitalized(name))
        _, pointer, place = self._follow(entry, pointer, place, "Parameter")
        if (pointer, place) not in self._read:  # Operations share most parameters.
            self._read[pointer, place] = self._read_parameter(spec, pointer, place)
        parameter, pattern = self._read[pointer, place]
        if location != "path":
            return parameter
        keeps = kept_in_path(spec, pattern, path, self._document.data["paths"])
        if not keeps or (parameter.allow_reserved and keeps == "slashes"):
            return parameter
        return replace(parameter, keeps=keeps, allow_reserved=False)

    def _read_parameter(self, spec: Json, pointer: str, place: Place) -> _WithPattern:
        """Return a parameter as it is in any operation."""
        name, location = spec["name"], spec["in"]
        node, media_type = self._value(spec, pointer)
        kind = as_text(self._flattener.type_of(node, place))
        parts = self._flattener.nodes.parts([node])
        is_managed = f"{location}:{name}".lower() in self._credentials or (
            location == "header" and is_managed_header(name)
        )
        usual = "form" if location in ("query", "cookie") else "simple"
        style, explode = spec.get("style", usual), spec.get("explode")
        is_plain = isinstance(kind, Scalar | ir.Constants) and kind is not Scalar.ANY
        explodes_anyway = style in ("form", "cookie")
        says_nothing = (
            is_plain or not isinstance(explode, bool) or explode == explodes_anyway
        )
        is_reserved = name.endswith("+") or any(
            spec.get(key) is True for key in _RESERVED_FLAGS
        )
        # A cookie with no style goes back as the server set it, which is not "form".
        is_usual = style == usual and not (location == "cookie" and "style" in spec)
        remarks = Node({"deprecated": spec.get("deprecated", False)}, pointer)
        parameter = ir.Parameter(
            name=names.snake(name),
            wire_name=name,
            location=location,
            type=kind,
            required=spec["required"] and not is_managed,
            description=describe([*parts, remarks], spec.get("description", "")),
            deprecated=spec.get("deprecated") is True
            or stated(parts, "deprecated") is True,
            default=stated(parts, "default"),
            style=None if is_usual else style,
            explode=None if says_nothing else explode,
            allow_reserved=is_reserved,
            media_type=media_type,
            parts=field_encodings(spec) if location == "querystring" else {},
            xml=self._flattener.nodes.xml(parts) if style in NUMBERED else None,
            is_secret=self._is_password(parts),
        )
        return parameter, stated(parts, "pattern")

    def _is_password(self, parts: list[Node]) -> bool:
        """Whether a schema is a password, or has one among its alternatives."""
        nodes = self._flattener.nodes
        members = [
            m for p in parts for k in ("anyOf", "oneOf") for m in nodes.each(p, k)
        ]
        choices = [parts, *(nodes.parts([member]) for member in members)]
        return any(stated(each, "format") == "password" for each in choices)

    def _body(
        self, spec: Json, pointer: str, owner: Place, noun: str
    ) -> ir.Body | None:
        if "requestBody" not in spec:
            return None
        place = owner.step("body", owner.label + noun, "Body")
        body, at, place = self._follow(
            spec["requestBody"], child(pointer, "requestBody"), place, noun
        )
        return ir.Body(
            contents=self._contents.contents(body, at, place, sent=True),
            required=body.get("required") is True,
            description=body.get("description", ""),
            parts=field_encodings(body),
            xml=self._contents.root_element(body, at),
        )

    def _replies(
        self, spec: Json, pointer: str, owner: Place, method: str
    ) -> tuple[ir.Reply, ...]:
        declared = spec["responses"]
        successes = _successes(declared)
        replies = []
        for status in sorted(declared):
            is_success = status in successes
            label = "" if successes[:1] == [status] else _status_words(status)
            label += "Response" if is_success or status < "4" else "Error"
            place = owner.step(status, owner.label + label, "Body")
            reply, at, place = self._follow(
                declared[status], child(pointer, "responses", status), place, "Response"
            )
            has_body = method != "HEAD" and status not in ("204", "205", "304")
            contents, hint = self._reply(reply, at, place) if has_body else ((), {})
            replies.append(ir.Reply(status, contents, is_success, hint))
        if method != "HEAD" and not any(r.contents for r in replies if r.is_success):
            # Specs often say nothing of a body that the server does send.
            anything = (ir.Content("*/*", Scalar.ANY),)
            replies = [
                (
                    replace(r, contents=anything)
                    if r.is_success and r.status not in ("204", "205")
                    else r
                )
                for r in replies
            ]
        return tuple(replies)

    def _reply(self, reply: Json, pointer: str, place: Place) -> _Replied:
        """A reply that operations share is read only once."""
        if (pointer, place) not in self._replied:
            contents = self._contents.contents(reply, pointer, place, sent=False)
            hint = self._examples.hint(reply, contents)
            self._replied[pointer, place] = contents, hint
        return self._replied[pointer, place]

    def _reply_headers(self, spec: Json, pointer: str, owner: Place) -> ir.Type | None:
        place = owner.step("headers", f"{owner.label}Headers")
        fields: dict[str, ir.Field] = {}
        for status in _successes(spec["responses"]):
            reply, at = self._document.follow(
                spec["responses"][status], child(pointer, "responses", status)
            )
            for name, entry in reply.get("headers", {}).items():
                header, where = self._document.follow(entry, child(at, "headers", name))
                node, _ = self._value(header, where)
                if name.lower() not in (*fields, "content-type"):
                    description = str(header.get("description") or "")
                    fields[name.lower()] = ir.Field(
                        name, self._header_type(node), description=description
                    )
        if not fields:
            return None
        return self._flattener.add_model(place, list(fields.values()))

    def _header_type(self, node: Node, *, is_item: bool = False) -> ir.Type:
        """Numbers, booleans and lists of them. Dates in headers have other forms."""
        nodes = self._flattener.nodes
        parts = nodes.parts([node])
        members = [
            m for p in parts for k in ("anyOf", "oneOf") for m in nodes.each(p, k)
        ]
        kinds = {
            kind
            for each in (node, *members)
            for kind in json_types(nodes.parts([each]), Diagnostics())
        } - {"null"}
        if kinds == {"array"} and not is_item and (holder := last_with(parts, "items")):
            return ir.Array(
                self._header_type(nodes.under(holder, "items"), is_item=True)
            )
        if kinds in ({"integer"}, {"number"}, {"boolean"}):
            return Scalar[kinds.pop().upper()]
        return Scalar.STRING


def is_managed_header(name: str) -> bool:
    """Return whether the client sets a header itself, so that a caller never has to."""
    return name.lower() in _MANAGED_HEADERS or bool(_IDEMPOTENCY_KEY.fullmatch(name))


def _successes(declared: Json) -> list[str]:
    found = sorted(status for status in declared if status.startswith("2"))
    return found or [status for status in declared if status == "default"]


@cache
def _status_words(status: str) -> str:
    phrase = next(
        (s.phrase for s in HTTPStatus if str(s.value) == status), f"Status{status}"
    )
    return _STATUS_WORDS.get(status, names.capitalized(phrase))
