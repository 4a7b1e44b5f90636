"""The REST protocol with XML, in which a body may be a file or a single member."""

from typing import Any

from clientsmith.spec.aws.editing import (
    XML,
    Editor,
    hints_of,
    properties_of,
    wrap_lists,
)
from clientsmith.spec.pointers import Json

# Without a delimiter, the store sends no NextMarker and expects the last key instead.
_BY_MARKER_OR_KEY = {
    "style": "cursor",
    "param": "marker",
    "cursor": "NextMarker",
    "items": "Contents",
    "has_more": "IsTruncated",
    "otherwise": {"style": "last_id", "param": "marker", "id": "Key"},
}


def is_spoken(editor: Editor) -> bool:
    """Return whether any operation answers in XML."""
    operations = (operation for _, operation, _ in editor.operations())
    responses = (each for one in operations for each in editor.successes(one))
    return any(XML in response.get("content", {}) for response in responses)


def restore(editor: Editor, *, has_objects: bool) -> None:
    """Wrap the lists. In a store of objects, also find what each body really is.

    Elsewhere, the spec does not show whether a lone member is the root element.
    """
    for schema in editor.named_schemas():
        wrap_lists(schema)
    for _, operation, _ in editor.operations() if has_objects else ():
        for parameter in editor.parameters(operation):
            if (parameter["in"], parameter["name"]) == ("path", "Key"):
                parameter["x-multi-segment"] = True
            # With a value, a server may miss the flag and write to the object itself.
            if parameter["in"] == "query" and parameter.get("allowEmptyValue") is True:
                parameter["style"] = "flag"
        _restore_request(editor, operation)
        for response in editor.successes(operation):
            _restore_paging(editor, operation, response)
            _restore_response(editor, response)


def _restore_paging(editor: Editor, operation: Json, response: Json) -> None:
    """State how the listing of objects goes on, where it does so from a key."""
    if {"Contents", "NextMarker"} <= {*properties_of(editor.schema_in(response, XML))}:
        operation.setdefault("x-clientsmith-pagination", _BY_MARKER_OR_KEY)
        # An encoded key sorts elsewhere, so as a marker it would skip or repeat objects.
        operation["parameters"] = [
            each
            for each in operation["parameters"]
            if editor.resolve(each)["name"] != "encoding-type"
        ]


def _restore_request(editor: Editor, operation: Json) -> None:
    body = editor.resolve(operation.get("requestBody"))
    schema = editor.schema_in(body, XML)
    # A body that an overlay has corrected is left as it is.
    if not properties_of(schema) or "xml" in schema:
        return
    wrap_lists(schema)
    members = _members(editor, schema)
    if not members:
        del operation["requestBody"]
    elif _is_file(editor, members):
        body["content"] = _file()
    elif len(members) == 1 and isinstance(root := next(iter(members.values())), dict):
        hints_of(root)["name"] = name = next(iter(members))
        body["content"][XML]["schema"] = root
        body["required"] = name in (schema.get("required") or ())
    else:
        hints_of(schema)["name"] = f"{operation.get('operationId', '')}Request"


def _restore_response(editor: Editor, response: Json) -> None:
    schema = editor.schema_in(response, XML)
    if "properties" not in schema:
        return
    members = _members(editor, schema)
    if not members:
        del response["content"]
    elif _is_file(editor, members):
        response["content"] = _file()
    elif len(members) == 1:
        hints_of(schema)["x-clientsmith-root"] = "property"


def _members(editor: Editor, schema: Json) -> dict[str, Any]:
    """Return the properties that are in the body. A map stands for a set of headers."""
    return {
        name: member
        for name, member in properties_of(schema).items()
        if not editor.keyword(member, "additionalProperties")
    }


def _is_file(editor: Editor, members: dict[str, Any]) -> bool:
    """Return whether the only member is free text, which is then the whole body."""
    first, *others = members.values()
    is_text = editor.keyword(first, "type") == "string"
    return is_text and not others and not editor.keyword(first, "enum")


def _file() -> Json:
    return {"*/*": {"schema": {"type": "string", "format": "binary"}}}
