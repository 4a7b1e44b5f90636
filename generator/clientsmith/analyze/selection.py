"""The operations that the user's filters keep, and the warnings that concern them."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from clientsmith.analyze.naming import Entry, spelled
from clientsmith.analyze.renaming import with_parents
from clientsmith.diagnostics import InputError
from clientsmith.job import Choices
from clientsmith.spec import Document, child, segments
from clientsmith_runtime.base.checks import did_you_mean

_SHARED = ("schemas", "parameters", "headers", "requestBodies", "responses")
_HOLD_OPERATIONS = ("paths", "webhooks", "x-webhooks")


def select(
    entries: Sequence[Entry], names: Mapping[str, tuple[str, str]], choices: Choices
) -> set[str]:
    """The pointers of the operations and webhooks that are kept."""
    labels = {entry[3]: _labels(entry, names) for entry in entries}
    matched: dict[str, set[str]] = {"include": set(), "exclude": set()}
    for verb, noun, given in choices.filters:
        pattern = spelled(given) if noun == "operation" else given
        found = {
            pointer
            for pointer, own in labels.items()
            if any(text == pattern or fnmatchcase(text, pattern) for text in own[noun])
        }
        if not found:
            origin = choices.origins.get((verb, noun, given), f"--{verb}-{noun}")
            known = {text for own in labels.values() for text in own[noun]}
            hint = did_you_mean(pattern, sorted(known), cutoff=0.4)
            raise InputError(f"{origin}: no {noun} matches {given!r}{hint}")
        matched[verb] |= found
    kept = (matched["include"] or set(labels)) - matched["exclude"]
    if choices.filters and not kept:
        raise InputError("the filters leave no operation; exclude fewer")
    return kept


def _labels(entry: Entry, names: Mapping[str, tuple[str, str]]) -> dict[str, list[str]]:
    method, path, operation, _ = entry
    key = f"{method} {path}"
    name = names.get(key, ())
    known_as = [key, operation.get("operationId", ""), ".".join(name)]
    return {
        "tag": [*operation.get("tags", ())] or with_parents(*name[:1]),
        "operation": [text for text in known_as if text],
        "path": [path],
    }


class Reach:
    """The parts of a spec that a filtered client is made from."""

    def __init__(self, document: Document, kept: set[str], models: Iterable[str]):
        self._document = document
        self._path_items = {tuple(segments(pointer)[:2]) for pointer in kept}
        self._operations = {entry[3] for entry in document.operations()}
        self._operations |= {entry[3] for entry in document.event_operations()}
        self._used = set(kept)
        self._used |= {f"#/components/{location}" for location in models}
        self._follow([document.at(pointer) for pointer in kept])

    def _follow(self, pending: list[Any]) -> None:
        followed = set()
        while pending:
            node = pending.pop()
            if isinstance(node, list):
                pending += node
            elif isinstance(node, dict):
                pending += node.values()
                target = node.get("$ref")
                if isinstance(target, str) and target not in followed:
                    followed.add(target)
                    self._used.add(child("#", *segments(target)[:3]))
                    try:
                        pending.append(self._document.at(target))
                    except LookupError:  # an example may hold anything
                        continue

    def covers(self, pointer: str) -> bool:
        """Return whether a warning at `pointer` concerns the filtered client."""
        keys = segments(pointer) if pointer.startswith("#") else []
        part = child("#", *keys[:3])
        if len(keys) > 2 and keys[0] == "components" and keys[1] in _SHARED:
            return part in self._used
        if len(keys) < 2 or keys[0] not in _HOLD_OPERATIONS:
            return True
        origin = self._document.origin
        # What an operation takes over from its path concerns the path's others too.
        is_own = part in self._operations and origin(pointer).startswith(origin(part))
        return part in self._used if is_own else tuple(keys[:2]) in self._path_items
