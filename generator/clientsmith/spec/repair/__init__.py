"""Gives each part of a bundled document its one expected shape, in place."""

from clientsmith.spec import flaws
from clientsmith.spec.pointers import Json
from clientsmith.spec.repair.operations import OperationRepair
from clientsmith.spec.repair.security import repair_requirements, repair_schemes
from clientsmith.spec.repair.servers import repair_servers
from clientsmith.spec.repair.webhooks import lift_callback_urls
from clientsmith.spec.shapes import Shapes
from clientsmith.spec.trail import Trail


def repair(data: Json, trail: Trail, spec_url: str | None) -> None:
    """Repair a document in place, so that later stages can rely on its shape."""
    shapes = Shapes(data, trail)
    sections = [key for key in ("webhooks", "x-webhooks") if key in data]
    for section in sections:
        lift_callback_urls(shapes, section)
    trail.end_pass()

    data["openapi"] = "3.1.0"
    _repair_info(shapes)
    _repair_tags(shapes)
    components = shapes.object(data, "components", "#")
    shapes.object(components, "schemas", "#/components")
    repair_schemes(shapes)
    repair_requirements(shapes, data, "#")
    repair_servers(shapes, data, "#", spec_url)
    if spec_url and not data["servers"]:
        data["servers"] = [{"url": "/"}]
        repair_servers(shapes, data, "#", spec_url)

    operations = OperationRepair(shapes, spec_url)
    operations.path_items(data, "paths", "#", are_paths=True)
    for section in sections:
        operations.path_items(data, section, "#", are_paths=False)
    trail.end_pass()


def _repair_info(shapes: Shapes) -> None:
    info = shapes.object(shapes.data, "info", "#")
    shapes.texts(info, "#/info", "title", "version", "summary", "description")
    for field, default in (("title", "API"), ("version", "0")):
        if field not in info:
            info[field] = default
            message = f"There is no {field}; {default!r} is used."
            shapes.warn(flaws.MISSING_INFO, "#/info", message)


def _repair_tags(shapes: Shapes) -> None:
    if "tags" not in shapes.data:
        return
    tags = []
    for entry, pointer in shapes.items(shapes.data, "tags", "#"):
        tag = entry if isinstance(entry, dict) else {"name": entry}
        shapes.texts(tag, pointer, "name", "summary", "description")
        if "name" in tag:
            tags.append(tag)
    shapes.data["tags"] = tags
