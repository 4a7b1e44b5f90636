"""Required parameters with one legal value, which a caller need not repeat."""

from dataclasses import replace

from clientsmith import ir
from clientsmith.editions import Edition


def fill_constants(
    operation: ir.Operation, definitions: ir.Definitions, edition: Edition
) -> ir.Operation:
    """Return `operation` with each such value as its argument's default."""
    parameters: list[ir.Parameter] = []
    precedes_required = False
    for each in reversed(operation.parameters):
        value = _only_value(each.type, definitions) if each.required else None
        # Python allows no default before a positional argument that has none.
        is_barred = precedes_required and not edition.constants_by_keyword
        if value is not None and not (each.is_positional and is_barred):
            each = replace(each, constant=value, required=False, is_needed=True)
            each = replace(each, by_keyword=edition.constants_by_keyword)
        precedes_required |= each.is_positional and each.required
        parameters.insert(0, each)
    parameters.sort(key=lambda each: not each.is_positional)
    return replace(operation, parameters=tuple(parameters))


def _only_value(kind: ir.Type, definitions: ir.Definitions) -> str | int | float | None:
    """Null does not count as a choice, since a parameter cannot be sent as null."""
    options = [o for o in ir.options(kind, definitions) if o is not ir.Scalar.NULL]
    whole = ir.union(options)
    values = whole.values if isinstance(whole, ir.Constants) else []
    is_plain = len(values) == 1 and isinstance(values[0], str | int | float)
    return values[0] if is_plain else None
