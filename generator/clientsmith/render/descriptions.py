"""An API with its descriptions in Markdown.

Analysis reads the spec's own words, so this is done only for rendering.
"""

import re
from dataclasses import replace
from typing import TypeVar

from clientsmith import ir
from clientsmith.render.html import to_markdown

_Described = TypeVar("_Described", ir.Body, ir.Definition, ir.Field, ir.Parameter)
# Analysis adds these notes after a full stop, which must not follow a paragraph.
_NOTES = re.compile(r"(?<=>)\. (?=Deprecated\.|Default: )")


def in_markdown(api: ir.Api) -> ir.Api:
    """Return `api` with the HTML in its descriptions and summaries converted.

    A server's description stays as it is, since `Client(server=...)` looks it up.
    """
    groups = tuple(
        replace(
            group,
            description=to_markdown(group.description),
            operations=tuple(map(_operation, group.operations)),
        )
        for group in api.groups
    )
    definitions = {at: _definition(each) for at, each in api.definitions.items()}
    description = to_markdown(api.description)
    return replace(api, description=description, groups=groups, definitions=definitions)


def _definition(model: ir.Definition) -> ir.Definition:
    if any("<" in field.description for field in model.fields):
        model = replace(model, fields=tuple(map(_converted, model.fields)))
    return _converted(model)


def _operation(operation: ir.Operation) -> ir.Operation:
    return replace(
        operation,
        summary=to_markdown(operation.summary),
        description=to_markdown(operation.description),
        parameters=tuple(map(_converted, operation.parameters)),
        body=operation.body and _converted(operation.body),
    )


def _converted(item: _Described) -> _Described:
    if "<" not in item.description:
        return item
    own, *notes = _NOTES.split(item.description, maxsplit=1)
    text = to_markdown(own)
    gap = "\n\n" if "\n" in text else " " if text.endswith((".", "!", "?")) else ". "
    return replace(item, description=gap.join(filter(None, [text, *notes])))
