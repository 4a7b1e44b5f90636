"""What a spec's `links` say about which rows fill which parameters."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from clientsmith import ir
from clientsmith.discovery.listings import Listing, is_writable, models_of
from clientsmith.spec import Document, child, segments
from clientsmith_runtime.paging.paths import path_from

_BODY = "$response.body#/"


@dataclass(frozen=True)
class Link:
    """A link from the rows of a listing to an operation."""

    name: str
    source: Listing
    target: ir.Operation
    fields: Mapping[str, str]
    """For each of the target's parameters by its wire name, the field of a row."""


def find_links(
    api: ir.Api, document: Document, listings: Sequence[Listing]
) -> list[Link]:
    """Return the links that start at a listing's rows, or at one row on its own."""
    operations = {operation.key: operation for operation in api.operations}
    entries = {f"{m} {path}": (spec, at) for m, path, spec, at in document.operations()}
    by_id = {str(spec.get("operationId")): key for key, (spec, _) in entries.items()}
    found = []
    for key, operation in operations.items():
        for name, link in _read_links(document, *entries.get(key, ({}, ""))):
            target = operations.get(_find_target(link, by_id))
            given = link.get("parameters")
            if not target or target is operation or not isinstance(given, dict):
                continue
            for source in listings:
                if fields := _read_fields(given, operation, source):
                    found.append(Link(name, source, target, fields))
    return found


def _read_links(
    document: Document, spec: Mapping[str, Any], pointer: str
) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for status, entry in spec.get("responses", {}).items():
        reply, at = document.follow(entry, child(pointer, "responses", status))
        links = reply.get("links") if status.startswith("2") else None
        for name, given in links.items() if isinstance(links, dict) else ():
            link, _ = document.follow(given, child(at, "links", name))
            if isinstance(link, dict):
                yield name, link


def _find_target(link: Mapping[str, Any], by_id: Mapping[str, str]) -> str:
    if "operationId" in link:
        return by_id.get(str(link["operationId"]), "")
    reference = unquote(str(link.get("operationRef")))
    keys = segments(reference) if reference.startswith("#/paths/") else []
    return f"{keys[2].upper()} {keys[1]}" if len(keys) == 3 else ""


def _read_fields(
    given: Mapping[str, Any], operation: ir.Operation, source: Listing
) -> dict[str, str]:
    """Return the fields of the source's rows that a link of an operation names."""
    is_own = operation is source.operation
    if not is_own and not source.models & models_of(
        operation.result, source.definitions
    ):
        return {}
    items = source.signs.items
    around = list(items.keys) if items and is_own else []
    found = {}
    for name, expression in given.items():
        text = str(expression).strip("{}")
        keys = segments(text.partition("body")[2]) if text.startswith(_BODY) else []
        if around and keys[: len(around)] == around:
            keys = keys[len(around) :]
        # A link cannot say "each row", so specs write the first, a star or nothing.
        if is_own and keys and keys[0] in ("0", "*", "-"):
            keys = keys[1:]
        elif not any([slot.name] == keys[:1] for slot in source.fields):
            continue
        if keys and is_writable(path := path_from(keys)):
            found[name.removeprefix("path.").removeprefix("query.")] = str(path)
    return found
