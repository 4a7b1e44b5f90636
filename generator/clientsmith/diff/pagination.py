"""Changes to how an operation pages.

Checkpoints resume in the style that they began with. So a change is breaking only if
the items are others, or if a call that worked now fails or means something else.
"""

import sys
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from clientsmith.diagnostics import counted
from clientsmith.diff.changes import Finding, Use, listed
from clientsmith.manifest import Manifest
from clientsmith_runtime.paging.paths import steps_of

Style = Mapping[str, Any]
_MOST_NAMED = 3


def pagination_changes(old: Style | None, new: Style | None) -> Iterator[Finding]:
    """Yield the differences between two styles, as manifests hold them."""
    if old and new:
        yield from _setting_changes(old, new)
        if _goes_backwards(old) and not _goes_backwards(new):
            yield Finding("pagination: backwards() no longer works", Use.BOTH)
    elif old:
        yield Finding("paginate removed", Use.BOTH)
    elif new:
        yield Finding(f"now has paginate, by {new['style']}")


def _setting_changes(old: Style, new: Style) -> Iterator[Finding]:
    old, new = _with_items(old), _with_items(new)
    keys = sorted(old.keys() | new.keys())
    starting = ["param", "params", "otherwise"]
    if old["style"] != new["style"]:
        # The other settings of two styles cannot be compared one by one.
        starting = ["style"]
        keys = ["style", "items", *(["step"] if "step" in new else [])]
    breaking = dict.fromkeys(starting, _starts_elsewhere(old, new))
    breaking["items"] = _has_other_items(old["items"], new["items"])
    # With this step, a call that gives no page size is refused.
    breaking["step"] = new.get("step") == "size"
    for key in keys:
        if (was := old.get(key)) != (now := new.get(key)):
            breaks = Use.BOTH if breaking.get(key) else Use.NEITHER
            yield Finding(f"pagination: {key} {was!r} -> {now!r}", breaks)


def _with_items(style: Style) -> Style:
    """Return a style with its default for `items`, which `auto` leaves to the server."""
    return {"items": None if style["style"] == "auto" else "$", **style}


def _has_other_items(old: Any, new: Any) -> bool:
    if old is None or new is None:
        return new is None
    return list(map(str, steps_of(old))) != list(map(str, steps_of(new)))


def _starts_elsewhere(old: Style, new: Style) -> bool:
    """Return whether a start, as in `paginate(page=3)`, has lost its meaning."""
    before, after = _positions(old), _positions(new)
    if not before or not after or new["style"] in ("link", "next_url"):
        return False  # The server's own URLs go on from any start.
    return all(
        name not in after or {kind, after[name]} == {"page", "offset"}
        for name, kind in before.items()
    )


def _positions(style: Style) -> dict[str, str]:
    """Return the parameters that say where a page is, each with its style's name."""
    names = [style["param"]] if "param" in style else style.get("params", [])
    fallback = _positions(style["otherwise"]) if "otherwise" in style else {}
    return {**dict.fromkeys(names, str(style["style"])), **fallback}


def _goes_backwards(style: Style) -> bool:
    pointer = "previous_param" if style["style"] == "last_id" else "previous"
    return style["style"] == "link" or pointer in style


def pagination_notes(old: Manifest, new: Manifest) -> list[str]:
    """Return a line for each operation whose style changes, and one for all that gain one."""
    # An operation keeps its name when its path moves, and its path when it is renamed.
    by_name = {entry["name"]: entry for entry in old.operations.values()}
    by_key = {**old.set_aside.get("operations", {}), **old.operations}
    notes, gained = [], []
    for key, entry in new.operations.items():
        name, now = entry["name"], entry["pagination"]
        was = (by_key.get(key) or by_name.get(name) or entry).get("pagination")
        if was and now and was != now:
            notes.append(f"{name} now pages by {_spelled(now)}, not {_spelled(was)}")
        elif was and not now:
            notes.append(f"{name} no longer has paginate; it was {_spelled(was)}")
        elif now and not was:
            gained.append(name)
    if gained:
        names = listed(gained, _MOST_NAMED)
        notes.append(f"{counted(len(gained), 'operation')} gained paginate: {names}")
    return notes


def _spelled(style: Style) -> str:
    """Return a style on one line, as clientsmith.yaml and `--pagination` take it."""
    ordered = {"style": style["style"]} | dict(sorted(style.items()))
    return yaml.safe_dump(
        ordered, default_flow_style=True, sort_keys=False, width=sys.maxsize
    ).strip()
