"""The whole API."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from clientsmith import editions, ir
from clientsmith.analyze.access import schemes, servers
from clientsmith.analyze.client_parameters import hold_parameters
from clientsmith.analyze.constants import fill_constants
from clientsmith.analyze.groups import groups_of
from clientsmith.analyze.moves import follow_moves
from clientsmith.analyze.naming import (
    operation_names,
    overrides_by_key,
    warn_of_duplicates,
)
from clientsmith.analyze.operations import OperationReader
from clientsmith.analyze.pagination import Outcome, pagination_of
from clientsmith.analyze.policies import policies_of
from clientsmith.analyze.polling import add_polling
from clientsmith.analyze.scopes import needed_scopes
from clientsmith.analyze.selection import Reach, select
from clientsmith.analyze.webhooks import webhooks_of, with_own_classes
from clientsmith.cores import in_halves, meanwhile
from clientsmith.diagnostics import Diagnostic, Diagnostics, InputError
from clientsmith.job import Choices, Override
from clientsmith.manifest import Manifest
from clientsmith.models.flatten import Flattener
from clientsmith.models.naming import finish
from clientsmith.models.sending import mark_sent
from clientsmith.spec import Document, child, segments
from clientsmith_runtime.wire.media import family


def analyze(
    document: Document,
    pins: Manifest,
    diagnostics: Diagnostics,
    choices: Choices | None = None,
) -> ir.Api:
    """Everything is read and named before any is dropped: no name depends on a filter."""
    choices = choices or Choices()
    entries, events = list(document.operations()), list(document.event_operations())
    pins = follow_moves(pins.in_edition(choices.edition), entries)
    edition = editions.BY_NUMBER[pins.edition]
    overrides = overrides_by_key(entries, choices.overrides)
    warn_of_duplicates(entries, diagnostics)
    flattener = Flattener(document, diagnostics, edition.uuid_values)
    name_all = partial(operation_names, document, pins, overrides, choices.renames)
    with meanwhile(name_all, len(entries)) as names:
        components: list[ir.Type] = [
            flattener.named_type(child("#/components/schemas", name))
            for name in document.data["components"]["schemas"]
        ]
        naming = names()
    chosen, pins = naming.chosen, naming.without_outdated_models(pins)
    webhooks = [event for event in events if _root(event[3]) == event[3]]
    kept = select([*entries, *webhooks], chosen, choices)

    reader = OperationReader(document, flattener, pins, diagnostics)
    every = {
        entry[3]: reader.operation(*entry, *chosen[f"{entry[0]} {entry[1]}"])
        for entry in entries
    }
    every = {pointer: naming.marked(each) for pointer, each in every.items()}
    wanted = {pointer: each for pointer, each in every.items() if pointer in kept}
    used = [] if choices.filters else components
    used += [kind for operation in wanted.values() for kind in operation.types()]
    kept_roots = set(map(_root, kept))
    declared = [reader.event(*e, _root(e[3]) in kept_roots) for e in events]
    used += [kind for each in declared if each.webhook.is_kept for kind in each.types]
    uploads = [
        content.type
        for operation in every.values()
        for content in (operation.body.contents if operation.body else ())
        if family(content.media_type) == "multipart"
    ]
    tell_apart = partial(webhooks_of, declared, document, flattener.drafts)
    with meanwhile(tell_apart, len(declared)) as told_apart:
        definitions = finish(flattener.drafts, used, uploads, pins, choices.renames)
        received = told_apart()
    definitions = with_own_classes(definitions, received)
    definitions = mark_sent(definitions, wanted.values(), edition.typed_dicts)
    operations = [*_configure(wanted, document, definitions, overrides, diagnostics)]
    operations, held = hold_parameters(
        operations, document, definitions, choices.client_parameters, edition
    )
    operations = [fill_constants(each, definitions, edition) for each in operations]
    operations = add_polling(
        operations, [*wanted], document, definitions, overrides, diagnostics
    )
    if choices.filters:
        diagnostics.keep(Reach(document, kept, definitions).covers)
    info = document.data["info"]
    api = ir.Api(
        title=info["title"],
        version=info["version"],
        description=str(info.get("description") or ""),
        servers=servers(document.data),
        schemes=schemes(document.data),
        security=document.data.get("security") or None,
        groups=groups_of(
            operations, {group for group, _ in chosen.values()}, document, pins
        ),
        definitions=definitions,
        edition=edition,
        client_parameters=held,
        scopes=needed_scopes(operations, every.values(), document),
        webhooks=received,
    )
    return naming.with_descriptions(api, document)


def _root(pointer: str) -> str:
    """The operation or webhook that a callback belongs to."""
    return child("#", *segments(pointer)[:3])


def _configure(
    operations: Mapping[str, ir.Operation],
    document: Document,
    definitions: ir.Definitions,
    overrides: Mapping[str, Override],
    diagnostics: Diagnostics,
) -> Iterator[ir.Operation]:
    """Yield the operations, which are by pointer, with their pagination and policies."""

    def find(pointers: Sequence[str]) -> list[tuple[Outcome, list[Diagnostic]]]:
        return [
            _pagination(operations[at], at, document, definitions, overrides)
            for at in pointers
        ]

    outcomes = in_halves(find, [*operations])
    for (at, operation), (found, warnings) in zip(
        operations.items(), outcomes, strict=True
    ):
        for each in warnings:
            diagnostics.warn(each.flaw, each.pointer, each.message)
        override = overrides.get(operation.key)
        policies = policies_of(
            operation, at, document, diagnostics, override.policies if override else {}
        )
        if isinstance(found, ir.Unpaged):
            yield replace(operation, unpaged=found, policies=policies)
        else:
            yield replace(operation, pagination=found, policies=policies)


def _pagination(
    operation: ir.Operation,
    pointer: str,
    document: Document,
    definitions: ir.Definitions,
    overrides: Mapping[str, Override],
) -> tuple[Outcome, list[Diagnostic]]:
    """Return how an operation pages, and the warnings about that."""
    override, diagnostics = overrides.get(operation.key), Diagnostics()
    configured = override.pagination if override else None
    try:
        found = pagination_of(
            operation, pointer, document, definitions, diagnostics, configured
        )
    except InputError as error:
        if override:
            raise InputError(f"{override.origin}: {error}") from None
        raise
    return found, list(diagnostics)
