"""The HTTP method with which a next page's URL is fetched."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from clientsmith.analyze.pagination.slots import Slots
from clientsmith.spec import Document, child, segments
from clientsmith_runtime import paging
from clientsmith_runtime.paging.vocabulary import (
    OFFSETS,
    PAGE_NUMBERS,
    TOKENS_IN,
    is_named,
)

_METHOD = re.compile(r"\b(?:GET|POST)\b")
# A method that is ruled out, or that is only named as the first request's.
_OTHER_METHOD = re.compile(
    r"(?i:(not|n't|never|instead of|rather than)( \w+){0,3}?"
    r"|\b(this|first|original|initial)) `?(GET|POST)\b"
)
_POSITIONS = f"{TOKENS_IN}|{PAGE_NUMBERS}|{OFFSETS}"


def with_method(
    style: paging.NextUrl, slots: Slots, document: Document, pointer: str
) -> paging.NextUrl:
    """Return a style with the later pages' method, if it is not the first page's."""
    own = slots.operation.method
    given = _methods(style, slots, document, pointer)
    method = next((each for each in given if each in ("GET", "POST", "QUERY")), own)
    return replace(style, method=None if method == own else method)


def _methods(
    style: paging.NextUrl, slots: Slots, document: Document, pointer: str
) -> Iterator[str]:
    """Yield the methods that the spec gives, the surest first."""
    operation = slots.operation
    pageable = document.at(pointer).get("x-ms-pageable")
    if isinstance(pageable, dict):
        if verb := pageable.get("nextLinkVerb"):
            yield str(verb).upper()
        yield from _methods_of(pageable.get("operationName"), document)
        yield "GET"  # This is the extension's default.
    yield from _linked_methods(document, pointer)
    if operation.method == "GET":
        return
    texts = [slot.description for slot in slots.outputs if slot.path == style.url]
    sentences = re.split(r"(?<=\.)\s", operation.description)
    texts += [
        each for each in sentences if re.search(r"(?i)next.?(page|link|url)", each)
    ]
    for text in texts:
        yield from _METHOD.findall(_OTHER_METHOD.sub("", text))
    if not operation.body or _has_get_for_later_pages(slots, document):
        yield "GET"


def _methods_of(operation_id: Any, document: Document) -> Iterator[str]:
    if isinstance(operation_id, str):
        for method, _, spec, _ in document.operations():
            if spec.get("operationId") == operation_id:
                yield method


def _linked_methods(document: Document, pointer: str) -> Iterator[str]:
    """Yield the method of each operation that a success links to as the next page."""
    for status, entry in document.at(pointer)["responses"].items():
        reply, at = document.follow(entry, child(pointer, "responses", status))
        links = reply.get("links") if status.startswith("2") else None
        for name, given in links.items() if isinstance(links, dict) else ():
            if not is_named(name, "(get)?next(page|link|url|results)?|.*nextpage"):
                continue
            link, _ = document.follow(given, child(at, "links", name))
            if isinstance(link, dict):
                yield from _methods_of(link.get("operationId"), document)
                if str(link.get("operationRef")).startswith("#/paths/"):
                    yield segments(link["operationRef"])[-1].upper()


def _has_get_for_later_pages(slots: Slots, document: Document) -> bool:
    """Whether a GET at the same path, or at one such as /search/next, takes a position."""
    own, paths = slots.operation.path.rstrip("/"), document.data["paths"]
    # A URL can only lead back to the operation itself if that has a position in it.
    if any(s.location == "query" and s.named(_POSITIONS) for s in slots.inputs):
        return False
    for path, item in paths.items():
        rest = path.removeprefix(own).strip("/")
        if not path.startswith(own) or "get" not in item:
            continue
        if is_named(rest, f"{TOKENS_IN}|more|scroll"):
            return True
        at = child("#/paths", path, "get", "parameters")
        for index, entry in enumerate(() if rest else item["get"]["parameters"]):
            parameter, _ = document.follow(entry, child(at, index))
            if parameter["in"] == "query" and is_named(parameter["name"], TOKENS_IN):
                return True
    return False
