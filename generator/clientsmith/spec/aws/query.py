"""The query protocols, which take numbered fields with an Action, and answer in XML."""

from clientsmith.spec.aws.editing import (
    XML,
    Editor,
    hints_of,
    properties_of,
    wrap_lists,
)
from clientsmith.spec.pointers import Json

_FORM = "application/x-www-form-urlencoded"


def style_of(editor: Editor) -> str | None:
    """Return the style of the fields, if the service speaks one of these protocols."""
    if not any("#Action=" in key for key in editor.data["paths"]):
        return None
    # Only the variant that leaves "member" out of a field calls a response's items "item".
    items = (schema.get("items") for schema in editor.named_schemas())
    has_item = any(editor.keyword(each, "xml") == {"name": "item"} for each in items)
    return "ec2Query" if has_item else "awsQuery"


def restore(editor: Editor, style: str) -> None:
    """Make requests forms in `style`, and mark the envelopes around the results."""
    for schema in editor.named_schemas():
        _mark_members(schema)
    for _, operation, pointer in editor.operations():
        for parameter in editor.parameters(operation):
            schema = editor.resolve(parameter.get("schema"))
            if parameter["in"] == "query" and _has_members(editor, schema):
                parameter["style"] = style
                _mark_members(schema)
        media = editor.relabel(operation, pointer, XML, _FORM)
        body = editor.resolve(media.get("schema"))
        _mark_members(body)
        media["encoding"] = {
            name: {"style": style}
            for name, schema in properties_of(body).items()
            if _has_members(editor, schema) or editor.keyword(schema, "xml")
        }
        for response in editor.successes(operation) if style == "awsQuery" else ():
            hints_of(editor.schema_in(response, XML))["x-clientsmith-root"] = "envelope"


def _has_members(editor: Editor, schema: Json) -> bool:
    return editor.keyword(schema, "type") in ("array", "object")


def _mark_members(schema: Json) -> None:
    wrap_lists(schema)
    for inner in properties_of(schema).values():
        if isinstance(inner, dict):
            _mark_members(inner)
    if isinstance(values := schema.get("additionalProperties"), dict):
        _mark_map(hints_of(schema), str(values.get("$ref")).rpartition("/")[2])


def _mark_map(hints: Json, held: str) -> None:
    """Name a map's keys and values. The spec has lost the names, but they go with `held`."""
    names = ["Name", "Value"]
    if hints.setdefault("wrapped", True):
        names = names if held == "MessageAttributeValue" else ["key", "value"]
    elif held == "TagValue":
        names = ["Key", "Value"]
        hints.setdefault("name", "Tag")
    hints.setdefault("x-clientsmith-entry", names)
