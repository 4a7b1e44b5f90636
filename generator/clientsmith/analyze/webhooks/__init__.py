"""Webhooks and callbacks, each with the evidence that tells it from the others."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count

from clientsmith import ir
from clientsmith.analyze.webhooks.events import Declared, Event, EventReader, Header
from clientsmith.analyze.webhooks.signs import (
    add_shapes,
    add_signs,
    can_be_confused,
)
from clientsmith.models.modules import written
from clientsmith.models.places import Draft
from clientsmith.spec import Document
from clientsmith_runtime.wire.media import family

__all__ = ["Declared", "Header", "webhooks_of", "with_own_classes"]


def webhooks_of(
    declared: Sequence[Declared], document: Document, drafts: Mapping[str, Draft]
) -> tuple[ir.Webhook, ...]:
    """Return the kept events, and the others that could pass for one of those.

    All are compared before any is dropped, so that no evidence depends on a filter.
    """
    definitions = {location: draft.definition for location, draft in drafts.items()}
    reader = EventReader(definitions)
    events = [
        reader.event(name, _with_data_only(each, definitions))
        for name, each in _distinct(declared, document).items()
    ]
    add_signs(events)
    add_shapes(events)
    kept = [each for each in events if each.declared.webhook.is_kept]
    return tuple(
        _webhook(each)
        for each in events
        if each.declared.webhook.is_kept or any(can_be_confused(each, k) for k in kept)
    )


def _distinct(declared: Sequence[Declared], document: Document) -> dict[str, Declared]:
    """Name each event. A callback that several operations repeat is one event."""
    found: dict[tuple[str, str], Declared] = {}
    for each in declared:
        body, _ = document.follow(each.spec.get("requestBody", {}), each.pointer)
        schemas = [media.get("schema") for media in body.get("content", {}).values()]
        fixed = [header[:2] for header in each.headers if header.values]
        key = each.webhook.name, json.dumps([schemas, fixed], default=str)
        if key not in found or each.webhook.is_kept > found[key].webhook.is_kept:
            found[key] = each
    named: dict[str, Declared] = {}
    own = {name for name, _ in found}
    for (name, _), each in found.items():
        if name in named:
            numbered = (f"{each.webhook.name} {number}" for number in count(2))
            name = next(n for n in numbered if n not in named and n not in own)
        named[name] = each
    return named


def _with_data_only(declared: Declared, definitions: ir.Definitions) -> Declared:
    """Drop a payload that has no schema, or that is not read as data."""
    payload = declared.webhook.payload
    if payload is None:
        return declared
    kinds = ir.options(payload.type, definitions)
    is_data = family(payload.media_type) in ("json", "form", "xml", "any")
    if is_data and kinds and not {ir.Scalar.ANY, ir.Scalar.UPLOAD} & set(kinds):
        return declared
    return declared._replace(webhook=replace(declared.webhook, payload=None))


def _webhook(event: Event) -> ir.Webhook:
    signs = event.signs.items()
    return replace(
        event.declared.webhook,
        name=event.name,
        headers={event.spellings[at]: v for at, v in signs if at.is_header},
        fields={at.name: values for at, values in signs if not at.is_header},
        likely={
            event.spellings.get(at, at.name): event.declared.webhook.name
            for at in event.likely
        },
        required=tuple(path for path, needed in event.shape.items() if needed),
        optional=tuple(path for path, needed in event.shape.items() if not needed),
    )


def with_own_classes(
    definitions: dict[str, ir.Definition], webhooks: Sequence[ir.Webhook]
) -> dict[str, ir.Definition]:
    """Keep alike payloads of different events apart, or `isinstance` would mix them up."""
    users: dict[str, dict[str, str]] = {}
    for each in webhooks:
        if each.is_kept and each.payload:
            for location in ir.references(ir.options(each.payload.type, definitions)):
                class_ = written(location, definitions).location
                users.setdefault(class_, {})[location] = each.name
    return definitions | {
        location: replace(definitions[location], same_as=None)
        for names in users.values()
        if len(set(names.values())) > 1
        for location in names
    }
