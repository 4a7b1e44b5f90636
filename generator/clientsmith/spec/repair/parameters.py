"""An operation's parameters: complete, distinct, and in step with its path."""

import re
from dataclasses import dataclass, replace
from typing import Any

from clientsmith.spec import flaws
from clientsmith.spec.pointers import Json, child
from clientsmith.spec.repair.bodies import repair_content
from clientsmith.spec.repair.servers import PLACEHOLDER
from clientsmith.spec.shapes import Shapes, take_inline_schema
from clientsmith.spec.swagger.bodies import is_in_body

_DELIMITED = ("spaceDelimited", "pipeDelimited", "tabDelimited")
_STYLES = {
    "path": ("simple", "label", "matrix"),
    "query": ("form", "deepObject", *_DELIMITED),
    "header": ("simple",),
    "cookie": ("form", "cookie"),
    "querystring": (),
}


@dataclass(frozen=True)
class Parameter:
    """A parameter that is being repaired, and where it is written."""

    entry: Json  # what the list holds: the fields, or a reference to them
    fields: Json
    pointer: str

    @property
    def name(self) -> str:
        """Its name on the wire."""
        return str(self.fields["name"])

    @property
    def location(self) -> str:
        """Where it is sent, such as "query"."""
        return str(self.fields["in"])

    @property
    def identity(self) -> tuple[str, str]:
        """What tells it from other parameters, in which a header's case is ignored."""
        is_header = self.location == "header"
        return self.location, self.name.lower() if is_header else self.name

    def in_path(self, name: str) -> "Parameter":
        """A copy for one operation, as others may share the original."""
        fields = self.fields | {"name": name, "in": "path", "required": True}
        if self.location != "path":
            fields.pop("style", None)
            fields.pop("explode", None)
        return replace(self, entry=fields, fields=fields)


def usable_parameters(shapes: Shapes, holder: Json, pointer: str) -> list[Parameter]:
    """The parameters that an operation or a path item lists, repaired."""
    usable: dict[tuple[str, str], Parameter] = {}
    for entry, place in shapes.items(holder, "parameters", pointer):
        fields, target = shapes.follow(entry, place)
        if is_in_body(fields) or not _repair(shapes, fields, target):
            continue
        parameter = Parameter(entry, fields, place)
        if parameter.identity in usable:
            message = f"{parameter.name!r} is declared twice; the last is used."
            shapes.warn(flaws.DUPLICATE_PARAMETER, place, message)
        usable[parameter.identity] = parameter
    return list(usable.values())


def _repair(shapes: Shapes, fields: Any, pointer: str) -> bool:
    """Repair one parameter in place. False if it cannot be sent."""
    if isinstance(fields, dict):
        shapes.texts(fields, pointer, "name", "in", "style", "description")
    if not isinstance(fields, dict) or not fields.get("name"):
        message = "A parameter has no name; it is dropped."
        shapes.warn(flaws.INVALID_PARAMETER, pointer, message)
        return False
    name = fields["name"]
    if not fields.get("in"):
        message = f"{name!r} has no location; it is read as a query parameter."
        shapes.warn(flaws.INVALID_PARAMETER, pointer, message)
    fields["in"] = location = (fields.get("in") or "query").lower()
    if location not in _STYLES:
        message = f"{name!r} has the unknown location {location!r}; it is dropped."
        shapes.warn(flaws.INVALID_PARAMETER, pointer, message)
        return False
    shapes.flags(fields, pointer, "required", "deprecated", "explode", "allowReserved")
    if location == "path" and not fields.get("required"):
        fields["required"] = True
        message = f"{name!r} is in the path, so it is made required."
        shapes.warn(flaws.PATH_PARAMETER, pointer, message)
    fields.setdefault("required", False)
    if "style" in fields and fields["style"] not in _STYLES[location]:
        message = f"A {location} parameter has no style {fields.pop('style')!r}."
        shapes.warn(flaws.INVALID_STYLE, pointer, f"{message} The default is used.")
    _repair_type(shapes, fields, pointer)
    return True


def _repair_type(shapes: Shapes, fields: Json, pointer: str) -> None:
    repair_content(shapes, fields, pointer)
    content = fields.pop("content", None)
    if content:
        media_type = next(iter(content))
        fields["content"] = {media_type: content[media_type]}
        if fields.pop("schema", None) is None and len(content) == 1:
            return
        problem = f"has several descriptions; the one for {media_type} is used"
    elif fields.get("schema") is None:
        fields["schema"] = take_inline_schema(fields)
        outcome = "its own keywords are used" if fields["schema"] else "any value goes"
        problem = f"has no schema; {outcome}"
    else:
        return
    shapes.warn(flaws.INVALID_PARAMETER, pointer, f"{fields['name']!r} {problem}.")


def match_path(
    shapes: Shapes, parameters: list[Parameter], path: str, pointer: str
) -> list[Parameter]:
    """The parameters, with exactly one path parameter for each placeholder."""
    placeholders = list(dict.fromkeys(PLACEHOLDER.findall(path)))
    declared = {p.name for p in parameters if p.location == "path"}
    missing = [name for name in placeholders if name not in declared]
    only_one_stray = len(declared - set(placeholders)) == len(missing) == 1
    in_query = PLACEHOLDER.findall(path.partition("?")[2])

    matched = []
    for parameter in parameters:
        name = None
        if parameter.location == "query" and parameter.name in set(in_query) & set(
            missing
        ):
            name = parameter.name
        elif parameter.location == "path" and parameter.name not in placeholders:
            alike = (n for n in missing if _fold(n) == _fold(parameter.name))
            name = next(alike, missing[0] if only_one_stray and missing else None)
            if name is None:
                message = (
                    f"{path} has no {{{parameter.name}}}; the parameter is dropped."
                )
                shapes.warn(flaws.PATH_PARAMETER, parameter.pointer, message)
                continue
        if name is not None:
            missing.remove(name)
            message = f"{parameter.name!r} is read as the path parameter {{{name}}}."
            shapes.warn(flaws.PATH_PARAMETER, parameter.pointer, message)
        matched.append(parameter if name is None else parameter.in_path(name))

    for name in missing:
        message = f"{{{name}}} has no path parameter; one of type string is added."
        shapes.warn(flaws.PATH_PARAMETER, pointer, message)
        fields = {
            "name": name,
            "in": "path",
            "required": True,
            "schema": {"type": "string"},
        }
        matched.append(Parameter(fields, fields, child(pointer, "parameters")))
    return matched


def _fold(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
