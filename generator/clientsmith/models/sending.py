"""Which models a request can hold, and which of those have a TypedDict."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from clientsmith import ir


def mark_sent(
    definitions: ir.Definitions, operations: Iterable[ir.Operation], with_dicts: bool
) -> dict[str, ir.Definition]:
    """Return the definitions, with marks on those that the operations' requests hold."""
    kinds = [kind for operation in operations for kind in _argument_types(operation)]
    sent: set[str] = set()
    for kind in kinds:  # The list grows as the loop finds more.
        for location in set(ir.references([kind])) - sent:
            sent.add(location)
            kinds += _held_types(definitions[location])
    rivals = {at for kind in kinds for at in _rivals(kind, definitions)}
    rivals |= {definitions[location].same_as or location for location in rivals}
    return {
        location: (
            replace(
                definition,
                is_sent=True,
                has_dict=with_dicts and _holds_a_class(location, definitions),
                has_rivals=location in rivals,
            )
            if location in sent
            else definition
        )
        for location, definition in definitions.items()
    }


def is_filled_in(field: ir.Field, definitions: ir.Definitions) -> bool:
    """Return whether a request needs a field that allows only one value."""
    first, *others = ir.options(field.type, definitions) or [ir.NEVER]
    has_one_value = isinstance(first, ir.Constants) and len(first.texts) == 1
    return has_one_value and not others and field.required and not field.read_only


def _argument_types(operation: ir.Operation) -> list[ir.Type]:
    body = [operation.body.type] if operation.body else []
    return [*body, *(parameter.type for parameter in operation.parameters)]


def _held_types(definition: ir.Definition) -> list[ir.Type]:
    """Return the types that can stand inside a value of a definition, or in its place."""
    kinds = [*(field.type for field in definition.fields), *definition.expressions()]
    if definition.tags:
        variants = dict(definition.tags.variants).values()
        kinds.append(ir.union([ir.Ref(definition.location), *variants]))
    return kinds + ([ir.Ref(definition.same_as)] if definition.same_as else [])


def _rivals(kind: ir.Type, definitions: ir.Definitions) -> Iterator[str]:
    """Yield the classes that share a place in `kind` with another sort of object."""
    if isinstance(kind, ir.Array | ir.Map | ir.Limited):
        yield from _rivals(kind.item, definitions)
    elif isinstance(kind, ir.Union):
        options = set(ir.options(kind, definitions))
        objects = [each for each in options if isinstance(each, ir.Ref | ir.Map)]
        if len(objects) > 1:
            yield from (each.location for each in objects if isinstance(each, ir.Ref))
        for container in (ir.Array, ir.Map):
            items = [each.item for each in options if isinstance(each, container)]
            if len(items) > 1:
                yield from ir.references(ir.options(ir.union(items), definitions))
        for member in kind.members:
            yield from _rivals(member, definitions)


def _holds_a_class(location: str, definitions: ir.Definitions) -> bool:
    """Return whether a definition is a class, or an alias that leads to one."""
    found = [location]
    for each in found:
        if (alias := definitions[each].alias) is None:
            return True
        found += [inner for inner in ir.references([alias]) if inner not in found]
    return False
