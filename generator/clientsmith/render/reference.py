"""What a group's page in a client's docs/ says of each operation."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from clientsmith import ir
from clientsmith.render import endpoints, guide, python
from clientsmith_runtime.paging.style_data import style_data

# The model's or the endpoint's module has the rest of a longer list.
_MOST_CHOICES = 8


@dataclass(frozen=True)
class Row:
    """An argument or a field, in Markdown."""

    name: str
    type: str
    description: str


def page(group: str) -> str:
    """Return the path of a group's page. A nested group's has the dots of its name."""
    return f"docs/{group}.md"


def link(operation: ir.Operation) -> str:
    """Return the address of an operation's section, from the package's folder."""
    return f"{page(operation.group)}#{operation.name}"


def source(operation: ir.Operation) -> str:
    """Return the address of an operation's module, from a page."""
    return f"../api/{operation.full_name.replace('.', '/')}.py"


def paragraphs(operation: ir.Operation) -> list[str]:
    """Return an operation's summary and the start of its description."""
    summary, description = map(guide.prose, (operation.summary, operation.description))
    is_repeated = description.startswith(summary.rstrip("."))
    return list(filter(None, ["" if is_repeated else summary, description]))


def signature(operation: ir.Operation, definitions: ir.Definitions) -> str:
    """Return a call with every argument, in which only those of the path are positional."""
    names = [name for name, _, _ in endpoints.arguments(operation, definitions)]
    items = endpoints.in_signature(operation, {name: name for name in names})
    line = f"client.{operation.full_name}({', '.join(items)})"
    return "\n".join(python.wrapped(line, python.WIDTH, python.INDENT))


def arguments(operation: ir.Operation, definitions: ir.Definitions) -> list[Row]:
    """Return a row for each argument, in the signature's order."""
    declared: dict[str, ir.Parameter | ir.Body | None] = {"body": operation.body}
    declared.update((each.name, each) for each in operation.parameters)
    return [
        _row(name, each.type, _need(each), each.description, definitions)
        for name, _, _ in endpoints.arguments(operation, definitions)
        if (each := declared.get(name))
    ]


def _need(given: ir.Parameter | ir.Body | ir.Field) -> str:
    """Return the note after a name that says whether a call must give it."""
    if isinstance(given, ir.Parameter) and given.from_client:
        return f" (default: the client's {guide.code_span(given.from_client)})"
    return " (required)" if given.required else ""


def body_fields(operation: ir.Operation, definitions: ir.Definitions) -> list[Row]:
    """Return a row for each key of a body that is one model."""
    kinds = ir.options(operation.body.type, definitions) if operation.body else []
    if len(kinds) != 1 or not isinstance(kinds[0], ir.Ref):
        return []
    return [
        _row(field.wire_name, field.type, _need(field), field.description, definitions)
        for field in definitions[kinds[0].location].fields
        if not field.read_only
    ]


def errors(operation: ir.Operation, definitions: ir.Definitions) -> str:
    """Return the statuses that the spec declares as failures, with their bodies' types."""
    statuses: dict[str, list[str]] = {}
    for reply in operation.replies:
        if not reply.is_success:
            body = (
                f" with {type_text(reply.type, definitions)}" if reply.contents else ""
            )
            status = "any status" if reply.status == "default" else reply.status
            statuses.setdefault(body, []).append(guide.markdown(status))
    return "; ".join(", ".join(each) + body for body, each in statuses.items())


def paging_style(pagination: ir.Pagination) -> str:
    """Return the name of a pagination's style, such as "cursor"."""
    return str(style_data(pagination.style)["style"])


def type_text(kind: ir.Type, definitions: ir.Definitions) -> str:
    """Return a type in words, with a link to the module of each model."""
    if isinstance(kind, ir.Ref | ir.DictRef):
        named = definitions[kind.location]
        module = definitions[named.same_as or kind.location].module
        return f"[`{named.name}`](../models/{module}.py)"
    if isinstance(kind, ir.Union):
        return (
            _either(type_text(each, definitions) for each in kind.members) or "nothing"
        )
    if isinstance(kind, ir.Constants):
        return _either(guide.code_span(_constant(value)) for value in kind.values)
    if isinstance(kind, ir.Limited):
        return type_text(kind.item, definitions)
    if isinstance(kind, ir.Array | ir.Map):
        item = type_text(kind.item, definitions)
        item = f"({item})" if " or " in item else item
        return f"{'list' if isinstance(kind, ir.Array) else 'dict'} of {item}"
    return f"`{kind.value.removeprefix('dt.')}`"


def _constant(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if type(value) is str else repr(value)


def _either(texts: Iterable[str]) -> str:
    choices = list(dict.fromkeys(texts))
    if len(choices) > _MOST_CHOICES + 1:
        choices[_MOST_CHOICES:] = [f"{len(choices) - _MOST_CHOICES} more"]
    return " or ".join(choices)


def _row(
    name: str, kind: ir.Type, need: str, text: str, definitions: ir.Definitions
) -> Row:
    return Row(
        guide.code_span(name) + need, type_text(kind, definitions), guide.prose(text)
    )
