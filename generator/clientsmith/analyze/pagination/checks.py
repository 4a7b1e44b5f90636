"""Faults in a style that a user or a vendor wrote."""

from collections.abc import Iterator

from clientsmith import ir
from clientsmith.analyze.pagination.slots import Slots
from clientsmith_runtime.base.checks import did_you_mean
from clientsmith_runtime.paging.paths import EACH, Where, is_readable, steps_of
from clientsmith_runtime.paging.styles import BuiltIn
from clientsmith_runtime.schema.json_data import KeyPath

_PARAMETERS = ("param", "size_param", "previous_param", "params", "keep")
_IN_REPLY = (
    "items",
    "total",
    "total_pages",
    "has_more",
    "is_last",
    "cursor",
    "url",
    "previous",
)
_SIMILAR = 0.85


def check_paths(style: BuiltIn, slots: Slots) -> None:
    """Raise ValueError for a path that the pager would not read as it is meant."""
    for key, path in _values(style, (*_IN_REPLY, "id")):
        if not isinstance(path, str) or path.startswith("header:"):
            continue
        steps = slots.steps_to(path)
        if any(slot.keys == (path,) for slot in slots.outputs):
            continue
        is_computed = any(isinstance(s, str) and s.endswith(")") for s in steps)
        # A filter selects only its first match, so the other items would be lost.
        is_filtered = key == "items" and any(isinstance(s, Where) for s in steps[-1:])
        if not is_readable(path) or is_computed or is_filtered:
            raise ValueError(f"the pager cannot follow the JSONPath {path!r} in {key}")
        if key != "items" and EACH in steps[:-1]:
            raise ValueError(f"{key} must be one value, but {path!r} selects many")


def misspellings(style: BuiltIn, slots: Slots) -> Iterator[str]:
    """Yield each name that the operation lacks, if it has one much like it.

    A name that is like no other may just be missing from the spec.
    """
    inputs = [slot.parameter for slot in slots.inputs]
    body = slots.content.type if slots.content else ir.Scalar.ANY
    item = slots.item_at(style.items)
    hints: list[tuple[KeyPath, str]] = [
        (name, _nearest(name.removeprefix("query:"), inputs))
        for _, given in _values(style, _PARAMETERS)
        for name in _listed(given)
    ]
    for _, path in _values(style, _IN_REPLY):
        whole = _nearest(str(path), [str(slot.path) for slot in slots.outputs])
        is_header = str(path).startswith("header:")
        hints.append((path, whole if is_header else _nearest_step(path, body, slots)))
    for key, given in _values(style, ("id", "key")):
        paths = [given] if key == "id" else _listed(given)
        hints += [(path, _nearest_step(path, item, slots)) for path in paths]
    for name, hint in hints:
        if hint:
            yield f"{name!r}, which it does not have{hint}"


def _values(style: BuiltIn, keys: tuple[str, ...]) -> Iterator[tuple[str, KeyPath]]:
    """Yield the settings that have these names, those of `otherwise` included."""
    for key in keys:
        if value := getattr(style, key, None):
            yield key, value
    if otherwise := getattr(style, "otherwise", None):
        yield from _values(otherwise, keys)


def _listed(given: KeyPath) -> list[str]:
    return [given] if isinstance(given, str) else list(map(str, given))


def _nearest(name: str, known: list[str]) -> str:
    return "" if name in known else did_you_mean(name, known, cutoff=_SIMILAR)


def _nearest_step(path: KeyPath, kind: ir.Type, slots: Slots) -> str:
    """Return a hint for the first step of a path that leads nowhere in a type."""
    if any(slot.name == path for slot in slots.fields(kind, depth=1)):
        return ""
    steps = steps_of(path)
    for index, step in enumerate(steps):
        known = [slot.name for slot in slots.fields(kind, depth=1)]
        if isinstance(step, str) and step != EACH:
            # Longer texts are more alike, so a slip in a short key needs its context.
            before = "".join(f"{s}." for s in steps[:index] if not isinstance(s, Where))
            if hint := _nearest(before + step, [before + name for name in known]):
                return hint
        kind = slots.step_into(kind, step) or ir.Scalar.ANY
    return ""
