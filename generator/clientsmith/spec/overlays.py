"""OpenAPI Overlay 1.0 and 1.1: a user's corrections to a spec."""

from copy import deepcopy
from typing import Any

import jsonpath

from clientsmith.diagnostics import Diagnostics
from clientsmith.spec import flaws
from clientsmith.spec.entries import Entry
from clientsmith.spec.pointers import Json, child

Keys = tuple[Any, ...]

_FIELDS = ("overlay", "info", "extends", "actions")
_ACTION_FIELDS = ("target", "description", "update", "copy", "remove")


def apply(overlay: Entry, root: Json, diagnostics: Diagnostics) -> None:
    """Change `root` in place. Like every parsed file, it shares no part."""
    if not isinstance(overlay.value, dict) or "overlay" not in overlay.value:
        raise overlay.error(
            "this is not an overlay: it lacks a line such as `overlay: 1.1.0`"
        )
    stated = overlay.mapping()["overlay"]
    version = ".".join(stated.text().split(".")[:2])
    if version not in ("1.0", "1.1"):
        raise stated.error(f"Overlay {version} is not supported; use 1.0.0 or 1.1.0")
    fields = overlay.mapping(_FIELDS, ["actions"], extensions=True)
    for entry in fields["actions"].items():
        _Action(entry, root, version, diagnostics).run()


def _kind(value: Any) -> str:
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "an array"
    return "a plain value"


class _Action:
    def __init__(
        self, entry: Entry, root: Json, version: str, diagnostics: Diagnostics
    ) -> None:
        self._entry, self._root, self._version = entry, root, version
        self._diagnostics = diagnostics
        self._fields = entry.mapping(_ACTION_FIELDS, ["target"], extensions=True)

    def run(self) -> None:
        fields = self._fields
        if "copy" in fields and self._version == "1.0":
            raise fields["copy"].error("copy needs `overlay: 1.1.0`")
        targets = self._select(fields["target"])
        if "remove" in fields and fields["remove"].flag():
            self._remove(targets)
        elif "copy" in fields and "update" in fields:
            raise self._entry.error("an action takes update or copy, not both")
        elif "update" in fields:
            self._update(targets, fields["update"].value)
        elif "copy" in fields and targets:
            sources = self._select(fields["copy"])
            if len(sources) > 1:
                problem = f"copy must select one node, and selects {len(sources)}"
                raise fields["copy"].error(problem)
            for source in sources:
                self._update(targets, deepcopy(self._at(source)))

    def _select(self, query: Entry) -> list[Keys]:
        text = query.text().strip()
        if not text.startswith("$"):
            raise query.error(f"{query.label} must be a JSONPath, which starts with $")
        try:
            found = [match.parts for match in jsonpath.finditer(text, self._root)]
        except jsonpath.JSONPathError as error:
            raise query.error(
                f"{text} is not a JSONPath ({error.args[0]}). Put a key with special"
                " characters in brackets, as in $.paths['/pets']"
            ) from None
        if not found:
            self._diagnostics.warn(
                flaws.OVERLAY_NO_MATCH, query.origin, f"{text} matches nothing."
            )
        try:
            return list(dict.fromkeys(map(self._exact, found)))
        except (LookupError, TypeError, ValueError):
            raise query.error(f"{text} selects what is no node of the spec") from None

    def _exact(self, parts: Keys) -> Keys:
        """One spelling for each place: [200] is the key "200", and [-1] an index."""
        node: Any = self._root
        keys: list[Any] = []
        for part in parts:
            keys.append(int(part) % len(node) if isinstance(node, list) else str(part))
            node = node[keys[-1]]
        return tuple(keys)

    def _at(self, keys: Keys) -> Any:
        node: Any = self._root
        for key in keys:
            node = node[key]
        return node

    def _remove(self, targets: list[Keys]) -> None:
        if () in targets:
            raise self._entry.error("the whole spec cannot be removed")
        # Inner before outer and last before first, so that no index shifts.
        for keys in sorted(targets, reverse=True):
            del self._at(keys[:-1])[keys[-1]]

    def _update(self, targets: list[Keys], value: Any) -> None:
        nodes = [self._at(keys) for keys in targets]
        if len(kinds := sorted(set(map(_kind, nodes)))) > 1:
            problem = f"the target selects {' and '.join(kinds)}; select one kind"
            raise self._entry.error(problem)
        holders = [self._at(keys[:-1]) for keys in targets]
        for keys, holder, node in zip(targets, holders, nodes, strict=True):
            if isinstance(node, list):
                node += deepcopy(value if isinstance(value, list) else [value])
            elif node is not None and _kind(node) != _kind(value):
                raise self._mismatch(node, value, keys)
            elif isinstance(node, dict):
                self._merge(node, value, keys)
            else:
                holder[keys[-1]] = deepcopy(value)

    def _merge(self, node: Json, update: Json, keys: Keys) -> None:
        for key, value in update.items():
            old = node.get(key)
            if isinstance(old, dict) and isinstance(value, dict):
                self._merge(old, value, (*keys, key))
            elif isinstance(old, list) and isinstance(value, list):
                old += deepcopy(value)
            elif old is None or _kind(old) == _kind(value) or self._replaces(value):
                node[key] = deepcopy(value)
            else:
                raise self._mismatch(old, value, (*keys, key))

    def _replaces(self, value: Any) -> bool:
        """1.0 does not say which values fit, so `type: string` may become a list."""
        return self._version == "1.0" and value is not None

    def _mismatch(self, old: Any, new: Any, keys: Keys) -> Exception:
        given = "an empty value" if new is None else _kind(new)
        return self._entry.error(
            f"{child('#', *keys)} is {_kind(old)}, and cannot be updated with {given}."
            " To replace it, remove it in an earlier action"
        )
