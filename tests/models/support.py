"""Schemas, written briefly."""

STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def obj(required=(), /, **properties):
    listed = {"required": list(required)} if required else {}
    return {"type": "object", "properties": properties, **listed}


def array(items):
    return {"type": "array", "items": items}


def content(schema, media_type="application/json"):
    return {"content": {media_type: {"schema": schema}}}


def returning(schema):
    return {"responses": {"200": {"description": "", **content(schema)}}}


def with_schemas(**schemas):
    return {"paths": {}, "components": {"schemas": schemas}}


def read(model, data):
    """The model for `data`, which must fit it and come back unchanged."""
    value = model.from_dict(data, strict=True)
    assert value.to_dict() == data
    return value
