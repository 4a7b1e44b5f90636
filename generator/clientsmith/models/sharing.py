"""Writing a shape once where a spec repeats it inline."""

from collections.abc import Mapping

from clientsmith import ir
from clientsmith.manifest import Manifest
from clientsmith.models.places import Draft

# Smaller shapes are alike by chance, and read better under their own name.
FEWEST_FIELDS = 5


def twins(
    definitions: ir.Definitions, drafts: Mapping[str, Draft], pins: Manifest
) -> dict[str, str]:
    """For each inline definition that repeats another, the one that is written."""
    shapes: dict[object, list[str]] = {}
    shape_of: dict[str, int] = {}
    sizes: dict[str, int] = {}
    for location, definition in reversed(list(definitions.items())):  # parts first
        if not (drafts[location].is_named or definition.alias or definition.xml):
            alike = shapes.setdefault(_shape(definition, shape_of), [])
            alike.append(location)
            shape_of[location] = id(alike)
            parts = _parts(definition)
            sizes[location] = len(definition.fields) + sum(
                sizes.get(p, 0) for p in parts
            )

    def rank(location: str) -> tuple[object, ...]:
        # What was written before stays written, so that a new twin changes no old file.
        is_new = location not in pins.models or "same_as" in pins.models[location]
        return is_new, not location.startswith("schemas/"), len(location), location

    found: dict[str, str] = {}

    def written(location: str) -> str:
        while location in found:
            location = found[location]
        return location

    def join(one: str, other: str) -> None:
        kept, twin = sorted([written(one), written(other)], key=rank)
        if kept != twin:
            found[twin] = kept
            # Each name for a part must be the very class that the whole holds.
            for pair in zip(
                _parts(definitions[kept]), _parts(definitions[twin]), strict=True
            ):
                join(*pair)

    for first, *others in shapes.values():
        for other in others if sizes[first] >= FEWEST_FIELDS else ():
            join(first, other)
    return {location: written(location) for location in found}


def _parts(definition: ir.Definition) -> list[str]:
    kinds = (kind for kind in definition.types() if type(kind) is not ir.Scalar)
    leaves = (leaf for kind in kinds for leaf in ir.leaves(kind))
    return [leaf.location for leaf in leaves if isinstance(leaf, ir.Ref)]


def _shape(definition: ir.Definition, shape_of: Mapping[str, int]) -> object:
    def outline(kind: ir.Type | None) -> object:
        if isinstance(kind, ir.Ref):
            return shape_of.get(kind.location, kind)
        if isinstance(kind, ir.Union):
            return tuple(map(outline, kind.members))
        if isinstance(kind, ir.Array | ir.Map | ir.Limited):
            return type(kind), outline(kind.item), getattr(kind, "limits", None)
        return kind

    fields = [
        {**vars(field), "type": outline(field.type)} for field in definition.fields
    ]
    declared = tuple(tuple(field.values()) for field in fields)
    return declared, outline(definition.additional), definition.conditions
