"""Restores what a spec loses when it is converted from one of AWS's service models.

Such a spec has the operations and their types, but not the way in which they travel. Its
path keys and its security scheme tell which protocol the service speaks.
"""

from typing import Any

from clientsmith.spec import flaws
from clientsmith.spec.aws import json_rpc, query, rest_json, rest_xml
from clientsmith.spec.aws.editing import Editor
from clientsmith.spec.pointers import Json
from clientsmith.spec.trail import Trail

_AUTH_TYPE = "x-amazon-apigateway-authtype"
_HTTP_DATES = ("expires", "if-modified-since", "if-unmodified-since")
_PAGING_REMARKS = ("Pagination limit", "Pagination token")


def is_sigv4(scheme: Json) -> bool:
    """Return whether a security scheme stands for AWS Signature Version 4."""
    # The storage service's own older signature has given way to this one.
    is_marked = str(scheme.get(_AUTH_TYPE)).lower() in ("awssigv4", "awss3")
    return is_marked or scheme.get("scheme") == "aws4-hmac-sha256"


def restore_protocol(data: Json, trail: Trail) -> bool:
    """Correct a document that was converted from a service model. Return if it is one."""
    schemes = data["components"]["securitySchemes"].values()
    auth_types = {str(each[_AUTH_TYPE]) for each in schemes if _AUTH_TYPE in each}
    # A gateway's export has such a scheme too, but it describes its API as it is.
    if not auth_types or "x-release" not in data["info"]:
        return False
    editor = Editor(data, trail)
    _prefer_https(data["servers"])
    _drop_patterns(data["components"]["schemas"])
    for _, operation, _ in editor.operations():
        _drop_patterns(operation.get("requestBody"))
        for parameter in editor.parameters(operation):
            _correct_parameter(parameter)
    protocol = _restore_bodies(editor, auth_types)
    message = f"It was converted from an AWS service model, and is read as {protocol}."
    trail.warn(flaws.CONVERTED_SPEC, "#/info", message)
    trail.end_pass()
    return True


def _restore_bodies(editor: Editor, auth_types: set[str]) -> str:
    """Apply the corrections of the service's protocol, and return its name."""
    if media_type := json_rpc.media_type_of(editor):
        json_rpc.restore(editor, media_type)
        return f"calls in {media_type}"
    if style := query.style_of(editor):
        query.restore(editor, style)
        return f"calls in the {style} protocol"
    if rest_xml.is_spoken(editor):
        rest_xml.restore(editor, has_objects="awsS3" in auth_types)
        return "REST with XML"
    rest_json.restore(editor)
    return "REST with JSON"


def _prefer_https(servers: list[Json]) -> None:
    """Make the default server a secure one. The others keep their indexes."""
    urls = [server["url"] for server in servers]
    if urls and (secure := urls[0].replace("http://", "https://", 1)) in urls:
        servers[0]["url"] = secure
    for server in servers:
        # The lists lack many regions, and new ones keep coming.
        server["variables"].get("region", {}).pop("enum", None)


def _drop_patterns(node: Any) -> None:
    """Leave patterns to the server, as AWS's SDKs do, since some refuse what it takes."""
    if isinstance(node, dict):
        if node.get("type") == "string":
            node.pop("pattern", None)
        node = list(node.values())
    for inner in node if isinstance(node, list) else ():
        _drop_patterns(inner)


def _correct_parameter(parameter: Json) -> None:
    schema: Any = parameter.get("schema")
    # In a path, the pattern also tells which characters go unescaped.
    if parameter["in"] != "path":
        _drop_patterns(schema)
    if parameter.get("description") in _PAGING_REMARKS:
        # The converter adds these beside the real ones. Released clients have them.
        parameter["deprecated"] = True
        parameter["description"] = "The server ignores this. Use its namesake instead."
    is_date = isinstance(schema, dict) and schema.get("format") == "date-time"
    if is_date and parameter["name"].lower() in _HTTP_DATES:
        # A server ignores a condition whose date is in another form.
        parameter["schema"] = {"type": "string", "pattern": "^[A-Z][a-z]{2}, .* GMT$"}
