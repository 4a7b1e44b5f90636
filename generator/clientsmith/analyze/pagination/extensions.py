"""Pagination that a spec states in the extensions of other generators."""

import re
from typing import Any

from clientsmith.analyze.pagination import vocabulary
from clientsmith.analyze.pagination.slots import Slot, Slots

Json = dict[str, Any]
# The last item's field, as in $.data[-1].id or $.data[(@.length-1)].id
_OF_LAST = re.compile(r"(.*)\[(?:-1:?|\(@\.length ?- ?1\))\]\.?(.+)")


def from_microsoft(given: Json, slots: Slots) -> Json | None:
    """Return `x-ms-pageable` as a style's data, or None if there is only one page."""
    if given.get("nextLinkName") is None:
        return None  # it says that all the items come at once
    return {
        "style": "next_url",
        "url": given["nextLinkName"],
        "items": given.get("itemName", "value"),
    }


def from_speakeasy(given: Json, slots: Slots) -> Json:
    """Return `x-speakeasy-pagination` as a style's data."""
    outputs = {name: _path(path) for name, path in given.get("outputs", {}).items()}
    inputs = {
        each["type"]: _input(each["name"], slots, each.get("in") == "requestBody")
        for each in given.get("inputs", ())
    }
    style = {"items": outputs["results"]} if "results" in outputs else {}
    if "nextUrl" in outputs:
        return style | {"style": "next_url", "url": outputs["nextUrl"]}
    if "cursor" in inputs:
        style["param"] = inputs["cursor"].parameter
        if last := _OF_LAST.fullmatch(outputs["nextCursor"]):
            return style | {"style": "last_id", "items": last[1] or "$", "id": last[2]}
        return style | {"style": "cursor", "cursor": outputs["nextCursor"]}
    if "page" in inputs:
        return (
            style
            | _counting("page", inputs["page"])
            | {"total_pages": outputs.get("numPages")}
        )
    return style | _counting("offset", inputs["offset"])


def from_fern(given: Json, slots: Slots) -> Json:
    """Return `x-fern-pagination` as a style's data."""
    paths = {name: _path(path) for name, path in given.items()}
    style = {"items": paths["results"], "has_more": paths.get("has-next-page")}
    if url := paths.get("next_uri") or paths.get("next_path"):
        return style | {"style": "next_url", "url": url}
    if "cursor" in paths:
        parameter = _input(paths["cursor"], slots).parameter
        return style | {
            "style": "cursor",
            "param": parameter,
            "cursor": paths["next_cursor"],
        }
    counter = _input(paths["offset"], slots)
    # Its "offset" counts rows or pages; `step` does not reliably tell which.
    counts_rows = vocabulary.is_offset(counter, True) or (
        "step" in paths and not vocabulary.is_page_number(counter)
    )
    return style | _counting("offset" if counts_rows else "page", counter)


def _counting(name: str, slot: Slot) -> Json:
    first = vocabulary.first_position(slot)
    return {"style": name, "param": slot.parameter} | (
        {} if first is None else {"first": first}
    )


def _path(text: str) -> str:
    """Return a JSONPath without its root, and without quotes that a key does not need.

    A path that the pager cannot follow stays one, and is refused with the style.
    """
    text = re.sub(r"""\[['"]([^'".\[\]]*)['"]\]""", r".\1", text)
    text = re.sub(r"^\$(request|response)?(\.(?!\.)|(?=\[)|$)|\[\*\]$", "", text)
    only_key = re.fullmatch(r"""\[['"]([^'"]*)['"]\]""", text)
    return only_key[1] if only_key else text or "$"


def _input(name: str, slots: Slots, in_body: bool | None = None) -> Slot:
    for slot in slots.inputs:
        if ".".join(slot.keys) == name and in_body in (None, slot.location == "body"):
            return slot
    if in_body is False or slots.operation.body is None:
        raise ValueError(f"the operation has no parameter {name!r}")
    return Slot("body", tuple(name.split(".")), ())


READERS = {
    "x-ms-pageable": from_microsoft,
    "x-speakeasy-pagination": from_speakeasy,
    "x-fern-pagination": from_fern,
}
