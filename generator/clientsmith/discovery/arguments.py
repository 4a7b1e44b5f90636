"""The values that an operation requires, and the size of its pages."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from clientsmith import ir
from clientsmith.analyze.pagination import vocabulary as words
from clientsmith.analyze.pagination.slots import Slot
from clientsmith.discovery.listings import Listing, choices_of, is_writable
from clientsmith.discovery.proposals import Setting
from clientsmith.ir import Scalar
from clientsmith_runtime.base.masking import may_be_credential
from clientsmith_runtime.wire.media import family

EVERYTHING = ("all", "any")
"""The values with which a filter lets every row through."""
_NO_FILTERS = ".*version|format"
_SECRET = "If it is a secret, name it under client_parameters instead."
_USUAL_SIZE = 100
# A higher maximum is often only that of the integer type.
_LARGEST_SIZE = 1000
_MAXIMUM = re.compile(
    r"(?:\bmax(?:imum)?(?: (?:allowed|value|limit|page|size|is|of))*[:=]?|\bup to"
    r"|\bat most|\b(?:between|from) [01] (?:and|to)|\b(?:cannot|not) exceed)"
    r" [`*]*(\d{1,3}(?:,\d{3})+|\d{1,9})\b(?![.,]\d)",
    re.IGNORECASE,
)


def find_unknown(listing: Listing) -> list[ir.Parameter]:
    """Return the required parameters for which the spec offers no value."""
    return [
        parameter
        for parameter in listing.operation.parameters
        if parameter.required and _fill_parameter(parameter, listing) is None
    ]


def lacks_body(listing: Listing) -> bool:
    """Return whether the body needs a value that the spec does not offer."""
    return any(setting.value is None for setting in _propose_body(listing))


def propose_required(listing: Listing, filled: Collection[str]) -> Iterator[Setting]:
    """Yield what a call needs, apart from the parameters whose keys are `filled`."""
    for parameter in listing.operation.parameters:
        if parameter.required and parameter.key not in filled:
            yield _propose_value(parameter, listing)
    yield from _propose_body(listing)


def propose_size(listing: Listing) -> Iterator[Setting]:
    """Yield the largest size of a page, if the spec gives one."""
    size = listing.signs.size
    largest = _find_largest(size, listing) if size in listing.inputs and size else None
    if size and largest and (keys := place_of(size, listing)):
        default = getattr(listing.parameter_for(size), "default", None)
        value = min(largest, _LARGEST_SIZE)
        if not (isinstance(default, int) and default >= value):
            yield Setting(keys, value, f"The spec allows {largest}.")


def place_of(slot: Slot, listing: Listing) -> tuple[str, ...]:
    """Return where a stream gives a value to a slot, or nothing if it should not."""
    if slot.location == "body":
        return ("body", *slot.keys)
    if parameter := listing.parameter_for(slot):
        return () if parameter.from_client else ("params", listing.name_of(parameter))
    return ("query", slot.name)


def _propose_value(parameter: ir.Parameter, listing: Listing) -> Setting:
    keys, slot = ("params", listing.name_of(parameter)), _as_slot(parameter, listing)
    value = _fill_parameter(parameter, listing)
    choices = ", ".join(map(str, choices_of(slot)))
    hint = f"One of {choices}." if choices else parameter.description
    if value is None:
        is_secret = (
            may_be_credential(parameter.wire_name) and parameter.location != "path"
        )
        return Setting(keys, None, _SECRET if is_secret else hint)
    if slot.named(_NO_FILTERS) or _fill(slot, listing) is not None:
        return Setting(keys, value, "It is required.")
    doubt = "It is required, and its default may give only some of the rows."
    return Setting(keys, value, hint, doubt)


def _propose_body(listing: Listing) -> Iterator[Setting]:
    body = listing.operation.body
    # Many specs call a body optional although it has required fields.
    has_needs = any(slot.required for slot in listing.body_fields)
    if not body or not body.contents or not (body.required or has_needs):
        return
    content = body.contents[0]
    is_object = listing.slots.is_object(content.type)
    if not is_object or family(content.media_type) not in ("json", "any", "form"):
        yield Setting(("body",), None, body.description)
        return
    yield Setting(("body",), {})
    for slot in listing.body_fields:
        if slot.required:
            value = _fill(slot, listing) if is_writable(slot.name) else None
            evidence = slot.description if value is None else "It is required."
            yield Setting(("body", slot.name), value, evidence)


def _as_slot(parameter: ir.Parameter, listing: Listing) -> Slot:
    options = tuple(ir.options(parameter.type, listing.definitions))
    keys = (parameter.wire_name,)
    return Slot(parameter.location, keys, options, parameter.description)


def _fill_parameter(parameter: ir.Parameter, listing: Listing) -> Any:
    slot = _as_slot(parameter, listing)
    if parameter.location == "path" and not choices_of(slot):
        # A default in a path is most often an example, unless it is a version.
        return _plain(parameter.default) if slot.named(_NO_FILTERS) else None
    value = _fill(slot, listing)
    # The default of a credential is an example, and may be somebody else's.
    is_example = may_be_credential(parameter.wire_name)
    return _plain(parameter.default) if value is None and not is_example else value


def _fill(slot: Slot, listing: Listing) -> Any:
    choices, signs = choices_of(slot), listing.signs
    usual = [v for v in choices if str(v).lower() in (*EVERYTHING, "json")]
    if usual or len(choices) == 1:
        return _plain((usual or choices)[0])
    if not listing.operation.pagination:
        return None
    if signs.size and signs.size.parameter == slot.parameter:
        size = min(_find_largest(slot, listing) or _USUAL_SIZE, _USUAL_SIZE)
        return size if slot.is_number or slot.location != "body" else str(size)
    if signs.counter and signs.counter.parameter == slot.parameter:
        first = words.first_position(signs.counter)
        return int(not signs.counts_rows) if first is None else first
    return None


def _plain(value: object) -> Any:
    return value if isinstance(value, int) or is_writable(value) else None


def _find_largest(size: Slot, listing: Listing) -> int | None:
    if not size.can_be(Scalar.INTEGER, Scalar.NUMBER) and (
        size.location == "body" or size.options != (Scalar.STRING,)
    ):
        return None
    found = [
        int(text.replace(",", "")) for text in _MAXIMUM.findall(size.description)[:1]
    ]
    for member in ir.members(_find_type(size, listing)):
        limits = dict(member.limits) if isinstance(member, ir.Limited) else {}
        found += [int(limits["maximum"])] if "maximum" in limits else []
    return min(found) if found and min(found) > 1 else None


def _find_type(slot: Slot, listing: Listing) -> ir.Type:
    """Return a slot's type with its limits, which its `options` have lost."""
    body, parameter = listing.operation.body, listing.parameter_for(slot)
    kind = parameter.type if parameter else Scalar.ANY
    if body and slot.location == "body":
        kind = body.contents[0].type
        for key in slot.keys:
            kind = listing.slots.step_into(kind, key) or Scalar.ANY
    alias = isinstance(kind, ir.Ref) and listing.definitions[kind.location].alias
    return alias or kind
