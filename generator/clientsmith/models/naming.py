"""Drafts to definitions: names for classes, fields and modules, and base classes."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from clientsmith import editions, ir, names
from clientsmith.ir import Scalar
from clientsmith.job import Rename
from clientsmith.manifest import Manifest, own_name
from clientsmith.models.pinning import relocated
from clientsmith.models.places import Draft, Place
from clientsmith.models.renaming import RESERVED_CLASSES, renamed_classes
from clientsmith.models.sharing import twins

# Spelled out, not read from pydantic: its next version must not rename a field.
_RESERVED_FIELDS = frozenset("""
    bool bytes dict dt float int list str mro register to_dict from_dict
    construct copy from_orm json parse_file parse_obj parse_raw schema schema_json
    update_forward_refs validate model_computed_fields model_config model_construct
    model_copy model_dump model_dump_json model_extra model_fields model_fields_set
    model_json_schema model_parametrized_name model_post_init model_rebuild
    model_validate model_validate_json model_validate_strings
    """.split())  # noqa: SIM905
_NAMESPACED = re.compile(r"([\w-]+\.){3,}[A-Z][A-Za-z]\w*")
# A class imports its base, and imports nest. A longer line of descent starts afresh.
_MOST_ANCESTORS = 25


def finish(
    drafts: Mapping[str, Draft],
    used: Iterable[ir.Type],
    uploads: Iterable[ir.Type],
    pins: Manifest,
    renames: Sequence[Rename] = (),
) -> dict[str, ir.Definition]:
    """The definitions that `used` reaches. `uploads` are the multipart bodies."""
    definitions = {location: draft.definition for location, draft in drafts.items()}
    with_files = reached(definitions, uploads)
    for location in definitions.keys() - with_files:
        definitions[location] = _without_files(definitions[location])
    pins = relocated(definitions, drafts, pins)
    definitions = {at: _with_field_names(d, pins) for at, d in definitions.items()}
    for location, draft in drafts.items():
        bases = (b for b in draft.bases if _can_inherit(location, b, definitions))
        if base := next(bases, None):
            definitions[location] = replace(definitions[location], base=base)
    for location in drafts:
        ancestors = _ancestors(location, definitions)
        for cut in ancestors[::-1][_MOST_ANCESTORS::_MOST_ANCESTORS]:
            definitions[cut] = replace(definitions[cut], base=None)

    own_names = _class_names(drafts, pins)
    class_names = renamed_classes(own_names, drafts, renames, pins)
    modules = _module_names(drafts, class_names, pins)
    kept = reached(definitions, used)
    definitions = {
        location: replace(
            definition,
            name=(name := class_names[location]),
            module=modules[location],
            renamed_from=None if own_names[location] == name else own_names[location],
        )
        for location, definition in definitions.items()
        if location in kept
    }
    for location, twin in twins(definitions, drafts, pins).items():
        definitions[location] = replace(definitions[location], same_as=twin)
    return definitions


def reached(definitions: ir.Definitions, roots: Iterable[ir.Type]) -> set[str]:
    """Return the locations of all definitions that `roots` lead to."""
    pending = ir.references(roots)
    found = set(pending)
    while pending:
        fresh = set(ir.references(definitions[pending.pop()].types())) - found
        found |= fresh
        pending += fresh
    return found


def _with_field_names(definition: ir.Definition, pins: Manifest) -> ir.Definition:
    wishes = {f.wire_name: _field_wishes(f.wire_name) for f in definition.fields}
    pinned = pins.models.get(definition.location, {}).get("fields", {})
    chosen = names.Namespace(_RESERVED_FIELDS).assign(wishes, pinned)
    if all(f.name == chosen[f.wire_name] for f in definition.fields):
        return definition
    fields = tuple(replace(f, name=chosen[f.wire_name]) for f in definition.fields)
    return replace(definition, fields=fields)


def _field_wishes(wire_name: str) -> list[str]:
    name = names.snake(wire_name)
    return [name] if wire_name[:1].isalnum() else [name, f"{name}_"]  # id and _id


def as_text(kind: ir.Type) -> ir.Type:
    """Outside a multipart body, a binary string is only a string."""
    if isinstance(kind, Scalar):
        return Scalar.STRING if kind is Scalar.UPLOAD else kind
    if Scalar.UPLOAD not in ir.leaves(kind):
        return kind
    return ir.with_leaves(kind, lambda k: Scalar.STRING if k is Scalar.UPLOAD else k)


def _without_files(definition: ir.Definition) -> ir.Definition:
    if all(as_text(kind) is kind for kind in definition.types()):
        return definition
    return replace(
        definition,
        fields=tuple(replace(f, type=as_text(f.type)) for f in definition.fields),
        alias=definition.alias and as_text(definition.alias),
        additional=definition.additional and as_text(definition.additional),
    )


def _ancestors(location: str, definitions: ir.Definitions) -> list[str]:
    """Nearest first, starting with `location` itself."""
    found = [location]
    while base := definitions[found[-1]].base:
        found.append(base)
    return found


def _can_inherit(location: str, base: str, definitions: ir.Definitions) -> bool:
    own = {field.wire_name: field.name for field in definitions[location].fields}
    return (
        definitions[base].alias is None
        and location not in _ancestors(base, definitions)
        and all(own.get(f.wire_name) == f.name for f in definitions[base].fields)
    )


def _class_names(drafts: Mapping[str, Draft], pins: Manifest) -> dict[str, str]:
    space = names.Namespace(RESERVED_CLASSES, separator="")
    chosen = space.keep({k: own_name(e) for k, e in pins.models.items()}, drafts)
    keeps_words = editions.BY_NUMBER[pins.edition].resource_names
    spell = names.pascal_of_whole_words if keeps_words else names.pascal
    short = _without_namespaces([d.place.label for d in drafts.values() if d.is_named])
    ranks: dict[str, tuple[bool, int, bool]] = {}
    for location, draft in drafts.items():  # a parent precedes its children
        place = draft.place
        depth = ranks[place.parent][1] + 1 if place.parent else 0
        is_respelled = draft.is_named and names.pascal(place.label) != place.label
        ranks[location] = not draft.is_named, depth, is_respelled or bool(place.plural)
    for location in sorted(drafts, key=ranks.__getitem__):
        if location not in chosen:
            place = drafts[location].place
            if place.parent:
                wishes = _inner_wishes(chosen[place.parent], place)
            else:
                label = short.get(place.label, place.label)
                wishes = [label, place.label, names.pascal(place.label) + place.suffix]
            chosen[location] = space.claim(*map(spell, wishes))
    return chosen


def _without_namespaces(labels: Sequence[str]) -> dict[str, str]:
    """com.example.shop.v1.Order is Order, or V1Order if there is another Order."""
    endings = {
        label: [
            names.pascal(" ".join(steps[start:]))
            for start in reversed(range(len(steps)))
        ]
        for label in labels
        for steps in [label.split(".")]
    }
    uses = Counter(ending for found in endings.values() for ending in set(found))
    return {
        label: next((ending for ending in found if uses[ending] == 1), label)
        for label, found in endings.items()
        if _NAMESPACED.fullmatch(label)
    }


def _inner_wishes(parent: str, place: Place) -> list[str]:
    """No word is said twice: PetOrder and OrderAddress give PetOrderAddress."""
    label = place.label
    starts = [i for i, letter in enumerate(label) if i and letter.isupper()]
    ends = (i for i in (len(label), *reversed(starts)) if parent.endswith(label[:i]))
    rest = label[next(ends, 0) :]
    if label and not rest:
        rest = "Item" if place.plural else "Data"
    others = [f"{place.plural}Item"] if place.plural else [label, label + place.suffix]
    return [parent + each for each in (rest, *others)]


def _module_names(
    drafts: Mapping[str, Draft], class_names: Mapping[str, str], pins: Manifest
) -> dict[str, str]:
    """A definition shares the module of the outermost one that it is part of."""
    wishes = {
        location: [names.snake(class_names[location])]
        for location, draft in drafts.items()
        if draft.place.parent is None
    }
    outdated = {  # a renamed class takes its module along
        entry["module"]
        for location, entry in pins.models.items()
        if location in wishes and entry["name"] != class_names[location]
    }
    pinned = {
        location: entry["module"]
        for location, entry in pins.models.items()
        if entry["module"] not in outdated
    }
    held = {pinned[location] for location in wishes if location in pinned}
    for location, draft in drafts.items():
        # A class that has become a union's variant stays in its module.
        if draft.place.parent and location in pinned and pinned[location] not in held:
            pinned.setdefault(draft.place.parent, pinned[location])
    reserved = names.DEVICE_FILES | {"import_on_first_use"}
    modules = names.Namespace(reserved, fold=True).assign(wishes, pinned)
    for location, draft in drafts.items():
        if draft.place.parent:
            modules[location] = modules[draft.place.parent]
    return modules
