"""examples.json: one line for each reply, webhook or shared schema with something to say."""

import json
from collections.abc import Container, Iterator
from typing import Any

from clientsmith import ir


def examples_text(api: ir.Api) -> str:
    """Return the text of examples.json, with only the hints that lead to a value."""
    own = {
        f"{o.full_name} {r.status}": r.hint for o in api.operations for r in o.replies
    }
    own |= {f"webhook {each.name}": each.hint for each in api.webhooks if each.is_kept}
    shared = (api.operations or api.webhooks)[0].shared_hints if own else {}
    hints, waiting = dict(own), list(own)
    users: dict[str, list[str]] = {}
    useful: list[str] = []
    for key in waiting:  # it grows
        for part in _parts(hints[key]):
            if not isinstance(part, str):
                useful += [key] if part.get("values") else []
                continue
            users.setdefault(part, []).append(key)
            if part not in hints:
                hints[part] = shared[part]
                waiting.append(part)
    for key in useful:  # it grows too
        useful += users.pop(key, ())
    kept = set(useful)
    lines = [
        f"{json.dumps(key)}: {json.dumps(_pruned(hints[key], kept), separators=(',', ':'))}"
        for key in sorted(kept)
    ]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _parts(hint: ir.Hint | str) -> Iterator[ir.Hint | str]:
    yield hint
    if not isinstance(hint, str):
        inner = [*hint.get("also", ()), *hint.get("properties", {}).values()]
        for each in filter(None, [*inner, hint.get("items")]):
            yield from _parts(each)


def _pruned(hint: Any, kept: Container[str]) -> Any:
    """Without the parts that lead to no value."""
    if not hint or isinstance(hint, str):
        return hint if hint and hint in kept else None
    properties = {k: _pruned(v, kept) for k, v in hint.get("properties", {}).items()}
    also = [found for each in hint.get("also", ()) if (found := _pruned(each, kept))]
    parts = {
        "values": hint.get("values"),
        "properties": {name: each for name, each in properties.items() if each},
        "items": _pruned(hint.get("items"), kept),
    }
    own = {key: part for key, part in parts.items() if part}
    return (
        also[0]
        if len(also) == 1 and not own
        else own | ({"also": also} if also else {})
    )
