"""The whole API."""

from dataclasses import replace

from clientsmith import ir, names
from clientsmith.analyze.access import schemes, servers
from clientsmith.analyze.naming import operation_names
from clientsmith.analyze.operations import OperationReader
from clientsmith.analyze.pagination import pagination_of
from clientsmith.diagnostics import Diagnostics
from clientsmith.manifest import Manifest
from clientsmith.models.flatten import Flattener
from clientsmith.models.naming import finish
from clientsmith.spec import Document, child
from clientsmith_runtime.wire.media import family


def analyze(document: Document, pins: Manifest, diagnostics: Diagnostics) -> ir.Api:
    flattener = Flattener(document, diagnostics)
    used: list[ir.Type] = [
        flattener.named_type(child("#/components/schemas", name))
        for name in document.data["components"]["schemas"]
    ]
    reader = OperationReader(document, flattener, pins, diagnostics)
    entries = list(document.operations())
    chosen = operation_names(entries, pins, diagnostics)
    operations = [
        reader.operation(*entry, *chosen[f"{entry[0]} {entry[1]}"]) for entry in entries
    ]
    used += [kind for operation in operations for kind in operation.types()]
    for event in document.event_operations():
        used += reader.event_types(*event)
    uploads = [
        content.type
        for operation in operations
        for content in (operation.body.contents if operation.body else ())
        if family(content.media_type) == "multipart"
    ]
    definitions = finish(flattener.drafts, used, uploads, pins)
    operations = [
        replace(
            each,
            pagination=pagination_of(
                each, entry[3], document, definitions, diagnostics
            ),
        )
        for each, entry in zip(operations, entries, strict=True)
    ]
    info = document.data["info"]
    return ir.Api(
        title=info["title"],
        version=info["version"],
        description=str(info.get("description") or ""),
        servers=servers(document.data),
        schemes=schemes(document.data),
        security=document.data.get("security") or None,
        groups=_groups(operations, document),
        definitions=definitions,
    )


def _groups(operations: list[ir.Operation], document: Document) -> tuple[ir.Group, ...]:
    tags = document.data.get("tags")
    descriptions = {
        names.snake(str(tag.get("name")), "api"): str(tag.get("description") or "")
        for tag in (tags if isinstance(tags, list) else ())
        if isinstance(tag, dict)
    }
    members: dict[str, list[ir.Operation]] = {}
    for operation in sorted(operations, key=lambda each: (each.group, each.name)):
        members.setdefault(operation.group, []).append(operation)
    classes = names.Namespace(separator="")
    return tuple(
        ir.Group(
            name,
            classes.claim(names.pascal(name) + "Api"),
            descriptions.get(name.rstrip("_"), ""),
            tuple(found),
        )
        for name, found in members.items()
    )
