"""JSON pointers in the form "#/paths/~1pets/get", never percent-encoded."""

from collections.abc import Mapping
from typing import Any

Json = dict[str, Any]


def child(pointer: str, *keys: str | int) -> str:
    """The pointer to a place below `pointer`."""
    for key in keys:
        text = str(key)
        if "/" in text or "~" in text:
            text = text.replace("~", "~0").replace("/", "~1")
        pointer = f"{pointer}/{text}"
    return pointer


def segments(pointer: str) -> list[str]:
    """The keys that lead from the root to `pointer`."""
    if "~" not in pointer:
        return pointer.split("/")[1:]
    return [key.replace("~1", "/").replace("~0", "~") for key in pointer.split("/")[1:]]


def step(node: Any, key: str) -> Any:
    """One member of an object or a list. Raises LookupError if there is none."""
    if isinstance(node, dict):
        return node[key]
    if isinstance(node, list) and key.isdecimal():
        return node[int(key)]
    raise KeyError(key)


def at(root: Any, pointer: str) -> Any:
    """Return the value at `pointer` in `root`, or raise LookupError."""
    for key in segments(pointer):
        root = step(root, key)
    return root


def is_reference(node: Any) -> bool:
    """Return whether `node` is an object whose `$ref` is text."""
    return isinstance(node, dict) and isinstance(node.get("$ref"), str)


def follow(root: Any, node: Any, pointer: str) -> tuple[Any, str]:
    """Return the value and the pointer at the end of a chain of references."""
    while is_reference(node):
        pointer = node["$ref"]
        node = at(root, pointer)
    return node, pointer


def relocate(pointer: str, moves: Mapping[str, str]) -> str:
    """Replace the longest prefix of `pointer` that `moves` names."""
    prefix = pointer
    while prefix:
        if prefix in moves:
            return moves[prefix] + pointer[len(prefix) :]
        prefix = prefix.rpartition("/")[0]
    return pointer
