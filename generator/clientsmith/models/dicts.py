"""The TypedDict twins of the models that a request can hold, and their modules."""

from collections.abc import Iterator
from dataclasses import replace

from clientsmith import ir
from clientsmith.ir import Scalar
from clientsmith.models.arguments import as_static
from clientsmith.models.modules import lay_out, written
from clientsmith.models.sending import is_filled_in

_BASE = " as its own fields"


def dict_name(model: ir.Definition, is_base: bool = False) -> str:
    """Return the name of a model's twin. No two models' names give the same one."""
    return f"{model.name}DictBase" if is_base else f"{model.name}Dict"


def names_near_twins(definitions: ir.Definitions) -> set[str]:
    """Return the models' names that end as a twin's does, and those that they start with."""
    names = {model.name for model in definitions.values()}
    alike = {name for name in names if name.endswith(("Dict", "DictBase"))}
    return alike | (names & {name.rpartition("Dict")[0] for name in alike})


def dict_modules(definitions: ir.Definitions) -> list[ir.ModelModule]:
    """Return the modules of twins. Each has the name of its models' module."""
    twins = {
        twin.location: twin
        for model in definitions.values()
        if model.has_dict and not model.same_as
        for twin in _twins_of(model, definitions)
    }

    def among_twins(leaf: ir.Type) -> ir.Type:
        # No model imports a twin, so models play no part in the order of imports.
        if isinstance(leaf, ir.DictRef):
            return ir.Ref(twin_location(leaf, definitions))
        return Scalar.STRING

    outlines = {
        location: replace(
            twin,
            alias=twin.alias and ir.with_leaves(twin.alias, among_twins),
            fields=tuple(
                replace(field, type=ir.with_leaves(field.type, among_twins))
                for field in twin.fields
            ),
        )
        for location, twin in twins.items()
    }
    return [
        replace(each, definitions=tuple(twins[d.location] for d in each.definitions))
        for each in lay_out(outlines)
    ]


def twin_location(twin: ir.DictRef, definitions: ir.Definitions) -> str:
    """Return the location of the definition in `dict_modules` that serves a reference."""
    return written(twin.location, definitions).location + _BASE * twin.is_base


def _twins_of(
    model: ir.Definition, definitions: ir.Definitions
) -> Iterator[ir.Definition]:
    twin = ir.Definition(
        location=model.location,
        name=dict_name(model),
        module=model.module,
        description=model.description,
    )
    if model.alias:
        yield replace(twin, alias=as_static(model.alias, definitions))
        return
    keys = tuple(_key(field, model, definitions) for field in model.fields)
    if not model.tags:
        yield replace(twin, fields=keys)
        return
    base = dict_name(model, is_base=True)
    yield replace(twin, location=model.location + _BASE, name=base, fields=keys)
    yield replace(twin, alias=ir.union(_family(model, definitions)))


def _key(
    field: ir.Field, model: ir.Definition, definitions: ir.Definitions
) -> ir.Field:
    is_given = is_filled_in(field, definitions) and not model.has_rivals
    return replace(
        field,
        type=as_static(field.type, definitions),
        required=field.required and not field.read_only and not is_given,
    )


def _family(parent: ir.Definition, definitions: ir.Definitions) -> list[ir.Type]:
    """Return the twins of a parent and of each class that a tag can name in its place."""
    found = [parent.location]
    for location in found:
        if tags := definitions[location].tags:
            variants = [*dict(tags.variants).values(), tags.default]
            found += [at for at in ir.references(variants) if at not in found]
    return [
        ir.DictRef(model.location, is_base=bool(model.tags and not model.alias))
        for model in (definitions[location] for location in found)
        if model.has_dict
    ]
