"""The REST protocol with JSON, whose fields may have other names than the model's members."""

from clientsmith.spec.aws.editing import Editor, properties_of
from clientsmith.spec.pointers import Json


def restore(editor: Editor) -> None:
    """Give properties their wire names, and let each time be a number too."""
    for schema in editor.named_schemas():
        _rename_properties(schema)
    for _, operation, _ in editor.operations():
        body = editor.resolve(operation.get("requestBody"))
        _rename_properties(editor.schema_in(body, "application/json"))
    for schema in editor.times():
        text = {"type": schema.pop("type"), "format": schema.pop("format")}
        schema["anyOf"] = [text, {"type": "number"}]


def _rename_properties(schema: Json) -> None:
    """Use the names that the converter wrote as those of XML elements."""
    properties = properties_of(schema)
    names: Json = {}
    for key, member in properties.items():
        if isinstance(member, dict):
            _rename_properties(member)
            name = _take_name(member)
            is_free = isinstance(name, str) and name not in {
                *properties,
                *names.values(),
            }
            names[key] = name if is_free else key
    if properties:
        schema["properties"] = {names.get(k, k): v for k, v in properties.items()}
    if isinstance(required := schema.get("required"), list):
        schema["required"] = [names.get(str(key), key) for key in required]


def _take_name(member: Json) -> object:
    """Remove a property's own `xml` object, and return the name in it."""
    parts = member.get("allOf")
    for part in parts if isinstance(parts, list) else ():
        if isinstance(part, dict) and isinstance(part.get("xml"), dict):
            return part.pop("xml").get("name")
    return None
