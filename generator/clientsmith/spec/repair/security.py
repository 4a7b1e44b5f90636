"""Security schemes, and the requirements that name them."""

from typing import Any

from clientsmith.spec import flaws
from clientsmith.spec.pointers import Json, child
from clientsmith.spec.shapes import Shapes

_REQUIRED_FIELDS = {
    "apiKey": ("name", "in"),
    "http": ("scheme",),
    "oauth2": ("flows",),
    "openIdConnect": ("openIdConnectUrl",),
    "mutualTLS": (),
}
_TYPES = {name.lower(): name for name in _REQUIRED_FIELDS}
_TEXTS = (
    "type",
    "name",
    "in",
    "scheme",
    "description",
    "bearerFormat",
    "openIdConnectUrl",
)
_FLOW_URLS = ("authorizationUrl", "deviceAuthorizationUrl", "tokenUrl", "refreshUrl")


def repair_schemes(shapes: Shapes) -> None:
    """Repair the security schemes, and drop those that cannot be used."""
    schemes = shapes.object(
        shapes.data["components"], "securitySchemes", "#/components"
    )
    for name, scheme in list(schemes.items()):
        pointer = child("#/components/securitySchemes", name)
        if isinstance(scheme, dict):
            _repair_scheme(shapes, scheme, pointer)
        if problem := _problem(scheme):
            del schemes[name]
            message = f"The scheme {name!r} {problem}; it is dropped."
            shapes.warn(flaws.INVALID_SECURITY_SCHEME, pointer, message)


def _repair_scheme(shapes: Shapes, scheme: Json, pointer: str) -> None:
    shapes.texts(scheme, pointer, *_TEXTS)
    written = scheme.get("type", "")
    if written.lower() in ("basic", "bearer"):
        scheme.update(type="http", scheme=written)
    elif written.lower() in _TYPES:
        scheme["type"] = _TYPES[written.lower()]
    if scheme.get("type", "") != written:
        message = f"The type {written!r} is read as {scheme['type']!r}."
        shapes.warn(flaws.INVALID_SECURITY_SCHEME, pointer, message)
    for field in scheme.keys() & {"scheme", "in"}:
        scheme[field] = scheme[field].lower()
    if scheme.get("type") == "oauth2":
        flows = shapes.object(scheme, "flows", pointer)
        scheme["flows"] = {
            name: _flow(shapes, flow, child(pointer, "flows", name))
            for name, flow in flows.items()
            if isinstance(flow, dict) and not name.startswith("x-")
        }


def _flow(shapes: Shapes, written: Json, pointer: str) -> Json:
    flow = dict(written)
    shapes.texts(flow, pointer, *_FLOW_URLS)
    if isinstance(flow.get("scopes"), list):
        flow["scopes"] = dict.fromkeys(shapes.strings(flow, "scopes", pointer), "")
    shapes.object(flow, "scopes", pointer)
    return flow


def _problem(scheme: Any) -> str | None:
    if not isinstance(scheme, dict) or scheme.get("type") not in _REQUIRED_FIELDS:
        return "has no known type"
    for field in _REQUIRED_FIELDS[scheme["type"]]:
        if scheme.get(field, "") == "":
            return f"has no {field!r}"
    if scheme["type"] == "apiKey" and scheme["in"] not in ("header", "query", "cookie"):
        return "is not in a header, the query or a cookie"
    return None


def repair_requirements(shapes: Shapes, holder: Json, pointer: str) -> None:
    """Make `security` a list of scopes by scheme, and warn of unknown schemes."""
    if holder.get("security") is None:
        holder.pop("security", None)
        return
    requirements = []
    for entry, place in shapes.items(holder, "security", pointer):
        written = (
            entry if isinstance(entry, dict) else {str(entry): []} if entry else {}
        )
        requirements.append(
            {name: shapes.strings(written, name, place) for name in written}
        )
        for name in written:
            if name not in shapes.data["components"]["securitySchemes"]:
                message = f"No usable security scheme is named {name!r}."
                shapes.warn(flaws.UNDEFINED_SECURITY_SCHEME, place, message)
    holder["security"] = requirements
