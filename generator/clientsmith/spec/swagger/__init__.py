"""Upgrades a bundled Swagger 2 document to the shape of OpenAPI 3."""

from clientsmith.spec.pointers import Json, child
from clientsmith.spec.shapes import Shapes
from clientsmith.spec.swagger.operations import OperationUpgrade
from clientsmith.spec.swagger.schemas import upgrade_schemas
from clientsmith.spec.swagger.servers import servers
from clientsmith.spec.trail import Trail

_REPLACED = {
    *("swagger", "host", "basePath", "schemes", "consumes", "produces"),
    *("definitions", "parameters", "responses", "securityDefinitions"),
}
_SECTIONS = {
    "definitions": "schemas",
    "parameters": "parameters",
    "responses": "responses",
    "securityDefinitions": "securitySchemes",
}
_FLOWS = {"application": "clientCredentials", "accessCode": "authorizationCode"}
_FLOW_FIELDS = ("authorizationUrl", "tokenUrl", "scopes")


def upgrade(data: Json, trail: Trail) -> Json:
    """Return a Swagger 2 document in the layout of OpenAPI 3."""
    shapes = Shapes(data, trail)
    for old, new in _SECTIONS.items():
        shapes.object(data, old, "#")
        trail.moved(child("#", old), child("#/components", new))
    upgrade_schemas(data)
    operations = OperationUpgrade(shapes)
    upgraded = {key: value for key, value in data.items() if key not in _REPLACED}
    upgraded["servers"] = servers(shapes, data, "#") or data.get("servers")
    upgraded["paths"] = operations.paths()
    for section in ("webhooks", "x-webhooks"):
        if section in data:
            upgraded[section] = operations.webhooks(section)
    sections = {
        "schemas": data["definitions"],
        "parameters": operations.shared_parameters(),
        "responses": operations.shared_responses(),
        "securitySchemes": {
            name: _security_scheme(scheme) if isinstance(scheme, dict) else scheme
            for name, scheme in data["securityDefinitions"].items()
        },
    }
    # Some Swagger 2 documents have components as well.
    components = upgraded["components"] = shapes.object(data, "components", "#")
    for name, section in sections.items():
        components[name] = shapes.object(components, name, "#/components") | section
    trail.end_pass()
    return upgraded


def _security_scheme(written: Json) -> Json:
    scheme = dict(written)
    if scheme.get("type") == "basic":
        scheme.update(type="http", scheme="basic")
    elif isinstance(name := scheme.pop("flow", None), str):
        flow = {key: scheme.pop(key) for key in _FLOW_FIELDS if key in scheme}
        scheme["flows"] = {_FLOWS.get(name, name): flow}
    return scheme
